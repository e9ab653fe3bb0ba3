//! A game's pictures as a machine draws them, by running a small program that shows each in turn.

use crate::{Checks, DEFAULT_SEED, Goal, Loaded, Project, Report};
use itertools::Itertools;
use std::ops::RangeInclusive;
use terzet_backend::{Input, Screen};
use terzet_ir::art::{Canvas, Picture, STROKE_STEPS};

/// So few fit the smallest machine.
const PICTURES_IN_A_PROGRAM: usize = 48;

impl Loaded {
    /// A screen for each of the game's pictures. All are cut to one window, so they share a scale.
    pub(super) fn drawn_art(&self) -> Result<Vec<Screen>, Report> {
        let (mut screens, canvas) = (Vec::new(), self.modules.artwork().canvas);
        for pictures in self.modules.artwork().pictures.chunks(PICTURES_IN_A_PROGRAM) {
            let loaded =
                Project::from_source("art", slide_show(pictures, canvas)).load(self.target)?;
            let built = loaded.build(Goal::Game, Checks::Assertions)?;
            let mut play = built.play(DEFAULT_SEED);
            for _ in pictures {
                play.tick(Input::default())?;
                screens.push(play.machine.screen());
            }
        }
        let (columns, rows) = inked(&screens);
        Ok(screens.iter().map(|screen| cut(screen, &columns, &rows)).collect())
    }
}

fn slide_show(pictures: &[Picture], canvas: Canvas) -> String {
    let art = pictures.iter().enumerate().map(|(n, picture)| declaration(n, picture));
    let shows: String = (0..pictures.len()).map(|n| format!("show(P{n}); ")).collect();
    format!(
        "const CANVAS = Canvas.{canvas:?};
        {}var slide: Actor;
        @noinline fn show(picture: Art) {{ slide.show(picture, 56, 24); tick(); }}
        fn main() {{ {shows} }}",
        art.format("")
    )
}

fn declaration(n: usize, picture: &Picture) -> String {
    let row = |row: &Vec<bool>| row.iter().map(|&lit| if lit { '#' } else { '.' }).join("");
    let pixels = |steps: &i32| *steps as f32 / f32::from(STROKE_STEPS);
    let path =
        |path: &Vec<[i32; 2]>| path.iter().map(|xy| xy.iter().map(pixels).join(",")).join(" ");
    let item = |keyword: &str, strings: Vec<String>| {
        format!("{keyword} P{n} {{ {} }}\n", strings.iter().map(|it| format!("\"{it}\"")).join(" "))
    };
    let strokes =
        picture.strokes.as_ref().map(|all| item("strokes", all.iter().map(path).collect()));
    item("art", picture.rows.iter().map(row).collect()) + &strokes.unwrap_or_default()
}

/// The columns and rows in which any screen has ink.
fn inked(screens: &[Screen]) -> (RangeInclusive<usize>, RangeInclusive<usize>) {
    let (mut columns, mut rows) = (Vec::new(), Vec::new());
    for screen in screens {
        let blank = vec![0; screen.width];
        for (y, row) in screen.levels.chunks(screen.width).enumerate().filter(|it| it.1 != blank) {
            let lit = || row.iter().positions(|&level| level > 0);
            columns.extend(lit().next().into_iter().chain(lit().next_back()));
            rows.push(y);
        }
    }
    let bounds = |all: Vec<usize>| all.into_iter().minmax().into_option().unwrap_or((0, 0));
    let ((left, right), (top, bottom)) = (bounds(columns), bounds(rows));
    (left..=right, top..=bottom)
}

fn cut(screen: &Screen, columns: &RangeInclusive<usize>, rows: &RangeInclusive<usize>) -> Screen {
    let levels = rows.clone().flat_map(|y| &screen.levels[y * screen.width..][columns.clone()]);
    let (width, height) = (columns.clone().count(), rows.clone().count());
    Screen { width, height, levels: levels.copied().collect(), palette: screen.palette }
}
