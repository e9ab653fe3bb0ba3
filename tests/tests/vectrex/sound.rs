//! The sound chip, as the window and `--wav` render it, and its use from the frame's handler.

use crate::game;
use itertools::Itertools;
use terzet::{DEFAULT_SEED, SAMPLE_RATE};
use terzet_backend::{Input, Wave};
use terzet_tests::audio::{record, strength};

/// Of a square wave at full volume.
const FULL: f64 = 8_000.0 * 4.0 / std::f64::consts::PI;

/// The samples of the ticks after the one in which the registers are written.
fn heard(registers: &[(u8, u16)], ticks: usize) -> Vec<i16> {
    let writes = registers.iter().map(|(at, value)| format!("via.write_sound({at}, {value});"));
    let source = format!("use via; fn main() {{ {} loop {{ tick(); }} }}", writes.format(""));
    record(&game(&source), 1 + ticks)[1..].concat()
}

#[test]
fn a_fade_falls_by_about_three_decibels_a_step() {
    let built = game(
        "use via;
        fn main() {
            via.write_sound(4, 75);
            for n in 0..16 { via.write_sound(10, 15 - n); tick(); }
            loop { tick(); }
        }",
    );
    let ticks = record(&built, 17);
    let levels = ticks[1..].iter().map(|it| strength(it, 1250.0) / FULL).collect_vec();
    assert!((levels[0] - 1.0).abs() < 0.02 && levels[15] < 0.001, "{levels:?}");
    assert!(levels.iter().tuple_windows().all(|(louder, softer)| *louder > 1.1 * softer));
    let decibels = 20.0 * (levels[0] / levels[14]).log10() / 14.0;
    assert!((2.7..3.1).contains(&decibels), "{decibels}");
}

#[test]
fn three_voices_sound_together_as_the_mixer_lets_them() {
    for (mixer, audible) in [(0x38, [1, 1, 1]), (0x3A, [1, 0, 1]), (0x3D, [0, 1, 0])] {
        let periods = [(0, 0x2C), (1, 0xF1), (2, 150), (4, 125)];
        let samples = heard(&[&periods[..], &[(7, mixer), (8, 15), (9, 15), (10, 15)]].concat(), 8);
        for (hertz, wanted) in [312.5, 625.0, 750.0].into_iter().zip(audible) {
            let level = strength(&samples, hertz) / FULL;
            assert!((level - f64::from(wanted)).abs() < 0.03, "{mixer:X}: {level} at {hertz} Hz");
        }
    }
}

#[test]
fn noise_follows_its_period_and_gates_a_tone() {
    let noise = heard(&[(6, 30), (7, 0x1F), (10, 15)], 25);
    let crossings = noise.iter().tuple_windows().filter(|(a, b)| (**a < 0) != (**b < 0)).count();
    // Half of its new levels differ from the last.
    let hertz = 2.0 * crossings as f64 * f64::from(SAMPLE_RATE) / noise.len() as f64;
    assert!((hertz / 3125.0 - 1.0).abs() < 0.08, "{hertz}");
    let both = heard(&[(4, 125), (6, 3), (7, 0x1B), (10, 15)], 25);
    assert!((strength(&both, 750.0) / FULL - 0.5).abs() < 0.03);
}

/// The shapes are those of General Instrument's data sheet.
#[test]
fn every_envelope_has_its_shape() {
    let shapes = r"\__ \__ \__ \__ /__ /__ /__ /__ \\\ \__ \/\ \^^ /// /^^ /\/ /__";
    let built = game(
        "use via;
        fn main() {
            via.write_sound(2, 25); via.write_sound(9, 16);
            via.write_sound(11, 0xAA); via.write_sound(12, 3);
            for n in 0..17 { via.write_sound(13, min(n, 15)); for _ in 0..12 { tick(); } }
            loop { tick(); }
        }",
    );
    // A ramp lasts four ticks. The last shape is written twice, which starts it again.
    let ticks = record(&built, 1 + 17 * 12);
    let ramps = ticks[1..].chunks(4).map(|ramp| {
        match [&ramp[0], &ramp[3]].map(|it| strength(it, 3750.0) / FULL > 0.4) {
            [false, false] => '_',
            [false, true] => '/',
            [true, false] => '\\',
            [true, true] => '^',
        }
    });
    assert_eq!(
        ramps.chunks(3).into_iter().map(String::from_iter).join(" "),
        format!("{shapes} /__")
    );
}

#[test]
fn an_envelope_alone_is_a_wave_and_a_steady_level_is_silent() {
    let sawtooth = heard(&[(7, 0x3F), (9, 16), (11, 15), (13, 8)], 8);
    assert!(strength(&sawtooth, 390.625) > 20.0 * strength(&sawtooth, 300.0).max(100.0));
    let steady = heard(&[(7, 0x3F), (9, 15)], 8);
    assert!(steady[steady.len() / 2..].iter().all(|&sample| sample == 0));
}

#[test]
fn the_handler_may_use_the_sound_chip_and_claim_the_via() {
    let cases = [
        ("via.write_sound(2, 100); via.write_sound(9, 8);", (Wave::Square, 937)),
        (
            "via.claim(); via.write_sound(2, 50); via.release(); via.write_sound(9, 8);",
            (Wave::Square, 1875),
        ),
        ("tone(opaque(625), 2);", (Wave::Square, 625)),
        ("noise(2);", (Wave::Noise, 3906)),
    ];
    for (body, lead) in cases {
        let built = game(&format!(
            "use via; const EACH_FRAME = each; fn each() {{ {body} }} fn main() {{ loop {{ tick(); }} }}"
        ));
        let mut play = built.play(DEFAULT_SEED);
        (0..3).for_each(|_| assert!(play.tick(Input::default()).unwrap()));
        assert_eq!(play.machine.sound().lead(), Some(lead), "{body}");
    }
}

#[test]
fn a_claim_outlasts_the_calls_and_claims_within_it() {
    let run = |last: &str| {
        let source = format!(
            "use via;
            fn main() {{
                tick(); via.claim();
                via.write_sound(9, 8); tone(440, 1); via.claim(); via.release();
                via.poke(via.PORT_A, 0);
                via.release(); {last}
            }}"
        );
        game(&source).run_to_end(DEFAULT_SEED).map(drop)
    };
    run("").unwrap();
    let unclaimed = run("via.poke(via.PORT_A, 0);").unwrap_err().to_string();
    assert!(unclaimed.contains("between `via.claim()`"), "{unclaimed}");
}

#[test]
fn the_handler_cannot_wait_for_a_frame() {
    let built = game("const EACH_FRAME = each; fn each() { tick(); } fn main() { tick(); }");
    let report = built.run_to_end(DEFAULT_SEED).map(drop).unwrap_err().to_string();
    assert!(report.contains("EACH_FRAME called `tick()`"), "{report}");
}
