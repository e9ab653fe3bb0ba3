//! `terzet run`: recordings, sound, animations, `.ch8` files and watching.

use crate::GAME;
use crate::folder::Folder;
use itertools::Itertools;
use std::io::{BufRead, BufReader};
use std::process::Stdio;
use terzet::{SAMPLE_RATE, TARGETS};

/// Each target, and the seconds in a tick at the usual rate.
const TICKS: [(&str, f64); 4] = [
    ("host", 2.0 / 60.0),
    ("schip", 2.0 / 64.0),
    ("vectrex", 2.0 / 50.0),
    ("macforth", 2.0 / 60.0),
];

fn samples(folder: &Folder, name: &str) -> Vec<i16> {
    let reader = hound::WavReader::open(folder.0.path().join(name)).unwrap();
    reader.into_samples().map(Result::unwrap).collect()
}

fn seconds(samples: usize) -> f64 {
    samples as f64 / f64::from(SAMPLE_RATE)
}

#[test]
fn a_recording_carries_its_seed_to_every_target() {
    let game = "@trace var sum: u8;
        fn main() { loop { if held(Key.Up) { sum += random(50); } tick(); } }";
    let folder = Folder::with(&[("main.terz", game), ("keys", "1 up\n2 up\n1")]);
    let trace =
        folder.succeeds("run --headless --input keys --ticks 6 --seed 99 --record it --trace");
    assert!(folder.read("it").unwrap().ends_with(b"\nseed 99\n3 up\n3\n"));
    for target in TARGETS.iter().map(|target| target.name()) {
        assert_eq!(
            folder.succeeds(&format!("run -t {target} --headless --input it --trace")),
            trace
        );
    }
    assert_ne!(folder.succeeds("run --headless --input it --trace --seed 1"), trace);
    folder.write("it", "seed 70000");
    folder.fails("run --headless --input it", &["it:1:1", "65535"]);
}

#[test]
fn a_tone_starts_and_ends_on_time_at_its_pitch() {
    let game = "fn main() { for _ in 0..10 { tick(); } tone(440, 6); loop { tick(); } }";
    let folder = Folder::with(&[("main.terz", game)]);
    for (target, tick) in TICKS {
        folder.succeeds(&format!("run -t {target} --headless --ticks 30 --wav it.wav"));
        let samples = samples(&folder, "it.wav");
        let (start, end) = samples.iter().positions(|&it| it != 0).minmax().into_option().unwrap();
        // The tone waits for its tick to begin, and on the Vectrex for the next frame too.
        let (length, rest) = (seconds(end - start) / tick, seconds(samples.len() - start) / tick);
        assert!((length - 6.0).abs() < 0.55, "{target}: {length} ticks long");
        assert!((18.4..20.1).contains(&rest), "{target}: {rest} ticks before the end");
        let rises = samples.windows(2).filter(|pair| pair[0] <= 0 && pair[1] > 0).count();
        let hertz = rises as f64 / seconds(end - start);
        let wanted = if target == "schip" { 880.0 } else { 440.0 };
        assert!((hertz - wanted).abs() < 10.0, "{target}: {hertz} Hz");
    }
}

#[test]
fn noise_has_no_period() {
    let folder = Folder::with(&[("main.terz", "fn main() { noise(9); loop { tick(); } }")]);
    for target in ["host", "vectrex"] {
        folder.succeeds(&format!("run -t {target} --headless --ticks 5 --wav it.wav"));
        let runs = samples(&folder, "it.wav").into_iter().dedup_with_count();
        assert!(runs.map(|(length, _)| length).unique().count() > 8, "{target}");
    }
}

#[test]
fn a_gif_keeps_true_time_and_only_what_changes() {
    let folder = Folder::with(&[("main.terz", GAME), ("keys", "10 right\n50")]);
    for (target, tick) in TICKS {
        folder.succeeds(&format!(
            "run -t {target} --headless --input keys --gif it.gif --wav it.wav"
        ));
        let file = folder.read("it.gif").unwrap();
        let frames = gif::Decoder::new(&file[..]).unwrap().into_iter();
        let frames = frames.map(Result::unwrap).collect_vec();
        assert_eq!(frames.len(), 10, "{target}");
        assert!(frames[1..].iter().all(|frame| frame.width < 40), "{target}");
        let length: u16 = frames.iter().map(|frame| frame.delay).sum();
        let (length, heard) =
            (f64::from(length) / 100.0, seconds(samples(&folder, "it.wav").len()));
        assert!((length - heard).abs() < 0.01 && length > 58.0 * tick, "{target}: {length}");
    }
}

#[test]
fn a_failure_leaves_earlier_files_as_they_were() {
    let game = "var row: [u8; 2]; fn main() { for n in 0..9 { row[n] = 1; tick(); } }";
    let folder = Folder::with(&[("main.terz", game), ("it.gif", "old"), ("it", "old")]);
    let run = "run -t host --headless --gif it.gif --record it";
    folder.fails(&format!("{run} --ticks 1 --wav no/it.wav"), &["cannot write `no/it.wav`"]);
    folder.fails(&format!("{run} --ticks 1 --wav ."), &["not a file"]);
    folder.fails(&format!("{run} --ticks 9"), &["in tick 3", "`it.fault`"]);
    assert_eq!([folder.read("it"), folder.read("it.gif")].map(Option::unwrap), [b"old"; 2]);
    assert_eq!(folder.0.path().read_dir().unwrap().count(), 4);
    folder.fails("run -t host --headless --input it.fault", &["in tick 3"]);
}

