; Copies a shape's steps into the list, without what lies beyond the canvas's right or bottom edge.
; A copied step is a value for the control register, a Y rate and an X rate, and a 0 ends them.
;
; A point is two words: how far it lies inside each edge, in the DAC steps of a stroke. U walks the
; steps, and Y points to:

DROP            equ     0               ; how far below the origin the steps start
IS_DOUBLED      equ     1
AT              equ     2               ; the end of this step
INSIDE          equ     6               ; the end of a crossing line that is on the canvas, or a way to go
RATES           equ     10
WAS             equ     12              ; negative if the step starts outside
IS              equ     13              ; and if it ends there
CONTROL         equ     14
REPEATS         equ     15
FULL_AT         equ     16              ; the entry takes no step beyond this; with 0, none is open
ORIGIN          equ     18              ; Y and X, in pixels
STEPS           equ     20
RESUME          equ     22

LIGHTS          equ     $01             ; what a step does, which stands before its routine
DARKENS         equ     $02
TWICE           equ     $04
RESTARTS        equ     $08
FIRST_Y         equ     -3              ; in a shape's header
FIRST_X         equ     -2

DARK            equ     $CE
LIT             equ     $EE
CLIPPED         equ     97
PLACING_STEP    equ     10              ; in those of a stroke
FULL            equ     57              ; with a crossing line, more bytes would drift
CROSSING        equ     7               ; two steps and the end
LONGEST_START   equ     3+12+CROSSING   ; after a place and four moves

                export  via_clip, via_clip_on

; Clips the steps at U, for the pixel (B, A), with the scratch at X. Both of these give 0 at the end,
; and 1 when they need room for another entry.
                section code
via_clip:       leay    ,x
                std     ORIGIN,y
                stu     STEPS,y
                lda     #DARK
                sta     CONTROL,y
                clr     FULL_AT,y
                leax    AT,y
                bsr     find_origin
                subb    DROP,y
                sbca    #0
                std     AT+2,y
                sta     IS,y
                bra     step

; Puts the shape's origin in the point at X.
find_origin:    ldb     ORIGIN+1,y
                aslb
                comb
                lda     #PLACING_STEP
                mul
                std     ,x
                ldb     ORIGIN,y
                lda     #-3
                mul
                addb    #190
                lda     #PLACING_STEP
                mul
                std     2,x
                rts

restart:        jsr     end_entry
                leax    AT,y
                bsr     find_origin
                ldx     STEPS,y
                ldb     FIRST_Y,x
                negb
                bsr     less_placing
                addd    AT+2,y
                std     AT+2,y
                ldb     FIRST_X,x
                bsr     less_placing
                addd    AT,y
                std     AT,y
                ora     AT+2,y
                sta     IS,y
                bra     step

less_placing:   lda     #PLACING_STEP
                mul
                nega
                negb
                sbca    #0
                rts

finished:       jsr     end_entry
                clrb
                rts

next:           lda     REPEATS,y
                beq     step
                clra
                bra     ramp
step:           pulu    d,x
                lda     -1,x
                bmi     finished
                bita    #LIGHTS|DARKENS
                beq     .as_it_was
                ldb     #LIT
                bita    #LIGHTS
                bne     .switch
                ldb     #DARK
.switch:        stb     CONTROL,y
                bita    #RESTARTS
                bne     restart
.as_it_was:     anda    #TWICE
                ora     IS_DOUBLED,y
ramp:           sta     REPEATS,y
                ldb     -3,u
                negb
                sex
                addd    AT,y
                std     AT,y
                ldb     -4,u
                sex
                addd    AT+2,y
                std     AT+2,y
                ora     AT,y
                ldb     IS,y
                sta     IS,y
                stb     WAS,y
                ldx     via_next
                andb    IS,y
                bmi     .unseen
                ldb     CONTROL,y
                cmpb    #LIT
                beq     seen
.unseen:        cmpx    FULL_AT,y       ; the beam follows in the dark while an entry is open
                bhs     .close
                ldd     -4,u
                jsr     add_move
                bra     next
.close:         jsr     end_entry
                bra     next

via_clip_on:    leay    ,x
                ldu     RESUME,y
                ldx     via_next
