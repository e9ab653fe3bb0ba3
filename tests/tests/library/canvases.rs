//! What the host, which is every machine's reference, draws of figures and on the larger canvases.

use super::{drawing, game};
use terzet::{Checks, DEFAULT_SEED, Goal, HOST, Project};
use terzet_backend::Input;

/// The top left of the desk, with `#` for black.
fn corner(source: &str, width: usize, height: usize) -> Vec<String> {
    let source = format!("const CANVAS = Canvas.Desk; {source}");
    let built = game(&Project::from_source("game", source), HOST);
    let screen = built.run_to_end(DEFAULT_SEED).unwrap().machine.screen();
    let row = |row: &[u8]| row[..width].iter().map(|&it| if it == 0 { '.' } else { '#' }).collect();
    screen.levels.chunks(screen.width).take(height).map(row).collect()
}

#[test]
fn a_figure_turns_clockwise_and_keeps_its_size() {
    let source = r#"shape HOOK(angles: 4, sizes: [200, 100]) { "0,0 3,0 3,1" } var hook: Figure;
        fn main() { hook.show(HOOK, 3, 3); hook.resize(1); hook.turn_to(50); }"#;
    assert_eq!(drawing(source)[3..], ["   #", "   #", "   #", "  ##"]);
}

#[test]
fn pictures_are_derived_step_by_step() {
    let source = r###"art L { "#." "#." "##" } art IT = L.mirrored().turned().magnified(2); var it: Actor;
        fn main() { it.show(IT, 0, 0); }"###;
    assert_eq!(drawing(source), ["##", "##", "######", "######"]);
}

#[test]
fn a_picture_covers_what_it_encloses_or_names() {
    let source = r####"art RING { ".#." "#.#" ".#." } art NAMED { "o#." "#.#" ".#o" }
        var ground: Panel(pattern: Pattern.Black); var rings: [Actor; 2];
        fn main() { ground.show(); rings[0].show(RING, 0, 0); rings[1].show(NAMED, 3, 0); }"####;
    assert_eq!(corner(source, 6, 3), ["###.##", "#.####", "#####."]);
}

#[test]
fn depth_comes_before_the_kind_of_thing() {
    let source = "var cover: Panel(2, 0, 6, 6, frame: Frame.None, depth: 1); var bar: Bar(0, 0, 1);
        fn main() { cover.show(); bar.show(10); }";
    assert_eq!(corner(source, 11, 1), ["##......##."]);
}

#[test]
fn the_camera_moves_and_clips_only_what_scrolls() {
    let source = r####"art BLOCK { "###" "###" "###" }
        var view: Camera(x: 1, y: 1); var far: Actor(scrolls: true); var near: Actor;
        fn main() { far.show(BLOCK, 999, 1999); near.show(BLOCK, 4, -2); view.move_to(1000, 2000); }"####;
    assert_eq!(corner(source, 8, 4), ["....###.", ".##.....", ".##.....", "........"]);
}

#[test]
fn a_path_is_cut_to_its_rectangle() {
    let source = "var path: Path(2, x: 1, y: 1, width: 3, height: 3);
        fn main() { path.join(&[Point { x: -16000, y: -16000 }, Point { x: 16000, y: 16000 }, Point { x: 9, y: 0 }], 0, 0); }";
    assert_eq!(corner(source, 5, 5), [".....", ".#...", "..#..", "...#.", "....."]);
}

#[test]
fn a_change_that_a_board_was_not_told_of_is_a_fault() {
    let survives = |announcement: &str| {
        let source = format!(
            r##"art A {{ "#" }} var cells: [bool; 4]; var board: Board(4, 1, source: tile);
            fn tile(column: u8, _row: u8) -> Art {{ if cells[column] {{ A }} else {{ BLANK }} }}
            fn main() {{ board.redraw(); cells[2] = true; {announcement} tick(); }}"##
        );
        let loaded = Project::from_source("game", source).load(HOST).unwrap();
        loaded
            .build(Goal::Game, Checks::All)
            .unwrap()
            .play(DEFAULT_SEED)
            .tick(Input::default())
            .is_ok()
    };
    assert!(survives("board.redraw();") && !survives(""));
}

#[test]
fn a_cell_of_a_source_that_turns_blank_leaves_nothing_on_schip() {
    let source = r###"art A { "##" "#." } art TALL { "#" "#" "#" } var cells: [bool; 2] = [true, true];
        var board: Board(2, 1, source: tile); var it: Actor;
        fn tile(column: u8, _row: u8) -> Art { if cells[column] { A } else { BLANK } }
        fn main() {
            it.show(TALL, 40, 0); board.redraw();
            board.erase(0, 0); cells[0] = false; board.draw(0, 0);
        }"###;
    let [host, schip] = [HOST, &terzet_schip::Schip].map(|target| {
        let built = game(&Project::from_source("game", source), target);
        built.run_to_end(DEFAULT_SEED).unwrap().machine.screen().levels
    });
    assert!(host == schip);
}
