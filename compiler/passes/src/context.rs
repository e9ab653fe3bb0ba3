//! What a pass over one function may know about the rest of the program.

use crate::{BlockFrequency, TargetInfo, Trips};
use cranelift_entity::SecondaryMap;
use std::cell::Cell;
use terzet_ir::analysis::{CallGraph, Cfg, Effect, Effects, FieldSet, Loops};
use terzet_ir::{Block, Const, Field, Func, Function, Linkage, Op, Program, Span, Storage, Type};

/// What a unit of time in each tick is worth in units of size, while the ROM is empty.
const EXCHANGE_RATE: f32 = 3.0;
/// Estimates are rough, so code stops growing when it seems to fill this much of the ROM.
const FULL: f32 = 0.7;
/// Even a full ROM has room for this much growth, if that saves as much time in every tick.
const BARGAIN: f32 = 60.0;
/// Copies of its loops may add this share of the ROM to one function.
const MOST_GROWTH: f32 = 1.0 / 16.0;
/// To save this share of the function's time is worth all of that. Estimates of savings run low.
const DECISIVE_SHARE: f32 = 1.0 / 48.0;
/// Even in a full ROM, time decides between forms of one size.
const LEAST_SPEED_WEIGHT: f32 = 1.0 / 1024.0;

/// Taken between stages. It stays true while functions only get simpler.
pub struct ProgramAnalysis {
    pub graph: CallGraph,
    pub effects: Effects,
    pub rates: BlockFrequency,
    written: FieldSet,
    /// The size of the ROM and what is left of it, in the units of `Cost::size`.
    capacity: f32,
    room: Cell<f32>,
    bargain: f32,
}

impl ProgramAnalysis {
    /// For passes that trade nothing. By this, no code ever runs and there is no room to grow.
    pub fn without_costs(program: &Program) -> ProgramAnalysis {
        let graph = CallGraph::of(program);
        let effects = Effects::of(program, &graph);
        let mut written = FieldSet::default();
        for &func in graph.bottom_up() {
            if program.functions[func].linkage != Linkage::Internal {
                written.add_all(&effects.of_function(func).writes);
            }
        }
        let (rates, room) = Default::default();
        ProgramAnalysis { graph, effects, rates, written, capacity: 0.0, room, bargain: 0.0 }
    }

    pub fn of(program: &Program, machine: &TargetInfo) -> ProgramAnalysis {
        let analysis = ProgramAnalysis::without_costs(program);
        let graph = &analysis.graph;
        let sizes = graph.bottom_up().iter().map(|&func| machine.size(&program.functions[func]));
        let mut used = sizes.map(|size| size as f32).sum::<f32>();
        let per_byte = 10.0 / machine.instruction_bytes as f32;
        let fields = graph.live_fields(program).into_iter();
        used += per_byte * fields.map(|field| program.fields[field].init.len() as f32).sum::<f32>();
        let capacity = machine.rom_bytes as f32 * per_byte * FULL;
        // Only a machine that trades much room for time gains by the exact figures.
        let trips = if machine.unroll_limit > 0 { Trips::Counted } else { Trips::Typical };
        let rates = BlockFrequency::of(program, graph, trips);
        let (room, bargain) =
            (Cell::new(capacity - used), if machine.is_for_size() { 0.0 } else { BARGAIN });
        ProgramAnalysis { rates, capacity, room, bargain, ..analysis }
    }

    /// What a unit of time is worth in units of size, in code that runs `rate` times a tick.
    pub fn speed_weight(&self, rate: f32) -> f32 {
        (rate * EXCHANGE_RATE * self.room.get() / self.capacity.max(1.0)).max(LEAST_SPEED_WEIGHT)
    }

    /// Agrees to `growth` in size if the `time` that it saves at this rate is worth it.
    pub fn buy(&self, growth: f32, time: f32, rate: f32) -> bool {
        let worthwhile = growth <= 0.0
            || growth <= (time * self.speed_weight(rate)).min(self.room.get())
            || (rate >= 0.99 && growth <= time.min(self.bargain));
        if worthwhile {
            self.room.set(self.room.get() - growth);
        }
        worthwhile
    }
}

