//! The intrinsics that the layer in `runtime/machines/macforth` declares.

use super::bridge::{self, SCRATCH, Subroutine};
use super::globals::*;
use super::strip::{Ink, Loops};
use super::toolbox::{self, pascal};
use super::{canvas, display, primitives, screen, sound, window};
use crate::m68000::Label;
use crate::m68000::syntax::*;
use crate::m68000::{Size, Trap::*};
use Body::{Device, Glue, Loop, Pascal, System};
use itertools::Itertools;
use terzet_ir::Param::{Reads, Writes};
use terzet_ir::art::Canvas;
use terzet_ir::{ForeignData, Param, Type};

/// The clock's counts of frames and of seconds, in low memory.
pub const TICKS: i16 = 0x16A;
pub const TIME: i16 = 0x20C;

const BYTE: Param = Param::Value(Type::I8);
const WORD: Param = Param::Value(Type::I16);
const LONG: Param = Param::Value(Type::I32);

/// A row of [`ALL`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Intrinsic(usize);

enum Body {
    Device(fn() -> Vec<Inst>),
    /// It touches only what it is given, so it also serves as a `CODE` word of the source.
    Loop(fn(&mut Loops) -> Vec<Inst>),
    /// So do these three, which call the Toolbox.
    Glue(fn() -> Vec<Inst>),
    /// A call that takes just the intrinsic's parameters, on the stack.
    Pascal(Trap),
    /// One that takes a parameter block.
    System(Trap),
}

