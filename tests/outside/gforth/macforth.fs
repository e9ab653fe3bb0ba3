\ MacForth's dialect on gforth: 32-bit cells that wrap, big-endian memory that refuses odd
\ addresses, and MacForth's loops, limits and sizes. Source sees only the words defined with `m:`.
\ `probes.tsv` holds it to what the two real kernels do.
\
\   gforth macforth.fs -e '1.2 s" game.4th" load-file bye'

warnings off

true value floors?
: 1.2    true to floors? ;
: K3.4   false to floors? ;

2variable message
: fail ( addr u -- )   message 2! 1 throw ;
: complain ( addr1 u1 addr2 u2 -- )   floors? if 2drop else 2nip then fail ;

\ Cells and memory

: wrap ( n -- n )   $FFFFFFFF and $80000000 xor $80000000 - ;
: short ( n -- n )   $FFFF and $8000 xor $8000 - ;

$40000 constant size
create memory size allot   memory size $A5 fill
: at ( addr -- host )   dup size u< 0= if s" bus error" fail then memory + ;
: even ( addr -- addr )   dup 1 and if s" address error" fail then ;
: byte@   at c@ ;
: byte!   at c! ;
: word@   dup byte@ 8 lshift swap 1+ byte@ or ;
: word!   over 8 rshift over byte! 1+ byte! ;
: long@   dup even word@ 16 lshift swap 2 + word@ or wrap ;
: long!   over 16 rshift over even word! 2 + word! ;

\ Object space and the vocabulary are handles. Each starts as small as either kernel has it.
$1000 constant objects   $1004 constant names   $1008 constant object-handle
$100C constant current-handle   $2000 constant name-base   $8000 constant object-base
objects object-handle long!   names current-handle long!
object-base objects long!   name-base names long!
create sizes 512 , 812 ,
: size-of ( handle -- addr )   objects - 2* sizes + ;
: free-names ( -- addr )   name-base ;
812 free-names long!   812 name-base 4 + long!

object-base value mark
: reserve ( n -- )
    mark + to mark   mark object-base - objects size-of @ > if s" object full" fail then ;
: even-up ( -- )   mark 1 and reserve ;
: lay ( n bytes -- )   dup reserve 0 do dup mark 1- i - byte! 8 rshift loop drop ;

\ Defining words

wordlist constant dialect
: m: ( "name" -- )   dialect set-current : ;
: ;m   postpone ; definitions ; immediate
: same ( "names" -- )
    begin parse-name dup while
        2dup find-name name>int -rot dialect set-current nextname alias definitions
    repeat 2drop ;

: heading ( "name" -- )
    parse-name dup 31 > if s" name too long" fail then
    free-names long@ over 3 + - dup 12 < if s" vocabulary full" fail then free-names long!
    nextname even-up 2 reserve dialect set-current ;
: data ( "name" -- )   heading create mark , does> @ ;
: lookup ( addr u -- 0 | xt 1 | xt -1 )   dialect search-wordlist ;

create tokens 4096 cells allot   0 value token-count
: token ( "name" -- token | 0 )
    parse-name lookup 0= if 0 exit then
    token-count 1+ to token-count   tokens token-count cells + ! token-count ;
: literal, ( n -- )   dup abs 32768 < if 4 else 6 then reserve postpone literal ;

