//! The Forth that common shapes of code become.

use crate::{build, source};
use itertools::Itertools;
use terzet_backend::BuildError;
use terzet_ir::Program;

const DECLARATIONS: &str = "ram bytes: i8[8]\nram n: i32[1]\nram m: i32[1]\n";

fn parse(functions: &str) -> Program {
    let text = format!(
        "{DECLARATIONS}{functions}\nfn entry main {{\nb0:\nstore bytes[0], 255:i8\nreturn\n}}"
    );
    terzet_ir::text::parse(&text.replace("; ", "\n")).unwrap()
}

/// The definitions of a function `f`, on one line.
fn forth(result: &str, body: &str) -> String {
    let image = build(&parse(&format!("fn measured f {result} {{\n{body}\n}}"))).unwrap();
    let definitions = source(&*image).split("\n\n").filter(|it| it.starts_with(": f"));
    definitions.flat_map(str::split_whitespace).join(" ")
}

#[test]
fn a_chain_of_sums_is_masked_once() {
    let body = "b0(v0: i8, v1: i8):; v2: i8 = mul v1, 29:i8; v3: i8 = add v2, v0; return v3";
    assert_eq!(forth("-> i8", body), ": f ( n n -- n ) 29 W* + 255 AND ;");
}

#[test]
fn a_value_that_cannot_wrap_is_not_masked() {
    let body = "b0(v0: i8):; v1: i8 = shr_u v0, 6:i8; v2: i8 = add v1, 1:i8; v3: i8 = load bytes[v2]; return v3";
    assert_eq!(forth("-> i8", body), ": f ( n -- n ) 16/ 4/ 1+ bytes + C@ ;");
}

#[test]
fn a_counted_loop_is_do_loop() {
    let body = "b0:; jump b1(0:i8, 0:i8)
        b1(v0: i8, v1: i8):; v2: bool = lt_u v0, 8:i8; branch v2, b2, b3
        b2:; v3: i8 = load bytes[v0]; v4: i8 = add v1, v3; v5: i8 = add v0, 1:i8; jump b1(v5, v4)
        b3:; return v1";
    assert_eq!(forth("-> i8", body), ": f ( -- n ) 00 bytes 8+ bytes DO IC@ + LOOP 255 AND ;");
}

#[test]
fn a_loop_over_every_byte_is_do_loop() {
    let body = "b0:; jump b1(0:i8, 0:i8)
        b1(v0: i8, v1: i8):; v2: i8 = xor v1, v0; v3: i8 = add v0, 1:i8; v4: bool = ne v3, 0:i8
        branch v4, b1(v3, v2), b2
        b2:; return v2";
    assert_eq!(forth("-> i8", body), ": f ( -- n ) 00 256 00 DO I XOR LOOP 255 AND ;");
}

#[test]
fn a_return_from_a_loop_drops_its_cells() {
    let body = "b0:; jump b1(0:i8)
        b1(v0: i8):; v2: bool = lt_u v0, 8:i8; branch v2, b2, b3
        b2:; v3: i8 = load bytes[v0]; v4: bool = eq v3, 0:i8; branch v4, b5, b4
        b4:; v5: i8 = add v0, 1:i8; jump b1(v5)
        b5:; return v0
        b3:; return 99:i8";
    assert_eq!(
        forth("-> i8", body),
        ": f ( -- n ) 8 00 DO bytes I+ C@ 0= IF I R>DROP R>DROP EXIT THEN LOOP 99 ;"
    );
}

#[test]
fn a_loop_with_a_break_becomes_a_word() {
    let body = "b0:; jump b1(0:i8)
        b1(v0: i8):; v2: bool = lt_u v0, 8:i8; branch v2, b2, b3
        b2:; v3: i8 = load bytes[v0]; v4: bool = eq v3, 0:i8; branch v4, b3, b4
        b4:; store bytes[v0], 7:i8; v5: i8 = add v0, 1:i8; jump b1(v5)
        b3:; store n[0], 9:i32; return";
    assert_eq!(
        forth("", body),
        ": f-loop ( limit start -- ) DO IC@ 0= IF R>DROP R>DROP EXIT THEN 7 IC! LOOP ; \
        : f ( -- ) bytes 8+ bytes f-loop 9 n ! ;"
    );
}

#[test]
fn a_loop_that_counts_down_is_do_loop() {
    let counting = |body: &str| {
        let head =
            "b0(v0: i8):; jump b1(v0); b1(v1: i8):; v2: bool = ne v1, 0:i8; branch v2, b2, b3";
        forth(
            "",
            &format!("{head}; b2:; {body}; v3: i8 = add v1, 255:i8; jump b1(v3); b3:; return"),
        )
    };
    assert_eq!(
        counting("v4: i32 = zext v1; store n[0], v4"),
        ": f ( n -- ) 01 SWAP 2DUP > IF 2DROP ELSE DO I n ! -01 +LOOP THEN ;"
    );
    assert_eq!(
        counting("v4: i32 = load n[0]; v5: i32 = shl v4, 1:i8; store n[0], v5"),
        ": f ( n -- ) 00 2DUP > IF DO n @ 2* n ! LOOP ELSE 2DROP THEN ;"
    );
}

