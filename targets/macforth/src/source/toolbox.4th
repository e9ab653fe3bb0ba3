( A vocabulary starts with three offsets, and fills downward )
: mac.room ( object-bytes name-bytes -- )
   CURRENT @ 2DUP HANDLE.SIZE + RESIZE.HANDLE
   ERROR" No room for the names"
   CURRENT @ @ >R
   R@ @ R@ + 2DUP + R@ 4+ @ R@ @ - CMOVE>
   DUP R@ +!  DUP R@ 4+ +!  R> 8+ +!
   OBJECT.HANDLE @ SWAP OVER HANDLE.SIZE + RESIZE.HANDLE
   ERROR" No room for the program" ;

( Takes the top of the empty data stack. The heap's limit, )
( at 304, moves down to give the stack its room back )
: mac.take ( bytes -- )
   16+ NEGATE DUP 304 +!  S0 +!  SP! ;

( The table's last slot and its limit are offsets from A5 )
: mac.more.tokens ( bytes -- )
   S0 @ LAST.TOKEN 4+ -  DUP LAST.TOKEN !
   OVER - LAST.TOKEN 4- !  mac.take ;

( It takes effect when the return stack is next emptied )
: mac.more.returns ( bytes -- )   S0 @ R0 !  mac.take ;

( Runs a word on a return stack that is not yet in use )
: mac.deeply ( token -- )
   RP@ SWAP RP! EXECUTE  R0 @ SWAP R0 ! RP! R0 ! ;

( Makes the latest name compile a literal, which is faster )
: mac.hot ( -- )   IMMEDIATE DOES> [COMPILE] LITERAL ;

( Its names compile literals too )
: mac.constant ( n -- )
   CREATE , IMMEDIATE DOES> @ [COMPILE] LITERAL ;

( Reads up to a quote, and leaves the text just above HERE )
: mac.quoted ( -- end start )
   HERE [COMPILE] ," DUP HERE - ALLOT
   DUP C@ OVER + 1+ SWAP 1+ ;

: mac.chars" ( -- )   mac.quoted DO IC@ C, LOOP ;

: mac.digit ( addr -- n )   C@ DUP 64 > IF 7- THEN 15 AND ;
: mac.hex" ( -- )
   mac.quoted DO I mac.digit 16* I 1+ mac.digit + C, 2 +LOOP ;

( The high half has each # and o, and the low half each o )
: mac.masked" ( -- bits )
   0 32768 mac.quoted DO ( bits bit )
      IC@ 46 - IF SWAP OVER 16 SCALE OR SWAP THEN
      IC@ 111 = IF SWAP OVER OR SWAP THEN  2/
   LOOP DROP ;
( The layer wants the bottom row first )
: mac.rows ( rows count -- )   0 DO , LOOP ;

: mac.row" ( -- )   mac.masked" -16 SCALE W, ;

: mac.fault ( number -- )   ." Fault " . ABORT ;

( 128 by 64 pixels, with margins that swallow what is clipped )
CREATE mac.canvas ( -- addr )   1422 ALLOT
( For each 8 rows, a bit for each word that has changed )
CREATE mac.changed ( -- addr )   40 ALLOT

: mac.clear ( -- )
   mac.canvas 1152 ERASE  mac.changed 32 255 FILL ;

( Marks the rows as changed, and finds their first word )
: mac.reach ( height x y -- shift addr )
   63 AND SWAP 127 AND >R  03 R@ 16/ SCALE
   ROT 03 PICK + 7+ 8/ 4*  03 PICK 8/ 4* DO
      mac.changed I+@ OVER OR mac.changed I+!
   04 +LOOP DROP
   18 W* R@ 16/ 2* + mac.canvas +  16 R> 15 AND - SWAP ;

: mac.flip ( number x y pictures -- )
   04 ROLL 2* OVER + W@ ?DUP 0= IF DROP 2DROP EXIT THEN
   + >R  00 I+W@ 18 W/ 02 I+W@ + 1+  ROT ROT mac.reach
   00 I+W@ +  02 I+W@ 2* I+ 6+  R> 4+ DO ( shift addr )
      OVER I W@ SWAP SCALE OVER @ XOR OVER !  18 +
   02 +LOOP 2DROP ;

: mac.flip.run ( numbers count advance x y pictures -- )
   2SWAP 6 PICK 6 PICK OVER + SWAP
   2DUP = IF 2DROP ELSE DO ( .. y pictures advance x )
      IC@ IF IC@ OVER 6 PICK 6 PICK mac.flip THEN  OVER +
   LOOP THEN 2DROP 2DROP 2DROP ;

: mac.flip.stripe ( bits height x y -- )
   03 PICK >R mac.reach >R SCALE  R> R> 18 W* OVER + SWAP
   DO I@ OVER XOR I! 18 +LOOP DROP ;

NEW.WINDOW mac.window ( -- window )
60 0 316 512 mac.window W.BOUNDS

HEX A8EC W>MT mac.copybits DECIMAL ( from to r1 r2 mode 0 -- )

CREATE mac.bitmap ( -- addr )   0 , 18 W, 0 , 64 W, 128 W,
CREATE mac.from ( -- rect )   8 ALLOT
CREATE mac.to ( -- rect )   8 ALLOT
( Left and right count words, and a band is 8 rows )
: mac.copy ( left right band -- )
   8* DUP>R ROT 16* ROT R> 8+ SWAP 16* mac.from !RECT
   8 0 DO mac.from I+W@ 4* mac.to I+W! 2 +LOOP
   mac.canvas mac.bitmap !
   mac.bitmap mac.window 2+ mac.from mac.to SRCCOPY 0
   mac.copybits ;
( Copies each run of changed words to the window )
: mac.show ( -- )
   8 0 DO
      I 4* mac.changed + DUP @ 255 AND SWAP OFF  00
      BEGIN OVER WHILE ( bits word )
         BEGIN OVER 01 AND 0= WHILE SWAP 2/ SWAP 1+ REPEAT
         SWAP OVER
         BEGIN OVER 01 AND WHILE SWAP 2/ SWAP 1+ REPEAT
         ROT OVER I mac.copy
      REPEAT 2DROP
   LOOP ;

: mac.update ( -- )   mac.changed 32 255 FILL  mac.show ;
mac.window ON.UPDATE mac.update

: mac.show.all ( -- )   mac.update ;

HEX A850 MT mac.arrow.cursor DECIMAL ( -- )

: mac.open.window ( -- )   mac.window WINDOW mac.update ;

( The desk takes all that lies under the menu bar )
20 0 340 512 mac.window W.BOUNDS
VARIABLE mac.uncovered ( -- addr )
: mac.uncover ( -- )   -1 mac.uncovered ! ;
mac.window ON.UPDATE mac.uncover
: mac.was.uncovered ( -- flag )
   mac.uncovered @  mac.uncovered OFF ;
: mac.open.desk ( -- )   mac.window WINDOW ;

( CopyBits hides the cursor by itself )
: mac.begin.drawing ( -- ) ;
: mac.end.drawing ( -- ) ;

CREATE mac.strip ( -- bitmap )   0 , 64 W, 8 ALLOT
: mac.show.rectangle ( addr rows columns x y -- )
   SWAP 2SWAP 32 W* 03 PICK +  SWAP 04 PICK + SWAP
   mac.strip 6+ !RECT  mac.strip !
   mac.strip mac.window 2+ mac.strip 6+ DUP SRCCOPY 0
   mac.copybits ;

: mac.quotient ( a b -- quotient )   W/ ;

HEX A976 MT mac.key.map DECIMAL ( addr -- )

( A square wave: its length, its mode, and notes of a count, )
( a volume and frames. TONE would be an octave low, and the )
( ROM can lengthen the first note unless that is one frame )
CREATE mac.notes ( -- addr )
   20 W, -1 W,  0 W, 128 W, 1 W,  0 W, 128 W, 0 W,  0 , 0 W,
: mac.tone ( hertz frames -- )
   HUSH OVER 23 > OVER AND IF
      1- mac.notes 14 + W!  391680 SWAP /
      DUP mac.notes 4+ W!  mac.notes 10 + W!  mac.notes APLAY
   ELSE 2DROP THEN ;

( APLAY wants the length just before the wave )
CREATE mac.list ( -- addr )   256 ALLOT
: mac.play.notes ( addr bytes -- )
   HUSH ?DUP IF
      DUP mac.list W!  mac.list 2+ SWAP CMOVE  mac.list APLAY
   ELSE DROP THEN ;

: mac.frame.count ( -- frames )   TICKCOUNT ;

( A free-form wave: its length, mode, speed and samples )
CREATE mac.wave ( -- addr )   2056 ALLOT
: mac.stir ( -- )
   2056 8 DO RANDOM mac.wave I+W! 2 +LOOP  mac.wave 2+ OFF ;
mac.stir
: mac.noise ( frames -- )
   HUSH ?DUP IF
      DUP 92 W* 2048 MIN  DUP 6+ mac.wave W!
      177 W* SWAP W/ mac.wave 6+ W!  mac.wave APLAY
   THEN ;

( The low half of the clock's count of seconds )
: mac.entropy ( -- n )   526 W@ ;

: mac.leave ( -- )   HUSH BYE ;

( Command-Q leaves. The system's map of the keys is at 372 )
: mac.handle.events ( -- )
   373 C@ 16 AND IF 378 C@ 128 AND IF mac.leave THEN THEN
   BEGIN DO.EVENTS ?KEYSTROKE IF DROP THEN 0= UNTIL ;

VARIABLE mac.due ( -- addr )   mac.due OFF
: mac.early ( -- frames )   mac.due @ TICKCOUNT - ;
: mac.wait ( frames -- )
   mac.due +!
   mac.early 0< IF TICKCOUNT mac.due ! THEN
   BEGIN mac.early 1 < UNTIL ;
