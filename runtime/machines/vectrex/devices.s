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

IDLE            equ     $01             ; port B
SOUND_READ      equ     $09
SOUND_WRITE     equ     $11
SOUND_SELECT    equ     $19
COMPARATOR      equ     $20
FRAME_DUE       equ     $20             ; the flags
IRQ_MASK        equ     $10             ; the condition codes
ALL_PUSHED      equ     $80

FRAME           equ     30000-47        ; the rest passes before the timer starts again
OPENED_FRAME    equ     30000-13
SHORTEST_TURN   equ     1024
LATE_TURN       equ     4096
GRACE           equ     8192

                export  via_start, via_reset, via_open_frame, via_close_frame, via_end_frame
                export  via_frame_begins, via_scene_ends, via_end_turn, via_tick, via_begin_turn
                export  via_hold_frames, via_release_frames, via_await_frame, via_await_gap
                export  via_write_sound, via_read_buttons, via_read_stick, via_measure_stick, via_entropy
                export  via_frames_passed, via_frames_so_far, via_suspend_frames, via_resume_frames

                section code
via_start:      bsr     via_reset
                lda     #$7E            ; jmp
                ldx     #interrupt
                sta     IRQ_SLOT
                stx     IRQ_SLOT+1
                ldd     #$7F80|FRAME_DUE
                sta     ENABLES
                stb     ENABLES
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

; The last frame of a tick waits a little for a game that is not ready, so a tick that is slightly
; too long does not lose a whole frame.
interrupt:      lda     via_frames_passed
                inca
                beq     .on_time
                cmpa    graced_frame
                beq     grant_grace
.on_time:       ldd     #(FRAME&$FF)<<8|FRAME>>8
                bsr     via_frame_begins
via_scene_ends: jmp     terzet_interrupt

; Between these two, `tick()` draws a part of the frame. The handler then does the rest.
via_close_frame:
                andcc   #$FF-ALL_PUSHED
                pshs    cc
                bra     via_scene_ends
via_open_frame: orcc    #IRQ_MASK
                ldd     #(OPENED_FRAME&$FF)<<8|OPENED_FRAME>>8
                sync
via_frame_begins:
                subb    lent            ; a grace that was in vain costs no time
                std     TIMER_2
                ldd     #0
                std     is_put_off
                jsr     via_sweep       ; restores DP, which the game's own assembly may have moved
                jmp     via_draw_list

grant_grace:    clr     graced_frame
                ldd     #GRACE>>8
                std     TIMER_2
                stb     is_put_off
                stb     lent
                rti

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
                stb     is_put_off
.done:          rts

; These two may stand anywhere, in the handler too. B is 0 unless the frames were held before.
via_suspend_frames:
                tfr     cc,b
                andb    #IRQ_MASK
via_hold_frames:
                orcc    #IRQ_MASK
                rts

via_resume_frames:
                tstb
                bne     via_hold_frames
via_release_frames:
                andcc   #$FF-IRQ_MASK
                rts

; The game's turn is over. Frames are held, and one that was put off for it is due at once.
via_end_turn:   orcc    #IRQ_MASK
                clr     graced_frame
                lda     is_put_off
                beq     .waits
                ldd     #0
                std     TIMER_2
                stb     lent
.waits:         rts

; B is the number of the frame that may wait for the game, or 0.
via_begin_turn: stb     graced_frame
.due:           clr     via_frames_passed
                bra     via_release_frames

via_await_frame:
                cwai    #$FF-IRQ_MASK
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

; B is 0 for the stick's X or 2 for its Y, and 4 more for the second stick. It gets 1 if that is
; pushed right or up, 2 if left or down, and else 0.
; The same lines open a hold, so the DAC is 0 meanwhile.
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

; The same, but B gets the level, by halving. With the sign flipped, that is the most that it reaches.
                section code
via_measure_stick:
                clr     PORT_A
                stb     PORT_B
                lda     #32
.settle:        deca
                bne     .settle
                incb
                stb     PORT_B
                ldd     #$0080
                pshs    d               ; the level so far, and the bit to try
.halve:         lda     ,s
                ora     1,s
                adda    #$7F
                jsr     stick_exceeds
                beq     .below
                lda     ,s
                ora     1,s
                sta     ,s
.below:         lsr     1,s
                bne     .halve
                ldb     ,s++
                eorb    #$80
                lda     #IDLE
                sta     PORT_B
                rts

                section ram
via_frames_passed:
                rmb     1
graced_frame:   rmb     1
is_put_off:     rmb     1
lent:           rmb     1

                section code
via_entropy:    ldd     terzet_entropy
                rts
