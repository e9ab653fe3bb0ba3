//! Moves and copies cells on the data stack.

use super::graph::Operand;
use super::peephole::{drop_at_last_reading, rewrite_shuffle};
use crate::primitive::Primitive::*;
use crate::threaded::{Origin, Step};
use smallvec::SmallVec;

/// What a cell of the stack holds. `None` is junk.
pub type Slot = Option<Operand>;
pub type Stack = SmallVec<[Slot; 8]>;

/// A stack, and the steps that have made it so.
#[derive(Debug, Default)]
pub struct Shuffle {
    pub stack: Stack,
    pub steps: SmallVec<[Step; 8]>,
}

/// A derived one would copy element by element.
impl Clone for Shuffle {
    fn clone(&self) -> Shuffle {
        Shuffle { stack: Stack::from_slice(&self.stack), steps: SmallVec::from_slice(&self.steps) }
    }
}

impl Shuffle {
    pub fn of(stack: &[Slot]) -> Shuffle {
        Shuffle { stack: Stack::from_slice(stack), steps: SmallVec::new() }
    }

    pub fn emit(&mut self, step: impl Into<Step>) {
        let step = step.into();
        if step == DropReturn.into() && drop_at_last_reading(&mut self.steps) {
            return;
        }
        self.steps.push(step);
        if let Some((count, steps)) = rewrite_shuffle(&self.steps) {
            self.steps.truncate(self.steps.len() - count);
            steps.into_iter().for_each(|step| self.emit(step));
        }
    }

    /// The position of the nearest copy.
    pub fn find(&self, operand: Operand) -> Option<usize> {
        self.stack.iter().rposition(|&slot| slot == Some(operand))
    }

    pub fn copy(&mut self, position: usize) {
        match self.stack.len() - position {
            1 => self.emit(Dup),
            2 => self.emit(Over),
            depth => {
                self.emit(Step::Literal(depth as i32));
                self.emit(Pick);
            }
        }
        self.stack.push(self.stack[position]);
    }

    pub fn raise(&mut self, position: usize) {
        match self.stack.len() - position {
            1 => {}
            2 => self.emit(Swap),
            3 => self.emit(Rot),
            depth => {
                self.emit(Step::Literal(depth as i32));
                self.emit(Roll);
            }
        }
        self.stack[position..].rotate_left(1);
    }

    pub fn drop_junk(&mut self) {
        while self.stack.last() == Some(&None) {
            self.stack.pop();
            self.emit(Drop);
        }
    }

    /// Removes the junk from `floor` up.
    fn remove_junk(&mut self, floor: usize) {
        while let Some(above) = self.stack[floor..].iter().rev().position(Option::is_none) {
            let end = self.stack.len() - above;
            let run = self.stack[floor..end].iter().rev().take_while(|slot| slot.is_none()).count();
            if above < 3 && run == 1 {
                self.raise(end - 1);
                self.stack.pop();
                self.emit(Drop);
            } else {
                (0..above).for_each(|_| self.emit(ToReturn));
                (0..run).for_each(|_| self.emit(Drop));
                (0..above).for_each(|_| self.emit(FromReturn));
                self.stack.drain(end - run..end);
            }
        }
    }

    /// Makes the stack `target`, where junk stands for anything. `fetch` pushes what is not there.
    pub fn conform(&mut self, target: &[Slot], mut fetch: impl FnMut(&mut Shuffle, Operand)) {
        let pairs = self.stack.iter().zip(target);
        let floor = pairs.take_while(|(slot, wanted)| wanted.is_none() || slot == wanted).count();
        // The cells that are already in order stay, and the others are raised above them in turn.
        let mut settled = floor;
        let mut stays = SmallVec::<[bool; 8]>::from_elem(true, floor);
        for slot in &self.stack[floor..] {
            stays.push(slot.is_some() && target.get(settled) == Some(slot));
            settled += usize::from(stays[stays.len() - 1]);
        }
        let mut unclaimed = Stack::from_slice(&target[settled..]);
        let mut waiting = SmallVec::<[usize; 8]>::new();
        let mut kept = floor;
        for (slot, stays) in self.stack.iter_mut().zip(stays).skip(floor) {
            match unclaimed.iter().position(|wanted| wanted.is_some() && wanted == slot) {
                _ if stays => {}
                Some(claim) => {
                    unclaimed.remove(claim);
                    waiting.push(kept);
                }
                None => *slot = None,
            }
            kept += usize::from(slot.is_some());
        }
        self.remove_junk(floor);
        for &wanted in &target[settled..] {
            match waiting.iter().position(|&position| self.stack[position] == wanted) {
                Some(next) => {
                    self.raise(waiting.remove(next));
                    waiting[next..].iter_mut().for_each(|position| *position -= 1);
                }
                None => fetch(self, wanted.unwrap_or(Operand::Number(0))),
            }
        }
    }
}

/// How far below the third cell these two steps reach, if they do.
pub fn deep_reach(pair: &[Step]) -> Option<usize> {
    match *pair {
        [Step::Literal(depth @ 4..), Step::Primitive(Pick | Roll)] => Some(depth as usize - 3),
        [Step::Constant(4), Step::Primitive(Pick | Roll)] => Some(1),
        _ => None,
    }
}

/// Where no home has cured a deep reach, the cells in the way go to the return stack meanwhile.
pub fn without_deep_reaches(steps: Vec<(Step, Origin)>) -> Vec<(Step, Origin)> {
    let mut shallow: Vec<(Step, Origin)> = Vec::new();
    for (step, origin) in steps {
        let Some(excess) = shallow.last().and_then(|last| deep_reach(&[last.0, step])) else {
            shallow.push((step, origin));
            continue;
        };
        shallow.pop();
        let reach =
            if step == Pick.into() { vec![Step::Literal(3), step] } else { vec![Rot.into()] };
        let back = [FromReturn.into(), Swap.into()].repeat(excess);
        let steps = [vec![ToReturn.into(); excess], reach, back].concat();
        shallow.extend(steps.into_iter().map(|step| (step, origin)));
    }
    shallow
}
