//! Ctrl-C, as a request to stop at the next good moment.

use signal_hook::consts::SIGINT;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

pub struct Interrupt(Arc<AtomicBool>);

impl Interrupt {
    /// A second Ctrl-C, before the first has been heeded, ends the process.
    pub fn catch() -> Interrupt {
        let flag = Arc::<AtomicBool>::default();
        signal_hook::flag::register_conditional_default(SIGINT, flag.clone())
            .and_then(|_| signal_hook::flag::register(SIGINT, flag.clone()))
            .expect("SIGINT can be caught");
        Interrupt(flag)
    }

    pub fn has_come(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }

    pub fn clear(&self) {
        self.0.store(false, Ordering::Relaxed);
    }
}