#[test]
fn fills_and_copies_are_single_words() {
    let only = |inst| forth("", &format!("b0:; {inst}; return"));
    assert_eq!(only("fill bytes[2], 0:i8, 6:i32"), ": f ( -- ) bytes 2+ 6 ERASE ;");
    assert_eq!(only("copy m[0], n[0], 1:i32"), ": f ( -- ) n m 04 CMOVE ;");
}

#[test]
fn a_chain_of_tests_leaves_one_flag() {
    let body = "b0:; v0: i32 = load n[0]; v1: bool = lt_s v0, 9:i32; branch v1, b1, b3
        b1:; v2: i32 = load m[0]; v3: bool = lt_s v2, 7:i32; branch v3, b2, b3
        b2:; store n[0], 40:i32; store m[0], 50:i32; jump b4
        b3:; store m[0], 60:i32; store n[0], 70:i32; jump b4
        b4:; store bytes[0], 80:i8; return";
    assert_eq!(
        forth("", body),
        ": f ( -- ) n @ 9 < IF m @ 7 < ELSE 00 THEN IF 40 n ! 50 m ! ELSE 60 m ! 70 n ! THEN \
        80 bytes C! ;"
    );
}

#[test]
fn small_operands_take_the_fast_multiply_and_divide() {
    let body = "b0(v0: i8, v1: i8):; v2: i16 = zext v0; v3: i16 = zext v1
        v4: i16 = mul v2, v3; v5: i16 = div_u v4, 10:i16; return v5";
    assert_eq!(forth("-> i16", body), ": f ( n n -- n ) W* 10 W/ ;");
}

#[test]
fn names_keep_clear_of_forth_and_of_each_other() {
    let long = "a_name_that_goes_on_well_past_the_limit";
    let names = ["dup", "Step", "step", "_2", &format!("{long}_1"), &format!("{long}_2")];
    let functions = names.map(|name| format!("fn export {name} {{\nb0:\nreturn\n}}\n")).concat();
    let image = build(&parse(&functions)).unwrap();
    let defined =
        source(&*image).lines().filter_map(|line| line.strip_prefix(": ")?.split(' ').next());
    let expected = "mac.room dup-2 step step-2 n2 a-name-that-goes-on-well-past-t a-name-that-goes-on-well-past-2 main mac.start";
    assert_eq!(defined.into_iter().join(" "), expected);
}

fn chain_of_calls(length: u32) -> Program {
    let link = |n: u32| format!("fn f{n} {{\nb0:\ncall f{}()\nreturn\n}}\n", n + 1);
    let links: String = (0..length).map(link).collect();
    let last = format!("fn f{length} {{\nb0:\nstore n[0], 1:i32\nreturn\n}}");
    let main = "fn entry main {\nb0:\ncall f0()\nreturn\n}";
    terzet_ir::text::parse(&format!("{DECLARATIONS}{links}{last}\n{main}")).unwrap()
}

fn exports(count: u32) -> Program {
    parse(&(0..count).map(|n| format!("fn export f{n} {{\nb0:\nreturn\n}}\n")).collect::<String>())
}

#[test]
fn macforths_limits_are_raised_only_for_a_program_that_would_pass_them() {
    let mentions = |program, text| source(&*build(&program).unwrap()).contains(text);
    assert!(!mentions(chain_of_calls(46), "mac.more.returns"));
    assert!(mentions(chain_of_calls(47), "\n516 mac.more.returns\nFIND mac.start mac.deeply"));
    assert!(!mentions(exports(900), "mac.more.tokens"));
    assert!(mentions(exports(1400), "mac.more.tokens"));
}

#[test]
fn too_deep_a_chain_of_calls_is_named() {
    let Err(BuildError::OverLimit { usage, culprits, .. }) = build(&chain_of_calls(240)) else {
        panic!("it should not fit");
    };
    assert_eq!((usage.resource, usage.used), ("MacForth's return stack", 64 + 242 * 4));
    assert!(culprits[0].starts_with("mac.start calls main calls f0 calls f1"), "{culprits:?}");
}

#[test]
fn too_many_words_for_the_token_table_are_refused() {
    let Err(BuildError::OverLimit { usage, .. }) = build(&exports(4200)) else {
        panic!("it should not fit");
    };
    assert_eq!(usage.resource, "MacForth's token table");
}
