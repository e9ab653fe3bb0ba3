; Draws the display list, which display.terz describes. Timer 1 times each ramp, and the control
; register blanks and zeroes, so the shift register, which freezes on some VIAs, is never used.
; Between these routines the beam is dark and held at the centre.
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

Y_HOLD          equ     $00             ; port B
HOLDS_CLOSED    equ     $01
REFERENCE_HOLD  equ     $02
BRIGHTNESS_HOLD equ     $04
ZEROING         equ     $CC             ; the control register
DARK            equ     $CE
LIT             equ     $EE
RAMP_OVER       equ     $40             ; the flags
IS_LAST         equ     $01             ; the condition codes

OVERRUN         equ     3               ; a ramp outlasts its count by about this much
STROKE_SCALE    equ     12-OVERRUN
LARGE_SCALE     equ     24-OVERRUN
HOP_SCALE       equ     30-OVERRUN
PLACING_SCALE   equ     120-OVERRUN     ; 2 DAC steps are a pixel's width, and 3 its height
SWEEP_SCALE     equ     255
EAST_RATE       equ     60              ; a pixel in 4 cycles
SOUTH_RATE      equ     -90

CLIPPED         equ     97              ; the first bytes of the list's entries
SKIP            equ     98
MODE            equ     100
TABLE_MODES     equ     3
ENTRY_STEP      equ     -1              ; in a shape's header

LIGHTS          equ     $01             ; what a step does, as clip.s reads it
DARKENS         equ     $02
TWICE           equ     $04
RESTARTS        equ     $08
ENDS            equ     $80

                export  via_draw_chain, via_sweep, via_draw_list, via_mode_begins, via_list_ends
                export  via_vector, via_light, via_dark, via_turn, via_again, via_restart
                export  via_vector_twice, via_light_twice, via_dark_twice
                export  via_next_shape, via_next_glyph
                export  via_list_start, via_list_limit, via_copy

                section code

; With too little deflection, a console turns its tube off.
via_sweep:      pshs    dp
                ldb     #VIA_PAGE
                tfr     b,dp
                ldx     #SWEEP_SCALE<<8
                ldd     #$7F7F
                jsr     launch
                jsr     finish_ramp
                lda     #ZEROING
                sta     <CONTROL
                ldb     #7
.centre:        decb
                bne     .centre
                ldd     #$8080
                jsr     launch
                jsr     finish_ramp
                lda     #ZEROING
                sta     <CONTROL
                puls    dp,pc

; Lets the beam go, and starts it at the rates (B, A) for the count in the high byte of X.
                section code
launch:         sta     <PORT_A
                clr     <PORT_B
                lda     #DARK
                sta     <CONTROL
                lda     #HOLDS_CLOSED
                std     <PORT_B
                stx     <TIMER_1
                rts

finish_ramp:    lda     #RAMP_OVER
.wait:          bita    <FLAGS
                beq     .wait
                rts

; Y walks the list. The mode's routine reads the rest of an entry while the beam is placed.
                section code
via_draw_list:  pshs    dp
                ldb     #VIA_PAGE
                tfr     b,dp
                ldy     #terzet_variables_end
zero:           lda     #ZEROING
                sta     <CONTROL
                clr     <PORT_A         ; what is left in the holds would shift the next shape
                clr     <PORT_B
                ldd     #REFERENCE_HOLD<<8|HOLDS_CLOSED
                nop
                sta     <PORT_B
                ldu     table
                stb     <PORT_B
entry:          ldd     ,y++
                cmpa    #CLIPPED
                bge     .special
                sta     <PORT_A
                clr     <PORT_B
                lda     #DARK
                sta     <CONTROL        ; 60 since zeroing began
                lda     #HOLDS_CLOSED
                std     <PORT_B
                ldd     #PLACING_SCALE<<8
                std     <TIMER_1
                jmp     [routine]

.special:       leay    -1,y
                suba    #MODE
                bmi     no_mode
                cmpa    #TABLE_MODES
                blo     .has_no_table
                ldu     ,y++
                stu     table
                ldb     ,y+
                stb     advance
.has_no_table:  ldb     #3
                mul
                ldx     #modes
; The emulator learns here what a frame is spent on.
via_mode_begins:
                abx
                ldd     ,x++
                std     routine
                lda     ,x
                sta     <PORT_A
                ldd     #BRIGHTNESS_HOLD<<8|BRIGHTNESS_HOLD|HOLDS_CLOSED
                stb     <PORT_B
                sta     <PORT_B
                lda     #HOLDS_CLOSED
                nop
                stb     <PORT_B
                sta     <PORT_B
                bra     entry

