//! Writes each block's steps, given where each item lives.
//!
//! Within a block, a narrow beam search tries the orders in which operands can be pushed. Where
//! paths meet, the stack takes the order that is cheapest for all of them together.

use super::graph::{End, Graph, Item, Jump, Operand, Operation};
use super::lives::Lives;
use super::operands::{Home, Operands, Returns};
use super::shape::Shape;
use super::shuffle::{Shuffle, Stack, deep_reach};
use crate::primitive::Primitive;
use crate::threaded::Step;
use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;
use std::ops::Range;
use terzet_ir::analysis::Cfg;
use terzet_ir::{Block, Function};

const BEAM_WIDTH: usize = 5;
/// The cycles that a byte of code is worth, in code of weight one.
pub const BYTE_COST: f64 = 10.0;

/// What a shuffle costs beyond its cycles: it troubles the reader, and our kernel cannot fuse it.
const SHUFFLE_COST: f64 = 12.0;
/// In the source, a variable is better than any cell below the third.
const DEEP_COST: f64 = 2000.0;

/// A function that is ready to be scheduled.
pub struct Task<'a> {
    pub graph: &'a Graph,
    pub cfg: &'a Cfg,
    pub shape: &'a Shape,
    pub lives: Lives,
    /// What a cycle counts for in each block.
    pub weights: SecondaryMap<Block, f64>,
    pub is_source: bool,
}

impl Task<'_> {
    fn cost(&self, steps: &[Step], weight: f64) -> f64 {
        cost(steps, weight) + self.trouble(steps, weight)
    }

    fn trouble(&self, steps: &[Step], weight: f64) -> f64 {
        let deep = steps.windows(2).filter(|pair| self.is_source && deep_reach(pair).is_some());
        deep.count() as f64 * DEEP_COST * weight.max(1.0)
    }
}

#[derive(Default)]
pub struct Schedule {
    /// Each step with its position.
    pub code: SecondaryMap<Block, Vec<(Step, usize)>>,
    /// The stack at the start of each block.
    pub layouts: SecondaryMap<Block, Stack>,
    /// The cost at each position, which is infinite where the homes cannot work.
    pub costs: Vec<f64>,
    /// The part of that cost which only moves values about.
    pub waste: Vec<f64>,
    /// The most cells on the data stack between operations.
    pub height: usize,
}

/// One way through a block so far.
#[derive(Clone, Default)]
struct Path {
    stack: Stack,
    cost: f64,
    /// Its last step in the trail.
    last: Option<usize>,
}

/// A block that waits for its jump's target to choose a layout.
#[derive(Clone)]
struct Arrival {
    block: Block,
    paths: Vec<Path>,
    returns: Returns,
}

struct Scheduler<'a> {
    task: &'a Task<'a>,
    operands: Operands<'a>,
    /// The steps of all paths, each with its position and the step before it.
    trail: Vec<(Step, usize, Option<usize>)>,
    arrivals: SecondaryMap<Block, Vec<Arrival>>,
    returns: SecondaryMap<Block, Returns>,
    schedule: Schedule,
    /// Scratch for [`Scheduler::advance`].
    candidates: Vec<Candidate>,
    steps: Vec<Step>,
}

/// A path with some further steps.
struct Candidate {
    score: f64,
    path: Path,
    steps: Range<usize>,
}

pub fn schedule(task: &Task, homes: &SecondaryMap<Item, Home>) -> Schedule {
    let costs = vec![0.0; task.lives.moments.len()];
    let mut scheduler = Scheduler {
        task,
        operands: Operands {
            graph: task.graph,
            homes,
            returns: Returns::new(),
            is_stuck: false.into(),
        },
        trail: Vec::with_capacity(8 * costs.len()),
        candidates: Vec::new(),
        steps: Vec::new(),
        arrivals: SecondaryMap::new(),
        returns: SecondaryMap::new(),
        schedule: Schedule { waste: costs.clone(), costs, ..Schedule::default() },
    };
    task.cfg.order().iter().for_each(|&block| scheduler.block(block));
    scheduler.schedule
}

