\ As much of the Toolbox as a game needs to play a replay. It follows `macforth.fs`.
\
\   gforth macforth.fs toolbox.fs -e '1.2 7 s" keys" replay s" game.4th" load-file bye'
\
\ The file holds a map of 16 bytes for each call of GetKeys. When they run out, the rows that
\ CopyBits has shown are printed, as a 1 or a 0 for each pixel. Each tone is printed as it starts.
\
\ The source is loaded as if from the Finder: a window becomes active only when events are next
\ handled, and never if the loading ends first.

true value watch?
2variable maps
: replay ( seed addr u -- )   slurp-file maps 2! 526 word! ;

\ The calculator's canvas, or else the desk.
16 value row-bytes   64 value rows
create shown 20480 allot   shown 20480 erase
: print-shown ( -- )
    row-bytes rows * 0 do 8 0 do shown j + c@ 7 i - rshift 1 and 0 .r loop loop cr ;

\ No key is down in the system's own map.
372 at 16 erase

: get-keys ( addr -- )
    watch? if s" the cursor is still a watch" fail then
    maps 2@ nip 0= if print-shown bye then
    maps 2@ drop swap even at 16 move   maps 2@ 16 /string maps 2! ;

: edge ( rect n -- coordinate )   2* + word@ ;
: copy-bits { bitmap window from into mode region -- }
    row-bytes 16 = if 4 else 1 then { scale }
    4 0 do from i edge scale * into i edge <> if s" the size is wrong" fail then loop
    from 2 edge from 0 edge ?do
        bitmap long@ bitmap 4 + word@ i bitmap 6 + 0 edge - * +
        from 1 edge bitmap 6 + 1 edge - 8 / + at
        shown i row-bytes * + from 1 edge 8 / +   from 3 edge from 1 edge - 8 / move
    loop ;

: trap ( number "name" -- )
    heading create , 2 reserve does> @ case
        $A8EC of copy-bits endof
        $A976 of get-keys endof
        $A850 of false to watch? endof
        s" unknown trap" fail
    endcase ;
m: MT       trap ;m
m: W>MT     trap ;m
m: !RECT    { rect } 4 0 do rect 6 + i 2* - word! loop ;m
m: SRCCOPY  0 ;m

\ The driver's timer turns the speaker over, so a wave takes two counts. The first note is put off
\ to a multiple of its length, which at worst is all but that length again.
: play { wave -- }
    wave 2 + word@ $FFFF = if
        783360 wave 4 + word@ 2* / . ." Hz for "
        wave 8 + word@ 2* 1-   wave 10 + word@ wave 4 + word@ = if wave 14 + word@ + then .
    then ;

false value activating?   0 value handler   0 value clock   1 value chance
m: NEW.WINDOW    data 200 reserve ;m
m: W.BOUNDS      2drop nip swap - 320 = if 64 to row-bytes 320 to rows then ;m
m: W.TITLE       2drop ;m
m: ON.UPDATE     drop parse-name 2drop ;m
m: ON.ACTIVATE   drop parse-name lookup drop to handler ;m
m: ADD.WINDOW    drop true to activating? ;m
m: WINDOW        drop ;m
m: GINIT ;m
m: DO.EVENTS     activating? if false to activating? -1 handler execute then 0 ;m
m: ?KEYSTROKE    0 ;m
m: TICKCOUNT     clock 1+ dup to clock ;m
m: RANDOM        chance 16807 * $7FFFFFFF mod dup to chance short ;m
m: HUSH ;m
m: APLAY         play ;m
m: BYE           s" Command-Q was seen" fail ;m

\ Stand-ins for the CODE words that call the Toolbox. No event ever comes, and the disk is empty.
: ignores ( takes result gives? "name" -- )
    dialect set-current create , , , definitions
    does> >r r@ 2 cells + @ 0 ?do drop loop r@ @ if r@ cell+ @ then rdrop ;
: nothing ( takes "name" -- )   0 false ignores ;
: gives ( takes result "name" -- )   true ignores ;
m: mac.next.event   0 swap word! drop ;m
m: mac.address.of ;m
1 -43 gives mac.open.file   1 -44 gives mac.create.file   2 -39 gives mac.read.file
2 -44 gives mac.write.file   1 0 gives mac.close.file   1 0 gives mac.delete.file
1 0 gives mac.get.file.info   1 0 gives mac.set.file.info   1 0 gives mac.get.eof
1 0 gives mac.flush.volume   2 0 gives mac.find.window   0 0 gives mac.button
1 0 gives mac.menu.select   1 0 gives mac.menu.key   2 1 gives mac.new.menu
1 nothing mac.validate   1 nothing mac.global.to.local   1 nothing mac.get.mouse
1 nothing mac.hilite.menu   0 nothing mac.clear.menu.bar   1 nothing mac.dispose.menu
2 nothing mac.append.menu   3 nothing mac.set.item   2 nothing mac.insert.menu
0 nothing mac.draw.menu.bar   3 nothing mac.show.alert