no_mode:        cmpa    #SKIP-MODE
                blo     clipped
                bhi     via_list_ends
                ldd     ,y
                leay    d,y
                bra     entry
via_list_ends:  puls    dp,pc

clipped:        ldd     ,y++
                ldx     #PLACING_SCALE<<8
                jsr     launch
                ldx     #STROKE_SCALE<<8
                jsr     finish_ramp
.step:          ldb     ,y+
                beq     run_over
                lda     ,y+
                sta     <PORT_A
                clr     <PORT_B
                stb     <CONTROL
                ldb     ,y+
                lda     #HOLDS_CLOSED
                std     <PORT_B
                stx     <TIMER_1
                bra     .step
run_over:       nop
                jmp     zero            ; 24

; All edges have one speed, so they are equally bright. Each is read while the last is drawn.
via_draw_chain: ldb     #EAST_RATE
                lda     ,y+
                bgt     .level
                beq     last_ramp
                negb
                nega
                bmi     .next_upright   ; -128 is no edge
.level:         asla
                asla
                bcs     .long_level
                suba    #OVERRUN
                sta     <TIMER_1        ; only its latch
                lda     #RAMP_OVER
.before_level:  bita    <FLAGS
                beq     .before_level
                clr     <PORT_A
                clr     <PORT_B
                lda     #LIT
                sta     <CONTROL
                lda     #HOLDS_CLOSED
                std     <PORT_B
                clr     <TIMER_1+1
.next_upright:  ldb     #SOUTH_RATE
                lda     ,y+
                bgt     .upright
                beq     last_ramp
                negb
                nega
.upright:       asla                    ; 64 pixels overflow to the right count
                asla
                suba    #OVERRUN
                sta     <TIMER_1
                lda     #RAMP_OVER
.before_upright:
                bita    <FLAGS
                beq     .before_upright
                stb     <PORT_A
                clr     <PORT_B
                lda     #LIT
                sta     <CONTROL
                ldd     #HOLDS_CLOSED<<8
                std     <PORT_B
                clr     <TIMER_1+1
                bra     via_draw_chain

.long_level:    tfr     d,x
                clra
                tfr     d,u
                tfr     x,d
                ldb     #1
                suba    #OVERRUN
                sbcb    #0
                bsr     lit_ramp
                bra     .next_upright

line:           ldu     ,y++
                lda     ,y+
                clrb
                bsr     lit_ramp
last_ramp:      lda     #RAMP_OVER
.wait:          bita    <FLAGS
                beq     .wait
                nop
                jmp     zero

; Follows the running ramp with one at the rates in U, for the count in D, low byte first.
lit_ramp:       tfr     d,x
                lda     #RAMP_OVER
.wait:          bita    <FLAGS
                beq     .wait
                tfr     u,d
                sta     <PORT_A
                clr     <PORT_B
                lda     #LIT
                sta     <CONTROL
                lda     #HOLDS_CLOSED
                std     <PORT_B
                stx     <TIMER_1
                rts

; A run's first shape is placed at its first point, so the steps that lead there are skipped.
shapes:         ldb     ,y+
                aslb
                tfr     u,x
                abx
                ldu     ,x
                ldb     ENTRY_STEP,u
                leau    b,u
                bra     placed

; Large text is the small glyphs at twice the scale, which leaves time to read what each step does.
large_glyphs:   jsr     finish_ramp
.glyph:         ldb     ,y+
                aslb
                ldu     table
                ldu     b,u
.step:          pulu    d,x
                tst     -1,x
                bmi     .hop
                nop
                sta     <PORT_A         ; 28
                clr     <PORT_B
                lda     -1,x
                beq     .ramp
                lsra
                lda     #LIT
                bcs     .switch
                lda     #DARK
.switch:        sta     <CONTROL
.ramp:          lda     #HOLDS_CLOSED
                std     <PORT_B
                ldx     #LARGE_SCALE<<8
                stx     <TIMER_1
                bra     .step
.hop:           tst     -1,y
                bmi     run_over
                ldx     #LARGE_SCALE<<8
                jsr     launch
                bra     .glyph

glyphs:         ldb     ,y+
                aslb
                ldu     b,u
placed:         ldx     #STROKE_SCALE<<8
                lda     #RAMP_OVER
.wait:          bita    <FLAGS
                beq     .wait
                pulu    d,pc

; A step is a Y rate, an X rate and the address of one of the routines below. U walks the steps, X
; holds their scale, and the carry stays set through the last shape of a run, so `clr` is not used.
                fcb     0
