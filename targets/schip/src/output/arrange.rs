//! Puts a routine's blocks in a row, and spells out their exits.

use super::order::order;
use super::{Item, Piece};
use crate::code::*;
use crate::instruction::Opcode;
use cranelift_entity::SecondaryMap;
use terzet_backend::SectionKind;
use terzet_ir::{Block, Span};

pub struct Arranged {
    pub items: Vec<Item>,
    /// The tables of its `jump0`s, which must go to the start of the ROM.
    pub jumps: Vec<Item>,
    /// The summed weights of its instructions.
    pub price: f32,
}

pub fn arrange(routine: &Routine) -> Arranged {
    let order = order(routine);
    let items = vec![Item::Label(Symbol::Function(routine.func))];
    let mut arranged = Arranged { items, jumps: Vec::new(), price: 0.0 };
    let mut next = SecondaryMap::<Block, Option<Block>>::new();
    order.windows(2).for_each(|pair| next[pair[0]] = Some(pair[1]));
    for &block in &order {
        let code = &routine.blocks[block];
        arranged.items.push(Item::Label(Symbol::Block(routine.func, block)));
        let before = arranged.items.len();
        arranged.items.extend(code.steps.iter().flat_map(items_of));
        let end = end_worth_copying(routine, block, &next);
        arranged
            .items
            .extend(end.iter().flat_map(|&it| &routine.blocks[it].steps).flat_map(items_of));
        arranged.exit(routine, end.unwrap_or(block), next[block]);
        arranged.price += (arranged.items.len() - before) as f32 * code.weight;
    }
    arranged
}

/// The block that `block` would jump to, if that is short and ends in a jump itself.
fn end_worth_copying(
    routine: &Routine,
    block: Block,
    next: &SecondaryMap<Block, Option<Block>>,
) -> Option<Block> {
    let jump_from = |from: Block| match routine.blocks[from].exit {
        Exit::Jump(to) => Some(to).filter(|&to| next[from] != Some(to)),
        _ => None,
    };
    let end = jump_from(block)?;
    let BlockCode { steps, exit, .. } = &routine.blocks[end];
    let pays = (instructions(steps) as f32) < routine.blocks[block].weight - 1.0;
    let leaves = leaving(exit).is_some() || jump_from(end).is_some_and(|to| to != end);
    (pays && leaves && steps.iter().all(|step| step.mark.is_none())).then_some(end)
}

pub fn shared_steps(code: &Code) -> impl Iterator<Item = Piece> {
    code.areas.iter().filter_map(|(area, data)| {
        let Contents::Steps(steps, exit) = &data.contents else { return None };
        let mut items = vec![Item::Label(Symbol::Area(area))];
        items.extend(steps.iter().flat_map(items_of));
        items.extend(leaving(exit).map(Item::bare));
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
pub(super) fn stand_in(routine: &Routine, block: Block) -> Option<Instruction> {
    let code = &routine.blocks[block];
    leaving(&code.exit).filter(|_| code.steps.is_empty())
}

fn going_to(routine: &Routine, block: Block) -> Instruction {
    let jump = Instruction::to(Opcode::Jump, Symbol::Block(routine.func, block).into());
    stand_in(routine, block).unwrap_or(jump)
}
