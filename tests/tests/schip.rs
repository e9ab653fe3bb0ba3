//! What is particular to SCHIP: its figures, its patched calls, its art and its limits.

use terzet::{Built, Checks, DEFAULT_SEED, Goal, HOST, Project, Report, TARGETS};
use terzet_backend::{Input, Key, Machine, Reliance, Target};
use terzet_schip::{Calculator, Interpreter, Schip};
use terzet_tests::rainbow::{Cost, Rainbow, board};
use terzet_tests::{example, examples_for};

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
        let screens = crabs.replay.inputs().map(|keys| {
            calculator.set_input(keys);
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
    let at_most = |what: &str, costs: &[Cost], instructions: f64, cycles: f64| {
        let fits = |cost: &Cost| cost.instructions <= instructions && cost.cycles <= cycles;
        assert!(costs.iter().all(fits), "{what}: {costs:?}");
    };
    for game in [false, true].map(Rainbow::start) {
        at_most("entering a room", &[game.entering()], 900.0, 1_000_000.0);
        at_most("straight", &game.straight(), 31.0, 29_000.0);
        at_most("diagonal", &game.diagonal(), 47.0, 42_000.0);
        at_most("idle", &[game.walking(&[])], 15.0, 11_088.0);
        at_most("entities", &[game.entities_of_a_random_room()], f64::MAX, 32_000.0);
        assert_eq!(game.dispatch(), 1.0);
    }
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

/// So many globals that change in every tick, and a rare function that moves so many bytes at once.
fn crowded(globals: usize, bytes: usize, element: &str) -> String {
    let each = |count: usize, text: &str| -> String {
        (0..count).map(|n| text.replace('#', &n.to_string())).collect()
    };
    format!(
        "{} @trace var list: [u8; {bytes}]; @trace var from: [u8; {bytes}];
        @cold @noinline fn refill() {{ {} }}
        fn main() {{ loop {{
            {} from[random(4)] += 3;
            if g0 == 2 {{ refill(); }}
            tick();
        }} }}",
        each(globals, "@trace var g#: u8;"),
        each(bytes, &format!("list[#] = {element};")),
        each(globals, "g# += 1;"),
    )
}

#[test]
fn a_batch_in_a_rare_function_spares_the_globals_in_registers() {
    for (globals, element) in itertools::iproduct!(6..=11, ["10# + 1", "from[#]"]) {
        // Around the number of registers that the globals leave.
        for bytes in 15 - globals..=(17 - globals).min(10) {
            let source = crowded(globals, bytes, element);
            let builds = [HOST, &Schip].map(|target| build_for(target, &source).unwrap());
            let [host, schip] = builds.each_ref().map(|built| {
                let mut play = built.play(DEFAULT_SEED);
                (0..3).for_each(|_| assert!(play.tick(Input::default()).unwrap()));
                play.trace()
            });
            assert_eq!(schip, host, "{source}");
        }
    }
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
        while host.tick(Input::default()).unwrap() {
            assert!(schip.tick(Input::default()).unwrap());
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

#[test]
fn every_example_plays_alike_under_each_interpreter_unless_it_needs_the_quirk() {
    for example in examples_for(&Schip) {
        let built = example.build(&Schip);
        if built.relies_on_quirks() {
            assert!(!["crabs", "black-rainbow", "hack/small"].contains(&example.name.as_str()));
            continue;
        }
        let mut plays = Interpreter::ALL.map(|it| built.play_on(it, DEFAULT_SEED).unwrap());
        for keys in example.replay.inputs() {
            let goes_on = plays.each_mut().map(|play| play.tick(keys).unwrap());
            let [schip, schpc, octo] = &plays;
            let place = format!("{}, tick {}", example.name, schip.ticks);
            assert_eq!([schpc.trace(), octo.trace()], [schip.trace(), schip.trace()], "{place}");
            assert!(schpc.machine.screen() == schip.machine.screen(), "{place}");
            if !goes_on[0] {
                break;
            }
        }
    }
}

/// It changes memory in place, jumps through a table, and has much RAM to zero.
const DEMANDING: &str = "
    @trace var counts: [u8; 1300];
    @trace var total: u8;
    fn main() {
        for n in 0..40 {
            counts[n * 33] += n;
            match opaque(n % 9) {
                0 => { total += 1; } 1 => { total ^= 9; } 2 => { total += n; } 3 => { counts[1] += 1; }
                4 => { total >>= 1; } 5 => { counts[2] ^= total; } 6 => { total |= 16; }
                7 => { counts[3] -= n; } _ => { total += 7; }
            }
        }
    }";

#[test]
fn a_default_build_counts_on_no_quirk() {
    let [host, schip] = [HOST, &Schip].map(|target| build_for(target, DEMANDING).unwrap());
    assert!(!schip.relies_on_quirks() && !lines_with(&schip, "jump0").is_empty());
    for interpreter in Interpreter::ALL {
        let mut play = schip.play_on(interpreter, DEFAULT_SEED).unwrap();
        assert!(!play.tick(Input::default()).unwrap());
        assert_eq!(play.trace(), host.run_to_end(DEFAULT_SEED).unwrap().trace(), "{interpreter:?}");
    }
}

#[test]
fn a_game_that_asks_for_quirks_says_so_where_they_are_missing() {
    let source = format!("const SCHIP_QUIRKS: Quirks = true; {DEMANDING}");
    let traces = TARGETS.iter().map(|&target| {
        let source = source.replace("1300", "130").replace("33", "3");
        let built = build_for(target, &source).unwrap();
        assert_eq!(built.relies_on_quirks(), target.name() == "schip");
        assert!(built.warnings.findings.is_empty(), "{}", built.warnings);
        built.run_to_end(DEFAULT_SEED).unwrap().trace()
    });
    assert!(itertools::Itertools::all_equal(&mut { traces }));

    let built = build_for(&Schip, &source).unwrap();
    for interpreter in [Interpreter::Schpc, Interpreter::Octo] {
        let mut play = built.play_on(interpreter, DEFAULT_SEED).unwrap();
        assert!(!play.tick(Input::default()).unwrap());
        let lit = lit(&*play.machine);
        let row =
            |y: usize| (20..44).map(|x| if lit[256 * y + 2 * x] { '#' } else { ' ' }).collect();
        let message: Vec<String> = (5..10).map(row).collect();
        assert_eq!(
            message,
            [
                " #  # # ### ##  # #  ## ",
                "# # # #  #  # # # # #   ",
                "# # # #  #  ##  ##   #  ",
                "##  # #  #  # # # #   # ",
                " ## ### ### # # # # ##  "
            ]
        );
    }
    assert!(refusal("const SCHIP_QUIRKS: Quirks = 7; fn main() {}").contains("bool"));
    for own in ["const SCHIP_QUIRKS = true;", "option SCHIP_QUIRKS = true;"] {
        let built = build_for(&Schip, &format!("{own} {DEMANDING}")).unwrap();
        assert!(!built.relies_on_quirks(), "{own}");
    }
}

#[test]
fn quirks_are_the_last_resort_of_a_game_that_does_not_ask() {
    let reliance = |table_bytes: usize| {
        let values: Vec<String> = (0..table_bytes).map(|n| (n * n % 251).to_string()).collect();
        let changes: String = (0..60).map(|n| format!("cells[{}] += {};", 3 * n, n + 1)).collect();
        let source = format!(
            "const TABLE: [u8; {table_bytes}] = [{}];
            @trace var cells: [u8; 180];
            fn main() {{ cells[opaque(1)] = TABLE[opaque(300 as u16)]; {changes} }}",
            values.join(", ")
        );
        let built = build_for(&Schip, &source).ok()?;
        let trace = |built: &Built| built.run_to_end(DEFAULT_SEED).unwrap().trace();
        assert_eq!(trace(&built), trace(&build_for(HOST, &source).unwrap()));
        Some(built.image.reliance())
    };
    let expected = [Some(Reliance::None), Some(Reliance::Needed), None];
    assert_eq!([2880, 2980, 3100].map(reliance), expected);
}

#[test]
fn a_wait_for_a_key_takes_its_keys_tick_by_tick() {
    let source = "use schip;
        @trace var key: u8;
        @trace var asked: u8;
        fn main() { loop { asked += 1; key = schip.wait_key(); } }";
    let built = build_for(&Schip, source).unwrap();
    let mut play = built.play(DEFAULT_SEED);
    let traces = [&[][..], &[Key::A], &[Key::A], &[]].map(|keys| {
        assert!(play.tick(keys.iter().copied().collect()).unwrap());
        play.trace()
    });
    assert!(
        traces[2].contains("asked=1 key=0") && traces[3].contains("asked=2 key=6"),
        "{traces:?}"
    );
}

#[test]
fn a_measured_call_keeps_its_waiting_apart() {
    let source = "use schip;
        const BAR = [0xFF];
        fn coarse() { schip.lores(); schip.sprite(&BAR[0], 4, 4, 1); }
        fn fine() { schip.hires(); schip.sprite(&BAR[0], 4, 4, 1); }
        fn pause(frames: u8) { schip.set_delay(frames); while schip.delay() > 2 {} }";
    let measure = |function: &str, args: &[&str]| {
        let args = args.iter().map(|it| it.to_string()).collect();
        let loaded = Project::from_source("game", source).load(&Schip).unwrap();
        let built =
            loaded.build(Goal::Call { function: function.into(), args }, Checks::Assertions);
        built.unwrap().measure(DEFAULT_SEED).unwrap()
    };
    let [coarse, fine] = ["coarse", "fine"].map(|name| measure(name, &[]));
    assert_eq!(coarse.work, fine.work);
    assert!(coarse.waiting.cycles > 0 && fine.waiting.cycles == 0);
    let [short, long] = ["5", "90"].map(|frames| measure("pause", &[frames]));
    assert_eq!(short.work, long.work);
    assert!(long.waiting.cycles > 80 * 21_900);
}

#[test]
fn the_smallest_build_is_never_larger_than_the_default() {
    for body in [
        "schip.hires(); for n in 0..2 { schip.hex_sprite(n, n * 5, 0); }",
        "schip.hex_sprite(schip.wait_key() % 10, 0, 0); loop { tick(); }",
        "var x: u8 = 0; loop { schip.hex_sprite(x / 16, x, 0); x += 1; schip.pace(1); }",
    ] {
        let project = Project::from_source("game", format!("use schip; fn main() {{ {body} }}"));
        let [usual, smallest] = [false, true].map(|is_smallest| {
            let mut loaded = project.load(&Schip).unwrap();
            loaded.is_smallest = is_smallest;
            rom(&loaded.build(Goal::Game, Checks::Assertions).unwrap()).len()
        });
        assert!(smallest <= usual, "{body}: {smallest} against {usual}");
    }
}

#[test]
fn a_patched_call_that_two_tests_lead_to_stays_one_instruction() {
    let built = build_for(
        &Schip,
        "var level: u8 = 139; var count: u8; var act: fn() = rest;
        fn rest() {}
        fn tire() { level &= random(16); }
        @cold fn recast() { act = [rest, tire][random(2)]; }
        fn main() {
            loop { count += 1; if level > 1 || count != 253 { act(); } recast(); tick(); }
        }",
    );
    assert_eq!(lines_with(&built.unwrap(), "# patched").len(), 1);
}
