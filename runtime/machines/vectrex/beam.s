; Drives the beam. Timer 1 times each ramp, and the control register blanks and zeroes, so the
; shift register, which freezes on some VIAs, is never used. Between these routines the beam is
; dark and held at the centre.
;
; The times in the comments are cycles since a ramp started. The DAC must keep still until it is
; over, and the beam lags by 12 more. A hold is open for 8 cycles or more, which the slowest
; consoles need.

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
HOP_SCALE       equ     30-OVERRUN
PLACING_SCALE   equ     120-OVERRUN     ; 2 DAC steps are a pixel's width, and 3 its height
SWEEP_SCALE     equ     255

; The entries of the list, as display.terz describes them. Those below CHAIN are runs.
RUN             equ     $A0
CHAIN           equ     $FB
PART            equ     $FC
LINE            equ     $FD
LONG_EDGE       equ     4*63

                export  via_draw_list, via_part_begins, via_list_ends
                export  via_list_start, via_list_limit, via_copy

                section code

; Y walks the list, U a shape's steps, and the stack holds the advance of a run.
via_draw_list:  pshs    a,dp
                ldb     #VIA_PAGE
                tfr     b,dp
                ldx     #SWEEP_SCALE<<8 ; with too little deflection, a console turns its tube off
                ldd     #$7F7F
                jsr     place
                lda     #ZEROING
                sta     <CONTROL
                ldb     #6
.centre:        decb
                bne     .centre
                ldd     #$8080
                jsr     place
                ldy     #terzet_variables_end
                bra     .zero

.restart:       lda     #ZEROING        ; only the first shape of a run is this long
                sta     <CONTROL
                mul                     ; time for zeroing
                mul
                ldx     -2,y
                ldd     -4,y
                adda    -2,x
                addb    -1,x
                bra     .place

.run_over:      leay    -2,y
.zero:          lda     #ZEROING
                sta     <CONTROL
                clr     <PORT_A         ; what is left in the holds would shift the next shape
                clr     <PORT_B
                ldd     #REFERENCE_HOLD<<8|HOLDS_CLOSED
                nop
                sta     <PORT_B
                lda     ,y+
                stb     <PORT_B
                suba    #CHAIN
                bhs     .not_a_run
                adda    #CHAIN-RUN
                asla
                sta     ,s
                ldd     ,y++
                ldu     ,y++
                adda    -2,u
                addb    -1,u
                leau    2,u
.place:         sta     <PORT_A
                clr     <PORT_B
                lda     #DARK
                sta     <CONTROL
                lda     #HOLDS_CLOSED
                std     <PORT_B
                ldd     #PLACING_SCALE<<8
                std     <TIMER_1
                ldx     #STROKE_SCALE<<8
                lda     #RAMP_OVER
.placing:       bita    <FLAGS
                beq     .placing
                bra     .dark

.move:          sta     <PORT_A
                clr     <PORT_B
                lda     #DARK
                sta     <CONTROL        ; 30
                lda     #HOLDS_CLOSED
                std     <PORT_B
.dark_ramp:     stx     <TIMER_1
.dark:          pulu    cc,d
                bpl     .still_dark
                sta     <PORT_A         ; 15
                clr     <PORT_B
                lda     #LIT
                sta     <CONTROL        ; 27
                lda     #HOLDS_CLOSED
                std     <PORT_B
                stx     <TIMER_1
                pulu    cc,d
                bpl     .no_line
.line:          sta     <PORT_A         ; 15
                clr     <PORT_B
                lda     #HOLDS_CLOSED
                nop
                std     <PORT_B
.ramp:          stx     <TIMER_1        ; 35, and 0 again
                pulu    cc,d
                bmi     .line
