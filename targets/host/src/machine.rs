//! The interpreter with a screen, keys and a clock. Only waiting takes time.

use crate::HostImage;
use crate::art::CALCULATOR_SIDE;
use crate::canvas::Canvas;
use crate::desktop::Request;
use crate::raster::Raster;
use std::time::Duration;
use terzet_backend::{Desktop, Input, Machine, Saves, Screen, Sound, Stop, Wave, Work, font};
use terzet_ir::art::line_pixels;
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
    Lever,
    Quit,
    Desktop(Request),
    Entropy,
    Tone,
    Noise,
    Notes,
    FrameCount,
    Wait,
    Start,
    Draw(Drawing),
}

/// What the tube and the desk do.
#[derive(Clone, Copy)]
pub enum Drawing {
    Dip,
    Clip,
    Box,
    Fill,
    Invert,
    Stroke,
    Stamp,
    Letter,
}

impl Intrinsic {
    pub fn declared_as(data: &ForeignData) -> Option<Intrinsic> {
        const BYTE: Param = Param::Value(Type::I8);
        const WORD: Param = Param::Value(Type::I16);
        let intrinsic = match (data.name.as_str(), data.params.as_slice()) {
            ("clear", []) => Intrinsic::Clear,
            ("flip_picture", [Param::Reads, BYTE, BYTE]) => Intrinsic::FlipPicture,
            ("flip_character", [BYTE, BYTE, BYTE, BYTE]) => Intrinsic::FlipCharacter,
            ("flip_box", [BYTE, BYTE, BYTE, BYTE]) => Intrinsic::FlipBox,
            ("keys", [BYTE]) => Intrinsic::Keys,
            ("lever", [BYTE, Param::Value(Type::Bool)]) => Intrinsic::Lever,
            ("quit", []) => Intrinsic::Quit,
            ("entropy", []) => Intrinsic::Entropy,
            ("tone", [WORD, BYTE]) => Intrinsic::Tone,
            ("noise", [BYTE]) => Intrinsic::Noise,
            ("play_notes", [Param::Reads, WORD]) => Intrinsic::Notes,
            ("frame_count", []) => Intrinsic::FrameCount,
            ("pass" | "wait", [BYTE]) => Intrinsic::Wait,
            ("start", [WORD, WORD, Param::Value(Type::Bool)]) => Intrinsic::Start,
            ("dip", [BYTE]) => Intrinsic::Draw(Drawing::Dip),
            ("clip", [WORD, WORD, WORD, WORD]) => Intrinsic::Draw(Drawing::Clip),
            ("box", [WORD, WORD, WORD, WORD]) => Intrinsic::Draw(Drawing::Box),
            ("fill", [WORD, WORD, WORD, WORD, Param::Reads]) => Intrinsic::Draw(Drawing::Fill),
            ("invert", [WORD, WORD, WORD, WORD]) => Intrinsic::Draw(Drawing::Invert),
            ("stroke", [WORD, WORD, WORD, WORD]) => Intrinsic::Draw(Drawing::Stroke),
            ("stamp", [WORD, WORD, BYTE, Param::Reads]) => Intrinsic::Draw(Drawing::Stamp),
            ("letter", [WORD, WORD, BYTE, BYTE]) => Intrinsic::Draw(Drawing::Letter),
            (name, params) => Intrinsic::Desktop(Request::declared_as(name, params)?),
        };
        (data.kind == ForeignKind::Intrinsic).then_some(intrinsic)
    }
}

/// An intrinsic takes about as long as this many instructions.
const INTRINSIC_EFFORT: u64 = 8;

pub struct HostMachine<'a> {
    image: &'a HostImage,
    interpreter: Interpreter<'a>,
    seed: u16,
    canvas: Canvas,
    /// In place of that, for a game on the tube or the desk.
    raster: Option<Raster>,
    input: Input,
    desktop: Desktop,
    /// The call that a dialog holds up.
    pending: Option<Pause>,
    frames: u32,
    /// What the intrinsics have added to the effort.
    extra_effort: u64,
    /// The last tone, noise or list of notes: each with its hertz, and the frame at which it ends.
    sounds: Vec<(Wave, u32, u32)>,
}

