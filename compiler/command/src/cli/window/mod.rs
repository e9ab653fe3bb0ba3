//! Plays a game in a window, at the machine's own speed.

mod bindings;
mod canvas;
mod face;
mod keyboard;
mod modal;
mod player;
// `Cargo.toml` has the same condition.
#[cfg_attr(
    not(all(
        feature = "sound",
        any(
            all(
                any(target_arch = "x86_64", target_arch = "aarch64"),
                target_abi = "",
                any(target_os = "macos", target_env = "gnu", target_env = "msvc")
            ),
            all(
                target_arch = "x86_64",
                any(target_os = "freebsd", target_os = "netbsd", target_os = "openbsd")
            )
        )
    )),
    path = "no_speaker.rs"
)]
mod speaker;

pub use bindings::Controls;

use super::Console;
use super::session::Session;
use bindings::Bindings;
use canvas::Canvas;
use face::Face;
use keyboard::Keyboard;
use minifb::{ScaleMode, WindowOptions};
use player::Mouse;
use speaker::Speaker;
use std::time::{Duration, Instant};
use terzet::{Devices, Play, Progress, Report, Synthesiser};
use terzet_backend::{Appearance, Input, Name};

const REFRESHES_A_SECOND: usize = 120;
/// So few instructions that even the calculator runs them within a refresh.
const SLICE: u64 = 10;
/// After a longer stall the game resumes, rather than racing to catch up.
const LONGEST_LAG: Duration = Duration::from_millis(250);
/// The screen is taken at each tick, and this often while a tick drags on.
const LONGEST_STILL: Duration = Duration::from_millis(80);
/// How often the window is drawn though nothing has changed, in case it was covered or resized.
const LONGEST_UNDRAWN: Duration = Duration::from_millis(250);
/// Losing a smaller share of the time to stalls is not worth a warning.
const NOTICED_LOSS: f64 = 0.1;

pub struct Window {
    window: minifb::Window,
    face: Face,
    keyboard: Keyboard,
    mouse: Mouse,
    devices: Devices,
    /// What has been chosen from the menus for the next tick.
    command: Option<Name>,
    has_quit: bool,
    speaker: Option<Speaker>,
    drawn_at: Instant,
}

/// Ties the machine's time to the wall's.
struct Clock {
    start: Instant,
    /// The machine's time at the start.
    head_start: Duration,
    lost: Duration,
}

impl Clock {
    /// The time that a machine now at `elapsed` should reach.
    fn due(&mut self, elapsed: Duration) -> Duration {
        let due = self.head_start + self.start.elapsed() - self.lost;
        let excess = due.saturating_sub(elapsed + LONGEST_LAG);
        self.lost += excess;
        due - excess
    }

    fn warning(&self) -> Option<Report> {
        let loss = self.lost.div_duration_f64(self.start.elapsed());
        (loss > NOTICED_LOSS).then(|| {
            let speed = 100.0 * (1.0 - loss);
            Report::warning(format!("this computer ran the machine at {speed:.0}% of its speed"))
        })
    }
}

impl Window {
    pub fn open(
        title: &str,
        name: &str,
        appearance: Appearance,
        controls: Controls,
        devices: Devices,
        is_mute: bool,
    ) -> Result<Window, Report> {
        let face = Face::new(
            name,
            appearance,
            Bindings::new(controls, appearance, devices.has_second_player),
        );
        let options = WindowOptions {
            resize: true,
            scale_mode: ScaleMode::AspectRatioStretch,
            ..WindowOptions::default()
        };
        let canvas = &face.canvas;
        let mut window =
            minifb::Window::new(title, canvas.width, canvas.height, options).map_err(|error| {
                Report::with_help(
                    format!("cannot open a window: {error}"),
                    "on Linux it needs X11 or XWayland; `--headless --ticks N` plays without one",
                )
            })?;
        window.set_target_fps(REFRESHES_A_SECOND);
        let keyboard = Keyboard::default();
        window.set_input_callback(Box::new(keyboard.clone()));
        Ok(Window {
            window,
            face,
            keyboard,
            mouse: Mouse::default(),
            devices,
            command: None,
            has_quit: false,
            speaker: if is_mute { None } else { Speaker::open() },
            drawn_at: Instant::now(),
        })
    }

