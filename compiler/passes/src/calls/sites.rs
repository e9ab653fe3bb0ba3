//! Counts of calls.

use cranelift_entity::SecondaryMap;
use terzet_ir::analysis::CallGraph;
use terzet_ir::{Func, Linkage, Op, Program};

/// How many calls name each function. One that a table names, or a root, stays whatever happens.
pub struct CallSites {
    counts: SecondaryMap<Func, u32>,
    pinned: SecondaryMap<Func, bool>,
}

impl CallSites {
    pub fn of(program: &Program, graph: &CallGraph) -> CallSites {
        let mut sites = CallSites { counts: SecondaryMap::new(), pinned: SecondaryMap::new() };
        for &func in graph.bottom_up() {
            sites.pinned[func] |= program.functions[func].linkage != Linkage::Internal;
            for inst in program.functions[func].insts() {
                match inst.op {
                    Op::Call(callee, _) => sites.counts[callee] += 1,
                    _ => program
                        .callees(&inst.op)
                        .iter()
                        .for_each(|&callee| sites.pinned[callee] = true),
                }
            }
        }
        sites
    }

    pub fn count(&self, func: Func) -> u32 {
        self.counts[func]
    }

    /// Whether every call of the function is a direct one in the IR.
    pub fn is_private(&self, func: Func) -> bool {
        !self.pinned[func]
    }

    /// Accounts for a call that has been replaced by the callee's body.
    pub fn absorb(&mut self, program: &Program, callee: Func) {
        self.counts[callee] -= 1;
        if self.counts[callee] > 0 || self.pinned[callee] {
            for inst in program.functions[callee].insts() {
                if let Op::Call(inner, _) = inst.op {
                    self.counts[inner] += 1;
                }
            }
        }
    }
}
