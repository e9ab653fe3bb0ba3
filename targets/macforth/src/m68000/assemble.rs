//! Lays routines out one after another and resolves their labels.

use super::encode::Encoder;
use super::{Inst, Label};
use rustc_hash::FxHashMap;
use terzet_backend::{Line, Section, SectionKind};

pub struct Routine {
    /// Other routines reach it by this label.
    pub name: String,
    pub insts: Vec<Inst>,
}

impl Routine {
    pub fn new(name: impl Into<String>, insts: impl IntoIterator<Item = Inst>) -> Routine {
        Routine { name: name.into(), insts: insts.into_iter().collect() }
    }
}

/// The machine code of routines that start at `origin`, and a section of the listing for each.
pub fn assemble(routines: &[Routine], origin: u32) -> (Vec<u8>, Vec<Section>) {
    let mut labels = FxHashMap::default();
    let mut sections = Vec::new();
    let mut address = origin;
    for (number, routine) in routines.iter().enumerate() {
        labels.insert((None, routine.name.as_str()), address);
        let mut lines = Vec::new();
        for inst in &routine.insts {
            if let Inst::Here(label) = *inst {
                labels.insert((scope(number, label), label), address);
            }
            let (bytes, cycles, text) = (inst.bytes(), inst.cycles(), inst.to_string());
            lines.push(Line { address, bytes, cycles, text, ..Line::default() });
            address += bytes;
        }
        sections.push(Section { name: routine.name.clone(), kind: SectionKind::System, lines });
    }
    let mut code = Vec::new();
    for (number, routine) in routines.iter().enumerate() {
        let locate = &|label| labels[&(scope(number, label), label)];
        let mut encoder = Encoder { address: origin, code, locate };
        routine.insts.iter().for_each(|inst| encoder.encode(inst));
        code = encoder.code;
    }
    (code, sections)
}

fn scope(routine: usize, label: Label) -> Option<usize> {
    label.starts_with('.').then_some(routine)
}
