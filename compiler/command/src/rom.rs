//! Anyone's `.ch8`, with the options that Octo would read beside it.

use crate::{Built, Reads, Report};
use serde_json::Value;
use std::io::ErrorKind;
use std::num::NonZeroU32;
use std::path::Path;
use terzet_schip::{ForeignRom, Quirks};

/// Instructions a frame, when Octo is told nothing.
const OCTO_RATE: NonZeroU32 = NonZeroU32::new(20).expect("it is not zero");

impl Built {
    /// It runs as in Octo, unless it is to run `on_calculator`.
    pub fn of_rom(path: &Path, on_calculator: bool, reads: &Reads) -> Result<Built, Report> {
        reads.note(path);
        let bytes = std::fs::read(path).map_err(|error| Report::io("read", path, error))?;
        let options = path.with_extension("json");
        let octo = (!on_calculator).then(|| octo_options(&options, reads)).transpose()?;
        let size = bytes.len();
        if size == 0 {
            return Err(Report::plain(format!("`{}` is empty", path.display())));
        }
        let image = ForeignRom::new(bytes, octo).map_err(|limit| {
            let message = format!("`{}` has {size} bytes, and SCHIP takes {limit}", path.display());
            Report::with_help(message, "it may be for XO-CHIP, which Terzet does not run")
        })?;
        Ok(Built {
            image: Box::new(image),
            target: &terzet_schip::Schip,
            program: Default::default(),
            warnings: Report::of_source(&Default::default(), &[]),
            result: None,
            sources: Default::default(),
            probes: Default::default(),
            packing: Default::default(),
        })
    }
}

fn octo_options(path: &Path, reads: &Reads) -> Result<(Quirks, NonZeroU32), Report> {
    reads.note(path);
    let text = match std::fs::read_to_string(path) {
        Ok(text) => text,
        Err(error) if error.kind() == ErrorKind::NotFound => "{}".into(),
        Err(error) => return Err(Report::io("read", path, error)),
    };
    let wrong = |what: String| {
        let help = r#"it holds Octo's options, such as {"tickrate": 200, "clipQuirks": true}"#;
        Report::with_help(format!("in `{}`: {what}", path.display()), help)
    };
    let options: Value = serde_json::from_str(text.trim_start_matches('\u{FEFF}'))
        .map_err(|error| wrong(error.to_string()))?;
    // Octo writes a number as a string too, and a truth value as a number.
    let rate = match &options["tickrate"] {
        Value::Null => OCTO_RATE,
        rate => (rate.to_string().trim_matches('"').parse())
            .map_err(|_| wrong(format!("{rate} is no `tickrate`")))?,
    };
    let is_on = |name: &str| options[name] == true || options[name] == 1;
    let quirks = Quirks {
        shift: is_on("shiftQuirks"),
        load_store: is_on("loadStoreQuirks"),
        jump: is_on("jumpQuirks"),
        clip: is_on("clipQuirks"),
        logic: is_on("logicQuirks"),
        vblank: is_on("vBlankQuirks"),
    };
    Ok((quirks, rate))
}
