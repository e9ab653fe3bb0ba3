; The 1-Wire bus on the cartridge's pin 35, at standard speed. Port B's bit 6 is 0, so as an output
; it pulls the line low, and as an input it lets go. Frames must be held.

PORT_B          equ     $D000
DIRECTION_B     equ     $D002

WIRE            equ     $40
RELEASED        equ     $9F
PULLED          equ     RELEASED|WIRE

                export  via_wire_reset, via_wire_exchange

; B gets 1 if a chip answers.
                section code
via_wire_reset: lda     #PULLED
                sta     DIRECTION_B
                ldb     #160            ; low for 540 microseconds
                bsr     pause
                lda     #RELEASED
                sta     DIRECTION_B
                ldb     #17             ; a chip pulls from 60 to 75 after that, at least
                bsr     pause
                lda     PORT_B
                ldb     #130            ; and it is ready after 480
                bsr     pause
                bita    #WIRE
                bne     .absent
                incb
.absent:        rts

; Sends B from its lowest bit, and gets what the line then held. To send $FF is to read.
via_wire_exchange:
                lda     #8
                pshs    d
.bit:           ldd     #PULLED<<8|RELEASED
                lsr     1,s
                bcs     .start
                ldb     #PULLED         ; a 0 stays low for the whole slot
.start:         sta     DIRECTION_B
                nop
                nop
                stb     DIRECTION_B     ; 6 microseconds
                nop
                nop
                lda     PORT_B          ; 12
                anda    #WIRE
                asla
                ora     1,s
                sta     1,s
                ldb     #13
                bsr     pause
                lda     #RELEASED       ; 77
                sta     DIRECTION_B
                dec     ,s
                bne     .bit
                puls    a,b,pc

pause:          decb
                bne     pause
                rts
