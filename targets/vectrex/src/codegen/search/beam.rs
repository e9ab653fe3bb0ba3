//! One pass through a region, from a given state at its head.

use super::facts::Habit;
use super::{BYTE_WORTH, Departure, Region, Search, worth};
use crate::codegen::data::{Byte, Data};
use crate::codegen::low::Exit;
use crate::codegen::select::{Choices, Selector};
use crate::codegen::state::{REGISTERS, State, lanes};
use crate::isa::Register;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;
use std::hash::BuildHasher;
use std::rc::Rc;
use terzet_ir::Block;

/// A path that is this many loads behind the best one does not catch up.
const HOPELESS: f64 = 3.5;

#[derive(Clone, Copy)]
pub enum Decision {
    Enter(Block, State),
    Step(Choices),
}

pub struct Plan {
    pub entry: State,
    pub cost: f64,
    pub decisions: Vec<Decision>,
    /// The states in which the loop comes round again.
    pub returning: Vec<State>,
}

/// One way to have come this far.
#[derive(Clone)]
struct Path {
    state: State,
    cost: f64,
    /// The cost, adjusted for how useful the registers' contents look.
    rank: f64,
    waiting: Rc<Waiting>,
    /// Its latest decision, and the place in the trail of the one before.
    latest: Option<Decision>,
    trail: Option<u32>,
}

/// The edges that lead to blocks still to come.
#[derive(Default)]
struct Waiting {
    edges: Vec<Departure>,
    hash: u64,
    outlook: f64,
}

struct Beam<'a> {
    search: &'a Search<'a>,
    region: &'a Region,
    entry: State,
    paths: Vec<Path>,
    trail: Vec<(Decision, Option<u32>)>,
}

impl Search<'_> {
    pub(super) fn plan(&self, region: &Region, entry: State) -> Plan {
        let waiting = Rc::default();
        let start = Path { state: entry, cost: 0.0, rank: 0.0, waiting, latest: None, trail: None };
        let mut beam = Beam { search: self, region, entry, paths: vec![start], trail: Vec::new() };
        for &block in &region.blocks {
            beam.enter(block);
            if self.inner_loop(region, block).is_none() {
                beam.cross(block);
            }
            beam.leave(block);
        }
        beam.finish()
    }

    /// How many paths to follow through a block.
    fn width(&self, block: Block) -> usize {
        let warmth = (f64::from(self.facts.runs[block]) / BYTE_WORTH).max(1.0).log2() as f32;
        let least = if warmth < 3.0 && self.thoroughness < 0.1 { 2 } else { 3 };
        least + (warmth.min(9.0) * self.thoroughness) as usize
    }

    /// The price of a typical load or store in a block.
    fn load_worth(&self, block: Block) -> f64 {
        4.0 * f64::from(self.facts.runs[block]) + 2.0 * BYTE_WORTH
    }

    fn repair_cost(&self, edge: &Departure, goal: &State) -> f64 {
        if edge.state.without_flags() == goal.without_flags() {
            return 0.0;
        }
        let mut repair = self.repair(edge, goal, false);
        if repair.bytes > 0 && !matches!(self.routine.blocks[edge.from].exit, Exit::Jump(_)) {
            // It needs a block of its own, and so a `bra`.
            repair.cycles += 3;
            repair.bytes += 2;
        }
        worth(&repair, self.facts.edge_runs(edge.from, edge.to))
    }
}

