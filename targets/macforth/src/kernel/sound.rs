//! Tones and noise, through the Sound Driver.

use super::globals::*;
use super::{POP_TOP, TOP};
use crate::m68000::syntax::*;

/// The Sound Driver is always open, with this reference number.
pub const SOUND_DRIVER: i16 = -4;
/// A square wave's pitch is this divided by its count.
pub const SQUARE_WAVE_CLOCK: u32 = 783_360;
/// The speaker takes a level for each line of the screen.
pub const LEVELS_EACH_FRAME: i32 = 370;
/// Below this, the count would not fit its signed word.
const LOWEST_HERTZ: i32 = 24;
const SQUARE_WAVE_MODE: i32 = -1;
const AMPLITUDE: i32 = 128;
/// The mode, one tone, and the empty tone that ends the list.
const WAVE_BYTES: i32 = 14;

pub fn hush() -> [Inst; 3] {
    let driver = Number(SOUND_DRIVER.into());
    [Lea(HUSH.at(0), A0), Move(Word, driver, Offset(0, 24)), Toolbox(Trap::KillIO)]
}

/// Starts the wave at A1, and drops the top of the stack.
fn play(bytes: Ea) -> [Inst; 7] {
    [
        Lea(PLAY.at(0), A0),
        Move(Word, Number(SOUND_DRIVER.into()), Offset(0, 24)),
        Move(Long, A1, Offset(0, 32)),
        Move(Long, bytes, Offset(0, 36)),
        Toolbox(Trap::WriteAsync),
        Here(".silent"),
        POP_TOP,
    ]
}

/// `hertz frames --`
pub fn tone() -> Vec<Inst> {
    let hertz = D1;
    let wave = [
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
    ];
    [&hush()[..], &wave, &play(Number(WAVE_BYTES))].concat()
}

/// `frames --`. A free-form wave is its mode, which is zero, the samples to advance for each level
/// as a 16.16 number, and the samples. A noise that would run out of them is played slower.
pub fn noise() -> Vec<Inst> {
    let (samples, speed) = (D2, NOISE.at(4));
    let make_samples_once = [
        Unary(Tst, Word, speed),
        Branch(Ne, ".made"),
        Lea(NOISE.at(6), A0),
        Move(Word, Number(NOISE_SAMPLES / 4 - 1), D2),
        MoveQuick(1, D0),
        Move(Long, Number(0x2545_F491), D1),
        Here(".four"),
        Binary(Add, Long, D1, D0),
        SwapHalves(D0),
        Binary(Eor, Long, D0, D1),
        Move(Long, D0, PostIncrement(0)),
        Repeat(D2, ".four"),
        Here(".made"),
    ];
    let wave = [
        Move(Word, TOP, samples),
        Branch(Eq, ".silent"),
        Wide(Mulu, Number(LEVELS_EACH_FRAME / 4), samples),
        Binary(Cmp, Word, Number(NOISE_SAMPLES), samples),
        Branch(Lo, ".enough"),
        Move(Word, Number(NOISE_SAMPLES), samples),
        Here(".enough"),
        Move(Word, samples, D0),
        Wide(Mulu, Number(0x1_0000 / LEVELS_EACH_FRAME), D0),
        Wide(Divu, TOP, D0),
        Move(Word, D0, speed),
        Binary(Add, Long, Number(6), samples),
        Lea(NOISE.at(0), A1),
    ];
    [&hush()[..], &make_samples_once, &wave, &play(samples)].concat()
}
