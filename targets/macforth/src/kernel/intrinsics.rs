//! The intrinsics that the layer in `runtime/machines/macforth` declares.

use super::globals::*;
use super::primitives::{self, address};
use super::{Action, Code, POP_TOP, PUSH_TOP, TOP, display, window};
use crate::m68000::syntax::*;
use crate::primitive::Primitive;
use terzet_ir::{ForeignData, Param, Type};

/// The clock's count of seconds, in low memory.
pub const TIME: i16 = 0x20C;
/// The Sound Driver is always open, with this reference number.
pub const SOUND_DRIVER: i16 = -4;
/// A square wave's pitch is this divided by its count.
pub const SQUARE_WAVE_CLOCK: u32 = 783_360;
/// Below this, the count would not fit its signed word.
const LOWEST_HERTZ: i32 = 24;
const SQUARE_WAVE_MODE: i32 = -1;
const AMPLITUDE: i32 = 128;
/// The mode, one tone, and the empty tone that ends the list.
const WAVE_BYTES: i32 = 14;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Intrinsic {
    Clear,
    Flip,
    OpenWindow,
    Show,
    KeyMap,
    Tone,
    Entropy,
    Wait,
}

impl Intrinsic {
    /// The intrinsic with this name and signature.
    pub fn declared_as(foreign: &ForeignData) -> Option<Intrinsic> {
        use Intrinsic::*;
        let declared = (foreign.name.as_str(), foreign.params.as_slice(), foreign.result);
        let all = [Clear, Flip, OpenWindow, Show, KeyMap, Tone, Entropy, Wait];
        all.into_iter().find(|intrinsic| intrinsic.signature() == declared)
    }

    pub fn name(self) -> &'static str {
        self.signature().0
    }

    fn signature(self) -> (&'static str, &'static [Param], Option<Type>) {
        const BYTE: Param = Param::Value(Type::I8);
        match self {
            Intrinsic::Clear => ("clear", &[], None),
            Intrinsic::Flip => ("flip", &[Param::Reads, BYTE, BYTE, BYTE], None),
            Intrinsic::OpenWindow => ("open_window", &[], None),
            Intrinsic::Show => ("show", &[BYTE; 4], None),
            Intrinsic::KeyMap => ("key_map", &[Param::Writes], None),
            Intrinsic::Tone => ("tone", &[Param::Value(Type::I16), BYTE], None),
            Intrinsic::Entropy => ("entropy", &[], Some(Type::I16)),
            Intrinsic::Wait => ("wait", &[BYTE], None),
        }
    }

    pub(super) fn body(self) -> Vec<Inst> {
        match self {
            Intrinsic::Clear => display::erase(CANVAS.at(0), CANVAS_BYTES),
            Intrinsic::Flip => display::flip(),
            Intrinsic::OpenWindow => window::open(),
            Intrinsic::Show => display::show(),
            Intrinsic::KeyMap => vec![Pea(address(TOP)), Toolbox(Trap::GetKeys), POP_TOP],
            Intrinsic::Tone => tone(),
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
    if uses(&[Intrinsic::Tone]) {
        // The driver must not go on reading memory that the next application owns.
        linger.extend(hush());
    }
    linger.push(Toolbox(Trap::ExitToShell));
    routines.push(Routine::new("linger", linger));
    routines
}

fn hush() -> [Inst; 3] {
    let driver = Number(SOUND_DRIVER.into());
    [Lea(HUSH.at(0), A0), Move(Word, driver, Offset(0, 24)), Toolbox(Trap::KillIO)]
}

/// `hertz frames --`
fn tone() -> Vec<Inst> {
    let hertz = D1;
    let play = [
        Move(Long, POP, hertz),
        Binary(Cmp, Word, Number(LOWEST_HERTZ), hertz),
        Branch(Lo, ".silent"),
        Move(Word, TOP, WAVE.at(6)),
        Branch(Eq, ".silent"),
        Move(Long, Number(SQUARE_WAVE_CLOCK as i32), D0),
        Wide(Divu, hertz, D0),
        Lea(WAVE.at(0), A1),
        Move(Word, Number(SQUARE_WAVE_MODE), At(1)),
        Move(Word, D0, Offset(1, 2)),
        Move(Word, Number(AMPLITUDE), Offset(1, 4)),
        Lea(PLAY.at(0), A0),
        Move(Word, Number(SOUND_DRIVER.into()), Offset(0, 24)),
        Move(Long, A1, Offset(0, 32)),
        Move(Long, Number(WAVE_BYTES), Offset(0, 36)),
        Toolbox(Trap::WriteAsync),
        Here(".silent"),
        POP_TOP,
    ];
    [&hush()[..], &play].concat()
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