const ERROR: Option<Type> = Some(Type::I16);
const STAMP: &[Param] = &[Writes, Reads, WORD, WORD, LONG, WORD, WORD, WORD];
const STROKE: &[Param] = &[Writes, WORD, WORD, WORD, WORD, WORD, WORD];
const ALL: &[(&str, &[Param], Option<Type>, Body)] = &[
    ("wait", &[BYTE], None, Device(wait)),
    ("handle_events", &[], None, Device(|| vec![Call(Named("events"))])),
    ("leave", &[], None, Device(|| vec![Branch(Always, Named("quit"))])),
    ("key_map", &[Writes], None, Device(|| vec![Pea(At(0)), Toolbox(Trap::GetKeys)])),
    ("tone", &[WORD, BYTE], None, Device(sound::tone)),
    ("noise", &[BYTE], None, Device(sound::noise)),
    ("play_notes", &[Reads, WORD], None, Device(sound::notes)),
    ("frame_count", &[], Some(Type::I32), Device(|| vec![Move(Long, LowMemory(TICKS), D0)])),
    ("entropy", &[], Some(Type::I16), Device(|| vec![Move(Word, LowMemory(TIME + 2), D0)])),
    ("open_window", &[], None, Device(|| window::open(Canvas::Calculator))),
    ("clear", &[], None, Device(canvas::clear)),
    ("flip", &[BYTE, BYTE, BYTE, Reads], None, Device(canvas::flip)),
    ("flip_run", &[Reads, BYTE, BYTE, BYTE, BYTE, Reads], None, Device(canvas::flip_run)),
    ("flip_stripe", &[WORD, BYTE, BYTE, BYTE], None, Device(canvas::flip_stripe)),
    ("show", &[], None, Device(display::show)),
    ("show_all", &[], None, Device(display::restore)),
    ("open_desk", &[], None, Device(|| window::open(Canvas::Desk))),
    ("was_uncovered", &[], Some(Type::Bool), Device(was_uncovered)),
    ("begin_drawing", &[], None, Device(screen::begin_drawing)),
    ("show_rectangle", &[Reads, WORD, WORD, WORD, WORD], None, Device(screen::show_rectangle)),
    ("end_drawing", &[], None, Device(screen::end_drawing)),
    ("quotient", &[LONG, WORD], Some(Type::I16), Device(|| vec![Wide(Divu, D1, D0)])),
    ("fill", &[Writes, WORD, WORD, LONG], None, Loop(Loops::fill)),
    ("fill_pattern", &[Writes, Reads, WORD, WORD], None, Loop(Loops::fill_pattern)),
    ("copy_rows", &[Writes, Reads, WORD, WORD], None, Loop(Loops::copy)),
    ("paint", &[Writes, Reads, WORD, LONG, LONG], None, Loop(Loops::paint)),
    ("stamp_black", STAMP, None, Loop(|it| it.stamp(Ink::Black))),
    ("stamp_white", STAMP, None, Loop(|it| it.stamp(Ink::White))),
    ("sketch_black", STAMP, None, Loop(|it| it.sketch(Ink::Black))),
    ("sketch_white", STAMP, None, Loop(|it| it.sketch(Ink::White))),
    ("stroke_black", STROKE, None, Loop(|it| it.stroke(Ink::Black))),
    ("stroke_white", STROKE, None, Loop(|it| it.stroke(Ink::White))),
    (
        "next_event",
        &[WORD, Writes],
        None,
        Glue(|| pascal(GetNextEvent, &[(Word, D0), (Long, A0)], Some(Word))),
    ),
    ("validate", &[LONG], None, Glue(toolbox::validate)),
    ("find_window", &[LONG, Writes], Some(Type::I16), Pascal(FindWindow)),
    ("global_to_local", &[Writes], None, Pascal(GlobalToLocal)),
    ("get_mouse", &[Writes], None, Pascal(GetMouse)),
    ("button", &[], Some(Type::I16), Pascal(Button)),
    ("menu_select", &[LONG], Some(Type::I32), Pascal(MenuSelect)),
    ("menu_key", &[WORD], Some(Type::I32), Pascal(MenuKey)),
    ("hilite_menu", &[WORD], None, Pascal(HiliteMenu)),
    ("clear_menu_bar", &[], None, Pascal(ClearMenuBar)),
    ("dispose_menu", &[LONG], None, Pascal(DisposMenu)),
    ("new_menu", &[WORD, Reads], Some(Type::I32), Pascal(NewMenu)),
    ("append_menu", &[LONG, Reads], None, Pascal(AppendMenu)),
    ("set_item", &[LONG, WORD, Reads], None, Pascal(SetItem)),
    ("insert_menu", &[LONG, WORD], None, Pascal(InsertMenu)),
    ("draw_menu_bar", &[], None, Pascal(DrawMenuBar)),
    ("open_file", &[Writes], ERROR, System(Open)),
    ("close_file", &[Writes], ERROR, System(Close)),
    ("read_file", &[Writes, Writes], ERROR, Glue(|| toolbox::transfer(Read))),
    ("write_file", &[Writes, Reads], ERROR, Glue(|| toolbox::transfer(Write))),
    ("create_file", &[Writes], ERROR, System(Create)),
    ("delete_file", &[Writes], ERROR, System(Delete)),
    ("get_file_info", &[Writes], ERROR, System(GetFileInfo)),
    ("set_file_info", &[Writes], ERROR, System(SetFileInfo)),
    ("get_eof", &[Writes], ERROR, System(GetEOF)),
    ("flush_volume", &[Writes], ERROR, System(FlushVol)),
    ("address_of", &[Reads], Some(Type::I32), Glue(|| vec![Move(Long, A0, D0)])),
    ("ask_put_file", &[LONG, LONG, LONG, Writes], None, Glue(toolbox::put_file)),
    ("ask_get_file", &[LONG, Reads, Writes], None, Glue(toolbox::get_file)),
    ("show_alert", &[Reads, Reads, LONG], None, Glue(toolbox::alert)),
];

impl Intrinsic {
    /// The intrinsic with this name and signature.
    pub fn declared_as(foreign: &ForeignData) -> Option<Intrinsic> {
        let declared = (foreign.name.as_str(), foreign.params.as_slice(), foreign.result);
        ALL.iter().position(|it| (it.0, it.1, it.2) == declared).map(Intrinsic)
    }

    pub fn all() -> impl Iterator<Item = Intrinsic> {
        (0..ALL.len()).map(Intrinsic)
    }

    pub fn routine(self) -> Routine {
        Routine::new(self.name(), self.body().into_iter().chain([Return]))
    }

