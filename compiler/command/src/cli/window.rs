//! Plays a game in a window, at the machine's own speed.

use minifb::{Key as Button, ScaleMode, Window, WindowOptions};
use std::time::{Duration, Instant};
use terzet::{Play, Progress, Replay, Report};
use terzet_backend::{Key, Keys, Screen};

const LEGEND: &str = "arrows or WASD move, Z X C V are the buttons, Esc quits";

/// For each of [`Key::ALL`].
const BUTTONS: [&[Button]; 8] = [
    &[Button::Up, Button::W],
    &[Button::Down, Button::S],
    &[Button::Left, Button::A],
    &[Button::Right, Button::D],
    &[Button::Z, Button::Space],
    &[Button::X],
    &[Button::C],
    &[Button::V],
];

const LARGEST_WINDOW: (usize, usize) = (1024, 768);
const REFRESHES_A_SECOND: usize = 120;

/// After a longer stall the game resumes, rather than racing to catch up.
const LONGEST_LAG: Duration = Duration::from_millis(100);

/// The replay's keys come first, and then the player's.
pub fn play(
    title: &str,
    play: &mut Play<'_>,
    replay: &Replay,
    last_tick: u64,
    after_tick: &mut dyn FnMut(&Play<'_>),
) -> Result<(), Report> {
    let mut window = open(title, &play.machine.screen())?;
    let mut recorded = replay.keys();
    let mut progress = Progress::Ticked;
    let mut start = Instant::now();
    while window.is_open() && !window.is_key_down(Button::Escape) && play.ticks < last_tick {
        start += start.elapsed().saturating_sub(play.machine.elapsed() + LONGEST_LAG);
        let (now, before) = (Instant::now(), play.machine.elapsed());
        while progress != Progress::Ended
            && play.ticks < last_tick
            && play.machine.elapsed() < now - start
            && now.elapsed() < LONGEST_LAG
        {
            if progress == Progress::Ticked {
                play.machine.set_keys(recorded.next().unwrap_or_else(|| held(&window)));
            }
            progress = play.advance(Play::SLICE)?;
            if progress == Progress::Ticked {
                after_tick(play);
            }
        }
        if play.machine.elapsed() > before || progress == Progress::Ended {
            show(&mut window, &play.machine.screen())?;
        } else {
            window.update();
        }
    }
    Ok(())
}

fn open(title: &str, screen: &Screen) -> Result<Window, Report> {
    let scale = (LARGEST_WINDOW.0 / screen.width).min(LARGEST_WINDOW.1 / screen.height).max(1);
    let options = WindowOptions {
        resize: true,
        scale_mode: ScaleMode::AspectRatioStretch,
        ..WindowOptions::default()
    };
    let title = format!("{title}: {LEGEND}");
    let mut window = Window::new(&title, screen.width * scale, screen.height * scale, options)
        .map_err(|error| {
            Report::with_help(
                format!("cannot open a window: {error}"),
                "`--headless --ticks N` plays without one",
            )
        })?;
    window.set_target_fps(REFRESHES_A_SECOND);
    Ok(window)
}

fn held(window: &Window) -> Keys {
    let is_down =
        |key: &Key| BUTTONS[*key as usize].iter().any(|&button| window.is_key_down(button));
    Key::ALL.into_iter().filter(is_down).collect()
}

fn show(window: &mut Window, screen: &Screen) -> Result<(), Report> {
    let colours: [u32; 256] = std::array::from_fn(|level| {
        let [red, green, blue] = terzet::colour(screen, level as u8);
        u32::from_be_bytes([0, red, green, blue])
    });
    let pixels: Vec<u32> = screen.levels.iter().map(|&level| colours[usize::from(level)]).collect();
    (window.update_with_buffer(&pixels, screen.width, screen.height))
        .map_err(|error| Report::plain(format!("cannot draw in the window: {error}")))
}
