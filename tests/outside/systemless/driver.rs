//! Plays a Macintosh application under `systemless`.
//!
//! `systemless-driver FILE SEED DEPTH` reads commands from standard input, one to a line:
//!
//! - `tick CODE..` holds the keys with these codes until the application next reads them;
//! - `screen` prints the screen's width and then a 1 or a 0 for each pixel, 1 being dark;
//! - `pitch` prints the pitch of the next tenth of a second, in hertz;
//! - `move X Y`, `down X Y` and `up X Y` work the mouse, and `type CODE CHARACTER` taps a key, with
//!   Command if `command` follows;
//! - `idle` runs for a while without waiting for the keys to be read, as a menu or a dialog needs;
//! - `file NAME` prints the type and the bytes of a file, in hexadecimal;
//! - `command-q` and `menu` choose Quit, and print whether the application then exits.

use systemless::api::InstructionBudget;
use systemless::systems::macintosh::cpu::Register;
use systemless::systems::macintosh::memory::MemoryBus;
use systemless::systems::macintosh::session::{MacintoshInput, MacintoshSession};

const GET_KEYS: u16 = 0xA976;
const LOW_WORD_OF_TIME: u32 = 0x20E;
const COMMAND: u8 = 0x37;
const Q: u8 = 0x0C;
const SAMPLE_RATE: usize = 22_050;
const SLICE: usize = 100_000;
const MOST_SLICES: usize = 100_000;

struct Player {
    session: MacintoshSession,
    seed: u16,
    down: Vec<u8>,
}

impl Player {
    /// The application reads the keys just after it has shown a tick, so one command ends the tick
    /// before and starts its own.
    fn tick(&mut self, keys: Vec<u8>) {
        for &mac_key in self.down.iter().filter(|key| !keys.contains(key)) {
            self.session.deliver_input(MacintoshInput::KeyUp { mac_key, character: 0 });
        }
        for &mac_key in keys.iter().filter(|key| !self.down.contains(key)) {
            self.session.deliver_input(MacintoshInput::KeyDown { mac_key, character: 0 });
        }
        self.down = keys;
        let runner = self.session.runner_mut();
        for _ in 0..MOST_SLICES {
            runner.bus_mut().write_word(LOW_WORD_OF_TIME, self.seed);
            let (steps, running) =
                runner.run_gui_cpu_slice_until_trap(SLICE, runner.guest_tick() + 1);
            assert!(running, "the application stopped at {:X?}", runner.halted_pc());
            let last = runner.bus().read_word(runner.cpu().read_reg(Register::PC) - 2);
            // A slice may end before it has run anything.
            if steps > 0 && last == GET_KEYS {
                return;
            }
        }
        panic!("the application never read the keys");
    }

    fn screen(&mut self) -> String {
        let frame = self.session.video_frame().expect("there is a screen");
        let pixels = frame.pixels.chunks(4).map(|pixel| if pixel[1] < 128 { '1' } else { '0' });
        format!("{} {}", frame.width, pixels.collect::<String>())
    }

    fn pitch(&mut self) -> usize {
        self.session.drain_audio();
        self.session.runner_mut().mix_audio(SAMPLE_RATE / 10);
        let samples = self.session.drain_audio().samples;
        10 * samples.windows(2).filter(|pair| pair[0] <= 0x80 && pair[1] > 0x80).count()
    }

    fn idle(&mut self) {
        for _ in 0..5 {
            self.session.advance(InstructionBudget(SLICE / 10));
        }
    }

    fn file(&mut self, name: &str) -> String {
        let runner = self.session.runner_mut();
        let found = runner.vfs_file_summaries().into_iter().find(|it| it.path.ends_with(name));
        let found = found.expect("the file is there");
        let bytes = runner.vfs_file_snapshot(&found.path).expect("it was listed").data_fork;
        format!("{:08x} {bytes:02x?}", found.file_type)
    }

    fn exits_after(&mut self, inputs: &[MacintoshInput]) -> bool {
        for &input in inputs {
            self.session.deliver_input(input);
            self.idle();
        }
        self.session.runner().halted_by_exit_to_shell()
    }
}

fn main() {
    use MacintoshInput::{KeyDown, KeyUp, MouseDown, MouseMove, MouseUp};
    let [_, file, seed, depth] = &std::env::args().collect::<Vec<_>>()[..] else {
        panic!("usage: systemless-driver FILE SEED DEPTH");
    };
    let mut session = MacintoshSession::new(false, Some(depth.parse().expect("DEPTH is a number")));
    let application = session.load_bytes(&std::fs::read(file).expect("FILE can be read"));
    session.initialize(&application.expect("FILE is an application"));
    session.runner_mut().set_menu_bar_visible(true);
    // A short tick spares the time that would be spent waiting for it.
    session.runner_mut().set_instructions_per_tick(500);
    let seed = seed.parse().expect("SEED is a number");
    let mut player = Player { session, seed, down: Vec::new() };
    for line in std::io::stdin().lines().map_while(Result::ok) {
        let mut words = line.split_whitespace();
        match words.next() {
            Some("tick") => player.tick(words.map(|code| code.parse().expect("a code")).collect()),
            Some("screen") => println!("{}", player.screen()),
            Some("pitch") => println!("{}", player.pitch()),
            Some("idle") => player.idle(),
            Some("file") => println!("{}", player.file(&line["file ".len()..])),
            Some(action @ ("move" | "down" | "up")) => {
                let [horizontal, vertical] =
                    [(); 2].map(|()| words.next().and_then(|it| it.parse().ok()).expect("a point"));
                player.session.deliver_input(match action {
                    "move" => MouseMove { vertical, horizontal },
                    "down" => MouseDown { vertical, horizontal },
                    _ => MouseUp { vertical, horizontal },
                });
            }
            Some("type") => {
                let [mac_key, character] =
                    [(); 2].map(|()| words.next().and_then(|it| it.parse().ok()).expect("a key"));
                let keys = words.next().map(|_| (COMMAND, 0)).into_iter();
                let keys = keys.chain([(mac_key, character)]);
                let downs = keys.clone().map(|(mac_key, character)| KeyDown { mac_key, character });
                let ups = keys.rev().map(|(mac_key, character)| KeyUp { mac_key, character });
                downs.chain(ups).for_each(|input| player.session.deliver_input(input));
            }
            Some("command-q") => {
                let command = KeyDown { mac_key: COMMAND, character: 0 };
                let q = KeyDown { mac_key: Q, character: b'q' };
                println!("{}", player.exits_after(&[command, q]));
            }
            Some("menu") => {
                let (vertical, horizontal) = (28, 30);
                let open = MouseDown { vertical: 8, horizontal };
                let choose = [MouseMove { vertical, horizontal }, MouseUp { vertical, horizontal }];
                println!("{}", player.exits_after(&[open, choose[0], choose[1]]));
            }
            _ => panic!("`{line}` is not a command"),
        }
    }
}