pub fn cost(steps: &[Step], weight: f64) -> f64 {
    use Primitive::{Pick, Roll, Rot, Swap};
    let cost = |step: &Step| {
        let trouble = if matches!(step, Step::Primitive(Swap | Rot | Pick | Roll)) {
            SHUFFLE_COST
        } else {
            0.0
        };
        (f64::from(step.cycles()) + trouble) * weight + f64::from(step.bytes()) * BYTE_COST
    };
    steps.iter().map(cost).sum()
}

impl Scheduler<'_> {
    fn is_live_in(&self, block: Block, operand: Operand) -> bool {
        operand.item().is_some_and(|item| self.task.lives.liveness.is_live_in(block, item))
    }

    fn block(&mut self, block: Block) {
        let (task, start) = (self.task, self.task.lives.starts[block]);
        self.choose_layout(block);
        let first = if block == Function::ENTRY { self.prologue() } else { self.enter(block) };
        let mut paths = Vec::with_capacity(BEAM_WIDTH);
        paths.push(Path::default());
        self.advance(block, start, &mut paths, |_, _, found| found(&first));
        for (operation, position) in task.graph.nodes[block].operations.iter().zip(start..) {
            self.operation(block, position, operation, &mut paths);
        }
        let arrival = Arrival { block, paths, returns: self.operands.returns.clone() };
        match &task.graph.nodes[block].end {
            End::Jump(jump) if !task.cfg.is_back_edge(block, jump.to) => {
                self.arrivals[jump.to].push(arrival)
            }
            End::Jump(_) | End::Return(_) => self.depart(arrival),
            end => {
                for next in end.successors() {
                    self.schedule.layouts[next] = arrival.paths[0].stack.clone();
                    self.returns[next] = arrival.returns.clone();
                }
                self.commit(block, arrival.paths[0].last);
            }
        }
    }

    /// Moves the parameters that do not live on the stack.
    fn prologue(&mut self) -> Shuffle {
        let params = self.task.graph.params.iter().map(|&param| Operand::Item(param));
        let stack: Stack =
            params.map(|it| self.is_live_in(Function::ENTRY, it).then_some(it)).collect();
        let (mut target, moved): (Stack, Stack) = stack
            .iter()
            .copied()
            .partition(|slot| slot.is_none_or(|it| self.operands.lives_on_stack(it)));
        target.retain(|slot| moved.is_empty() || slot.is_some());
        target.extend(moved.iter().copied());
        let mut shuffle = Shuffle::of(&stack);
        shuffle.conform(&target, |shuffle, operand| self.operands.fetch(shuffle, operand));
        for item in moved.iter().rev().filter_map(|&slot| slot?.item()) {
            self.operands.store(&mut shuffle, item);
            self.note_stored(item);
        }
        shuffle
    }

    fn note_stored(&mut self, item: Item) {
        if self.operands.homes[item] == Home::ReturnStack {
            self.operands.returns.push(item);
        }
    }

    fn enter(&mut self, block: Block) -> Shuffle {
        let mut shuffle = Shuffle::of(&self.schedule.layouts[block]);
        shuffle
            .stack
            .iter_mut()
            .for_each(|slot| _ = slot.take_if(|it| !self.is_live_in(block, *it)));
        let mut returns = self.returns[block].clone();
        while returns.last().is_some_and(|&item| !self.is_live_in(block, Operand::Item(item))) {
            returns.pop();
            shuffle.emit(Primitive::DropReturn);
        }
        self.operands.returns = returns;
        shuffle
    }

    fn operation(
        &mut self,
        block: Block,
        position: usize,
        operation: &Operation,
        paths: &mut Vec<Path>,
    ) {
        for &early in &operation.early {
            self.advance(block, position, paths, |operands, mut shuffle, found| {
                shuffle.drop_junk();
                found(&shuffle);
                if let Some(position) =
                    shuffle.find(early).filter(|_| operands.lives_on_stack(early))
                {
                    let mut raised = shuffle.clone();
                    raised.raise(position);
                    found(&raised);
                }
                operands.fetch(&mut shuffle, early);
                found(&shuffle);
            });
        }
        if operation.result.is_some_and(|result| self.operands.homes[result] == Home::Memory) {
            return;
        }
        let moment = &self.task.lives.moments[position];
        let returns = &self.operands.returns;
        let drops = returns.iter().rev().take_while(|item| moment.dying.contains(item)).count();
        self.advance(block, position, paths, |operands, mut shuffle, found| {
            shuffle.drop_junk();
            operands.perform(&shuffle, operation, moment, drops, found);
        });
        self.operands.returns.truncate(self.operands.returns.len() - drops);
        operation
            .result
            .filter(|_| moment.is_result_used)
            .into_iter()
            .for_each(|it| self.note_stored(it));
    }

    /// Extends each path in every way that `extend` finds, and keeps the best, best first.
    fn advance(
        &mut self,
        block: Block,
        position: usize,
        paths: &mut Vec<Path>,
        extend: impl Fn(&Operands, Shuffle, &mut dyn FnMut(&Shuffle)),
    ) {
        let (weight, found, steps) =
            (self.task.weights[block], &mut self.candidates, &mut self.steps);
        found.clear();
        steps.clear();
        for path in paths.iter() {
            extend(&self.operands, Shuffle::of(&path.stack), &mut |shuffle| {
                let cost = path.cost + self.task.cost(&shuffle.steps, weight);
                let worth: f64 =
                    shuffle.stack.iter().map(|&slot| self.operands.worth(slot, weight)).sum();
                let score = cost - worth;
                let twin = found.iter().position(|other| other.path.stack == shuffle.stack);
                if twin.is_some_and(|twin| found[twin].score <= score) {
                    return;
                }
                let path = Path { stack: Stack::from_slice(&shuffle.stack), cost, last: path.last };
                let start = steps.len();
                steps.extend_from_slice(&shuffle.steps);
                let candidate = Candidate { score, path, steps: start..steps.len() };
                match twin {
                    Some(twin) => found[twin] = candidate,
                    None => found.push(candidate),
                }
            });
        }
        if self.operands.is_stuck.take() {
            self.schedule.costs[position] = f64::INFINITY;
        }
        let mut ranking: SmallVec<[usize; 16]> = (0..found.len()).collect();
        ranking.sort_by(|&a, &b| found[a].score.total_cmp(&found[b].score));
        paths.clear();
        for &number in ranking.iter().take(BEAM_WIDTH) {
            let path = paths.push_mut(std::mem::take(&mut found[number].path));
            for &step in &steps[found[number].steps.clone()] {
                self.trail.push((step, position, path.last));
                path.last = Some(self.trail.len() - 1);
            }
            self.schedule.height = self.schedule.height.max(path.stack.len());
        }
    }

    fn commit(&mut self, block: Block, last: Option<usize>) {
        let indices = std::iter::successors(last, |&index| self.trail[index].2);
        let mut code: Vec<_> =
            indices.map(|index| (self.trail[index].0, self.trail[index].1)).collect();
        code.reverse();
        for pair in code.windows(2) {
            let trouble = self.task.trouble(&[pair[0].0, pair[1].0], self.task.weights[block]);
            self.schedule.costs[pair[1].1] += trouble;
            self.schedule.waste[pair[1].1] += trouble;
        }
        for &(step, position) in &code {
            use Primitive::*;
            let cost = cost(&[step], self.task.weights[block]);
            self.schedule.costs[position] += cost;
            if matches!(
                step,
                Step::Primitive(
                    Swap | Rot | TwoSwap | Pick | Roll | ToReturn | Fetch | Store | Drop | TwoDrop
                )
            ) {
                self.schedule.waste[position] += cost;
            }
        }
        self.schedule.code[block] = code;
    }

    /// Ends a block with the steps that its jump or return needs.
    fn depart(&mut self, mut arrival: Arrival) {
        let node = &self.task.graph.nodes[arrival.block];
        let layout = match &node.end {
            End::Jump(jump) => self.schedule.layouts[jump.to].clone(),
            _ => Stack::new(),
        };
        let position = self.task.lives.starts[arrival.block] + node.operations.len();
        self.operands.returns = arrival.returns;
        self.advance(arrival.block, position, &mut arrival.paths, |operands, shuffle, found| {
            found(&cross(self.task, operands, shuffle, &node.end, &layout))
        });
        self.commit(arrival.block, arrival.paths[0].last);
    }

    fn choose_layout(&mut self, block: Block) {
        let mut arrivals = std::mem::take(&mut self.arrivals[block]);
        let task = self.task;
        arrivals.sort_by(|a, b| task.weights[b.block].total_cmp(&task.weights[a.block]));
        let Some(first) = arrivals.first() else { return };
        let live =
            first.returns.iter().filter(|&&item| self.is_live_in(block, Operand::Item(item)));
        self.returns[block] = live.copied().collect();

        let mut layouts: Vec<Stack> = Vec::new();
        for arrival in arrivals.iter().take(3) {
            let End::Jump(jump) = &task.graph.nodes[arrival.block].end else { continue };
            let loose = self.layout_after(&arrival.paths[0].stack, jump);
            let mut tight: Stack = loose.iter().copied().filter(Option::is_some).collect();
            match task.shape.loops.headed_by(block) {
                Some(of) => tight.sort_by_key(|&slot| Some(task.lives.role(of, slot?.item()?))),
                None => layouts.push(loose),
            }
            layouts.push(tight);
        }
        layouts.dedup();
        let mut price = |layout: &Stack| -> f64 {
            let junk = layout.iter().filter(|slot| slot.is_none()).count();
            let crossings = arrivals.iter().map(|arrival| {
                self.operands.returns = arrival.returns.clone();
                let (end, stack) = (&task.graph.nodes[arrival.block].end, &arrival.paths[0].stack);
                let shuffle = cross(task, &self.operands, Shuffle::of(stack), end, layout);
                task.cost(&shuffle.steps, task.weights[arrival.block])
            });
            let removal = [Primitive::Rot.into(), Primitive::Drop.into()];
            crossings.sum::<f64>() + junk as f64 * cost(&removal, task.weights[block])
        };
        if layouts.len() > 1 {
            layouts.sort_by_cached_key(|layout| price(layout) as u64);
            self.operands.is_stuck.take();
        }
        self.schedule.layouts[block] = layouts.swap_remove(0);
        arrivals.into_iter().for_each(|arrival| self.depart(arrival));
    }

    /// The layout that a jump would give its target by moving nothing that is on the stack.
    fn layout_after(&self, stack: &Stack, jump: &Jump) -> Stack {
        let live =
            self.task.lives.liveness.live_in(jump.to).iter().map(|&item| Operand::Item(item));
        let mut missing: Vec<Operand> =
            live.filter(|&it| self.operands.lives_on_stack(it)).collect();
        let mut layout: Stack = (stack.iter())
            .map(|&slot| {
                let position = missing.iter().position(|&item| Some(source(jump, item)) == slot)?;
                Some(missing.remove(position))
            })
            .collect();
        layout.truncate(layout.iter().rposition(Option::is_some).map_or(0, |last| last + 1));
        layout.extend(missing.into_iter().map(Some));
        layout
    }
}

