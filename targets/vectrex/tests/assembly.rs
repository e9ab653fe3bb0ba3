//! The assembler, the linker and the emulator, driven by programs that are all assembly.

use terzet_backend::{AssemblyFile, BuildError, Image, Job, Key, Machine, NoSources, Stop};
use terzet_ir::Program;
use terzet_vectrex::Cartridge;

/// `body` is the entry function. `|` starts a new line.
fn build(body: &str) -> Result<Cartridge, BuildError> {
    link(&format!(" export terzet_main\nterzet_main: {}\n", body.replace('|', "\n")))
}

fn link(text: &str) -> Result<Cartridge, BuildError> {
    let assembly = &[AssemblyFile { file: 1, name: "test.s", text }];
    Cartridge::build(Job {
        name: "test",
        program: Program::default(),
        assembly,
        for_source: None,
        sources: &NoSources,
    })
}

fn outcome(body: &str) -> Stop {
    build(body).unwrap().console(1).run(100_000).expect("it stops")
}

fn crash(body: &str) -> String {
    match outcome(body) {
        Stop::Crash(message) => message,
        other => panic!("`{body}` ended with {other:?}"),
    }
}

fn rom(cartridge: &Cartridge) -> &[u8] {
    &cartridge.files()[2].bytes
}

/// Ends a body, which passes if Z is set.
const VERDICT: &str = "| lbne terzet_fault_assertion| rts";

#[test]
fn mistakes_are_reported_at_their_place() {
    let cases = [
        (" lod #1", "lod", "not a 6809 instruction"),
        (" sta #1", "sta #1", "cannot take this operand"),
        (" lda [,x+]", "lda [,x+]", "cannot take this operand"),
        (" tfr a,x", "tfr a,x", "cannot take this operand"),
        (" lda #256", "lda #256", "over a byte"),
        (" lda 1,d", "d", "x, y, u or s"),
        (" lda #1)", ")", "end of the operand"),
        (" lda #$G", "$G", "cannot be read"),
        (" ldb #8 * 8 bits", "*", "operator or the start of a comment"),
        (" ldb #8 * TWO_S", "*", "`TWO_S` is no constant"),
        (" ldb #8 + TYPO  a comment", "ldb #8 + TYPO", "nothing defines `TYPO`"),
        (" org $C880", "org", "cannot be honoured"),
        (" lda <<16,x", "16", "does not fit in 5 bits"),
        (" lda <far,pcr\n rmb 200\nfar:", "lda <far,pcr", "too far"),
        (" beq *+5\n lda far,pcr\nfar:", "beq *+5", "middle of an instruction"),
        ("a@ nop\n\n bra a@", "bra a@", "no such local label"),
        (" fcc \"open", "\"", "does not end"),
        (" fcc /caf\u{e9}/", "/caf\u{e9}/", "only ASCII"),
        (" align 3", "3", "power of two"),
        (" if 1", "if", "no `endif`"),
        (" endif", "endif", "no `if`"),
        ("m macro", "macro", "no `endm`"),
        ("m macro\n lod\n endm\n m", "lod", "not a 6809 instruction"),
        (" error too big", "error", "too big"),
        (" include \"a.i\"", "\"a.i\"", "cannot include `a.i`"),
        ("A equ B+1\nB equ A", " export terzet_main", "still change"),
        ("m macro\n m \n endm\n m", "m", "nested over 64 deep"),
        ("m macro\n m \\1\\1\n endm\n m 1", "m", "expands to over"),
        ("m macro\n if \\1\n m \\1-1\n m \\1-1\n endif\n endm\n m 40", "m", "expands to over"),
        (" ldx #1/0", "/", "divides by zero"),
        (" pshs s", "pshs s", "itself"),
        (" jsr nowhere", "jsr nowhere", "nothing defines `nowhere`"),
        (" lda <terzet_main", "lda <terzet_main", "not in the direct page"),
        ("terzet_main: rts", "terzet_main:", "defined twice"),
        (" export missing", "export missing", "no label"),
        (" export terzet_halt\nterzet_halt:", "terzet_halt:", "already defined"),
    ];
    for (line, place, words) in cases {
        let text = format!(" export terzet_main\nterzet_main: nop\n{line}\n");
        let Err(BuildError::At { span, message, .. }) = link(&text) else { panic!("{line}") };
        assert_eq!(&text[span.start as usize..span.end as usize], place);
        assert!(message.contains(words), "{line}: {message}");
    }
    assert!(build(&format!("lda #{}", "(".repeat(100_000))).is_err());
}

