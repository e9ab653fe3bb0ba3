//! The interpreter with a screen, keys and a clock. Only waiting takes time.

use crate::HostImage;
use crate::canvas::Canvas;
use std::time::Duration;
use terzet_backend::{Key, Keys, Machine, Screen, Sound, Stop, Wave, Work, font};
use terzet_ir::art::MAX_PICTURE_SIDE;
use terzet_ir::interpret::{ForeignArg, Interpreter, Pause};
use terzet_ir::{Field, ForeignData, ForeignKind, Param, Type};

const FRAME_RATE: u32 = 60;
const NOISE_HERTZ: u32 = 6_000;

#[derive(Clone, Copy)]
pub enum Intrinsic {
    Clear,
    FlipPicture,
    FlipCharacter,
    FlipBox,
    Keys,
    Entropy,
    Tone,
    Noise,
    Wait,
}

impl Intrinsic {
    pub fn declared_as(data: &ForeignData) -> Option<Intrinsic> {
        const BYTE: Param = Param::Value(Type::I8);
        let intrinsic = match (data.name.as_str(), data.params.as_slice()) {
            ("clear", []) => Intrinsic::Clear,
            ("flip_picture", [Param::Reads, BYTE, BYTE]) => Intrinsic::FlipPicture,
            ("flip_character", [BYTE, BYTE, BYTE, BYTE]) => Intrinsic::FlipCharacter,
            ("flip_box", [BYTE, BYTE, BYTE, BYTE]) => Intrinsic::FlipBox,
            ("keys", []) => Intrinsic::Keys,
            ("entropy", []) => Intrinsic::Entropy,
            ("tone", [Param::Value(Type::I16), BYTE]) => Intrinsic::Tone,
            ("noise", [BYTE]) => Intrinsic::Noise,
            ("wait", [BYTE]) => Intrinsic::Wait,
            _ => return None,
        };
        (data.kind == ForeignKind::Intrinsic).then_some(intrinsic)
    }
}

pub struct HostMachine<'a> {
    image: &'a HostImage,
    interpreter: Interpreter<'a>,
    seed: u16,
    canvas: Canvas,
    keys: Keys,
    frames: u32,
    /// The last sound with its hertz, and the frame at which it ends.
    sound: (Wave, u32),
    sound_ends: u32,
}

impl<'a> HostMachine<'a> {
    pub fn new(image: &'a HostImage, seed: u16) -> HostMachine<'a> {
        let entry = image.program.entry().expect("a built program has an entry");
        HostMachine {
            image,
            interpreter: Interpreter::new(&image.program, entry, &[]),
            seed,
            canvas: Canvas::blank(),
            keys: Keys::default(),
            frames: 0,
            sound: (Wave::Square, 0),
            sound_ends: 0,
        }
    }

    fn carry_out(&mut self, intrinsic: Intrinsic, args: &[ForeignArg]) -> Option<u32> {
        let arg = |position: usize| match args[position] {
            ForeignArg::Value(value) => value.unsigned(),
            ForeignArg::Element(_, element) => element,
        };
        match intrinsic {
            Intrinsic::Clear => self.canvas = Canvas::blank(),
            Intrinsic::FlipPicture => {
                let ForeignArg::Element(field, top) = args[0] else {
                    unreachable!("it is declared as a place")
                };
                let rows = (top..)
                    .take(MAX_PICTURE_SIDE)
                    .map(|row| self.interpreter.read(field, row).unsigned() as u16);
                self.canvas.flip(arg(1) as usize, arg(2) as usize, rows);
            }
            Intrinsic::FlipCharacter => {
                let rows = font::scaled(arg(0) as u8, arg(3) as usize);
                self.canvas.flip(
                    arg(1) as usize,
                    arg(2) as usize,
                    rows.map(|row| u16::from(row) << 8),
                );
            }
            Intrinsic::FlipBox => {
                for x in arg(0)..arg(0) + arg(2) {
                    self.canvas.flip(x as usize, arg(1) as usize, (0..arg(3)).map(|_| 0x8000));
                }
            }
            Intrinsic::Keys => {
                return Some(
                    Key::ALL
                        .into_iter()
                        .map(|key| u32::from(self.keys.holds(key)) << key as u8)
                        .sum(),
                );
            }
            Intrinsic::Entropy => return Some(self.seed.into()),
            Intrinsic::Tone => {
                (self.sound, self.sound_ends) = ((Wave::Square, arg(0)), self.frames + arg(1))
            }
            Intrinsic::Noise => {
                (self.sound, self.sound_ends) = ((Wave::Noise, NOISE_HERTZ), self.frames + arg(0))
            }
            Intrinsic::Wait => self.frames += arg(0),
        }
        None
    }
}

impl Machine for HostMachine<'_> {
    fn step(&mut self) -> Option<Stop> {
        match self.interpreter.step()? {
            Pause::Returned(_) => Some(Stop::Halt),
            Pause::Fault(fault) => Some(Stop::Fault(fault)),
            Pause::Undefined(what) => Some(Stop::Crash(what.into())),
            Pause::Foreign(callee, args) => {
                let result = self.carry_out(self.image.intrinsics[&callee], &args);
                self.interpreter.finish_foreign(result);
                self.image.program.foreigns[callee].ends_tick.then_some(Stop::Tick)
            }
        }
    }

    fn address(&self) -> u32 {
        let position = self.interpreter.position();
        self.image.addresses[position.func][position.block] + position.inst as u32
    }

    fn work(&self) -> Work {
        Work { instructions: self.interpreter.steps(), cycles: self.interpreter.steps() }
    }

    fn waiting(&self) -> Work {
        Work::default()
    }

    fn elapsed(&self) -> Duration {
        Duration::from_secs(self.frames.into()) / FRAME_RATE
    }

    fn set_keys(&mut self, keys: Keys) {
        self.keys = keys;
    }

    fn read(&self, field: Field, element: u32) -> Option<u32> {
        Some(self.interpreter.read(field, element).unsigned())
    }

    fn screen(&self) -> Screen {
        self.canvas.screen()
    }

    fn sound(&self) -> Option<Sound> {
        let ends = Some(Duration::from_secs(self.sound_ends.into()) / FRAME_RATE);
        let (wave, hertz) = self.sound;
        (self.frames <= self.sound_ends && hertz > 0).then_some(Sound { wave, hertz, ends })
    }
}
