//! What the shared passes know about a machine. They never ask which one it is.

use terzet_ir::{BinaryOp, Const, Type};

/// The price of some code, in units of the machine's simplest instruction, times ten.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cost {
    pub time: u32,
    pub size: u32,
}

#[derive(Clone, Debug)]
pub struct Description {
    /// The widest type that one instruction adds. Narrowing below it may gain nothing.
    pub word: Type,
    /// Whether arithmetic narrower than `word` is cheaper (as with 8-bit registers) or dearer (as
    /// with cells that must be masked).
    pub narrow_is_cheaper: bool,
    /// How many bytes of values can be live at once before they cost as much as memory.
    pub register_bytes: u32,
    /// Whether an instruction takes its operand from memory as readily as from a register.
    pub memory_operands: bool,
    /// The price of an operator, given its right operand where that is constant. `None` means that
    /// the back end cannot select it, so the optimiser must rewrite it or call the runtime.
    pub binary_cost: fn(BinaryOp, Type, Option<Const>) -> Option<Cost>,
    /// The price of a call with its return.
    pub call_cost: Cost,
    /// The room for code and constants.
    pub rom_bytes: u32,
    /// The most steps that hot code may grow to by inlining.
    pub longest_copy: u32,
    /// The most steps that a hot loop may grow to, if unrolling saves a large share of its time.
    /// Any loop that is unrolled away may grow a little beyond the longest copy.
    pub longest_unrolling: u32,
    /// The size of the simplest instruction.
    pub instruction_bytes: u32,
    /// The back end rebuilds `if` and loops, so passes that tangle control flow are off.
    pub structured: bool,
}

impl Description {
    /// The same machine with no room to spare, for which nothing grows to save time.
    pub fn for_size(self) -> Description {
        Description { rom_bytes: 0, ..self }
    }

    pub(crate) fn is_for_size(&self) -> bool {
        self.rom_bytes == 0
    }
}
