//! What is particular to SCHIP: its figures, its patched calls, its art and its limits.

use terzet::{Built, Checks, DEFAULT_SEED, Goal, HOST, Project, Report};
use terzet_backend::{Key, Keys, Machine, Target};
use terzet_schip::{Calculator, Schip};
use terzet_tests::example;
use terzet_tests::rainbow::{Cost, Rainbow, board};

fn build_for(target: &'static dyn Target, source: &str) -> Result<Built, Report> {
    Project::from_source("game", source).load(target)?.build(Goal::Game, Checks::Assertions)
}

fn refusal(source: &str) -> String {
    build_for(&Schip, source).err().expect("the build fails").to_string()
}

/// The addresses of the listing's lines that hold `text`.
fn lines_with(built: &Built, text: &str) -> Vec<u32> {
    let lines = built.image.listing().sections.iter().flat_map(|section| &section.lines);
    lines.filter(|line| line.text.contains(text)).map(|line| line.address).collect()
}

fn rom(built: &Built) -> &[u8] {
    &built.image.files().iter().find(|file| file.extension == "ch8").unwrap().bytes
}

fn lit(machine: &dyn Machine) -> Vec<bool> {
    machine.screen().levels.iter().map(|&level| level > 127).collect()
}

#[test]
fn crabs_is_small_and_calls_its_enemy_with_one_patched_instruction() {
    let built = example("crabs").build(&Schip);
    assert!(rom(&built).len() < 1200);
    assert_eq!(lines_with(&built, "# patched").len(), 1);
}

/// The most instructions, apart from waiting, in the first ticks of dives with these keys down. The
/// seeds bring on both enemies, and the diver meets no pearl so soon.
fn busiest_tick(built: &Built, keys: &[Key], ticks: usize) -> u64 {
    let busiest = |seed| {
        let mut play = built.play(seed);
        let mut work_done = || {
            assert!(play.tick(keys.iter().copied().collect()).unwrap());
            (play.machine.work() - play.machine.waiting()).instructions
        };
        let totals: Vec<u64> = (0..=ticks).map(|_| work_done()).collect();
        totals.windows(2).map(|pair| pair[1] - pair[0]).max().unwrap()
    };
    (1..=40).map(busiest).max().unwrap()
}

#[test]
fn a_walking_tick_of_crabs_is_short() {
    let built = example("crabs").build(&Schip);
    let idle = busiest_tick(&built, &[], 12);
    let straight = busiest_tick(&built, &[Key::Right], 12);
    let diagonal = busiest_tick(&built, &[Key::Right, Key::Up], 2);
    println!(
        "ROM {} bytes; ticks: idle {idle}, straight {straight}, diagonal {diagonal}",
        rom(&built).len()
    );
    assert!(idle < straight && straight < 70 && diagonal < 70, "{straight}, {diagonal}");
}

#[test]
fn a_restart_without_reloading_plays_the_same_game() {
    let crabs = example("crabs");
    let built = crabs.build(&Schip);
    let ticks = lines_with(&built, "# the tick ends");
    let mut calculator = Calculator::boot(rom(&built), DEFAULT_SEED).unwrap();
    let play = |calculator: &mut Calculator| {
        let screens = crabs.replay.keys().map(|keys| {
            calculator.set_keys(keys);
            calculator.step();
            while !ticks.contains(&calculator.address()) {
                calculator.step();
            }
            lit(calculator)
        });
        screens.collect::<Vec<_>>()
    };
    let first = play(&mut calculator);
    calculator.restart(DEFAULT_SEED);
    assert!(play(&mut calculator) == first);
}

#[test]
fn a_board_is_drawn_quickly_from_ram_and_faster_still_when_it_is_constant() {
    assert!(board("in_ram.terz").cycles <= 700_000.0);
    assert!(board("constant.terz").cycles <= 450_000.0);
}

