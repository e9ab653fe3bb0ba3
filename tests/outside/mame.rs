//! MAME runs the cartridges that we build, behind a stand-in for the BIOS.

use itertools::Itertools;
use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Duration;
use tempfile::TempDir;
use terzet::{Built, Checks, DEFAULT_SEED, Goal, Project, SAMPLE_RATE};
use terzet_backend::{Controller, Input, Screen, Stop};
use terzet_tests::audio::{record, strength};
use terzet_tests::{Example, checkout, examples_for};
use terzet_vectrex::Vectrex;

const SNAPSHOTS: u64 = 6;
/// MAME plays only so much of a replay, to keep the check quick.
const LONGEST_PLAY: Duration = Duration::from_secs(90);
/// Dimmer pixels are glow.
const LIT: u8 = 48;
/// In the screen's pixels, of which a canvas pixel is about 3 by 5.
const TOLERANCE: usize = 2;

const HIDE_CROSSHAIR: &str = r#"<?xml version="1.0"?><mameconfig version="10"><system name="vectrex">
<crosshairs><crosshair player="0" mode="0"/></crosshairs></system></mameconfig>"#;

/// Leaves RAM adding up to the seed and marked as a replay, and the VIA and the registers as the real BIOS does.
fn bios() -> Vec<u8> {
    let [seed_high, seed_low] = DEFAULT_SEED.to_be_bytes();
    let code: [&[u8]; 9] = [
        &[0x8E, 0xC8, 0x00, 0x6F, 0x80],                // ldx #$C800; clr ,x+
        &[0x8C, 0xCC, 0x00, 0x26, 0xF9],                // cmpx #$CC00; bne
        &[0xCC, seed_high, seed_low, 0xFD, 0xC8, 0x00], // ldd #seed; std $C800
        &[0xCC, 0x52, 0x50, 0xFD, 0xCB, 0xFE],          // ldd #REPLAY; std $CBFE
        &[0x10, 0xCE, 0xCB, 0xEA],                      // lds #$CBEA
        &[0x86, 0xD0, 0x1F, 0x8B],                      // lda #$D0; tfr a,dp
        &[0xCC, 0x98, 0xCC, 0xDD, 0x0B],                // ldd #$98CC; std <auxiliary
        &[0x8E, 0x00, 0x11, 0x6D, 0x80, 0x2A, 0xFC],    // ldx #title; tst ,x+; bpl
        &[0x6E, 0x01],                                  // jmp 1,x
    ];
    let mut rom = vec![0xFF; 0x1000];
    rom.extend(code.concat());
    rom.resize(0x1FF8, 0xFF);
    rom.extend([0xCB, 0xF8, 0xCB, 0xFB, 0xCB, 0xFB, 0xF0, 0x00]);
    rom
}

/// Gives MAME's folder and what it printed. The script ends the run.
fn mame(built: &Built, script: &str, plan: &str) -> (TempDir, String) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path();
    terzet::save_all(path, "game", built.image.files()).unwrap();
    fs::create_dir(path.join("vectrex")).unwrap();
    fs::write(path.join("vectrex/exec_rom.bin"), bios()).unwrap();
    fs::write(path.join("vectrex.cfg"), HIDE_CROSSHAIR).unwrap();
    fs::write(path.join("plan.lua"), format!("return {{ {plan} }}")).unwrap();
    let options = "vectrex -noreadconfig -rompath . -cfg_directory . -snapshot_directory . \
        -snapname shot%i -cart game.bin -video none -sound none -nothrottle -seconds_to_run 290 \
        -wavwrite sound.wav -samplerate 44100 -autoboot_delay 0 -autoboot_script";
    let output = Command::new("/usr/games/mame")
        .args(options.split(' '))
        .arg(checkout().join("tests/outside/mame").join(script))
        .envs([("SDL_VIDEODRIVER", "dummy"), ("SDL_AUDIODRIVER", "dummy")])
        .current_dir(path)
        .output()
        .expect("MAME is installed");
    let printed = String::from_utf8_lossy(&output.stdout).into_owned();
    // MAME 0.251 can crash as it shuts down, after it has closed its files and said this.
    assert!(output.status.success() || printed.contains("Average speed"), "{output:?}");
    (folder, printed)
}

fn address_of(built: &Built, label: &str) -> Option<u32> {
    let mut lines = built.image.listing().sections.iter().flat_map(|section| &section.lines);
    lines.find(|line| line.text.strip_suffix(':') == Some(label)).map(|line| line.address)
}