#[derive(Clone, Copy)]
pub struct Budget<'a> {
    analysis: &'a ProgramAnalysis,
    size: f32,
    /// What the function takes in a tick, without its callees.
    time: f32,
}

impl Budget<'_> {
    /// [`ProgramAnalysis::buy`], where a small share of the function's time buys only a part of the budget.
    pub fn buy(self, function: &mut Function, growth: f32, time: f32, rate: f32) -> bool {
        let deserved = self.size * time * rate / (self.time * DECISIVE_SHARE);
        let most = deserved.min(self.size - function.growth as f32).max(BARGAIN);
        let agreed = growth <= most && self.analysis.buy(growth, time, rate);
        function.growth += if agreed { growth as u32 } else { 0 };
        agreed
    }
}

/// The surroundings of the function at work, which has been taken out of `program`.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub program: &'a Program,
    pub machine: &'a TargetInfo,
    pub analysis: &'a ProgramAnalysis,
    pub func: Func,
}

impl Context<'_> {
    /// Whether it is worth taking registers to save time. That seldom saves bytes.
    pub fn may_hurry(&self, function: &Function) -> bool {
        !self.machine.is_for_size() || function.heat == terzet_ir::Heat::Hot
    }

    /// What a function may spend on copies of its loops.
    pub fn budget(&self, function: &Function, rates: &SecondaryMap<Block, f32>) -> Budget<'_> {
        let time = |(block, data)| rates[block] * self.machine.block(function, data).time as f32;
        let size = self.analysis.capacity / FULL * MOST_GROWTH;
        Budget { analysis: self.analysis, size, time: function.blocks.iter().map(time).sum() }
    }

    /// Runs `work` on one function.
    pub fn enter<T>(
        program: &mut Program,
        machine: &TargetInfo,
        analysis: &ProgramAnalysis,
        func: Func,
        work: impl FnOnce(&mut Function, Context<'_>) -> T,
    ) -> T {
        let stand_in = Function::new("", &[], None, Span::default());
        let mut function = std::mem::replace(&mut program.functions[func], stand_in);
        let outcome = work(&mut function, Context { program, machine, analysis, func });
        program.functions[func] = function;
        outcome
    }

    /// Whether the field always holds its initial values.
    pub fn is_constant(&self, field: Field) -> bool {
        self.program.storage(field) != Storage::Local
            && !self.program.is_shared(field)
            && !self.analysis.written.contains(field)
    }

    /// The result of `op`, which has type `ty`, if its operands are constants that decide it.
    pub fn evaluate(&self, op: &Op, ty: Type) -> Option<Const> {
        match *op {
            Op::Binary(op, a, b) => op.apply(a.as_const()?, b.as_const()?),
            Op::Compare(condition, a, b) => {
                Some(Const::new(ty, condition.holds(a.as_const()?, b.as_const()?)))
            }
            Op::Convert(conversion, value) => Some(conversion.apply(value.as_const()?, ty)),
            Op::Load(place) if self.is_constant(place.field) => {
                let index =
                    place.operand().map_or(Some(0), |index| Some(index.as_const()?.unsigned()))?;
                Some(
                    self.program.fields[place.field]
                        .initial(index.wrapping_add_signed(place.offset)),
                )
            }
            _ => None,
        }
    }

    pub fn effect(&self, op: &Op) -> Effect {
        self.analysis.effects.of_op(self.program, op)
    }

    pub fn effect_of_blocks(&self, function: &Function, blocks: &[Block]) -> Effect {
        let mut effect = Effect::default();
        for inst in blocks.iter().flat_map(|&block| &function.blocks[block].insts) {
            self.analysis.effects.add_op(self.program, &inst.op, &mut effect);
        }
        effect
    }

    /// How often each block runs in a tick.
    pub fn rates(&self, function: &Function, cfg: &Cfg, loops: &Loops) -> SecondaryMap<Block, f32> {
        self.analysis.rates.blocks(self.program, self.func, function, cfg, loops)
    }
}