#[test]
fn a_fault_in_the_library_names_the_games_call() {
    let game = "var cove: Board(columns: 2, rows: 2);\nfn main() {\ncove.at(opaque(2), 0);\n}";
    let folder = Folder::with(&[("main.terz", game)]);
    folder.fails("run --checked --headless --ticks 1", &["board.terz", "main.terz:3:1"]);
}

#[test]
fn an_octo_rate_sets_the_speed() {
    let folder = Folder::with(&[("main.terz", GAME)]);
    let length = |rate: u32| {
        folder.succeeds(&format!("run --headless --ticks 61 --wav it.wav --rate {rate}"));
        seconds(samples(&folder, "it.wav").len())
    };
    assert!((length(1000) - 2.0).abs() < 0.01);
    // No tick can test a key, read the timer and set it again in three instructions.
    assert!(length(1) > 3.0);
    folder.fails("run -t vectrex --rate 20", &["is for SCHIP"]);
}

/// Runs code and then sounds the buzzer for as many frames as V0 says, which is returned.
fn v0_after(code: &[u16], options: &str, args: &str) -> u32 {
    let folder = Folder::with(&[("it.json", options), ("keys", "2\n2 kb\n200")]);
    let end = [0xF018, 0x1202 + 2 * code.len() as u16];
    folder.write("it.ch8", code.iter().chain(&end).flat_map(|it| it.to_be_bytes()).collect_vec());
    folder.succeeds(format!("run it.ch8 --headless --input keys --wav it.wav {args}").trim());
    let sounding = samples(&folder, "it.wav").into_iter().filter(|&it| it != 0).count();
    (seconds(sounding) * if args.is_empty() { 60.0 } else { 64.0 }).ceil() as u32
}

#[test]
fn a_ch8_runs_as_in_octo_unless_told() {
    let shift = [0x6004, 0x6110, 0x8016];
    assert_eq!(v0_after(&shift, "{}", ""), 8);
    assert_eq!(v0_after(&shift, r#"{"shiftQuirks": true, "tickrate": "7"}"#, ""), 2);
    assert_eq!(v0_after(&shift, "{}", "--calculator"), 2);
    let free_memory = [0xAE00, 0xF065, 0x7003];
    assert_eq!(v0_after(&free_memory, "{}", ""), 3);
    let two_loads = [0xA201, 0xF065, 0xF065, 0x6107, 0x8012];
    assert_eq!(v0_after(&two_loads, "{}", ""), 0);
    assert_eq!(v0_after(&two_loads, r#"{"loadStoreQuirks": 1}"#, ""), 1);
    let wrapped_sprite = [0xA000, 0x603E, 0x6100, 0xD011, 0xD111, 0x80F0];
    assert_eq!(v0_after(&wrapped_sprite, "{}", ""), 1);
    assert_eq!(v0_after(&wrapped_sprite, r#"{"clipQuirks": true}"#, ""), 0);
    assert_eq!(v0_after(&[0xF00A], "{}", ""), 0xB);
}

#[test]
fn a_wrong_ch8_is_explained() {
    let folder =
        Folder::with(&[("big.ch8", &"x".repeat(4000)), ("bad.ch8", "xx"), ("bad.json", "{")]);
    folder.write("xo.ch8", [0xF0, 0x00]);
    folder.fails("run big.ch8", &["4000 bytes", "3584"]);
    folder.fails("run bad.ch8", &["bad.json", "tickrate"]);
    folder.fails("run xo.ch8 --headless --ticks 1", &["F000", "XO-CHIP"]);
}

#[test]
fn watching_outlives_errors_and_sees_every_kind_of_save() {
    let main =
        "use rules; var row: [u8; 4]; fn main() { log(\"is\", row[opaque(rules.N)] + rules.N); }";
    let folder = Folder::with(&[("main.terz", main)]);
    let mut command = folder.command("run -t host --watch --headless --ticks 1");
    let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
    let (sender, lines) = std::sync::mpsc::channel();
    let errors = BufReader::new(child.stderr.take().unwrap()).lines();
    std::thread::spawn(move || errors.map_while(Result::ok).try_for_each(|line| sender.send(line)));
    let says = |words| {
        let next = || lines.recv_timeout(std::time::Duration::from_secs(60)).ok();
        std::iter::from_fn(next).any(|line| line.contains(words))
    };
    let save_by_renaming = |text| {
        folder.write("draft", text);
        std::fs::rename(folder.0.path().join("draft"), folder.0.path().join("rules.terz")).unwrap();
    };
    let mut heard = vec![says("error")];
    folder.write("rules.terz", "option N = 1;");
    heard.push(says("is 1"));
    save_by_renaming("option N = 99;");
    heard.push(says("out of range"));
    folder.write("terzet.toml", "[editions.it]\nN = 3\n[defaults]\nhost = \"it\"");
    heard.push(says("is 3"));
    child.kill().and_then(|()| child.wait()).unwrap();
    assert_eq!(heard, [true; 4]);
}
