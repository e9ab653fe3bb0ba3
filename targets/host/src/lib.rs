//! Terzet's reference target: the IR interpreter with a screen.

mod art;
mod canvas;
mod desktop;
mod listing;
mod machine;
mod raster;

pub use listing::ir_listing;

use listing::Addresses;
use machine::{HostMachine, Intrinsic};
use terzet_backend::delivery::{Delivery, Refusal, Route};
use terzet_backend::{
    Appearance, BuildError, Display, Image, Job, Listing, Machine, OutputFile, Target, Usage,
};
use terzet_ir::analysis::CallGraph;
use terzet_ir::art::{Artwork, Converted};
use terzet_ir::{Foreign, Op, Program, Type};
use terzet_passes::{Cost, TargetInfo};

pub struct Host;

impl Target for Host {
    fn name(&self) -> &'static str {
        "host"
    }

    fn appearance(&self) -> Appearance {
        Appearance { name: "the host", display: Display::Lcd, keys: Default::default() }
    }

    fn target_info(&self) -> TargetInfo {
        TargetInfo {
            word: Type::I32,
            narrow_is_cheaper: true,
            register_bytes: 256,
            accumulator: false,
            cheap_ordering: true,
            cheap_tables: false,
            binary_cost: |_, _, _| Some(Cost { time: 10, size: 10 }),
            selects_bulk: |_, _| true,
            call_cost: Cost { time: 20, size: 20 },
            rom_bytes: 1 << 20,
            inline_limit: 40,
            unroll_limit: 0,
            instruction_bytes: 1,
            structured: false,
            passes: &[],
        }
    }

    fn convert(&self, artwork: &Artwork) -> Result<Converted, BuildError> {
        Ok(art::convert(artwork))
    }

    fn deliver(&self, _: &str, _: &[OutputFile], _: Route<'_>) -> Result<Delivery, Refusal> {
        Err(Refusal::new("the host is not a machine", "choose another `--target`"))
    }

    fn build(&self, job: Job<'_>) -> Result<Box<dyn Image>, BuildError> {
        let program = job.program;
        let graph = CallGraph::of(&program);
        let intrinsics = intrinsics(&program, &graph)?;
        let (listing, addresses) = listing::list(&program, &graph);
        Ok(Box::new(HostImage { program, intrinsics, listing, addresses }))
    }
}

struct HostImage {
    program: Program,
    intrinsics: std::collections::BTreeMap<Foreign, Intrinsic>,
    listing: Listing,
    addresses: Addresses,
}

impl Image for HostImage {
    fn files(&self) -> &[OutputFile] {
        &[]
    }

    fn usage(&self) -> &[Usage] {
        &[]
    }

    fn listing(&self) -> &Listing {
        &self.listing
    }

    fn boot(&self, seed: u16) -> Box<dyn Machine + '_> {
        Box::new(HostMachine::new(self, seed))
    }
}

fn intrinsics(
    program: &Program,
    graph: &CallGraph,
) -> Result<std::collections::BTreeMap<Foreign, Intrinsic>, BuildError> {
    let insts = graph.bottom_up().iter().flat_map(|&func| program.functions[func].insts());
    insts
        .filter_map(|inst| {
            if let Op::Foreign(callee, _) = inst.op { Some((callee, inst.span)) } else { None }
        })
        .map(|(callee, span)| {
            let data = &program.foreigns[callee];
            let intrinsic = Intrinsic::declared_as(data).ok_or_else(|| BuildError::At {
                span,
                message: format!(
                    "the host cannot run `{}`, which is not written in Terzet",
                    data.name
                ),
                help: Some("name the machine that it is written for, with `--target`".into()),
            })?;
            Ok((callee, intrinsic))
        })
        .collect()
}
