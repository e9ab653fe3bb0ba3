; The frame timer, the sound chip and the controller. Once `via_start` has run, only the interrupt
; handler touches the VIA, or a game that holds frames back.

PORT_B          equ     $D000
PORT_A          equ     $D001
DIRECTION_B     equ     $D002
DIRECTION_A     equ     $D003
TIMER_2         equ     $D008           ; the low byte comes first
AUXILIARY       equ     $D00B
CONTROL         equ     $D00C
FLAGS           equ     $D00D
ENABLES         equ     $D00E
IRQ_SLOT        equ     $CBF8
RAM_PAGE        equ     $C8

IDLE            equ     $01             ; port B
SOUND_READ      equ     $09
SOUND_WRITE     equ     $11
SOUND_SELECT    equ     $19
COMPARATOR      equ     $20
FRAME_DUE       equ     $20             ; the flags
IRQ_MASK        equ     $10             ; the condition codes

FRAME           equ     30000-36        ; the rest passes before the handler restarts the timer
SHORTEST_TURN   equ     1024
LATE_TURN       equ     4096

                export  via_start, via_reset, via_begin_frame, via_end_frame
                export  via_hold_frames, via_release_frames, via_await_frames, via_await_gap, via_tick
                export  via_write_sound, via_read_buttons, via_read_stick, via_entropy
                export  via_frames_passed, via_frames_so_far

                section code
via_start:      bsr     via_reset
                lda     #$7E            ; jmp
                ldx     #interrupt
                sta     IRQ_SLOT
                stx     IRQ_SLOT+1
                ldd     #$7F80|FRAME_DUE
                sta     ENABLES
                stb     ENABLES
via_begin_frame:
                ldd     #(FRAME&$FF)<<8|FRAME>>8
                std     TIMER_2
                rts

via_reset:      ldd     #$80CC          ; timer 1 drives the ramp; the beam is dark and zeroed
                std     AUXILIARY
                ldd     #$9FFF
                std     DIRECTION_B
                lda     #IDLE
                sta     PORT_B
                rts

interrupt:      lda     #RAM_PAGE       ; the game's own assembly may have moved it
                tfr     a,dp
                jmp     terzet_interrupt

; A scene that takes the whole frame would starve the game, so it delays the next frame instead.
via_end_frame:  inc     via_frames_passed
                bne     .counted
                dec     via_frames_passed
.counted:       lda     TIMER_2+1
                cmpa    #SHORTEST_TURN>>8
                blo     .late
                lda     FLAGS
                bita    #FRAME_DUE
                beq     .done
.late:          ldd     #LATE_TURN>>8
                std     TIMER_2
.done:          rts

via_hold_frames:
                orcc    #IRQ_MASK
                rts

via_release_frames:
                andcc   #$FF-IRQ_MASK
                rts

; Sleeps until B frames have passed since it last returned, and for one at least.
via_await_frames:
                cwai    #$FF-IRQ_MASK
                cmpb    via_frames_passed
                bhi     via_await_frames
.due:           clr     via_frames_passed
                rts

via_frames_so_far:
                ldb     via_frames_passed
                rts

; Lets the next frame pass, unless it is B times 256 cycles away.
via_await_gap:  cmpb    TIMER_2+1
                bls     .wide
                cwai    #$FF-IRQ_MASK
.wide:          rts

; The emulator reads the trace here, and sees whether a tick of B frames is late. A is set if the
; scene has outgrown the list.
via_tick:       rts

; Writes A to the sound chip's register B.
via_write_sound:
                bsr     select_sound
                sta     PORT_A
                lda     #SOUND_WRITE
                sta     PORT_B
                stb     PORT_B
                rts

; Selects register B, and leaves IDLE in B.
select_sound:   stb     PORT_A
                ldb     #SOUND_SELECT
                stb     PORT_B
                ldb     #IDLE
                stb     PORT_B
                rts

; B gets a 0 for each button that is down.
via_read_buttons:
                ldb     #14
                bsr     select_sound
                clr     DIRECTION_A
                lda     #SOUND_READ
                sta     PORT_B
                nop
                ldb     PORT_A
                lda     #IDLE
                sta     PORT_B
                lda     #$FF
                sta     DIRECTION_A
                rts

; B is 0 for the stick's X or 2 for its Y. It gets 1 if that is pushed right or up, 2 if left or
; down, and else 0. The same lines open a hold, so the DAC is 0 meanwhile.
via_read_stick: clr     PORT_A
                stb     PORT_B
                lda     #32             ; the stick's level takes 160 cycles to settle
.settle:        deca
                bne     .settle
                incb
                stb     PORT_B
                clrb
                lda     #64
                bsr     stick_exceeds
                bne     .more
                lda     #-64
                bsr     stick_exceeds
                bne     .done
                incb
.more:          incb
.done:          lda     #IDLE
                sta     PORT_B
                rts

; Clears Z if the stick's level is above A.
stick_exceeds:  sta     PORT_A
                lda     #COMPARATOR
                nop
                nop
                bita    PORT_B
                rts

                section ram
via_frames_passed:
                rmb     1

                section code
via_entropy:    ldd     terzet_entropy
                rts