impl<'a> HostMachine<'a> {
    pub fn new(image: &'a HostImage, seed: u16) -> HostMachine<'a> {
        let entry = image.program.entry().expect("a built program has an entry");
        HostMachine {
            image,
            interpreter: Interpreter::new(&image.program, entry, &[]),
            seed,
            canvas: Canvas::blank(),
            raster: None,
            input: Input::default(),
            desktop: Desktop::default(),
            pending: None,
            frames: 0,
            extra_effort: 0,
            sounds: Vec::new(),
        }
    }

    fn carry_out(&mut self, intrinsic: Intrinsic, args: &[ForeignArg]) -> Option<u32> {
        let arg = |position: usize| match args[position] {
            ForeignArg::Value(value) => value.unsigned(),
            ForeignArg::Element(_, element) => element,
        };
        self.extra_effort += match intrinsic {
            Intrinsic::FlipBox => u64::from(arg(2) * arg(3) / 8) + INTRINSIC_EFFORT,
            _ => INTRINSIC_EFFORT,
        };
        match intrinsic {
            Intrinsic::Clear => self.canvas = Canvas::blank(),
            Intrinsic::FlipPicture => {
                let ForeignArg::Element(field, top) = args[0] else {
                    unreachable!("it is declared as a place")
                };
                let rows = (top..)
                    .take(CALCULATOR_SIDE)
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
                let keys = self.input.players[arg(0) as usize].held();
                return Some(keys.map(|key| 1 << key as u8).sum());
            }
            Intrinsic::Lever => {
                return Some(self.input.players[arg(0) as usize].stick[arg(1) as usize] as u32);
            }
            Intrinsic::Quit | Intrinsic::Desktop(_) => unreachable!("these may stop the machine"),
            Intrinsic::Entropy => return Some(self.seed.into()),
            Intrinsic::Tone => self.sounds = vec![(Wave::Square, arg(0), self.frames + arg(1))],
            Intrinsic::Noise => {
                self.sounds = vec![(Wave::Noise, NOISE_HERTZ, self.frames + arg(0))]
            }
            Intrinsic::Notes => self.sounds = self.notes(args[0], arg(1) / 2),
            Intrinsic::FrameCount => return Some(self.frames),
            Intrinsic::Wait => self.frames += arg(0),
            Intrinsic::Start => {
                self.raster = Some(Raster::blank(arg(0) as usize, arg(1) as usize, arg(2) != 0));
                self.extra_effort += u64::from(arg(0) * arg(1) / 64);
            }
            Intrinsic::Draw(drawing) => self.draw(drawing, args),
        }
        None
    }

    /// Reads so many words of a list that `melody.terz` has written.
    fn notes(&self, list: ForeignArg, words: u32) -> Vec<(Wave, u32, u32)> {
        let ForeignArg::Element(field, first) = list else { unreachable!("it is a place") };
        let word = |at: u32| self.interpreter.read(field, first + at).unsigned();
        let mut end = self.frames;
        let note = |at| {
            end += word(at + 2);
            (Wave::Square, if word(at + 1) == 0 { 0 } else { word(at) }, end)
        };
        (1..words).step_by(3).map(note).collect()
    }

    fn draw(&mut self, drawing: Drawing, args: &[ForeignArg]) {
        let Some(raster) = &mut self.raster else { return };
        let number = |position| match args.get(position) {
            Some(ForeignArg::Value(value)) => value.signed(),
            _ => 0,
        };
        let element = |offset: usize| match args.last() {
            Some(&ForeignArg::Element(field, first)) => {
                self.interpreter.read(field, first + offset as u32).unsigned()
            }
            _ => unreachable!("it is declared as a place"),
        };
        let area @ [x, y, third, fourth] = std::array::from_fn(number);
        match drawing {
            Drawing::Dip => raster.ink = x as u8,
            Drawing::Clip => raster.clip(area),
            Drawing::Box => raster.ink_where(area, |_, _| true),
            Drawing::Fill => {
                let rows: [_; 8] = std::array::from_fn(element);
                raster
                    .paint(area, |[x, y], _| (rows[y as usize % 8] >> (7 - x % 8) & 1) as u8 * 255);
            }
            Drawing::Invert => raster.paint(area, |_, old| !old),
            Drawing::Stroke => raster.plot(line_pixels([x, y], [third, fourth])),
            Drawing::Stamp => {
                let words: Vec<_> = (0..2 * third as usize).map(element).collect();
                raster.ink_where([x, y, 64, third], |x, y| {
                    words[2 * y + x / 32] << (x % 32) >> 31 != 0
                });
            }
            Drawing::Letter => raster.write(third as u8, [x, y], fourth),
        }
    }
}

impl Machine for HostMachine<'_> {
    fn step(&mut self) -> Option<Stop> {
        match self.pending.take().or_else(|| self.interpreter.step())? {
            Pause::Returned(_) => Some(Stop::Halt),
            Pause::Fault(fault) => Some(Stop::Fault(fault)),
            Pause::Undefined(what) => Some(Stop::Crash(what.into())),
            Pause::Foreign(callee, args) => {
                let outcome = match self.image.intrinsics[&callee] {
                    Intrinsic::Quit => Err(Stop::Halt),
                    Intrinsic::Desktop(request) => request
                        .carry_out(&mut self.desktop, &mut self.interpreter, &args)
                        .map(|result| self.image.program.foreigns[callee].result.map(|_| result))
                        .map_err(|_| Stop::Dialog),
                    intrinsic => Ok(self.carry_out(intrinsic, &args)),
                };
                let Ok(result) = outcome else {
                    self.pending = Some(Pause::Foreign(callee, args));
                    return outcome.err();
                };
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

    fn effort(&self) -> u64 {
        self.interpreter.steps() + self.extra_effort
    }

    fn waiting(&self) -> Work {
        Work::default()
    }

    fn elapsed(&self) -> Duration {
        Duration::from_secs(self.frames.into()) / FRAME_RATE
    }

    fn set_input(&mut self, input: Input) {
        self.input = input;
        self.desktop.set_input(input.desktop);
    }

    fn saves(&self) -> Saves {
        self.desktop.disk.files.clone()
    }

    fn restore(&mut self, saves: &Saves) {
        self.desktop.disk.files.clone_from(saves);
    }

    fn desktop(&mut self) -> Option<&mut Desktop> {
        Some(&mut self.desktop)
    }

    fn warning(&self) -> Option<String> {
        self.desktop.warning()
    }

    fn read(&self, field: Field, element: u32) -> Option<u32> {
        Some(self.interpreter.read(field, element).unsigned())
    }

    fn screen(&self) -> Screen {
        self.raster.as_ref().map_or_else(|| self.canvas.screen(), Raster::screen)
    }

    fn sound(&self) -> Sound {
        // Its clock moves by whole ticks, so a lone sound is still there in the tick that ends it.
        let lone = self.sounds.first().filter(|it| self.sounds.len() == 1 && it.2 == self.frames);
        match self.sounds.iter().find(|it| self.frames < it.2).or(lone) {
            Some(&(wave, hertz @ 1.., end)) => {
                Sound::single(wave, hertz, Duration::from_secs(end.into()) / FRAME_RATE)
            }
            _ => Sound::default(),
        }
    }
}
