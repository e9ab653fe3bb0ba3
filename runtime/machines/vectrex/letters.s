; Lists characters as runs of glyphs.

ADVANCE         equ     -3              ; before a table of costs; in DAC steps
FIRST           equ     -2
COUNT           equ     -1
UNDRAWN         equ     255             ; in the table

RUN_COST        equ     221             ; one more than in shape.terz, since 0 is no run
LONGEST_RUN     equ     13
LAST            equ     $80
SPACE           equ     32

                export  via_add_letters

; Lists B characters from X, with the costs at U. They end at the DAC step A, in `via_letters_y`.
; Gives how many are left, if the list needs room. A holds what the open run can still take.
                section code
via_add_letters:
                pshs    a
                pshs    b
                ldy     via_next
                lda     via_letters_left
                beq     .next
                asl     -1,y            ; the run goes on
                lsr     -1,y
.next:          ldb     ,x+
.take:          subb    FIRST,u
                cmpb    COUNT,u
                bhs     .gap
                suba    b,u
                bls     .new_run
                stb     ,y+
.taken:         dec     ,s
                bne     .next
                sta     via_letters_left
                bsr     end_run
.done:          sty     via_next
                ldb     ,s++
                rts

.gap:           bsr     end_run
.space:         dec     ,s
                beq     .ended
                ldb     ,x+
                cmpb    #SPACE
                beq     .space
                bra     .take
.ended:         clr     via_letters_left
                bra     .done

.new_run:       adda    b,u
                bsr     end_run
                lda     b,u
                cmpa    #UNDRAWN
                beq     .undrawn
                leay    LONGEST_RUN,y
                cmpy    via_limit
                leay    -LONGEST_RUN,y  ; keeps the carry
                bhs     .ended
                stb     2,y
                lda     ,s
                ldb     ADVANCE,u
                mul
                negb
                addb    1,s
                lda     via_letters_y
                std     ,y++
                clr     via_unused
                ldb     ,y+
                lda     #RUN_COST
                suba    b,u
                bra     .taken
.undrawn:       clra
                bra     .space

end_run:        tsta
                beq     .ended
                lda     -1,y
                ora     #LAST
                sta     -1,y
                clra
.ended:         rts
