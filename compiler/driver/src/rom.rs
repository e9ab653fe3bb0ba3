//! Anyone's `.ch8`, with the options that Octo would read beside it.

use crate::{Built, FileSystem, Report};
use serde_json::Value;
use std::num::NonZeroU32;
use std::path::Path;
use terzet_schip::{ForeignRom, Quirks};

/// Instructions a frame, when Octo is told nothing.
const OCTO_RATE: NonZeroU32 = NonZeroU32::new(20).expect("it is not zero");

impl Built {
    /// It runs as in Octo, unless it is to run `on_calculator`.
    pub fn of_rom(
        path: &Path,
        on_calculator: bool,
        files: &dyn FileSystem,
    ) -> Result<Built, Report> {
        let bytes = files.read(path).map_err(|error| Report::io("read", path, error))?;
        let options = path.with_extension("json");
        let octo = (!on_calculator).then(|| octo_options(&options, files)).transpose()?;
        let size = bytes.len();
        if size == 0 {
            return Err(Report::plain(format!("`{}` is empty", path.display())));
        }
        let image = ForeignRom::new(bytes, octo).map_err(|limit| {
            let message = format!("`{}` has {size} bytes, and SCHIP takes {limit}", path.display());
            Report::with_help(message, "it may be for XO-CHIP, which Terzet does not run")
        })?;
        Ok(Built {
            for_source: None,
            frames_per_tick: None,
            image: Box::new(image),
            target: &terzet_schip::Schip,
            program: Default::default(),
            warnings: Report::of_source(&Default::default(), &[]),
            devices: Default::default(),
            result: None,
            sources: Default::default(),
            probes: Default::default(),
            packing: Default::default(),
            log: |_| {},
        })
    }
}

fn octo_options(path: &Path, files: &dyn FileSystem) -> Result<(Quirks, NonZeroU32), Report> {
    let text = files.read_optional(path).map_err(|error| Report::io("read", path, error))?;
    let text = text.unwrap_or("{}".into());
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