fn read_snapshot(path: &Path, like: &Screen) -> Screen {
    let file = std::io::Cursor::new(fs::read(path).expect("MAME reached the tick"));
    let mut reader = png::Decoder::new(file).read_info().unwrap();
    let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
    let info = reader.next_frame(&mut pixels).unwrap();
    assert_eq!((info.width as usize, info.height as usize), (like.width, like.height));
    Screen {
        levels: pixels.into_iter().step_by(info.color_type.samples()).collect(),
        ..like.clone()
    }
}

/// How many lit pixels of either picture have none near them in the other.
fn strays(ours: &Screen, theirs: &Screen) -> usize {
    let lit = |screen: &Screen, (x, y): (usize, usize)| screen.levels[y * screen.width + x] >= LIT;
    let near = |n: usize, limit: usize| n.saturating_sub(TOLERANCE)..limit.min(n + TOLERANCE + 1);
    let is_stray = |one, other, (x, y)| {
        let mut around = near(x, ours.width).cartesian_product(near(y, ours.height));
        lit(one, (x, y)) && !around.any(|pixel| lit(other, pixel))
    };
    let pixels = (0..ours.width).cartesian_product(0..ours.height);
    pixels.filter(|&pixel| is_stray(ours, theirs, pixel) || is_stray(theirs, ours, pixel)).count()
}

/// The keys for as much of the replay as MAME plays.
fn keys_to_play(example: &Example, built: &Built) -> Vec<Input> {
    let mut play = built.play(DEFAULT_SEED);
    let is_in_time = |&keys: &Input| {
        assert!(play.tick(keys).unwrap(), "the replay outlasts the game");
        play.machine.elapsed() < LONGEST_PLAY
    };
    example.replay.inputs().take_while(is_in_time).collect()
}

/// Our screen at some ticks, which include the last.
fn our_screens(keys: &[Input], built: &Built) -> Vec<(u64, Screen)> {
    let (mut play, ticks) = (built.play(DEFAULT_SEED), keys.len() as u64);
    let mut screens = Vec::new();
    for &keys in keys {
        play.tick(keys).unwrap();
        if (ticks - play.ticks) % ticks.div_ceil(SNAPSHOTS) == 0 {
            screens.push((play.ticks, play.machine.screen()));
        }
    }
    screens
}

#[test]
fn every_example_shows_the_same_game() {
    for example in examples_for(&Vectrex) {
        let built = example.build(&Vectrex);
        let keys = keys_to_play(&example, &built);
        let ours = our_screens(&keys, &built);
        let controller = |player: &Controller| {
            let ([x, y], held) = (player.stick, player.held());
            format!(
                "{{ x = {x}, y = {y}, {} }}",
                held.map(|it| format!("{} = true", it.name())).join(", ")
            )
        };
        let keys =
            keys.iter().map(|it| format!("{{ {} }}", it.players.iter().map(controller).join(", ")));
        let plan = format!(
            "reads_late = {}, tick = {}, wake = {}, keys = {{ {} }}, snapshots = {{ {} }}",
            built.devices.has_stick || built.devices.has_second_player,
            address_of(&built, "via_tick").unwrap(),
            address_of(&built, "via_begin_turn_due").unwrap(),
            keys.format(", "),
            ours.iter().map(|(tick, _)| format!("[{tick}] = true")).join(", "),
        );
        let (folder, _) = mame(&built, "play.lua", &plan);
        let name = &example.name;
        for (n, (tick, screen)) in ours.iter().enumerate() {
            let [mut theirs, second] = [2 * n, 2 * n + 1]
                .map(|n| read_snapshot(&folder.path().join(format!("shot{n:04}.png")), screen));
            theirs
                .levels
                .iter_mut()
                .zip(second.levels)
                .for_each(|(level, other)| *level = other.max(*level));
            if strays(screen, &theirs) > 0 {
                let kept = folder.keep();
                fs::write(kept.join("ours.png"), terzet::screenshot(screen)).unwrap();
                panic!("{name} differs at tick {tick}: see shot {} in {}", 2 * n, kept.display());
            }
            let tells_apart = ours.iter().any(|(_, other)| strays(other, &theirs) > 0);
            assert!(tells_apart, "{name} looks the same throughout its replay");
        }
    }
}

#[test]
fn the_kernels_take_the_cycles_that_we_count() {
    for entry in checkout().join("tests/kernels").read_dir().unwrap() {
        let path = entry.unwrap().path();
        if path.extension().is_none_or(|extension| extension != "terz") {
            continue;
        }
        let loaded = terzet::open(&path).unwrap().load(&Vectrex).unwrap();
        let built = loaded.build(Goal::Test(0), Checks::Assertions).unwrap();
        let [from, to] = ["terzet_main", "terzet_halt"].map(|it| address_of(&built, it).unwrap());

        let mut console = built.image.boot(DEFAULT_SEED);
        while console.address() != from {
            assert_eq!(console.step(), None);
        }
        let start = console.work();
        assert_eq!(console.run(10_000_000), Some(Stop::Halt));
        let ours = format!("cycles {}", (console.work() - start).cycles);

        let (_, printed) = mame(&built, "time.lua", &format!("from = {from}, to = {to}"));
        assert!(printed.lines().contains(&*ours), "{}: {ours}, but {printed}", path.display());
    }
}