seen:           cmpx    FULL_AT,y
                blo     draw
                jsr     end_entry
                leax    LONGEST_START,x
                cmpx    via_limit
                bls     begin_entry
                stu     RESUME,y
                ldb     #1
                rts
draw:           lda     WAS,y
                bmi     .comes_in
                lda     IS,y
                bmi     .goes_out
                ldd     -4,u
                bsr     add_line
                jmp     next
.goes_out:      ldb     -3,u
                sex
                addd    AT,y
                std     INSIDE,y
                ldb     -4,u
                negb
                sex
                addd    AT+2,y
                std     INSIDE+2,y
                ldd     -4,u
                jsr     cut_at_edge
                bsr     add_line
                ldd     -4,u
                suba    -2,x
                subb    -1,x
                bsr     add_move
                jmp     next
.comes_in:      ldd     AT,y
                std     INSIDE,y
                ldd     AT+2,y
                std     INSIDE+2,y
                ldd     -4,u
                nega
                negb
                jsr     cut_at_edge
                std     RATES,y
                adda    -4,u
                addb    -3,u
                bsr     add_move
                ldd     RATES,y
                nega
                negb
                bsr     add_line
                jmp     next

; These two append a step at the rates (B, A), and leave the list's end in X.
add_line:       ldx     via_next
                std     1,x
                lda     #LIT
append:         sta     ,x
                leax    3,x
                stx     via_next
                rts

; A move joins the one before it, if their sum is a rate.
add_move:       ldx     via_next
                std     1,x
                lda     -3,x
                cmpa    #DARK
                bne     .apart
                ldd     1,x
                adda    -2,x
                bvs     .apart
                addb    -1,x
                bvs     .apart
                std     -2,x
                rts
.apart:         lda     #DARK
                bra     append

; Places the beam at the origin, and moves it to the start of this step.
begin_entry:    leax    FULL-LONGEST_START,x
                stx     FULL_AT,y
                ldd     via_limit
                subd    #CROSSING-1
                cmpd    FULL_AT,y
                bhs     .has_room
                std     FULL_AT,y
.has_room:      ldx     via_next
                ldb     ORIGIN,y
                lda     #-3
                mul
                addb    #95
                lda     #CLIPPED
                std     ,x++
                lda     ORIGIN+1,y
                asla
                suba    #127
                sta     ,x+
                stx     via_next
                clr     via_unused
                leax    INSIDE,y
                jsr     find_origin
                ldb     -4,u
                negb
                sex
                addd    AT+2,y
                subd    2,x
                std     2,x
                ldb     -3,u
                negb
                sex
                addd    ,x
                subd    AT,y
                std     ,x
.move:          ldd     INSIDE+2,y
                jsr     to_rate
                stb     RATES,y
                negb
                sex
                addd    INSIDE+2,y
                std     INSIDE+2,y
                ldd     INSIDE,y
                jsr     to_rate
                stb     RATES+1,y
                negb
                sex
                addd    INSIDE,y
                std     INSIDE,y
                ldd     RATES,y
                bsr     add_move
                ldd     INSIDE,y
                bne     .move
                ldd     INSIDE+2,y
                bne     .move
                jmp     draw

; Gives as much of the rates (B, A) as stays on the canvas from INSIDE, by halving them.
                section code
cut_at_edge:    std     RATES,y
                ldd     INSIDE+2,y
                jsr     to_rate
                negb
                stb     INSIDE+2,y
                ldd     INSIDE,y
                jsr     to_rate
                stb     INSIDE,y
                ldd     #0
                ldx     #4
.halve:         asr     RATES,y
                asr     RATES+1,y
                adda    RATES,y
                addb    RATES+1,y
                cmpb    INSIDE,y
                bgt     .too_far
                cmpa    INSIDE+2,y
                bge     .kept
.too_far:       suba    RATES,y
                subb    RATES+1,y
.kept:          leax    -1,x
                bne     .halve
                rts

; B gets as much of D as one step can go.
                section code
to_rate:        cmpd    #127
                ble     .not_above
                ldb     #127
                rts
.not_above:     cmpd    #-127
                bge     .within
                ldb     #-127
.within:        rts

; Leaves the list's end in X.
end_entry:      ldx     via_next
                lda     FULL_AT,y
                beq     .none
                clr     FULL_AT,y
                clr     ,x+
                stx     via_next
.none:          rts
