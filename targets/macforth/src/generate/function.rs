//! Turns one function into its words.

use super::dictionary::{CELL_BYTES, Dictionary};
use super::graph::{End, Graph, Operand};
use super::homes::{Homes, choose_homes};
use super::idioms::{keep_if_true, nest_tests};
use super::lives::{Lives, Role};
use super::operands::Home;
use super::peephole::{peephole, shrink};
use super::reindex::Notes;
use super::schedule::{Schedule, Task, schedule};
use super::shape::Shape;
use super::shuffle::Slot;
use super::structure::{Code, structure};
use super::{lower::lower, order::order, webs::coalesce};
use crate::threaded::{Body, Origin, Word};
use cranelift_entity::SecondaryMap;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use terzet_ir::analysis::{Cfg, Loops};
use terzet_ir::{Block, Func, Function, Type};
use terzet_passes::{BlockFrequency, Facts};

/// The characters that a stack comment has for its parameters.
const LONGEST_PARAMS: usize = 44;
/// How many rounds the search for homes may take in a function with hot code, and in any other.
const ROUNDS: [usize; 2] = [40, 12];

/// Returns the most cells that the function keeps on the data stack.
pub fn define_function(
    dictionary: &mut Dictionary,
    func: Func,
    facts: &Facts,
    notes: &Notes,
    rates: &BlockFrequency,
) -> usize {
    let mut function = dictionary.program.functions[func].clone();
    let shape = Shape::of(&mut function, facts, dictionary.program, notes);
    let cfg = Cfg::of(&function);
    let (mut graph, signature) = lower(func, &function, &cfg, &shape, facts, dictionary);
    order(&mut graph, &cfg);
    coalesce(&mut graph, &cfg, &shape);

    // Homes are chosen for speed even in rare functions, and with an eye on size even in hot ones.
    let calls = rates.calls(func).max(f32::MIN_POSITIVE);
    let each_tick = rates.blocks(dictionary.program, func, &function, &cfg, &Loops::of(&cfg));
    let (mut weights, mut origins) = (SecondaryMap::new(), SecondaryMap::<Block, Origin>::new());
    for &block in cfg.order() {
        weights[block] = f64::from(each_tick[block] / calls * calls.clamp(0.25, 4.0));
        origins[block] =
            Origin { span: graph.nodes[block].span, runs: each_tick[block], spelling: None };
    }
    let lives = Lives::of(&graph, &cfg, &shape);
    let task = Task {
        graph: &graph,
        cfg: &cfg,
        shape: &shape,
        lives,
        weights,
        is_source: dictionary.is_source,
    };
    let is_cold = origins.values().all(|origin| !origin.is_hot());
    let mut homes = choose_homes(&task, ROUNDS[usize::from(is_cold)]);
    define_variables(dictionary, &function, &task, &mut homes);
    let schedule = schedule(&task, &homes);

    let mut define = |name: &str, effect: String, code: Code, span| -> Word {
        let steps = shrink(keep_if_true(nest_tests(peephole(code))));
        let effect = effect.split_whitespace().join(" ").replace(['_', '.'], "-");
        dictionary.define_colon(name, &effect, Some(func), steps, span)
    };
    let code = structure(
        &task,
        &with_origins(&task, &schedule, &origins),
        &origins,
        &mut |header, targets, code| {
            define(
                &format!("{} loop", function.name),
                loop_effect(&task, &schedule, header, targets),
                code,
                origins[header].span,
            )
        },
    );
    let word = define(&function.name, effect(&function, &graph), code, function.span);
    dictionary.add_function(func, word, signature);
    let widest =
        graph.nodes.values().flat_map(|node| &node.operations).map(|it| it.inputs.len()).max();
    schedule.height.max(graph.params.len()) + widest.unwrap_or(0)
}

