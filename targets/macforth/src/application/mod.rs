//! The stand-alone application: the threaded program as tokens on our kernel, in a resource fork.

mod data;
mod fuse;
mod join;
mod limits;
mod link;
#[cfg(test)]
mod tests;
mod thread;

use crate::depths::{Extra, deepest_chain};
use crate::formats::resources;
use crate::kernel::startup::{self, Block, PIECE, PIECE_BYTES};
use crate::kernel::{Action, Intrinsic};
use crate::m68000::assemble;
use crate::threaded::{Body, Threaded, Word};
pub use data::Data;
use itertools::Itertools;
use link::Linker;
use rustc_hash::FxHashMap;
use terzet_backend::{BuildError, Listing, Usage};
use terzet_ir::{Field, Program, Type};

pub struct Application {
    pub resource_fork: Vec<u8>,
    /// Its addresses are offsets in the program's block. The loader is listed after that.
    pub listing: Listing,
    pub usage: Vec<Usage>,
    pub landmarks: Landmarks,
}

/// How deep the program's stacks get.
pub struct Depths {
    pub return_bytes: u32,
    pub data_bytes: u32,
}

/// What the emulator watches, as offsets in the program's block.
pub struct Landmarks {
    /// The routines of the tokens that end a tick, halt and fault.
    pub tick: Option<u32>,
    pub halt: Option<u32>,
    pub fault: Option<u32>,
    /// Everything below this is code or a table, and is never written.
    pub variables: u32,
    /// The return stack must not grow below this.
    pub return_stack: u32,
    pub fields: FxHashMap<Field, (u32, Type)>,
}

/// A program that is short of memory gives up speed for room.
pub fn build(
    title: &str,
    threaded: &Threaded,
    program: &Program,
) -> Result<Application, BuildError> {
    let build = |room| build_within(title, threaded, program, room);
    build(join::MOST_BYTES).or_else(|_| build(join::MOST_BYTES / 4)).or_else(|_| build(0))
}

/// `room` is for the routines of joined tokens.
fn build_within(
    title: &str,
    threaded: &Threaded,
    program: &Program,
    room: u32,
) -> Result<Application, BuildError> {
    let intrinsics = intrinsics(threaded, program)?;
    let return_bytes = deepest_chain(threaded, Extra::default()).bytes;
    let depths = Depths { return_bytes, data_bytes: threaded.data_bytes };
    let data = Data::lay_out(threaded);
    let colons = threaded.words.iter().filter_map(|(word, definition)| match &definition.body {
        Body::Colon { steps, .. } => Some((word, thread::thread(steps, &data, &intrinsics))),
        _ => None,
    });
    let mut colons = colons.collect_vec();
    join::join(&mut colons, room);

    let mut linker = Linker::new(threaded, &colons, title);
    colons.iter().for_each(|(word, colon)| linker.add_colon(*word, colon));
    let first_token = linker.here();
    linker.add_outermost_thread();
    let data_start = linker.here();
    linker.add_tables(&data);
    let usage = limits::check(threaded, &linker.sections, data_start, data.bytes, &depths)?;

    let return_stack = data_start + data.bytes;
    let fields = threaded.fields.iter().map(|(&field, &word)| {
        (field, (data_start + data.offsets[word], program.fields[field].ty))
    });
    let landmarks = Landmarks {
        tick: linker.routine(Action::Intrinsic(Intrinsic::Wait)),
        halt: linker.routine(Action::Halt),
        fault: linker.routine(Action::Fault),
        variables: data_start + data.table_bytes,
        return_stack,
        fields: fields.collect(),
    };
    let block = Block {
        stored_bytes: linker.here(),
        bytes: return_stack + limits::return_stack_bytes(&depths),
        data_origin: data_start + data.origin(),
        first_token,
    };
    let (loader, loader_sections) = assemble(&[startup::loader(&block)], block.bytes);
    let resource_fork = resources::write(&[
        (*b"CODE", vec![&startup::jump_table(), &loader]),
        (PIECE, linker.bytes.chunks(PIECE_BYTES).collect()),
    ]);
    let regions = limits::regions(threaded, &linker.sections, &data, data_start, &depths);
    linker.sections.extend(loader_sections);
    Ok(Application {
        resource_fork,
        listing: Listing { sections: linker.sections, regions, other_system: Some("MacForth") },
        usage,
        landmarks,
    })
}

fn intrinsics(
    threaded: &Threaded,
    program: &Program,
) -> Result<FxHashMap<Word, Intrinsic>, BuildError> {
    let foreigns = threaded.words.iter().filter_map(|(word, definition)| match definition.body {
        Body::Intrinsic(foreign) => Some((word, &program.foreigns[foreign])),
        _ => None,
    });
    foreigns
        .map(|(word, foreign)| {
            let intrinsic = Intrinsic::declared_as(foreign).ok_or_else(|| BuildError::At {
                span: foreign.span,
                message: format!("the Macintosh has no intrinsic `{}` of this type", foreign.name),
                help: Some("docs/macforth.md lists its intrinsics".into()),
            })?;
            Ok((word, intrinsic))
        })
        .collect()
}
