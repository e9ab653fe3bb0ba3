; Drives the beam. Timer 1 times each ramp, and the control register blanks and zeroes, so the
; shift register, which freezes on some VIAs, is never used. Between these routines the beam is
; dark and held at the centre.
;
; The times in the comments are cycles since a ramp started. The DAC must keep still until 15, and
; the beam lags, so it stays lit until 27. A hold is open for 8 cycles, which the slowest consoles
; need.

PORT_B          equ     $D000
PORT_A          equ     $D001
TIMER_1         equ     $D004           ; the low byte comes first
CONTROL         equ     $D00C
FLAGS           equ     $D00D
VIA_PAGE        equ     $D0

HOLDS_CLOSED    equ     $01             ; port B; with 0, the Y hold is open
REFERENCE_HOLD  equ     $02
BRIGHTNESS_HOLD equ     $04
ZEROING         equ     $CC             ; the control register
DARK            equ     $CE
LIT             equ     $EE
RAMP_OVER       equ     $40             ; the flags

OVERRUN         equ     3               ; a ramp outlasts its count by about this much
STROKE_SCALE    equ     14-OVERRUN
PLACING_SCALE   equ     120-OVERRUN     ; 2 DAC steps are a pixel's width, and 3 its height
SWEEP_SCALE     equ     255

                export  via_sweep, via_set_brightness, via_draw_shape, via_draw_chain
                export  via_draw_vector

                section code

; Runs the steps at X, from the point (B, A). A step is a byte of flags, then Y and X rates.
via_draw_shape: pshs    d,dp
                ldb     #VIA_PAGE
                tfr     b,dp
                leau    ,x
.part:          ldd     ,s
                ldx     #PLACING_SCALE<<8
                bsr     place
                ldx     #STROKE_SCALE<<8
                bra     .next
.line:          sta     <PORT_A         ; 15
                clr     <PORT_B
                lda     #HOLDS_CLOSED
                nop
                std     <PORT_B
.ramp:          stx     <TIMER_1        ; 35, and 0 again
.next:          pulu    cc,d
                bmi     .line
                bcs     .ramp
                bvs     .move
                beq     .first_line
                bsr     zero
                tst     -2,u
                bne     .part
                puls    d,dp,pc
.move:          sta     <PORT_A
                lda     #DARK
                sta     <CONTROL        ; 27
                clr     <PORT_B
                lda     #HOLDS_CLOSED
                nop
                std     <PORT_B
                bra     .ramp
.first_line:    sta     <PORT_A
                clr     <PORT_B
                lda     #HOLDS_CLOSED
                nop
                std     <PORT_B
                lda     #LIT
                sta     <CONTROL
                bra     .ramp

; Lets the beam go, and moves it at the rates (B, A) for the count in the high byte of X.
place:          sta     <PORT_A
                clr     <PORT_B
                lda     #HOLDS_CLOSED
                nop
                std     <PORT_B
                lda     #DARK
                sta     <CONTROL
                stx     <TIMER_1
                lda     #RAMP_OVER
.wait:          bita    <FLAGS
                beq     .wait
                rts

; Starts zeroing, and meanwhile drains the holds, whose charge would shift the next shape.
zero:           lda     #ZEROING
                sta     <CONTROL
                clr     <PORT_A
                clr     <PORT_B
                ldd     #REFERENCE_HOLD<<8|REFERENCE_HOLD|HOLDS_CLOSED
                inc     <PORT_B
                stb     <PORT_B
                sta     <PORT_B
                lda     #HOLDS_CLOSED
                nop
                stb     <PORT_B
                sta     <PORT_B
                rts

; Draws the edges of wall at X, and returns their size in B. They are a Y and an X to start from,
; then bytes of 4 * pixels + heading, then 0. All have one speed, so they are equally bright.
via_draw_chain: pshs    dp,x
                ldb     #VIA_PAGE
                tfr     b,dp
                leau    2,x
                ldd     ,x
                ldx     #PLACING_SCALE<<8
                bsr     place
                ldx     #edge_rates
                ldb     ,u+
.edge:          andb    #3
                aslb
                ldd     b,x
                sta     <PORT_A
                clr     <PORT_B
                lda     #HOLDS_CLOSED
                nop
                std     <PORT_B
                lda     -1,u
                anda    #$FC
                suba    #OVERRUN
                ldb     #LIT
                stb     <CONTROL
                clrb
                std     <TIMER_1
                lda     #RAMP_OVER
.wait:          bita    <FLAGS
                beq     .wait
                lda     #DARK
                ldb     ,u+
                sta     <CONTROL
                tstb
                bne     .edge
                bsr     zero
                tfr     u,d
                subd    1,s
                puls    dp,x,pc

; Swings the dark beam to two corners, as the BIOS does in each frame. A console that sees too
; little deflection turns its picture off.
via_sweep:      pshs    dp
                ldb     #VIA_PAGE
                tfr     b,dp
                ldx     #SWEEP_SCALE<<8
                ldd     #$7F7F
                bsr     place
                bsr     zero
                ldd     #$8080
                bsr     place
                bsr     zero
                puls    dp,pc

                section code

; Draws the vector at X: a Y and an X to start from, then Y and X rates on the same scale.
via_draw_vector:
                pshs    dp
                ldb     #VIA_PAGE
                tfr     b,dp
                leau    ,x
                ldx     #PLACING_SCALE<<8
                ldd     ,u
                bsr     place
                ldd     2,u
                sta     <PORT_A
                clr     <PORT_B
                lda     #HOLDS_CLOSED
                nop
                std     <PORT_B
                ldd     #LIT<<8|RAMP_OVER
                sta     <CONTROL
                stx     <TIMER_1
.wait:          bitb    <FLAGS
                beq     .wait
                bsr     zero
                puls    dp,pc

                section code

; B is the brightness, up to 127.
via_set_brightness:
                stb     PORT_A
                ldd     #BRIGHTNESS_HOLD<<8|BRIGHTNESS_HOLD|HOLDS_CLOSED
                stb     PORT_B
                sta     PORT_B
                lda     #HOLDS_CLOSED
                nop
                stb     PORT_B
                sta     PORT_B
                rts

                section constants

; Y and X for east, south, west and north. Each gives a pixel in 4 cycles.
edge_rates:     fcb     0,60, -90,0, 0,-60, 90,0