#[test]
fn black_rainbow_keeps_its_figures() {
    let game = Rainbow::start();
    let at_most = |what: &str, costs: &[Cost], instructions: f64, cycles: f64| {
        let fits = |cost: &Cost| cost.instructions <= instructions && cost.cycles <= cycles;
        assert!(costs.iter().all(fits), "{what}: {costs:?}");
    };
    at_most("entering a room", &[game.entering()], 900.0, 1_000_000.0);
    at_most("straight", &game.straight(), 31.0, 29_000.0);
    at_most("diagonal", &game.diagonal(), 46.0, 42_000.0);
    at_most("idle", &[game.walking(&[])], 15.0, 11_088.0);
    at_most("entities", &[game.entities_of_a_random_room()], f64::MAX, 32_000.0);
    assert_eq!(game.dispatch(), 1.0);
}

#[test]
fn the_flag_registers_and_the_built_in_digits_are_within_reach() {
    let source = "
        use schip;
        var best: [u8; 8];
        @trace var again: [u8; 8];
        @trace var ticks: u8;
        @trace var collided: bool;
        fn main() {
            for n in 0..8 { best[n] = n * 9 + 1; }
            schip.save_flags(&best[0]);
            for _ in 0..3 {
                schip.load_flags(&again[0]);
                ticks += 1;
                tick();
            }
            collided = !schip.hex_sprite(ticks + 5, 0, 0) && schip.big_digit_sprite(8, 0, 0);
            schip.hex_sprite(1, 20, 0);
        }";
    let built = build_for(&Schip, source).unwrap();
    let play = built.run_to_end(DEFAULT_SEED).unwrap();
    let trace = play.trace();
    for part in ["1,10,19,28,37,46,55,64", "collided=true"] {
        assert!(trace.contains(part), "{trace}");
    }
    assert_eq!(lit(&*play.machine)[20..24], [false, false, true, false]);
}

#[test]
fn a_masked_draw_is_one_instruction() {
    let source = "@trace var roll: u8; fn main() { loop { roll = random_byte() & 31; tick(); } }";
    let built = build_for(&Schip, source).unwrap();
    assert_eq!(lines_with(&built, ":= random 31").len(), 1);
    assert!(lines_with(&built, "&=").is_empty());
}

/// Shows each of the pictures in `ALL` at random places, off the edges too, over a board, text and
/// numbers.
const GALLERY: &str = r#"
    var board: Board(columns: 39, rows: 3, x: 100, y: 50, cell: 6);
    var actor: Actor;
    var label: Label(x: 90, y: 61);
    var narrow: Counter(x: 122, y: 0, digits: 2);
    var wide: Counter(x: 3, y: 9, digits: 6);
    var cells: [[Art; 39]; 3];
    fn main() {
        label.show("Wrap ~ {at} 128!");
        for n in 0..len(ALL) {
            actor.show(ALL[n], random_byte(), random_byte());
            board.set(random(4), random(2), ALL[n]);
            narrow.show(n * 37);
            wide.show(n * 257);
            if n % 4 == 1 {
                cells[random(2) + 1][random(32) + 7] = ALL[n];
                board.load(&cells);
                actor.hide();
            }
            tick();
        }
    }"#;

fn gallery(sizes: &[(usize, usize)]) -> String {
    let mut rng = fastrand::Rng::with_seed(sizes.len() as u64);
    let mut source = String::from(GALLERY);
    for (n, &(width, height)) in sizes.iter().enumerate() {
        let row = |_| (0..width).map(|_| if rng.bool() { '#' } else { '.' }).collect::<String>();
        let rows: Vec<String> = (0..height).map(row).map(|row| format!("{row:?}")).collect();
        source += &format!("art P{n} {{ {} }}\n", rows.join(" "));
    }
    let names: Vec<String> = (0..sizes.len()).map(|n| format!("P{n}")).collect();
    source + &format!("const ALL: [Art; {}] = [{}];", sizes.len(), names.join(", "))
}

