; Follows an outline through the edges that outline.terz has marked, and lists it as chains.
;
; Level and upright sides take turns, and where two walls meet at a corner their sides cross. X and
; the bit in B name a corner, A is its place along the side, Y writes the list, and U points to:

WIDTH           equ     0               ; of a cell
HEIGHT          equ     1
STRIDE          equ     2               ; from one strip to the next
CORNER          equ     3               ; what an edge takes beyond its pixels
LEFT            equ     4               ; the board's rim, which may lie beyond the canvas
RIGHT           equ     5
BOTTOM          equ     6
AT_X            equ     7               ; the corner, on the canvas
AT_Y            equ     8
LAST_START      equ     9               ; no chain starts beyond this address
TAKEN           equ     11              ; by this chain, which must end before 256
BIT             equ     12              ; these keep a side that starts the next chain
PLACE           equ     13
EDGE            equ     15
IS_UPRIGHT      equ     16

LAST_X          equ     127             ; the DAC reaches no further
LAST_Y          equ     64
NO_EDGE         equ     $80
PLACING_LENGTH  equ     52

                export  via_trace, via_trace_on

; Starts at the first of the corners in B, of a strip that starts at pixel A. Both of these give 0
; when the outline has closed, and 1 when they need room for another chain.
                section code
via_trace:      stb     EDGE,u
                ldb     #1
                bra     .try
.next:          adda    WIDTH,u
                aslb
.try:           bitb    EDGE,u
                beq     .next
                sta     AT_X,u
                stb     BIT,u
                ldy     via_next
                ldb     AT_Y,u
                bsr     open
                clr     TAKEN,u
                ldb     BIT,u

; The first edge of each level side is rubbed out, so that no outline is found twice.
level:          bitb    ,x
                beq     west
                tfr     b,a
                eora    ,x
                sta     ,x
                lda     AT_X,u
.east:          adda    ,u
                aslb
                bcs     .next_strip
.test:          bitb    ,x
                bne     .east
                tsta
                bpl     .shown
                lda     #LAST_X
.shown:         suba    AT_X,u
                sta     ,y+
                adda    AT_X,u
                sta     AT_X,u
                lda     -1,y
                bra     level_ends
.next_strip:    ldb     STRIDE,u
                abx
                ldb     #1
                bra     .test

; Starts a chain at the corner (A, B). Outlines run between pixels.
open:           asla
                adda    #-128
                sta     1,y
                lda     #-3
                mul
                addb    #96
                stb     ,y++
                rts

west:           lda     AT_X,u
                cmpa    #LAST_X
                bne     .step
                lda     RIGHT,u
                bra     .step
.west:          suba    ,u
.step:          lsrb
                bcs     .last_strip
.test:          bitb    ,x
                bne     .west
                aslb
                bcc     .stopped
                ldb     STRIDE,u
                abx
.first_corner:  ldb     #1
.stopped:       suba    AT_X,u
                beq     closed
                sta     ,y+
                adda    AT_X,u
                sta     AT_X,u
                tfr     b,a
                eora    ,x
                sta     ,x
                clra
                suba    -1,y
                bra     level_ends
.last_strip:    cmpa    LEFT,u
                beq     .first_corner
                subb    STRIDE,u
                leax    b,x
                ldb     #$80
                bra     .test

closed:         leay    1,y
                bsr     close
                clrb
                rts

level_ends:     adda    CORNER,u
                adda    TAKEN,u
                bcs     cut_level
                sta     TAKEN,u
upright:        lda     AT_Y,u
                bitb    1,x
                beq     .north
.south:         adda    HEIGHT,u
                leax    2,x
                bitb    1,x
                bne     .south
                cmpa    #LAST_Y
                bls     .shown
                lda     #LAST_Y
.shown:         suba    AT_Y,u
                sta     ,y+
                adda    AT_Y,u
                sta     AT_Y,u
                lda     -1,y
                bra     .ends
.north:         cmpa    #LAST_Y
                bne     .up
                lda     BOTTOM,u
.up:            suba    HEIGHT,u
                leax    -2,x
                bitb    -1,x
                bne     .up
                suba    AT_Y,u
                sta     ,y+
                adda    AT_Y,u
                sta     AT_Y,u
                clra
                suba    -1,y
.ends:          adda    CORNER,u
                adda    TAKEN,u
                bcs     .cut
                sta     TAKEN,u
                jmp     level
.cut:           lda     #1
                bra     cut

; Ends the chain in place of its last edge.
close:          clr     -1,y
                sty     via_next
                ldb     TAKEN,u
                ldx     via_outline_length
                abx
                leax    PLACING_LENGTH,x
                stx     via_outline_length
                rts

cut_level:      clra
cut:            sta     IS_UPRIGHT,u
                stb     BIT,u
                stx     PLACE,u
                lda     -1,y
                sta     EDGE,u
                bsr     close
                cmpy    LAST_START,u
                bls     reopen
                ldb     #1
                rts

via_trace_on:   leau    ,x
                ldy     via_next
reopen:         ldx     PLACE,u
                lda     EDGE,u
                bpl     .length
                nega
.length:        adda    CORNER,u
                sta     TAKEN,u
                lda     IS_UPRIGHT,u
                bne     .upright
                ldd     AT_X,u
                suba    EDGE,u
                jsr     open
                lda     EDGE,u
                sta     ,y+
                ldb     BIT,u
                jmp     upright
.upright:       ldd     AT_X,u
                subb    EDGE,u
                jsr     open
                lda     #NO_EDGE
                ldb     EDGE,u
                std     ,y++
                ldb     BIT,u
                jmp     level