/// Items of one name share a variable where their lives do not overlap.
fn define_variables(
    dictionary: &mut Dictionary,
    function: &Function,
    task: &Task,
    homes: &mut Homes,
) {
    let extents = &task.lives.extents;
    let mut variables = FxHashMap::<&str, Vec<(Word, usize)>>::default();
    for (item, home) in homes.iter_mut().sorted_by_key(|(item, _)| extents[*item].start) {
        let Home::Variable(word) = home else { continue };
        let name = task.graph.items[item].label().unwrap_or("value");
        let namesakes = variables.entry(name).or_default();
        *word = match namesakes.iter().position(|&(_, end)| end <= extents[item].start) {
            Some(free) => namesakes.swap_remove(free).0,
            None => {
                let (name, body) =
                    (format!("{} {name}", function.name), Body::Variable { bytes: CELL_BYTES });
                dictionary.define(&name, "-- addr", body, function.span)
            }
        };
        namesakes.push((*word, extents[item].end));
    }
}

fn with_origins(
    task: &Task,
    schedule: &Schedule,
    origins: &SecondaryMap<Block, Origin>,
) -> SecondaryMap<Block, Code> {
    let mut code = SecondaryMap::new();
    for &block in task.cfg.order() {
        let operations = &task.graph.nodes[block].operations;
        let steps = schedule.code[block].iter().map(|&(step, position)| {
            let operation = operations.get(position - task.lives.starts[block]);
            let span = operation.map_or(origins[block].span, |operation| operation.span);
            (step, Origin { span, ..origins[block] })
        });
        code[block] = steps.collect();
    }
    code
}

fn type_name(ty: Type) -> &'static str {
    if ty == Type::Bool { "flag" } else { "n" }
}

fn effect(function: &Function, graph: &Graph) -> String {
    let params = function.params().iter().map(|&param| {
        let data = &function.vars[param];
        data.name.as_deref().unwrap_or(type_name(data.ty))
    });
    // A long comment names a struct's members alone.
    let is_long = params.clone().map(|name| name.len() + 1).sum::<usize>() > LONGEST_PARAMS;
    let mut params =
        params.map(|name| name.rsplit_once('.').filter(|_| is_long).map_or(name, |it| it.1));
    let named = graph.nodes.values().find_map(|node| match node.end {
        End::Return(value) => graph.items[value?.item()?].name.as_deref(),
        _ => None,
    });
    let result =
        function.result.map(|ty| named.filter(|_| ty != Type::Bool).unwrap_or(type_name(ty)));
    format!("{} -- {}", params.join(" "), result.unwrap_or(""))
}

/// The stack comment of a loop's word. It leaves out the cells that the loop never touches.
fn loop_effect(task: &Task, schedule: &Schedule, header: Block, targets: &[Block]) -> String {
    let before = &schedule.layouts[header];
    let untouched = before.iter().enumerate().take_while(|&(position, &slot)| {
        let of = task.shape.loops.headed_by(header).zip(slot.and_then(Operand::item));
        of.is_some_and(|(of, item)| task.lives.role(of, item) == Role::Ignored)
            && targets.iter().all(|&target| schedule.layouts[target].get(position) == Some(&slot))
    });
    let untouched = untouched.count();
    let names = |stack: &[Slot]| {
        let name = |slot: Slot| task.graph.items[slot?.item()?].label();
        stack[untouched..].iter().map(|&slot| name(slot).unwrap_or("n")).join(" ")
    };
    let mut outcomes = targets.iter().enumerate().map(|(number, &target)| {
        let mark = match targets.len() {
            1 => String::new(),
            2 => (number == 0).to_string(),
            _ => number.to_string(),
        };
        format!("{} {mark}", names(&schedule.layouts[target]))
    });
    let counted = task.shape.headed_by(header).and_then(|shape| shape.counted.as_ref());
    let bounds =
        if counted.is_some_and(|counted| counted.bounds.is_none()) { "limit start" } else { "" };
    format!("{} {bounds} -- {}", names(before), outcomes.join(" | "))
}