#[test]
fn any_art_looks_as_it_does_on_the_host() {
    let mixed: Vec<_> = (0..40).map(|n| (1 + n * 7 % 16, 1 + n * 5 % 16)).collect();
    for sizes in [&[(8, 8); 12][..], &[(8, 15); 20], &[(16, 16); 6], &[(5, 4); 255], &mixed] {
        let source = gallery(sizes);
        let builds = [HOST, &Schip].map(|target| build_for(target, &source).unwrap());
        let [mut host, mut schip] = [&builds[0], &builds[1]].map(|built| built.play(DEFAULT_SEED));
        while host.tick(Keys::default()).unwrap() {
            assert!(schip.tick(Keys::default()).unwrap());
            assert!(
                lit(&*host.machine) == lit(&*schip.machine),
                "{:?}, tick {}",
                sizes[0],
                host.ticks
            );
        }
    }
}

#[test]
fn going_over_a_limit_names_the_culprit() {
    let ram = refusal("@trace var heap: [u8; 4000]; fn main() { heap[opaque(1)] = 1; }");
    assert!(ram.contains("of RAM") && ram.contains("heap: 4000 bytes"), "{ram}");

    let values: Vec<String> = (0..2000).map(|n| (n * 31).to_string()).collect();
    let table = format!("const BIG: [u16; 2000] = [{}];", values.join(", "));
    let rom = refusal(&(table + "@trace var n: u16; fn main() { n = BIG[opaque(n)]; }"));
    assert!(rom.contains("of ROM") && rom.contains("BIG: 4000 bytes"), "{rom}");

    let chain = |depth: usize| {
        let calls = (1..=depth).map(|n| format!("@noinline fn f{n}() {{ f{}(); n += 1; }}", n - 1));
        let ends =
            format!("@trace var n: u8; fn f0() {{ n = opaque(n); }} fn main() {{ f{depth}(); }}");
        calls.collect::<String>() + &ends
    };
    let stack = refusal(&chain(14));
    assert!(stack.contains("of stack") && stack.contains("f13 calls f12"), "{stack}");
    assert!(build_for(&Schip, &chain(11)).is_ok());
}

#[test]
fn a_wrong_intrinsic_is_refused_with_a_way_forward() {
    let unknown = refusal("intrinsic fn beep(); fn main() { beep(); }");
    assert!(unknown.contains("no intrinsic `beep`") && unknown.contains("buzz"), "{unknown}");
    let mistyped = refusal("intrinsic fn buzz(frames: u16); fn main() { buzz(1); }");
    assert!(mistyped.contains("wrong signature"), "{mistyped}");
    let rows = refusal("intrinsic fn scroll_down(rows: u8); fn main() { scroll_down(opaque(1)); }");
    assert!(rows.contains("constant from 1 to 15"), "{rows}");
}

#[test]
fn recurring_code_is_shared_only_when_the_rom_is_short() {
    let has_shared_code = |table_bytes: usize| {
        let values: Vec<String> = (0..table_bytes).map(|n| (n % 251).to_string()).collect();
        let source = format!(
            "const TABLE: [u8; {table_bytes}] = [{}];
            @trace var a: u8 = 1; @trace var b: u8 = 2; @trace var c: u8 = 3;
            fn main() {{
                a = TABLE[opaque(300 as u16)];
                unroll for n in 1..=50 {{ a ^= b; b += c; c -= a; a += b; b ^= c; c += n; }}
            }}",
            values.join(", ")
        );
        let [host, schip] = [HOST, &Schip].map(|target| build_for(target, &source).unwrap());
        let trace = |built: &Built| built.run_to_end(DEFAULT_SEED).unwrap().trace();
        assert_eq!(trace(&schip), trace(&host));
        !lines_with(&schip, ": shared").is_empty()
    };
    assert!(!has_shared_code(400));
    assert!(has_shared_code(3100));
}