via_vector:     sta     <PORT_A         ; 13
                lda     #Y_HOLD
                sta     <PORT_B
                lda     #HOLDS_CLOSED
                nop
                std     <PORT_B
                stx     <TIMER_1        ; 33, and 0 again
                pulu    d,pc

; The DAC already holds the Y rate.
                fcb     0
via_turn:       lda     #Y_HOLD
                sta     <PORT_B
                lda     #HOLDS_CLOSED
                nop
                std     <PORT_B
                stx     <TIMER_1        ; 29
                pulu    d,pc

                fcb     0
via_again:      stx     <TIMER_1        ; 14
                pulu    d,pc

                fcb     LIGHTS
via_light:      sta     <PORT_A
                lda     #Y_HOLD
                sta     <PORT_B
                lda     #LIT
                sta     <CONTROL        ; 25
                lda     #HOLDS_CLOSED
                std     <PORT_B
                stx     <TIMER_1        ; 37
                pulu    d,pc

                fcb     DARKENS
via_dark:       sta     <PORT_A
                lda     #Y_HOLD
                sta     <PORT_B
                lda     #DARK
                sta     <CONTROL
                lda     #HOLDS_CLOSED
                std     <PORT_B
                stx     <TIMER_1
                pulu    d,pc

                fcb     TWICE
via_vector_twice:
                sta     <PORT_A
                lda     #Y_HOLD
                sta     <PORT_B
                lda     #HOLDS_CLOSED
                nop
                std     <PORT_B
                stx     <TIMER_1
                bra     second_ramp

                fcb     LIGHTS|TWICE
via_light_twice:
                sta     <PORT_A
                lda     #Y_HOLD
                sta     <PORT_B
                lda     #LIT
                sta     <CONTROL
                lda     #HOLDS_CLOSED
                std     <PORT_B
                stx     <TIMER_1
                bra     second_ramp

                fcb     DARKENS|TWICE
via_dark_twice: sta     <PORT_A
                lda     #Y_HOLD
                sta     <PORT_B
                lda     #DARK
                sta     <CONTROL
                lda     #HOLDS_CLOSED
                std     <PORT_B
                stx     <TIMER_1
                bra     second_ramp
second_ramp:    tfr     a,b
                stx     <TIMER_1        ; 14
                pulu    d,pc

; Zeroes the beam, and places it at the shape's first point again. Such a shape has a run to itself.
                fcb     RESTARTS|DARKENS
via_restart:    mul
                lda     #ZEROING
                sta     <CONTROL        ; 26
                mul
                mul
                mul
                ldd     -3,y
                ldx     #PLACING_SCALE<<8
                jsr     launch
                orcc    #IS_LAST
                jmp     placed

; Its rates lead back to the shape's origin.
                fcb     ENDS
via_next_shape: bcs     .over
                addb    advance
                sta     <PORT_A
                clr     <PORT_B
                lda     #DARK
                sta     <CONTROL
                lda     #HOLDS_CLOSED
                std     <PORT_B
                ldd     #HOP_SCALE<<8
                std     <TIMER_1
                ldb     ,y+
                aslb
                ldx     table
                abx
                ldu     ,x
                ldx     #STROKE_SCALE<<8
                pulu    d,pc
.over:          jmp     run_over

; Its rates lead to the bottom left of the next character, where every glyph starts.
                section code
                fcb     ENDS
via_next_glyph: bcs     .over
                sta     <PORT_A
                clr     <PORT_B
                lda     #DARK
                sta     <CONTROL
                lda     #HOLDS_CLOSED
                std     <PORT_B
                stx     <TIMER_1        ; 40
                ldb     ,y+
                aslb
                ldu     #via_glyphs
                ldu     b,u
                pulu    d,pc
.over:          jmp     run_over

; The list lies between the variables and the stack.
                section code
via_list_start: ldd     #terzet_variables_end
                rts

via_list_limit: ldd     #terzet_list_end
                rts

; Copies from U up to Y, to X. It may copy four bytes too many.
via_copy:       pshs    y
.four:          pulu    d,y
                std     ,x
                sty     2,x
                leax    4,x
                cmpu    ,s
                blo     .four
                puls    y,pc

; The routine and the brightness for each `display.Mode`.
                section constants
modes:          fdb     via_draw_chain  ; walls
                fcb     96
                fdb     via_draw_chain  ; boxes
                fcb     108
                fdb     line
                fcb     108
                fdb     shapes          ; tiles
                fcb     112
                fdb     shapes          ; patterns
                fcb     72
                fdb     glyphs          ; text
                fcb     108
                fdb     large_glyphs    ; large text
                fcb     108
                fdb     shapes          ; actors
                fcb     127

                section ram
routine:        rmb     2
table:          rmb     2
advance:        rmb     1
