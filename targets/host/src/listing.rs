//! The IR as a listing, in which each instruction takes one byte and one cycle.

use cranelift_entity::SecondaryMap;
use terzet_backend::{Line, Listing, Section, SectionKind};
use terzet_ir::analysis::{CallGraph, Cfg};
use terzet_ir::text::Printer;
use terzet_ir::{Block, Func, Program};

/// Where each block starts.
pub type Addresses = SecondaryMap<Func, SecondaryMap<Block, u32>>;

/// Any program's IR, with its source positions.
pub fn ir_listing(program: &Program) -> Listing {
    list(program, &CallGraph::of(program)).0
}

pub fn list(program: &Program, graph: &CallGraph) -> (Listing, Addresses) {
    let printer = Printer::new(program);
    let (mut listing, mut addresses, mut address) = (Listing::default(), Addresses::new(), 0);
    for func in graph.top_down() {
        let function = &program.functions[func];
        let mut lines = Vec::new();
        for &block in Cfg::of(function).order() {
            let data = &function.blocks[block];
            addresses[func][block] = address;
            lines.push(Line { address, text: printer.label(func, block), ..Line::default() });
            let insts = data.insts.iter().map(|inst| (printer.inst(func, inst), inst.span));
            for (text, span) in
                insts.chain([(printer.terminator(&data.terminator), data.terminator_span)])
            {
                lines.push(Line {
                    address,
                    bytes: 1,
                    cycles: Some(1),
                    text,
                    span,
                    other_cycles: None,
                });
                address += 1;
            }
        }
        listing.sections.push(Section {
            name: function.name.clone(),
            kind: SectionKind::Function(func),
            lines,
        });
    }
    (listing, addresses)
}