    pub fn name(self) -> &'static str {
        ALL[self.0].0
    }

    /// It takes each byte zero-extended to a word.
    pub fn subroutine(self) -> Subroutine {
        let (&(name, params, result, _), body) = (&ALL[self.0], self.body());
        let mut changes = Registers::written_by(&body).without(Registers::of(&[SP]));
        for inst in body {
            changes = changes.with(match inst {
                Call(_) => SCRATCH,
                Toolbox(_) => Registers::of(&[D0, D1, D2, A0, A1]),
                _ => continue,
            });
        }
        Subroutine { label: Named(name), params: params.into(), result, changes }
    }

    fn body(self) -> Vec<Inst> {
        let (_, params, result, ref body) = ALL[self.0];
        match *body {
            Device(body) | Glue(body) => body(),
            Loop(body) => body(&mut Loops::new(true)),
            System(trap) => vec![Toolbox(trap)],
            Pascal(trap) => {
                let sizes = params.iter().map(|param| if *param == WORD { Word } else { Long });
                let args = sizes.zip(bridge::registers(params)).collect_vec();
                pascal(trap, &args, result.map(Size::of))
            }
        }
    }

    /// Its instructions for the source, if it has them there. They end by running off their end.
    pub fn for_source(self) -> Option<Vec<Inst>> {
        match ALL[self.0].3 {
            Device(_) => None,
            Loop(body) => Some(body(&mut Loops::new(false))),
            _ => Some(self.body()),
        }
    }

    #[cfg(test)]
    pub fn is_loop(self) -> bool {
        matches!(ALL[self.0].3, Loop(_))
    }
}

/// The canvas for which a program with these intrinsics has a window and globals.
pub fn canvas_of(mut intrinsics: impl Iterator<Item = Intrinsic>) -> Canvas {
    if intrinsics.any(|it| it.name() == "open_desk") { Canvas::Desk } else { Canvas::Calculator }
}

/// Stops the program at the fault whose number is in D0.
pub const FAULT: Label = Named("fault");

/// The intrinsics and other routines that `callers` need.
pub fn support(callers: &[Routine], title: &str, canvas: Canvas) -> Vec<Routine> {
    let called = callers.iter().flat_map(|it| &it.insts).filter_map(|inst| match *inst {
        Call(Named(name)) | Branch(_, Named(name)) => Some(name),
        _ => None,
    });
    let called = called.unique().collect_vec();
    let uses = |names: &[&str]| names.iter().any(|name| called.contains(name));
    let intrinsics = Intrinsic::all().filter(|it| uses(&[it.name()]));
    let mut routines = intrinsics.map(Intrinsic::routine).collect_vec();
    routines.extend(called.contains(&"forth").then(bridge::forth));
    routines.extend(called.contains(&"divide_signed").then(primitives::divide_signed));
    routines.extend(called.iter().any(|it| it.starts_with("divide")).then(primitives::divide));
    let beep =
        [Move(Word, Number(30), PUSH), Toolbox(Trap::SysBeep), Branch(Always, Named("quit"))];
    routines.extend(called.contains(&"fault").then(|| Routine::new("fault", beep)));
    let mut linger = Vec::new();
    if uses(&["open_window", "open_desk", "show", "handle_events"]) {
        routines.extend([window::events(canvas), window::texts(title)]);
        routines.extend((canvas != Canvas::Desk).then(display::routines).into_iter().flatten());
        // The last scene stays up until the player quits.
        linger.extend([Unary(Tst, Long, WINDOW.at(0)), Branch(Eq, Named("quit"))]);
        linger.extend([Call(Named("events")), Branch(Always, Named("linger"))]);
    }
    linger.push(Here(Named("quit")));
    if uses(&["tone", "noise", "play_notes"]) {
        // The driver must not go on reading memory that the next application owns.
        linger.extend(sound::hush());
    }
    linger.push(Toolbox(Trap::ExitToShell));
    routines.push(Routine::new("linger", linger));
    routines
}

/// Takes frames. A late tick does not wait, and the next is counted from its end.
fn wait() -> Vec<Inst> {
    let due = D(7);
    vec![
        MoveQuick(0, due),
        Move(Word, D0, due),
        Binary(Add, Long, LAST_TICK.at(0), due),
        Here(Named(".early")),
        Unary(Clr, Long, PUSH),
        Toolbox(Trap::TickCount),
        Move(Long, POP, D0),
        Binary(Cmp, Long, due, D0),
        Branch(Lo, Named(".early")),
        Move(Long, D0, LAST_TICK.at(0)),
    ]
}

fn was_uncovered() -> Vec<Inst> {
    vec![Move(Byte, CHANGED.at(0), D0), Unary(Clr, Byte, CHANGED.at(0))]
}