/// Two voices step through the volumes, and then the third through the envelopes.
const SCALES: &str = "use via;
    fn main() {
        via.write_sound(0, 150); via.write_sound(2, 125); via.write_sound(4, 25);
        for n in 0..16 { via.write_sound(8, 15 - n); via.write_sound(9, n); tick(); tick(); }
        via.write_sound(9, 0); via.write_sound(10, 16);
        via.write_sound(11, 0xAA); via.write_sound(12, 3);
        for shape in 0..16 { via.write_sound(13, shape); for _ in 0..12 { tick(); } }
        loop { tick(); }
    }";

/// The strength of each pitch in each 25th of a second from the first sound on, relative to that
/// of the first pitch then: in our emulator, and in MAME.
fn strengths(source: &str, ticks: usize, pitches: &[f64]) -> [Vec<f64>; 2] {
    let loaded = Project::from_source("sound", source).load(&Vectrex).unwrap();
    let built = loaded.build(Goal::Game, Checks::Assertions).unwrap();
    let (folder, _) = mame(&built, "wait.lua", &format!("seconds = {}", ticks / 25 + 2));
    let wav = hound::WavReader::open(folder.path().join("sound.wav")).unwrap();
    let channels = wav.spec().channels.into();
    let theirs = wav.into_samples().step_by(channels).map(Result::unwrap).collect_vec();
    let ours = record(&built, ticks + 2).concat();

    let tick = SAMPLE_RATE as usize / 25;
    [ours, theirs].map(|samples: Vec<i16>| {
        // MAME starts with a click, which is over before the first frame is.
        let samples = &samples[tick / 3..];
        let peak = samples.windows(2).map(|it| it[0].abs_diff(it[1])).max().unwrap();
        let start = samples.windows(2).position(|it| it[0].abs_diff(it[1]) > peak / 6).unwrap();
        let full = strength(&samples[start..][..tick], pitches[0]);
        let ticks = samples[start..].chunks(tick).take(ticks).cartesian_product(pitches);
        ticks.map(|(it, &hertz)| strength(it, hertz) / full).collect_vec()
    })
}

#[test]
fn the_sound_chip_has_the_same_pitches_volumes_and_envelopes() {
    let [ours, theirs] = strengths(SCALES, 224, &[625.0, 750.0, 3750.0]);
    for (n, (ours, theirs)) in ours.into_iter().zip_eq(theirs).enumerate() {
        // MAME's envelopes run up to one step ahead of ours, and so may wrap within a quiet tick.
        let step = if n / 3 >= 32 { 0.05 + 0.25 * ours.max(theirs) } else { 0.0 };
        assert!((ours - theirs).abs() < 0.05 + step, "tick {}: {ours} and {theirs}", n / 3);
    }
}

/// Each voice has its own pitches, and none is a harmonic of another.
const SONG: &str = r#"
    song TRIO(tempo: 375, swell: [6, 6, 10, 10, 13, 13, 15, 15], fade: [15, 15, 13, 13, 11, 11, 0]) {
        "1 A5 . * swell F6 . A5 - fade F6 A5"
        "2 - - * fade ( G4 )2 swell G4 . -"
        "3 - - * swell A6 . . -"
    }
    song CHIRP(tempo: 375) { "1 C#7 . C#7" }
    const TICK_RATE = 25;
    fn main() {
        play_song(TRIO);
        for _ in 0..60 { tick(); }
        play_effect(CHIRP);
        loop { tick(); }
    }"#;

#[test]
fn a_song_has_the_same_notes_and_volumes() {
    let pitches = [880.0, 1396.9, 392.0, 1760.0, 2217.5];
    let [ours, theirs] = strengths(SONG, 150, &pitches);
    for pitch in 0..pitches.len() {
        assert!(theirs.iter().skip(pitch).step_by(pitches.len()).any(|&it| it > 0.7), "{pitch}");
    }
    for (n, (ours, theirs)) in ours.into_iter().zip_eq(theirs).enumerate() {
        let tick = n / pitches.len();
        assert!((ours - theirs).abs() < 0.05 + 0.1 * ours, "tick {tick}: {ours} and {theirs}");
    }
}
