//! Puts a routine's blocks in a row, with as few jumps on the likely paths as may be.

use super::{Item, Piece};
use crate::code::*;
use crate::instruction::Opcode;
use cranelift_entity::SecondaryMap;
use terzet_backend::SectionKind;
use terzet_ir::analysis::Cfg;
use terzet_ir::{Block, Function, Span};

pub struct Arranged {
    pub items: Vec<Item>,
    /// The tables of its `jump0`s, which must go to the start of the ROM.
    pub jumps: Vec<Item>,
    /// The summed weights of its instructions.
    pub price: f32,
}

pub fn arrange(routine: &Routine) -> Arranged {
    let order = order(routine, &routine.cfg());
    let items = vec![Item::Label(Symbol::Function(routine.func))];
    let mut arranged = Arranged { items, jumps: Vec::new(), price: 0.0 };
    for (position, &block) in order.iter().enumerate() {
        let code = &routine.blocks[block];
        arranged.items.push(Item::Label(Symbol::Block(routine.func, block)));
        let before = arranged.items.len();
        arranged.items.extend(code.steps.iter().flat_map(items_of));
        arranged.exit(routine, block, order.get(position + 1).copied());
        arranged.price += (arranged.items.len() - before) as f32 * code.weight;
    }
    arranged
}

pub fn shared_steps(code: &Code) -> impl Iterator<Item = Piece> {
    code.areas.iter().filter_map(|(area, data)| {
        let Contents::Steps(steps) = &data.contents else { return None };
        let mut items = vec![Item::Label(Symbol::Area(area))];
        items.extend(steps.iter().flat_map(items_of));
        items.push(Item::bare(Instruction::bare(Opcode::Return)));
        Some(Piece::new(&data.name, SectionKind::Routine, items))
    })
}

fn items_of(&Step { guard, ref action, mark, span }: &Step) -> impl Iterator<Item = Item> {
    let instruction = match action {
        Action::Do(instruction) => *instruction,
        Action::Call(call) => Instruction::to(Opcode::Call, call.target),
        other => unreachable!("{other:?} has been expanded"),
    };
    let guard = guard.map(|instruction| Item::Instruction { instruction, mark: None, span });
    guard.into_iter().chain([Item::Instruction { instruction, mark, span }])
}

impl Arranged {
    fn push(&mut self, instruction: Instruction, span: Span) {
        self.items.push(Item::Instruction { instruction, mark: None, span });
    }

    fn exit(&mut self, routine: &Routine, block: Block, next: Option<Block>) {
        let BlockCode { exit, exit_span: span, .. } = &routine.blocks[block];
        let go = |to: Block| going_to(routine, to);
        match *exit {
            Exit::Jump(to) if Some(to) == next => {}
            Exit::Jump(to) => self.push(go(to), *span),
            Exit::Branch(test, yes, no) => {
                // The arm under the skip is reached sooner, unless the other one comes next.
                let is_hotter =
                    |a: Block, b: Block| routine.blocks[a].weight > routine.blocks[b].weight;
                let swap = Some(yes) == next || (Some(no) != next && is_hotter(no, yes));
                let (test, near, far) =
                    if swap { (test.negated(), no, yes) } else { (test, yes, no) };
                self.push(test, *span);
                self.push(go(near), *span);
                if Some(far) != next {
                    self.push(go(far), *span);
                }
            }
            Exit::Table(ref targets) => {
                let table = Symbol::Jumps(routine.func, block);
                self.push(Instruction::to(Opcode::JumpIndexed, table.into()), *span);
                self.jumps.push(Item::Label(table));
                self.jumps.extend(targets.iter().map(|&to| Item::bare(go(to))));
            }
            // `exit` would take the last scene off the screen.
            Exit::Halt => {
                self.items.push(Item::Label(Symbol::Jumps(routine.func, block)));
                self.push(
                    Instruction::to(Opcode::Jump, Symbol::Jumps(routine.func, block).into()),
                    *span,
                );
            }
            Exit::Return | Exit::Leave(_) => self.push(leaving(exit).expect("it leaves"), *span),
            Exit::Unreachable => {}
        }
    }
}

fn leaving(exit: &Exit) -> Option<Instruction> {
    match exit {
        Exit::Return => Some(Instruction::bare(Opcode::Return)),
        Exit::Leave(call) => Some(Instruction::to(Opcode::Jump, call.target)),
        _ => None,
    }
}

/// A block that only leaves needs no place: its instruction stands in for each jump to it.
fn stand_in(routine: &Routine, block: Block) -> Option<Instruction> {
    let code = &routine.blocks[block];
    leaving(&code.exit).filter(|_| code.steps.is_empty())
}

fn going_to(routine: &Routine, block: Block) -> Instruction {
    let jump = Instruction::to(Opcode::Jump, Symbol::Block(routine.func, block).into());
    stand_in(routine, block).unwrap_or(jump)
}

/// Follows the likeliest successor, but places a block only after all that lead to it from above.
/// That keeps the arms of an `if` together, as a person would write them.
fn order(routine: &Routine, cfg: &Cfg) -> Vec<Block> {
    let mut waiting_for = SecondaryMap::<Block, usize>::new();
    let forward =
        |from: Block| cfg.successors(from).iter().filter(move |&&to| !cfg.is_back_edge(from, to));
    cfg.order().iter().flat_map(|&from| forward(from)).for_each(|&to| waiting_for[to] += 1);
    let (mut order, mut ready) = (Vec::new(), vec![Function::ENTRY]);
    while let Some(block) = ready.pop() {
        order.push(block);
        let already = ready.len();
        for &to in forward(block).rev() {
            waiting_for[to] -= 1;
            ready.extend((waiting_for[to] == 0 && stand_in(routine, to).is_none()).then_some(to));
        }
        ready[already..]
            .sort_by(|&a, &b| routine.blocks[a].weight.total_cmp(&routine.blocks[b].weight));
    }
    order
}