#[test]
fn a_file_as_people_save_it_gives_the_same_bytes() {
    let clean = link("terzet_main: lda #'A'\n asla\n rts\n export terzet_main\n").unwrap();
    let saved =
        "\u{FEFF}terzet_main\tLDA\t#$41 ; café\r\n* note\r\nLSLA\r\n\tRTS\r\n EXPORT terzet_main";
    assert_eq!(rom(&link(saved).unwrap()), rom(&clean));
}

#[test]
fn branches_grow_only_when_they_must() {
    let size = |gap: usize| {
        let body = format!("clra| beq over| swi| rmb {}|over: rts", gap - 1);
        assert_eq!(outcome(&body), Stop::Halt);
        rom(&build(&body).unwrap()).len()
    };
    assert_eq!(size(127) - size(126), 1);
    assert_eq!(size(128) - size(127), 3);
}

#[test]
fn unused_sections_are_left_out() {
    let with_spare = build("rts| section constants|spare: rmb 40000| fdb nowhere").unwrap();
    assert_eq!(rom(&with_spare), rom(&build("rts").unwrap()));
}

#[test]
fn variables_start_with_their_values() {
    let variables = "| section ram|far: fdb 1000| section direct|near: fdb 234\
        | section ram|zero: rmb 2| section direct|also_zero: rmb 2";
    let sum = "ldd far| addd <near| addd zero| addd <also_zero| cmpd #1234";
    assert_eq!(outcome(&format!("{sum}{VERDICT}{variables}")), Stop::Halt);
}

#[test]
fn aligned_variables_start_with_their_values() {
    let variables = "| section ram|first: fcb 1| section ram| align 16|second: fcb 2";
    let body = "ldb #lo(second)| andb #15| addb first| addb second| cmpb #3";
    assert_eq!(outcome(&format!("{body}{VERDICT}{variables}")), Stop::Halt);
}

#[test]
fn the_seed_is_the_entropy() {
    let cartridge = build(&format!("ldx terzet_entropy| cmpx #4321{VERDICT}")).unwrap();
    assert_eq!(cartridge.console(4321).run(10_000), Some(Stop::Halt));
    assert!(matches!(cartridge.console(4322).run(10_000), Some(Stop::Fault(_))));
}

#[test]
fn limits_name_their_culprits() {
    let cases = [
        ("constants", 40_000, "ROM"),
        ("direct", 257, "direct page"),
        ("ram", 1_100, "RAM"),
        ("ram", 1_000, "RAM"),
    ];
    for (area, bytes, resource) in cases {
        let built =
            build(&format!("pshs d,x,y| ldx #big| puls d,x,y,pc| section {area}|big: rmb {bytes}"));
        let Err(BuildError::OverLimit { usage, culprits, .. }) = built else {
            panic!("{resource}")
        };
        assert_eq!(usage.resource, resource);
        assert!(culprits.contains(&format!("big: {bytes} bytes")), "{culprits:?}");
    }
}

#[test]
fn what_a_console_would_not_survive_is_a_crash() {
    assert!(crash("sta terzet_main").contains("write to ROM"));
    assert!(crash("lda $D800").contains("no memory"));
    assert!(crash("fcb $01").contains("undocumented"));
    assert!(crash("bsr terzet_main").contains("stack"));
    assert!(crash("lds #$CBEC").contains("stack"), "the BIOS's high score is at $CBEB");
    assert!(crash("jsr $F192").contains("BIOS"));
    assert!(crash("cwai #$EF").contains("cannot come"));
}

#[test]
fn ram_starts_with_junk() {
    assert!(matches!(outcome(&format!("ldd $CA00{VERDICT}")), Stop::Fault(_)));
}

