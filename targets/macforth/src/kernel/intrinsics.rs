//! The intrinsics that the layer in `runtime/machines/macforth` declares.

use super::globals::*;
use super::primitives::{self, address};
use super::{Action, Code, POP_TOP, PUSH_TOP, TOP, canvas, display, sound, window};
use crate::m68000::syntax::*;
use crate::primitive::Primitive;
use terzet_ir::{ForeignData, Param, Type};

/// The clock's count of seconds, in low memory.
pub const TIME: i16 = 0x20C;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Intrinsic {
    Clear,
    Flip,
    FlipRun,
    FlipStripe,
    OpenWindow,
    Show,
    KeyMap,
    Tone,
    Noise,
    Entropy,
    Wait,
}

impl Intrinsic {
    /// The intrinsic with this name and signature.
    pub fn declared_as(foreign: &ForeignData) -> Option<Intrinsic> {
        use Intrinsic::*;
        let declared = (foreign.name.as_str(), foreign.params.as_slice(), foreign.result);
        let all = [
            Clear, Flip, FlipRun, FlipStripe, OpenWindow, Show, KeyMap, Tone, Noise, Entropy, Wait,
        ];
        all.into_iter().find(|intrinsic| intrinsic.signature() == declared)
    }

    pub fn name(self) -> &'static str {
        self.signature().0
    }

    fn signature(self) -> (&'static str, &'static [Param], Option<Type>) {
        const BYTE: Param = Param::Value(Type::I8);
        match self {
            Intrinsic::Clear => ("clear", &[], None),
            Intrinsic::Flip => ("flip", &[BYTE, BYTE, BYTE, Param::Reads], None),
            Intrinsic::FlipRun => {
                ("flip_run", &[Param::Reads, BYTE, BYTE, BYTE, BYTE, Param::Reads], None)
            }
            Intrinsic::FlipStripe => {
                ("flip_stripe", &[Param::Value(Type::I16), BYTE, BYTE, BYTE], None)
            }
            Intrinsic::OpenWindow => ("open_window", &[], None),
            Intrinsic::Show => ("show", &[], None),
            Intrinsic::KeyMap => ("key_map", &[Param::Writes], None),
            Intrinsic::Tone => ("tone", &[Param::Value(Type::I16), BYTE], None),
            Intrinsic::Noise => ("noise", &[BYTE], None),
            Intrinsic::Entropy => ("entropy", &[], Some(Type::I16)),
            Intrinsic::Wait => ("wait", &[BYTE], None),
        }
    }

    pub(super) fn body(self) -> Vec<Inst> {
        match self {
            Intrinsic::Clear => canvas::clear(),
            Intrinsic::Flip => canvas::flip(),
            Intrinsic::FlipRun => canvas::flip_run(),
            Intrinsic::FlipStripe => canvas::flip_stripe(),
            Intrinsic::OpenWindow => window::open(),
            Intrinsic::Show => display::show(),
            Intrinsic::KeyMap => vec![Pea(address(TOP)), Toolbox(Trap::GetKeys), POP_TOP],
            Intrinsic::Tone => sound::tone(),
            Intrinsic::Noise => sound::noise(),
            Intrinsic::Entropy => {
                vec![PUSH_TOP, MoveQuick(0, TOP), Move(Word, LowMemory(TIME + 2), TOP)]
            }
            Intrinsic::Wait => wait(),
        }
    }
}

/// The routines that those of `codes` call or branch to.
pub fn support(codes: &[Code], title: &str) -> Vec<Routine> {
    let does = |action| codes.iter().any(|code| code.action == action);
    let uses = |intrinsics: &[Intrinsic]| intrinsics.iter().any(|&it| does(Action::Intrinsic(it)));
    let mut routines = Vec::new();
    let mut linger = Vec::new();
    if [Primitive::Divide, Primitive::Mod].map(Action::Primitive).into_iter().any(does) {
        routines.push(primitives::divide());
    }
    if uses(&[Intrinsic::OpenWindow, Intrinsic::Show, Intrinsic::Wait]) {
        routines.extend([window::events(), window::texts(title)]);
        routines.extend(display::routines());
        // The last scene stays up until the player quits.
        linger.extend([Unary(Tst, Long, WINDOW.at(0)), Branch(Eq, "quit")]);
        linger.extend([Call("events"), Branch(Always, "linger")]);
    }
    linger.push(Here("quit"));
    if uses(&[Intrinsic::Tone, Intrinsic::Noise]) {
        // The driver must not go on reading memory that the next application owns.
        linger.extend(sound::hush());
    }
    linger.push(Toolbox(Trap::ExitToShell));
    routines.push(Routine::new("linger", linger));
    routines
}

/// `frames --`. A late tick does not wait, and the next is counted from its end.
fn wait() -> Vec<Inst> {
    vec![
        Call("events"),
        Binary(Add, Long, LAST_TICK.at(0), TOP),
        Here(".early"),
        Unary(Clr, Long, PUSH),
        Toolbox(Trap::TickCount),
        Move(Long, POP, D0),
        Binary(Cmp, Long, TOP, D0),
        Branch(Lo, ".early"),
        Move(Long, D0, LAST_TICK.at(0)),
        POP_TOP,
    ]
}
