//! Each feature of the library, by a program in `tests/library` that runs until `main` returns.

#[path = "library/canvases.rs"]
mod canvases;
#[path = "library/edges.rs"]
mod edges;
#[path = "library/rules.rs"]
mod rules;

use terzet::{Built, Checks, DEFAULT_SEED, Goal, HOST, Project, TARGETS, for_each_target};
use terzet_backend::{Input, Target};
use terzet_tests::screens::Canvas;

fn game(project: &Project, target: &'static dyn Target) -> Built {
    let built =
        project.load(target).and_then(|loaded| loaded.build(Goal::Game, Checks::Assertions));
    built.unwrap_or_else(|report| panic!("{}: {report}", target.name()))
}

/// Every tick's trace, and its picture unless the screen draws vectors.
fn ticks(project: &Project, target: &'static dyn Target) -> Vec<(String, Option<Canvas>)> {
    let built = game(project, target);
    let mut play = built.play(DEFAULT_SEED);
    let next = || {
        play.tick(Input::default()).unwrap().then(|| {
            (play.trace(), (target.name() != "vectrex").then(|| Canvas::of(&play.machine.screen())))
        })
    };
    std::iter::from_fn(next).collect()
}

fn agrees_everywhere(name: &str) {
    let path = terzet_tests::checkout().join(format!("tests/library/{name}.terz"));
    let project = terzet::open(&path).unwrap();
    let expected = ticks(&project, HOST);
    assert!(expected.len() > 20);
    for_each_target(TARGETS, |target| {
        let found = ticks(&project, target);
        for ((trace, picture), host) in found.iter().zip(&expected) {
            assert_eq!(*trace, host.0, "on {}", target.name());
            assert!(picture.is_none() || *picture == host.1, "{} at {trace}", target.name());
        }
        assert_eq!(found.len(), expected.len());
        let loaded = project.load(target).unwrap();
        for number in 0..loaded.tests().len() {
            let test = loaded.build(Goal::Test(number), Checks::Assertions).unwrap();
            test.run_to_end(DEFAULT_SEED).unwrap();
        }
    });
}

macro_rules! programs {
    ($($name:ident),*) => {$(
        #[test]
        fn $name() {
            agrees_everywhere(stringify!($name));
        }
    )*};
}

programs!(camera, figures, rooms, screens, shapes, steps, text, time);

/// The host's picture once `main` has returned, without its blank margins at the right and foot.
fn drawing(source: &str) -> Vec<String> {
    let built = game(&Project::from_source("game", source), HOST);
    let pixels = Canvas::of(&built.run_to_end(DEFAULT_SEED).unwrap().machine.screen());
    let rows: Vec<_> = pixels.rows().map(|row| row.trim_end().to_string()).collect();
    rows.join("\n").trim_end().lines().map(String::from).collect()
}

#[test]
fn a_line_has_both_ends_and_a_pixel_for_each_step() {
    let source = "var line: Line; fn main() { line.show(6, 0, 128, 2); }";
    assert_eq!(drawing(source), ["     ##", "  ###", "##"]);
}

#[test]
fn a_highlight_inverts_a_bar() {
    let source = "var bar: Bar(1, 0, 2); var cursor: Highlight(3, 2);
        fn main() { bar.show(9); bar.show(4); cursor.show(3, 1); }";
    assert_eq!(drawing(source), [" ####", " ##  #", "   ###"]);
}

#[test]
fn large_text_is_the_font_doubled() {
    let program = |scale| format!("var it: Label(0, 0, {scale}); fn main() {{ it.show(\"R2\"); }}");
    let wide = |row: &String| row.chars().flat_map(|pixel| [pixel; 2]).collect::<String>();
    let doubled: Vec<_> =
        drawing(&program(1)).iter().flat_map(|row| [wide(row), wide(row)]).collect();
    assert_eq!(drawing(&program(2)), doubled);
}

#[test]
fn screens_take_the_memory_of_the_largest() {
    let ram = |variants: &str| {
        let source = format!(
            "art A {{ \"#\" }} enum Screen {{ {variants} }} var screen: Screen;
            fn main() {{ loop {{
                screen = random(len(Screen)) as Screen;
                unroll for board in every(Board) {{ board.set(random(8), random(4), A); }}
                tick();
            }} }}"
        );
        let built = game(&Project::from_source("game", &source), &terzet_schip::Schip);
        // Spills and the back end's scratch bytes come and go with its choice of registers.
        let ram = &built.image.listing().regions[1].parts;
        let fields = ram.iter().filter(|it| it.name.starts_with("screen"));
        fields.map(|part| part.bytes).sum::<u32>()
    };
    assert_eq!(ram("Title, Play(cave: Board(16, 8))"), 128);
    assert_eq!(ram("Map(map: Board(12, 8)), Play(cave: Board(16, 8))"), 128);
}

#[test]
fn a_message_waits_at_a_full_box_and_a_menu_goes_round() {
    let source = r#"var line: Text(x: 0, y: 0, columns: 10);
        @trace var menu: Menu;
        fn main() {
            line.say("YOU HIT THE BAT");
            line.say("S. OK");
            menu.open(3);
            while menu.step() != Choice.Cancelled { tick(); }
        }"#;
    let built = game(&Project::from_source("game", source), HOST);
    let mut play = built.play(DEFAULT_SEED);
    let mut seen = Vec::new();
    for keys in ["", "", "a", "", "a", "up", "b"] {
        if play.tick(terzet::Replay::parse_keys(keys).unwrap()).unwrap() {
            let variables = play.variables();
            let value = |name: &str| &variables.iter().find(|it| it.0 == name).unwrap().1;
            let codes =
                value("line.characters").split(',').take(value("line.column").parse().unwrap());
            let row: String = codes.map(|code| char::from(code.parse::<u8>().unwrap())).collect();
            seen.push(format!("{row}{}", value("menu.index")));
        }
    }
    seen.dedup();
    assert_eq!(seen, ["YOU HIT>0", "THE BATS.>0", "OK0", "OK2"]);
}

#[test]
fn a_build_holds_only_the_art_and_text_of_what_is_compiled() {
    let rom = |rest: &str, part: &str| {
        let source = format!(
            r#"const FULL = false;
            art DOT {{ ".#." }}
            art BOX {{ ".######." ".#....#." ".######." }}
            table Mob {{ picture: Art, name: str }} {{
                Ant {{ picture: DOT, name: "A" }}, Bee {{ picture: DOT, name: "AA" }}, {rest}
            }}
            var mob: Actor;
            var name: Label(x: 0, y: 9);
            {part}
            fn main() {{
                wipe();
                let kind = random(len(Mob)) as Mob;
                mob.show(kind.picture, 1, 1);
                name.show(kind.name);
            }}"#
        );
        let project = Project::from_source("game", source);
        for_each_target(terzet::MACHINES, |target| game(&project, target).image.usage()[0].used)
    };
    assert_eq!(
        rom(
            r#"if FULL { Fox { picture: BOX, name: "QUICK BROWN" } }"#,
            "var _unseen: Bar(x: 1, y: 1);"
        ),
        rom("", "")
    );
}

#[test]
fn a_float_that_shares_memory_with_a_part_is_traced_whole() {
    let source =
        "enum Screen { Title(speed: f40), Play(gauge: Bar(x: 0, y: 0)) } var screen: Screen;
        fn main() { screen.speed = opaque(-9.25); tick(); }";
    for_each_target(TARGETS, |target| {
        let (trace, _) = &ticks(&Project::from_source("game", source), target)[0];
        assert!(trace.contains("screen.speed=-9.25"), "{trace}");
    });
}
