//! Where each line leads, and how many calls are open there.

use super::Text;
use crate::code::{Mark, Symbol};
use crate::instruction::Opcode;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

type Places = SmallVec<[usize; 2]>;

/// Lines are known by their positions, so this lasts until the text changes.
pub struct Flow {
    /// The line that a plain jump or call names.
    pub target: Vec<Option<usize>>,
    /// How many jumps, calls and tables name the line.
    pub entries: Vec<u32>,
    pub is_called: Vec<bool>,
    /// The lines that may run next in the same call.
    pub next: Vec<Places>,
    pub callees: Vec<Places>,
    /// The lines that tables name.
    pub tabled: Vec<usize>,
}

impl Flow {
    pub fn of(text: &Text) -> Flow {
        let len = text.lines.len();
        let mut places = FxHashMap::<Symbol, usize>::default();
        places.reserve(len / 2);
        for (at, line) in text.lines.iter().enumerate() {
            places.extend(line.labels.iter().map(|&label| (label, at)));
        }
        let listed = |table| text.tables[&table].iter().map(|label| places[label]).collect();
        let mut flow = Flow {
            target: vec![None; len],
            entries: vec![0; len],
            is_called: vec![false; len],
            next: vec![Places::new(); len],
            callees: vec![Places::new(); len],
            tabled: text.tables.values().flatten().map(|label| places[label]).collect(),
        };
        flow.tabled.iter().for_each(|&to| flow.entries[to] += 1);
        for (at, line) in text.lines.iter().enumerate() {
            let goes = line.leaves() || line.is(Opcode::Call);
            let ways: Places = match (line.instruction.address.filter(|_| goes), line.mark) {
                (None, _) => Places::new(),
                (_, Some(Mark::Site(site))) => listed(Symbol::Site(site)),
                (Some(address), _) => {
                    flow.target[at] = places.get(&address.symbol).copied();
                    flow.target[at].map_or_else(|| listed(address.symbol), |to| [to][..].into())
                }
            };
            flow.target[at].into_iter().for_each(|to| flow.entries[to] += 1);
            if line.leaves() {
                flow.next[at] = ways;
            } else {
                ways.iter().for_each(|&to| flow.is_called[to] = true);
                flow.callees[at] = ways;
                flow.next[at].extend(at + 1..=at + 1 + usize::from(line.is_skip()));
            }
        }
        flow
    }

    /// The most calls that are open at each line, if it can be reached.
    pub fn open_calls(&self) -> Vec<Option<u32>> {
        let mut open = vec![None; self.next.len()];
        let mut pending = vec![(0, 0)];
        while let Some((at, calls)) = pending.pop() {
            if open[at] < Some(calls) {
                open[at] = Some(calls);
                pending.extend(self.next[at].iter().map(|&to| (to, calls)));
                pending.extend(self.callees[at].iter().map(|&to| (to, calls + 1)));
            }
        }
        open
    }

    /// The most calls that each line opens before it returns.
    pub fn calls_to_come(&self) -> Vec<u32> {
        let (mut most, mut is_stale) = (vec![0; self.next.len()], true);
        while std::mem::take(&mut is_stale) {
            for at in (0..most.len()).rev() {
                let called = self.callees[at].iter().map(|&to| most[to] + 1);
                let calls = called.chain(self.next[at].iter().map(|&to| most[to])).max();
                is_stale |= calls > Some(most[at]);
                most[at] = calls.unwrap_or(0);
            }
        }
        most
    }
}