#[test]
fn the_margins_of_real_consoles_are_checked_to_the_cycle() {
    let via = "lda #$D0| tfr a,dp";
    let hold = |wait| format!("{via}| ldd #$0001| stb <1| sta <0| {wait}| stb <0| rts");
    assert!(crash(&hold("andcc #255")).contains("charged for 7"));
    assert_eq!(outcome(&hold("nop| nop")), Stop::Halt);

    let shift = |wait| format!("{via}| sta <10| mul| {wait}| sta <10| rts");
    assert!(crash(&shift("nop")).contains("after 17 cycles"));
    assert_eq!(outcome(&shift("abx")), Stop::Halt);

    assert!(
        crash(&format!("{via}| ldd #$CECC| sta <12| stb <12| sta <12")).contains("zeroed for 4")
    );
    assert!(crash(&format!("{via}| ldd #$0900| std <4| sta <1")).contains("DAC changed"));
    let adrift = format!("{via}| ldd #$80EE| std <11| ldd #$0005| std <4");
    assert!(crash(&adrift).contains("drift"));
    assert!(crash(&format!("{via}| lda #$40| sta <11")).contains("one-shot"));
}

#[test]
fn a_vector_is_drawn_where_it_is_aimed() {
    let rightward = "lda #$D0| tfr a,dp| ldd #$80CE| std <11| lda #127| sta <1\
        | ldd #$0401| sta <0| nop| nop| stb <0| lda #$EE| sta <12\
        | ldd #$3900| std <4| rts";
    let screen = build(rightward).unwrap().console(1).screen();
    let level = |x: usize, y: usize| screen.levels[y * screen.width + x];
    assert!(level(245, 320) > 200 && level(335, 320) > 200, "it is 100 pixels long");
    assert_eq!([level(350, 320), level(230, 320), level(290, 330)], [0; 3]);
}

#[test]
fn the_stick_is_read_through_the_comparator() {
    let cartridge =
        build(&format!("lda #64| sta $D001| lda $D000| coma| bita #$20{VERDICT}")).unwrap();
    for (key, pushed_right) in [(Key::Right, true), (Key::Left, false), (Key::Up, false)] {
        let mut console = cartridge.console(1);
        console.set_input([key].into_iter().collect());
        assert_eq!(console.run(10_000) == Some(Stop::Halt), pushed_right);
    }
}

/// Whatever is typed either links, or is refused at a place in the text.
#[test]
fn mangled_assembly_never_panics() {
    const HEADS: &str = "lda ldd leax stb jsr bra lbne pshs tfr exg neg fcb fdb fcc rmb equ \
        section export rts db fcs set = if else endif macro endm here struct end align fill nop";
    const PIECES: &str = "# < > [ ] ( ) , , ,x ,y+ ,--u ,pcr a b d s pc cc + - * / & | ^ ~ << >> \
        0 1 64 127 128 255 256 32768 65535 65536 2147483647 4294967296 9223372036854775807 $ $FF \
        $C880 %101 'A' ' \" \"\u{e9}\" \u{e9} ; : . .l here there terzet_main code ram direct \
        \t \t hi lo 1b 1f ! = % @ a@ \\1 \\? {1} { ,pc 0x 0FFh";
    let [heads, pieces] = [HEADS, PIECES].map(|it| it.split(' ').collect::<Vec<_>>());
    let mut linked = 0;
    for seed in 0..10_000 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut text = String::from(" export terzet_main\nterzet_main: nop\n");
        for label in ["here", "there", ".l"].into_iter().take(rng.usize(1..4)) {
            let operand = (0..rng.usize(..5)).map(|_| *rng.choice(&pieces).unwrap());
            let operand: String = operand.collect();
            text += &format!("{label} {} {operand}\n", rng.choice(&heads).unwrap());
        }
        match std::panic::catch_unwind(|| link(&text)).expect(&text) {
            Ok(_) => linked += 1,
            Err(BuildError::At { span, .. }) => {
                assert!(text.get(span.start as usize..span.end as usize).is_some(), "{text}");
            }
            Err(_) => {}
        }
    }
    assert!(linked > 100, "only {linked} linked");
}
