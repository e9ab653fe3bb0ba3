//! The list of targets.

use terzet_backend::{Appearance, Target};
use terzet_ir::art::Canvas;

/// The host comes first.
pub static TARGETS: &[&dyn Target] = &[
    &terzet_host::Host,
    &terzet_schip::Schip,
    &terzet_vectrex::Vectrex,
    &terzet_macforth::MacForth,
];

pub static HOST: &dyn Target = TARGETS[0];
pub static MACHINES: &[&dyn Target] = TARGETS.split_at(1).1;

pub fn target_named(name: &str) -> Option<&'static dyn Target> {
    TARGETS.iter().copied().find(|target| target.name() == name)
}

/// The host stands in for the machine on which the canvas is native.
pub fn appearance(target: &dyn Target, canvas: Canvas) -> Appearance {
    let own = target.appearance();
    let native = target_named(terzet_runtime::machine_with(canvas.name()).unwrap_or("schip"));
    match native.filter(|_| target.name() == HOST.name()) {
        Some(machine) => Appearance { name: own.name, ..machine.appearance() },
        None => own,
    }
}
