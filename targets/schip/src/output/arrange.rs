//! Puts a routine's blocks in a row, and spells out their exits.

use super::order::order;
use super::{Item, Piece};
use crate::code::*;
use crate::instruction::Opcode;
use crate::shrink::{Line, Owner, Text};
use cranelift_entity::SecondaryMap;
use terzet_backend::SectionKind;
use terzet_ir::{Block, Linkage, Program, Span};

#[derive(Default)]
pub struct Arranged {
    pub text: Text,
    /// The tables of the `jump0`s, which must go to the start of the ROM.
    pub jumps: Vec<Piece>,
    /// For the next line.
    labels: Vec<Symbol>,
    weight: f32,
}

/// The entry comes first.
pub fn arrange(code: &Code, program: &Program) -> Arranged {
    let mut arranged = Arranged::default();
    for routine in code.routines.iter().rev() {
        let name = program.functions[routine.func].name.clone();
        let (kind, is_watched) =
            (SectionKind::Function(routine.func), is_watched(program, routine));
        arranged.text.owners.push(Owner { name, kind, is_watched });
        arranged.routine(routine);
    }
    for (area, AreaData { name, contents, .. }) in &code.areas {
        let Contents::Steps(steps) = contents else { continue };
        let (name, kind) = (name.clone(), SectionKind::Routine);
        arranged.text.owners.push(Owner { name, kind, is_watched: false });
        (arranged.labels, arranged.weight) = (vec![Symbol::Area(area)], 1.0);
        steps.iter().for_each(|step| arranged.step(step));
        arranged.push(Instruction::bare(Opcode::Return), Span::default());
    }
    arranged
}

/// `terzet call` times a function until the entry runs again. The debugger's many probes are measured too.
fn is_watched(program: &Program, routine: &Routine) -> bool {
    let linkage = |func| program.functions[func].linkage;
    let callees = routine.calls().flat_map(|(call, _)| &call.callees);
    let measured = callees.filter(|&&callee| linkage(callee) == Linkage::Measured).count();
    linkage(routine.func) == Linkage::Measured
        || (linkage(routine.func) == Linkage::Entry && measured == 1)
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

impl Arranged {
    fn routine(&mut self, routine: &Routine) {
        let order = order(routine);
        self.labels.push(Symbol::Function(routine.func));
        let mut next = SecondaryMap::<Block, Option<Block>>::new();
        order.windows(2).for_each(|pair| next[pair[0]] = Some(pair[1]));
        for &block in &order {
            self.labels.push(Symbol::Block(routine.func, block));
            self.weight = routine.blocks[block].weight;
            let end = end_worth_copying(routine, block, &next);
            let steps = [block].into_iter().chain(end).flat_map(|it| &routine.blocks[it].steps);
            steps.for_each(|step| self.step(step));
            self.exit(routine, end.unwrap_or(block), next[block]);
        }
    }

    fn step(&mut self, &Step { guard, ref action, mark, span }: &Step) {
        let instruction = match action {
            Action::Do(instruction) => *instruction,
            Action::Call(call) => Instruction::to(Opcode::Call, call.target),
            other => unreachable!("{other:?} has been expanded"),
        };
        if let (Action::Call(call), Some(Mark::Site(site))) = (action, mark) {
            let callees = call.callees.iter().map(|&callee| Symbol::Function(callee));
            self.text.tables.insert(Symbol::Site(site), callees.collect());
        }
        guard.into_iter().for_each(|test| _ = self.push(test, span));
        self.push(instruction, span).mark = mark;
    }

    fn push(&mut self, instruction: Instruction, span: Span) -> &mut Line {
        let (labels, owner) = (self.labels.drain(..).collect(), self.text.owners.len() - 1);
        self.text.lines.push_mut(Line {
            labels,
            instruction,
            mark: None,
            span,
            weight: self.weight,
            owner,
        })
    }

    fn exit(&mut self, routine: &Routine, block: Block, next: Option<Block>) {
        let BlockCode { exit, exit_span: span, .. } = &routine.blocks[block];
        let go = |to: Block| going_to(routine, to);
        match *exit {
            Exit::Jump(to) if Some(to) == next => {}
            Exit::Jump(to) => _ = self.push(go(to), *span),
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
                let jumps = targets.iter().map(|&to| go(to));
                let ways = jumps.clone().filter_map(|it| Some(it.address?.symbol));
                self.text.tables.insert(table, ways.collect());
                let items = [Item::Label(table)].into_iter().chain(jumps.map(Item::bare));
                let Owner { name, kind, .. } = &self.text.owners[self.text.owners.len() - 1];
                self.jumps.push(Piece::new(name, *kind, items.collect()));
            }
            // `exit` would take the last scene off the screen.
            Exit::Halt => {
                let here = Symbol::Jumps(routine.func, block);
                self.labels.push(here);
                self.push(Instruction::to(Opcode::Jump, here.into()), *span);
            }
            Exit::Return | Exit::Leave(_) => {
                _ = self.push(leaving(exit).expect("it leaves"), *span)
            }
            Exit::Unreachable => {
                self.push(Instruction::bare(Opcode::Exit), *span).mark = Some(Mark::Unreachable);
            }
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