    /// Makes ready for another build.
    pub fn suit(&mut self, appearance: Appearance, devices: Devices) {
        let controls = self.face.bindings.controls;
        let bindings = Bindings::new(controls, appearance, devices.has_second_player);
        (self.face, self.devices) = (Face::new(&self.face.name, appearance, bindings), devices);
    }

    pub fn is_closed(&self) -> bool {
        !self.window.is_open() || self.keyboard.has_escaped() || self.has_quit
    }

    pub fn show_error(&mut self, report: &Report) {
        self.face.show_error(&report.to_string());
    }

    /// Takes events and shows what has changed. It lasts a refresh.
    pub fn idle(&mut self) {
        if self.face.take_change() || self.drawn_at.elapsed() > LONGEST_UNDRAWN {
            self.present(None);
        } else {
            self.window.update();
            self.follow_mouse();
        }
    }

    /// Shows this in place of the face, if it is given.
    fn present(&mut self, canvas: Option<&Canvas>) {
        self.drawn_at = Instant::now();
        let Canvas { pixels, width, height } = canvas.unwrap_or(&self.face.canvas);
        let drawn = self.window.update_with_buffer(pixels, *width, *height);
        drawn.expect("the canvas has the size that it states");
        self.follow_mouse();
    }

    /// The first `hurried_ticks` pass at once, unseen and unheard.
    pub fn play(
        &mut self,
        session: &mut Session<'_>,
        hurried_ticks: u64,
        must_stop: impl Fn() -> bool,
        console: &mut Console,
    ) -> Result<(), Report> {
        self.face.reset();
        let goes_on = |window: &Window| !window.is_closed() && !must_stop();
        while session.play.ticks < hurried_ticks && session.can_go_on() && goes_on(self) {
            session.advance(Play::SLICE, Input::default, console)?;
            if self.drawn_at.elapsed() > LONGEST_UNDRAWN {
                self.face.show_status("Catching up with the input", Input::default());
                self.idle();
            }
        }
        self.keyboard.forget();
        if self.speaker.is_some() {
            session.play.soundtrack.get_or_insert_default();
        }
        let head_start = session.play.machine.elapsed();
        let mut clock = Clock { start: Instant::now(), head_start, lost: Duration::ZERO };
        let mut synthesiser = Synthesiser::starting_at(head_start);
        let mut seen = None;
        while goes_on(self) && !session.has_had_its_ticks() {
            self.catch_up(session, &mut clock, console)?;
            if let Some((speaker, track)) =
                self.speaker.as_ref().zip(session.play.soundtrack.as_ref())
            {
                speaker.queue(synthesiser.until(track, session.sound_length()));
            }
            self.show(session, &mut seen);
            clock.start += self.attend_to_desktop(session);
            self.idle();
        }
        clock.warning().into_iter().for_each(|warning| console.warn(warning));
        Ok(())
    }

    fn catch_up(
        &mut self,
        session: &mut Session<'_>,
        clock: &mut Clock,
        console: &mut Console,
    ) -> Result<(), Report> {
        if !session.can_go_on() {
            return Ok(());
        }
        let (start, due) = (Instant::now(), clock.due(session.play.machine.elapsed()));
        while session.can_go_on()
            && session.play.machine.elapsed() < due
            && start.elapsed() < LONGEST_STILL
            && session.dialog().is_none()
        {
            session.advance(SLICE, || self.input_for_tick(), console)?;
        }
        Ok(())
    }

    /// `seen` is how far the play had got when its screen was last taken.
    fn show(&mut self, session: &Session<'_>, seen: &mut Option<(u64, Duration, bool)>) {
        let Play { ticks, machine, .. } = &session.play;
        let has_ended = session.progress == Progress::Ended;
        if seen.is_none_or(|(tick, time, had_ended)| {
            (tick, had_ended) != (*ticks, has_ended) || machine.elapsed() > time + LONGEST_STILL
        }) {
            *seen = Some((*ticks, machine.elapsed(), has_ended));
            self.face.set_screen(machine.screen());
        }
        match session.script.input_in(*ticks) {
            _ if has_ended => self.face.show_status("The program has ended", Input::default()),
            Some(keys) => self.face.show_status("Replaying the input", keys),
            None => self.face.show_status("", self.face.bindings.input(&self.keyboard.held())),
        }
        self.face.draw_screen();
    }
}
