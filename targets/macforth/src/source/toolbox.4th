( A vocabulary starts with three offsets, and fills downward )
: mac.room ( object-bytes name-bytes -- )
   CURRENT @ 2DUP HANDLE.SIZE + RESIZE.HANDLE
   ERROR" No room for the names"
   CURRENT @ @ >R
   R@ @ R@ + 2DUP + R@ 4+ @ R@ @ - CMOVE>
   DUP R@ +!  DUP R@ 4+ +!  R> 8+ +!
   OBJECT.HANDLE @ SWAP OVER HANDLE.SIZE + RESIZE.HANDLE
   ERROR" No room for the program" ;

: mac.fault ( number -- )   ." Fault " . ABORT ;

( 128 by 64 pixels, with margins that swallow what is clipped )
CREATE mac.canvas ( -- addr )   1422 ALLOT

: mac.clear ( -- )   mac.canvas 1422 ERASE ;

: mac.flip ( rows height x y -- )
   18 W* OVER 16/ 2* + mac.canvas +
   16 ROT 15 AND - SWAP
   2SWAP 2* OVER + SWAP DO ( shift addr )
      OVER I W@ SWAP SCALE OVER @ XOR OVER !  18 +
   02 +LOOP 2DROP ;

NEW.WINDOW mac.window ( -- window )
60 0 316 512 mac.window W.BOUNDS

HEX A8EC W>MT mac.copybits DECIMAL ( from to r1 r2 mode 0 -- )
CREATE mac.bitmap ( -- addr )   0 , 18 W, 0 , 64 W, 128 W,
CREATE mac.from ( -- rect )   8 ALLOT
CREATE mac.to ( -- rect )   8 ALLOT
( Left and right count columns of 8 pixels )
: mac.show ( left top right bottom -- )
   SWAP 8* 2SWAP SWAP 8* 2SWAP mac.from !RECT
   8 0 DO mac.from I+ W@ 4* mac.to I+ W! 2 +LOOP
   mac.canvas mac.bitmap !
   mac.bitmap mac.window 2+ mac.from mac.to SRCCOPY 0
   mac.copybits ;

: mac.update ( -- )   0 0 16 64 mac.show ;
mac.window ON.UPDATE mac.update

: mac.open.window ( -- )   mac.window WINDOW mac.update ;

HEX A976 MT mac.key.map DECIMAL ( addr -- )

: mac.tone ( hertz frames -- )
   HUSH OVER 23 > OVER AND
   IF 128 ROT 10 * TONE ELSE 2DROP THEN ;

( The low half of the clock's count of seconds )
: mac.entropy ( -- n )   526 W@ ;

: mac.events ( -- )
   BEGIN DO.EVENTS ?KEYSTROKE IF DROP THEN 0= UNTIL ;

VARIABLE mac.due ( -- addr )   mac.due OFF
: mac.early ( -- frames )   mac.due @ TICKCOUNT - ;
: mac.wait ( frames -- )
   mac.events mac.due +!
   mac.early 0< IF TICKCOUNT mac.due ! THEN
   BEGIN mac.early 1 < UNTIL ;