m: :           heading : ;m
m: ;           2 reserve postpone ; ;m immediate
m: CREATE      data ;m
m: VARIABLE    data 4 reserve ;m
m: CONSTANT    data 4 lay does> @ long@ ;m
m: WCONSTANT   data 2 lay does> @ word@ short ;m
m: DOES>       postpone does> postpone @ ;m immediate
m: IMMEDIATE   immediate ;m
m: [COMPILE]   parse-name lookup drop 2 reserve compile, ;m immediate
m: SMUDGE      reveal ;m
m: '           parse-name lookup drop >body @ ;m
m: FIND        token ;m
m: TOKEN.FOR   token literal, ;m immediate
m: EXECUTE     cells tokens + perform ;m
m: [           postpone [ ;m immediate
m: LITERAL     state @ if literal, then ;m immediate
m: HERE        mark ;m
m: ALLOT       reserve ;m
m: ,           4 lay ;m
m: W,          2 lay ;m
m: C,          1 lay ;m
m: ,"          '" parse dup 1 lay bounds ?do i c@ 1 lay loop even-up ;m
m: FORTH ;m
m: DEFINITIONS ;m
m: (           ') parse 2drop ;m immediate
m: {           '} parse 2drop ;m immediate
: skip-to ( addr u -- )
    begin 2dup parse-name dup 0= >r str= r> or until 2drop ;
m: IFTRUE      0= if s" OTHERWISE" skip-to then ;m
m: OTHERWISE   s" IFEND" skip-to ;m
m: IFEND ;m
m: \           s" \ ?" s" \ Can't use from Keyboard" complain ;m immediate

m: CURRENT         current-handle ;m
m: OBJECT.HANDLE   object-handle ;m
m: HANDLE.SIZE     size-of @ ;m
\ The stacks are gforth's and the tokens have no limit, so moving them does nothing.
m: S0 $1010 ;m   m: R0 $1014 ;m   m: LAST.TOKEN $101C ;m   m: RP@ 0 ;m   m: RP! ;m   m: SP! ;m
m: RESIZE.HANDLE   swap size-of ! 0 ;m

\ Stacks, arithmetic and memory

same DUP SWAP OVER ROT ?DUP 2DUP 2DROP 2SWAP 2OVER AND OR XOR MIN MAX
same = < > 0= 0< 0> TRUE FALSE HEX DECIMAL ] .

m: -4 -4 ;m   m: -3 -3 ;m   m: -2 -2 ;m   m: -1 -1 ;m
m: 4 4 ;m   m: 3 3 ;m   m: 2 2 ;m   m: 1 1 ;m   m: 0 0 ;m

: adder ( n "name" -- )   dialect set-current create , definitions does> @ + wrap ;
1 adder 1+   2 adder 2+   3 adder 3+   4 adder 4+   5 adder 5+   6 adder 6+   7 adder 7+
8 adder 8+   10 adder 10+   16 adder 16+
-1 adder 1-   -2 adder 2-   -3 adder 3-   -4 adder 4-   -5 adder 5-   -6 adder 6-
-7 adder 7-   -8 adder 8-   -10 adder 10-   -16 adder 16-

: scale ( n count -- n )
    dup 0< if negate 63 and 0 ?do 2/ loop else 63 and lshift wrap then ;
: shifter ( count "name" -- )   dialect set-current create , definitions does> @ scale ;
1 shifter 2*   2 shifter 4*   3 shifter 8*   4 shifter 16*
-1 shifter 2/   -2 shifter 4/   -3 shifter 8/   -4 shifter 16/

: divide ( a b -- remainder quotient )
    dup 0= if drop floors? exit then
    floors? if 2dup abs mod -rot / else >r s>d r> sm/rem then wrap ;
: divide-word ( a b -- remainder quotient )
    short dup 0= if s" ZERO DIVIDE TRAP !" s" Zero Divide Trap" complain then
    { a b }   a s>d b sm/rem
    dup dup short <> if drop a short then
    over 0< floors? and if swap a + swap then ;

m: DROP      depth 0= if s" DROP STACK EMPTY!" s" DROP Stack Empty" complain then drop ;m
m: PICK      dup if 1- pick then ;m
m: ROLL      1- roll ;m
m: +         + wrap ;m
m: -         - wrap ;m
m: *         * wrap ;m
m: NEGATE    negate wrap ;m
m: ABS       abs wrap ;m
m: 0MAX      0 max ;m
m: SCALE     scale ;m
m: /MOD      divide ;m
m: /         divide nip ;m
m: MOD       divide drop ;m
m: */        >r * r> divide nip ;m
m: W*        short swap short * ;m
m: W/MOD     divide-word ;m
m: W/        divide-word nip ;m
m: WMOD      divide-word drop ;m
m: NOT       0= ;m
m: BOOLEAN   0<> ;m
m: RANGE     1+ 2 pick -rot within ;m

m: @        long@ ;m
m: !        long! ;m
m: +!       tuck long@ + swap long! ;m
m: ON       -1 swap long! ;m
m: OFF      0 swap long! ;m
m: C@       byte@ ;m
m: C!       byte! ;m
m: W@       even word@ ;m
m: <W@      even word@ short ;m
m: W!       even word! ;m
m: >W@<     word@ ;m
m: FILL     over 0> if rot at -rot fill else drop 2drop then ;m
m: ERASE    dup 0> if swap at swap erase else 2drop then ;m
m: CMOVE    dup 0> if rot at rot at rot cmove else drop 2drop then ;m
m: CMOVE>   rot at rot at rot cmove> ;m

\ Control. A loop keeps its limit, and above that its index, as plain cells on the return stack.

: macro ( bytes "name" "text" -- )
    dialect set-current create immediate , 0 parse save-mem , , definitions
    does> dup @ reserve cell+ 2@ evaluate ;
: step ( index limit step -- index' is-done )
    rot over + wrap -rot 0< if over > else over <= then ;

4 macro IF        if
4 macro ELSE      else
0 macro THEN      then
0 macro BEGIN     begin
4 macro UNTIL     until
4 macro WHILE     while
4 macro REPEAT    repeat
4 macro AGAIN     again
2 macro EXIT      exit
0 macro CASE      case
4 macro OF        of
4 macro RANGE.OF  1+ 2 pick -rot within invert over xor of
4 macro ENDOF     endof
2 macro ENDCASE   endcase
2 macro DO        swap >r >r begin
4 macro LOOP      r> r@ 1 step swap >r until rdrop rdrop
4 macro +LOOP     r> r@ rot step swap >r until rdrop rdrop
2 macro LEAVE     r> rdrop dup >r >r
2 macro I         r@
2 macro J         r> r> r@ -rot >r >r
2 macro I+        r@ + wrap
2 macro I-        r@ - wrap
2 macro I@        r@ long@
2 macro I!        r@ long!
2 macro IC@       r@ byte@
2 macro IC!       r@ byte!
2 macro I+@       r@ + long@
2 macro I+!       r@ + long!
2 macro I+W@      r@ + even word@ short
2 macro I+W!      r@ + even word!
2 macro >R        >r
2 macro DUP>R     dup >r
2 macro R>        r>
2 macro R@        r@
2 macro R>DROP    rdrop

: text, ( "text" -- )   '" parse dup 4 + -2 and reserve postpone sliteral ;
: ?fail ( flag addr u -- )   rot if fail then 2drop ;
m: ."       text, postpone type ;m immediate
m: ERROR"   text, postpone ?fail ;m immediate
m: ABORT    s" ABORT" fail ;m

\ The outer interpreter

: blame ( addr u addr2 u2 -- )   2swap save-mem 2swap s+ fail ;
: number ( addr u -- n )
    2dup over c@ '- = dup >r if 1 /string then 0 -rot bounds ?do
        i c@ dup '. = swap ', = or 0= if
            i c@ digit? 0= if drop s"  ?" blame then swap base @ * +
        then
    loop nip nip r> if negate then wrap ;
: word-of-source ( addr u -- )
    2dup 2>r lookup ?dup if
        0< state @ and if 2 reserve compile, else execute then
    else
        2r@ number state @ if literal, then
    then 2rdrop ;
: words-of-source ( -- )   begin parse-name dup while word-of-source repeat 2drop ;
: line ( addr u -- )   ['] words-of-source execute-parsing ;

create buffer 256 allot   0 value file
: next-line ( -- addr u flag )   buffer dup 256 file read-line throw ;
: report ( error -- )
    ." message: " dup 1 = if drop message 2@ type else . then postpone [ ;
: show-stack ( ... -- )
    depth 0= if ." (empty)" then depth 0 ?do depth 1- roll . loop ;
: all-lines ( -- )   begin next-line while line repeat 2drop ;
: outcome ( ... error -- )   ?dup if report clearstack else show-stack then cr ;

\ Prints what a whole file leaves on the stack, or its first error.
: load-file ( addr u -- )   r/o open-file throw to file   ['] all-lines catch outcome ;

\ Prints the same for each line.
: probe-file ( addr u -- )
    r/o open-file throw to file   $4000 objects size-of !   $4000 free-names long!
    begin next-line while ['] line catch outcome repeat 2drop ;