impl Beam<'_> {
    fn enter(&mut self, block: Block) {
        let search = self.search;
        let mut next = Vec::new();
        for path in std::mem::take(&mut self.paths) {
            let (arriving, rest): (Vec<_>, Vec<_>) =
                path.waiting.edges.iter().partition(|edge| edge.to == block);
            let waiting = self.waiting(rest);
            for state in self.entry_states(block, &arriving) {
                let repairs: f64 = arriving.iter().map(|it| search.repair_cost(it, &state)).sum();
                let cost = path.cost + repairs;
                let outlook = self.outlook(&state, None, &[]) * search.load_worth(block);
                let (rank, waiting) = (cost + outlook + waiting.outlook, waiting.clone());
                let latest = Some(Decision::Enter(block, state));
                next.push(Path { state, cost, rank, waiting, latest, trail: path.trail });
            }
        }
        self.keep_best(&mut next, block);
    }

    fn entry_states(&self, block: Block, arriving: &[Departure]) -> SmallVec<[State; 4]> {
        const MOST: usize = 3;
        let states = arriving.iter().map(|edge| edge.state);
        let Some(common) = states.clone().reduce(|common, state| common.meet(&state)) else {
            return [self.entry].into_iter().collect();
        };
        let mut options = SmallVec::new();
        if let Some(inner) = self.search.inner_loop(self.region, block) {
            options.push(self.search.facts.trimmed(inner.entered_from(&common), block));
        } else if arriving.len() == 1 {
            options.push(common);
        } else {
            options.push(self.search.facts.trimmed(common, block));
            for state in states.map(State::without_flags) {
                if options.len() <= MOST && !options.contains(&state) {
                    options.push(state);
                }
            }
        }
        options
    }

    fn cross(&mut self, block: Block) {
        let (search, entry) = (self.search, self.entry);
        let goal = search.goal(self.region, block, entry);
        let (runs, load_worth) = (search.facts.runs[block], search.load_worth(block));
        let mut next: Vec<Path> = Vec::new();
        for (step, facts) in
            search.routine.blocks[block].steps.iter().zip(&search.facts.steps[block])
        {
            let mut limit = f64::INFINITY;
            for path in &self.paths {
                let mut untried = Some(Choices::default());
                while let Some(choices) = untried {
                    let mut selector = Selector::new(
                        path.state,
                        choices,
                        facts.surroundings(&entry, goal.as_ref()),
                    );
                    let works = selector.step(step).is_some();
                    untried = selector.choices.next();
                    if !works {
                        continue;
                    }
                    let (state, cost) = (selector.state, path.cost + worth(&selector, runs));
                    let outlook = self.outlook(&state, goal.as_ref(), &facts.soon) * load_worth;
                    let rank = cost + outlook + path.waiting.outlook;
                    if rank <= limit {
                        limit = limit.min(rank + HOPELESS * load_worth);
                        let latest = Some(Decision::Step(choices));
                        let waiting = path.waiting.clone();
                        next.push(Path { state, cost, rank, waiting, latest, trail: path.trail });
                    }
                }
            }
            self.keep_best(&mut next, block);
        }
    }

    fn leave(&mut self, block: Block) {
        let (search, region) = (self.search, self.region);
        for mut path in std::mem::take(&mut self.paths) {
            let mut edges = path.waiting.edges.clone();
            for edge in search.departures(region, block, path.state) {
                if edge.to == region.head {
                    path.cost += search.repair_cost(&edge, &self.entry);
                } else if region.of.is_none_or(|of| search.facts.loops.contains(of, edge.to)) {
                    edges.push(edge);
                }
            }
            path.waiting = self.waiting(edges);
            self.paths.push(path);
        }
    }

    fn waiting(&self, edges: Vec<Departure>) -> Rc<Waiting> {
        let outlook = |edge: &Departure| {
            let worth = self.search.load_worth(edge.from).min(self.search.load_worth(edge.to));
            self.outlook(
                &edge.state,
                self.search.inner_loop(self.region, edge.to).map(|it| &it.entry),
                &[],
            ) * worth
        };
        let (hash, outlook) = (FxBuildHasher.hash_one(&edges), edges.iter().map(outlook).sum());
        Rc::new(Waiting { edges, hash, outlook })
    }

    /// A guess at the loads and stores that a state will cause, less those that it will save.
    fn outlook(&self, state: &State, goal: Option<&State>, soon: &[Byte]) -> f64 {
        let expecting = || goal.into_iter().chain(self.region.of.map(|_| &self.entry));
        let mut total = 0.0;
        for register in REGISTERS {
            let held = state.get(register);
            if held == Data::NONE {
                continue;
            }
            let expected = expecting().find(|it| it.get(register) == held);
            let is_soon = soon.contains(&held.low);
            total -= match held.low.variable().map(|variable| self.search.facts.habits[variable]) {
                _ if expected.is_some() => 1.0,
                None if is_soon => 0.4,
                None => 0.02,
                Some(Habit::Pointer) if !register.is_wide() => 0.0,
                Some(Habit::InB) if register == Register::A => 0.3,
                Some(Habit::Any) if register.is_wide() => 0.4,
                Some(_) if is_soon => 0.7,
                Some(_) => 0.5,
            };
            let may_stay_dirty = expected.is_some_and(|it| it.dirty & lanes(register) != 0);
            if state.dirty & lanes(register) != 0 && !may_stay_dirty {
                total += if is_soon { 0.3 } else { 0.45 };
            }
        }
        total
    }

    fn keep_best(&mut self, next: &mut Vec<Path>, block: Block) {
        next.sort_by(|one, other| one.rank.total_cmp(&other.rank));
        let best = next.first().expect("every step can be selected").rank;
        let limit = best + HOPELESS * self.search.load_worth(block);
        let width = self.search.width(block);
        self.paths.clear();
        for mut path in next.drain(..) {
            if self.paths.len() == width || path.rank > limit {
                break;
            }
            let is_twin =
                |it: &Path| it.state == path.state && it.waiting.hash == path.waiting.hash;
            if !self.paths.iter().any(is_twin) {
                self.trail.extend(path.latest.take().map(|decision| (decision, path.trail)));
                path.trail = Some(self.trail.len() as u32 - 1);
                self.paths.push(path);
            }
        }
    }

    fn finish(self) -> Plan {
        let best = self.paths.iter().min_by(|one, other| one.cost.total_cmp(&other.cost));
        let best = best.expect("a path always survives");
        let places = std::iter::successors(best.trail, |&place| self.trail[place as usize].1);
        let mut decisions: Vec<_> = places.map(|place| self.trail[place as usize].0).collect();
        decisions.reverse();
        let last = self.region.blocks[self.region.blocks.len() - 1];
        let edges = self.search.departures(self.region, last, best.state).into_iter();
        let back = edges.filter(|edge| edge.to == self.region.head);
        let returning = back.map(|edge| edge.state.without_flags()).collect();
        Plan { entry: self.entry, cost: best.cost, decisions, returning }
    }
}
