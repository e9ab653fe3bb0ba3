//! The DAC, the multiplexer and its holds, with the margins that real consoles need of them.
//!
//! The margins follow the measurements in Malban's documentation for Vide, on the safe side.

/// Most consoles charge a hold in four cycles; "cranky" ones need four more.
const SETTLE_CYCLES: u64 = 8;
/// Over three times what the schematic's time constant asks for.
const ZEROING_CYCLES: u64 = 60;
/// A bad console drifts a millimetre in 750 cycles.
const DRIFT_CYCLES: u64 = 1_200;
/// A timed ramp outlasts its count. The data sheet says by 1.5 cycles, and consoles add their own.
/// This is MAME's figure.
const USUAL_OVERRUN: u8 = 3;
const LONGEST_OVERRUN: u8 = 5;

const Y_HOLD: usize = 0;
const ZERO_HOLD: usize = 1;
const BRIGHTNESS_HOLD: usize = 2;

/// Something that other emulators let pass, and some real consoles do not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Violation {
    #[error("a hold was charged for {0} cycles, but some consoles need {SETTLE_CYCLES}")]
    Settling(u64),
    #[error("the beam was zeroed for {0} cycles, but some consoles need {ZEROING_CYCLES}")]
    Zeroing(u64),
    #[error("the beam drew {0} cycles after it was zeroed, but drift shows after {DRIFT_CYCLES}")]
    Drift(u64),
    #[error("the DAC changed before timer 1 was sure to have ended the vector")]
    RampRunning,
    #[error("the shift register was restarted after {0} cycles, which freezes some VIAs")]
    ShiftRegister(u64),
    #[error("the emulator has only the one-shot modes of the VIA's timers")]
    TimerMode,
    #[error("the DS2431 needs {0}")]
    OneWire(&'static str),
}

/// What steers the beam, from some cycle on.
#[derive(Clone, Copy, Debug, Default)]
pub struct Deflection {
    pub from: u64,
    /// Rightward and upward, in DAC steps.
    pub rate: [i16; 2],
    pub ramp_until: u64,
    pub zeroing: bool,
    pub brightness: i8,
}

/// The changes of the beam's signals, each list in order of time.
#[derive(Clone, Debug, Default)]
pub struct Recording {
    pub deflections: Vec<Deflection>,
    /// The cycle from which the beam is lit or dark.
    pub blanking: Vec<(u64, bool)>,
}

/// By how many cycles a ramp outlasts its count, and by how many the player has told the layer.
#[derive(Clone, Copy)]
pub struct Overrun {
    pub real: u8,
    pub calibrated: u8,
}

impl Default for Overrun {
    fn default() -> Overrun {
        Overrun { real: USUAL_OVERRUN, calibrated: USUAL_OVERRUN }
    }
}

impl Overrun {
    /// How long the DAC must keep still. A player who calibrates badly is not the program's fault.
    fn margin(self) -> u8 {
        (self.real + 1).min(LONGEST_OVERRUN).min(self.calibrated.saturating_add(2))
    }
}

#[derive(Clone, Default)]
pub struct Analogue {
    pub overrun: Overrun,
    dac: i8,
    /// The multiplexer's open channel.
    channel: Option<u8>,
    /// The fourth is the audio output.
    holds: [i8; 4],
    /// When the open channel's hold last had a new value to reach.
    charging_since: Option<u64>,
    ramp_until: u64,
    timed_ramp_safe_at: u64,
    /// When the beam was let go, unless it is being zeroed.
    free_since: Option<u64>,
    zeroing_since: u64,
    lit: bool,
    /// Kept only while somebody wants a picture.
    pub recording: Option<Recording>,
}

impl Analogue {
    pub fn set_dac(&mut self, value: i8, at: u64) -> Result<(), Violation> {
        if value != self.dac && at < self.timed_ramp_safe_at {
            return Err(Violation::RampRunning);
        }
        self.dac = value;
        self.charge(at);
        Ok(())
    }

    pub fn set_channel(&mut self, channel: Option<u8>, at: u64) -> Result<(), Violation> {
        if channel == self.channel {
            return Ok(());
        }
        if let Some(since) = self.charging_since.take()
            && at - since < SETTLE_CYCLES
        {
            return Err(Violation::Settling(at - since));
        }
        self.channel = channel;
        self.charge(at);
        Ok(())
    }

    pub fn start_timed_ramp(&mut self, count: u16, at: u64) -> Result<(), Violation> {
        self.ramp_until = at + u64::from(count) + u64::from(self.overrun.real);
        self.timed_ramp_safe_at = at + u64::from(count) + u64::from(self.overrun.margin());
        self.record(at);
        match self.free_since.map(|since| at + u64::from(count) - since) {
            Some(adrift) if self.lit && adrift > DRIFT_CYCLES => Err(Violation::Drift(adrift)),
            _ => Ok(()),
        }
    }

    pub fn set_ramp(&mut self, on: bool, at: u64) {
        self.ramp_until = if on { u64::MAX } else { 0 };
        self.record(at);
    }

    pub fn set_zeroing(&mut self, zeroing: bool, at: u64) -> Result<(), Violation> {
        match (self.free_since, zeroing) {
            (Some(_), true) => (self.free_since, self.zeroing_since) = (None, at),
            (None, false) if at - self.zeroing_since < ZEROING_CYCLES => {
                return Err(Violation::Zeroing(at - self.zeroing_since));
            }
            (None, false) => self.free_since = Some(at),
            _ => {}
        }
        self.record(at);
        Ok(())
    }

    pub fn set_lit(&mut self, lit: bool, at: u64) {
        self.lit = lit;
        if let Some(recording) = &mut self.recording {
            recording.blanking.push((at, lit));
        }
    }

    fn charge(&mut self, at: u64) {
        if let Some(channel) = self.channel.map(usize::from)
            && self.holds[channel] != self.dac
        {
            self.holds[channel] = self.dac;
            self.charging_since = (channel <= BRIGHTNESS_HOLD).then_some(at);
        }
        self.record(at);
    }

    fn record(&mut self, at: u64) {
        let Some(recording) = &mut self.recording else { return };
        let reference = i16::from(self.holds[ZERO_HOLD]);
        recording.deflections.push(Deflection {
            from: at,
            rate: [self.dac, self.holds[Y_HOLD]].map(|level| i16::from(level) - reference),
            ramp_until: self.ramp_until,
            zeroing: self.free_since.is_none(),
            brightness: self.holds[BRIGHTNESS_HOLD],
        });
    }
}