/// What a jump puts in an item.
fn source(jump: &Jump, item: Operand) -> Operand {
    jump.moves.iter().find(|&&(to, _)| Operand::Item(to) == item).map_or(item, |&(_, from)| from)
}

/// Carries out a return, or a jump to a block that starts with `layout`.
fn cross(
    task: &Task,
    operands: &Operands,
    mut shuffle: Shuffle,
    end: &End,
    layout: &Stack,
) -> Shuffle {
    let jump = if let End::Jump(jump) = end { Some(jump) } else { None };
    let is_live = |item| jump.is_some_and(|jump| task.lives.liveness.is_live_in(jump.to, item));
    let stored =
        end.moves().iter().filter(|&&(to, _)| is_live(to) && operands.homes[to] != Home::Stack);
    let mut target: Stack = layout.iter().map(|&slot| Some(source(jump?, slot?))).collect();
    target.extend(end.operands().iter().copied().chain(stored.clone().map(|it| it.1)).map(Some));
    shuffle.conform(&target, |shuffle, operand| operands.fetch(shuffle, operand));

    let kept = operands.returns.iter().take_while(|&&item| is_live(item)).count();
    for &item in &operands.returns[kept..] {
        operands.stick_unless(!is_live(item));
        shuffle.emit(Primitive::DropReturn);
    }
    stored.rev().for_each(|&(to, _)| operands.store(&mut shuffle, to));
    // Paths that differ only in their junk are now the same.
    shuffle.stack.fill(None);
    shuffle
}