.no_line:       bvs     .move
                bcs     .ramp
                beq     .restart
                ldu     ,y++
                bmi     .run_over
                adda    ,u+             ; hop from this shape's last point to the next one's first
                sta     <PORT_A
                clr     <PORT_B
                lda     #DARK
                sta     <CONTROL
                addb    ,u+
                addb    ,s
                lda     #HOLDS_CLOSED
                std     <PORT_B
                ldd     #HOP_SCALE<<8
                std     <TIMER_1
                mul
                nop
                bra     .dark           ; 16
.still_dark:    bcs     .dark_ramp
                bra     .move

.not_a_run:     beq     .chain
                suba    #LINE-CHAIN
                bmi     .part
                beq     .vector
                deca
                bne     .end
                ldb     2,y             ; steps that lie in the list
                leau    3,y
                ldx     ,y
                leay    b,u
                tfr     x,d
                bra     .place
.end:           jmp     via_list_ends

.part:          ldb     ,y+
                jsr     via_part_begins
                jmp     .zero

; All edges have one speed, so they are equally bright. Each is read while the last is drawn.
.chain:         ldx     #PLACING_SCALE<<8
                ldd     ,y++
                bsr     launch
.edge:          ldb     ,y+
                beq     .last_ramp
                andb    #3
                aslb
                ldx     #edge_rates
                ldu     b,x
                lda     -1,y
                anda    #$FC
                cmpa    #LONG_EDGE
                beq     .long
                suba    #OVERRUN
                clrb
.counted:       tfr     d,x
.next_ramp:     ldb     #RAMP_OVER
.ramping:       bitb    <FLAGS
                beq     .ramping
                tfr     u,d
                sta     <PORT_A
                clr     <PORT_B
                lda     #LIT
                sta     <CONTROL
                lda     #HOLDS_CLOSED
                std     <PORT_B
                stx     <TIMER_1
                bra     .edge
.long:          lda     ,y+
                ldb     #4
                mul
                subd    #OVERRUN
                exg     a,b
                bra     .counted
.last_ramp:     ldb     #RAMP_OVER
.ending:        bitb    <FLAGS
                beq     .ending
                nop
                jmp     .zero

; The 0 after its count is the count's high byte, and then ends it as it would a chain.
.vector:        ldx     #PLACING_SCALE<<8
                ldd     ,y++
                bsr     launch
                ldu     ,y++
                ldx     ,y+
                bra     .next_ramp

; Lets the beam go, and starts it at the rates (B, A) for the count in the high byte of X.
launch:         sta     <PORT_A
                clr     <PORT_B
                lda     #DARK
                sta     <CONTROL
                lda     #HOLDS_CLOSED
                std     <PORT_B
                stx     <TIMER_1
                rts

place:          bsr     launch
                lda     #RAMP_OVER
.wait:          bita    <FLAGS
                beq     .wait
                rts

; Sets the brightness for part B. The emulator learns here what a frame is spent on.
via_part_begins:
                ldx     #brightnesses
                lda     b,x
                sta     <PORT_A
                ldd     #BRIGHTNESS_HOLD<<8|BRIGHTNESS_HOLD|HOLDS_CLOSED
                stb     <PORT_B
                sta     <PORT_B
                lda     #HOLDS_CLOSED
                nop
                stb     <PORT_B
                sta     <PORT_B
                rts

via_list_ends:  puls    a,dp,pc

; The list lies between the variables and the stack.
via_list_start: ldd     #terzet_variables_end
                rts

via_list_limit: ldd     #terzet_list_end
                rts

; Copies from U up to Y, down to X. It may copy three bytes too many.
via_copy:       pshs    y
.four:          pulu    d,y
                std     ,x
                sty     2,x
                leax    4,x
                cmpu    ,s
                blo     .four
                puls    y,pc

                section constants

; Y and X for east, south, west and north. Each gives a pixel in 4 cycles.
edge_rates:     fcb     0,60, -90,0, 0,-60, 90,0

; For walls, their patterns, tiles, labels, counters, lines and actors.
brightnesses:   fcb     96, 72, 108, 108, 108, 108, 127
