//! From generated code and linked assembly to the finished files.

use crate::assembler::{self, error};
use crate::codegen::{Generated, StackUse};
use crate::elf::ObjectFile;
use crate::emulator::{Console, DisplayMarks, Landmarks, Traced};
use crate::link::{LIST_END, Layout, LinkError, VARIABLES_END};
use crate::memory_map::{RAM, RAM_BYTES};
use crate::print::{LIST_NAME, Printer};
use crate::unit::{INTERRUPT, Section, Unit, fault_label};
use crate::{codegen, header, inline, stack};
use itertools::Itertools;
use rustc_hash::FxHashSet;
use std::sync::LazyLock;
use terzet_backend::{
    AssemblyFile, BuildError, Image, Job, Listing, Machine, NoSources, OutputFile, Part, PartKind,
    SourceLines, Stop, Usage, chain_of_calls, largest,
};
use terzet_ir::{Fault, Program, Span};

/// Start-up is the first object, the game the second, and linked assembly follows.
const GAME: usize = 1;
/// Start-up's call of the game.
const RETURN_ADDRESS: u32 = 2;
/// An IRQ pushes every register.
const INTERRUPT_FRAME: u32 = 12;

/// Twice what a frame has time to draw, so that a new scene can be staged beside the old.
const LONGEST_LIST: u32 = 720;
const DRAW_LIST: &str = "via_draw_list";

pub struct Cartridge {
    /// `.s`, `.o` and `.bin`.
    files: [OutputFile; 3],
    usage: Vec<Usage>,
    /// Few builds want it.
    listing: LazyLock<Listing, Box<dyn FnOnce() -> Listing + Send>>,
    landmarks: Landmarks,
}

impl Cartridge {
    pub fn build(mut job: Job<'_>) -> Result<Cartridge, BuildError> {
        let routines = inline::routines(&mut job.program)?;
        let linked = job.assembly.iter().map(|file| parse(file, job.sources));
        let mut linked: Vec<_> = linked.collect::<Result<_, _>>()?;
        export_what_the_game_calls(&job.program, &mut linked);
        let outline = Outline::of(&job.program);
        let mut generated = codegen::generate(job.program)?;
        let mut units =
            vec![startup(&outline.title_page, job.name), std::mem::take(&mut generated.unit)];
        inline::splice(&routines, &mut units[GAME]);
        units.extend(routines.into_iter().map(|routine| routine.unit));
        units.extend(linked);
        units.push(built_in("bulk.s", include_str!("bulk.s")));

        let mut elf_files: Vec<_> = units.iter_mut().map(assemble).collect::<Result<_, _>>()?;
        let read = |bytes: &Vec<u8>| ObjectFile::read(bytes).map_err(too_large);
        let objects: Vec<_> = elf_files.iter().map(read).collect::<Result<_, _>>()?;
        let mut layout = Layout::new(&objects).map_err(|error| locate(error, &units))?;
        let list = outline.list_bytes.map(|bytes| bytes + outline.kept_bytes);
        let list = list.filter(|_| layout.address(GAME, DRAW_LIST).is_some());
        let stack = stack_part(&units, &layout, &generated);
        let usage = usage(&layout, list.unwrap_or(0), &stack).map_err(|error| match &error {
            // Past the address space, there are no addresses to list.
            BuildError::OverLimit { usage, .. } if usage.used > u16::MAX.into() => error,
            _ => error.listed(|| Printer::new(&units, &layout).listing(list, Some(stack))),
        })?;
        let [.., stack] = &usage;
        let spare = stack.limit - stack.used;
        let list_room =
            list.map_or(0, |least| (LONGEST_LIST + outline.kept_bytes).clamp(least, least + spare));
        layout.reserve_list(list_room);
        let printer = Printer::new(&units, &layout);
        let rom = layout.rom().map_err(|error| locate(error, &units))?;

        let assembly = printer.assembly(job.name, &rom, job.sources);
        let files = [
            OutputFile { extension: "s", bytes: assembly.into() },
            OutputFile { extension: "o", bytes: elf_files.swap_remove(GAME) },
            OutputFile { extension: "bin", bytes: rom },
        ];
        let landmarks = outline.landmarks(&layout, &generated);
        let listing = LazyLock::new(Box::new(move || {
            let Ok(mut layout) = Layout::new(&objects) else { unreachable!("they linked before") };
            layout.reserve_list(list_room);
            Printer::new(&units, &layout).listing(list, None)
        }) as _);
        Ok(Cartridge { files, usage: usage.into(), listing, landmarks })
    }

    pub fn console(&self, seed: u16) -> Console<'_> {
        let [.., rom] = &self.files;
        Console::new(&rom.bytes, &self.landmarks, seed)
    }
}

impl Image for Cartridge {
    fn files(&self) -> &[OutputFile] {
        &self.files
    }

    fn usage(&self) -> &[Usage] {
        &self.usage
    }

    fn listing(&self) -> &Listing {
        &self.listing
    }

    fn boot(&self, seed: u16) -> Box<dyn Machine + '_> {
        Box::new(self.console(seed))
    }
}

/// What the emulator and the linker need from the IR, which the code generator consumes.
struct Outline {
    tick: Option<String>,
    field_bytes: Vec<u32>,
    /// What the layer's `budget.terz` asks for the display list.
    list_bytes: Option<u32>,
    /// What `keeping.terz` takes from the end of the list's room.
    kept_bytes: u32,
    /// The game's `CARTRIDGE`, as the layer's `title.terz` has it.
    title_page: Vec<u8>,
}

impl Outline {
    fn of(program: &Program) -> Outline {
        let values = |name| program.fields.values().find(|it| it.name == name).map(|it| &it.init);
        Outline {
            tick: program.foreigns.values().find(|it| it.ends_tick).map(|it| it.name.clone()),
            field_bytes: program.fields.values().map(|field| field.ty.bytes()).collect(),
            list_bytes: values("scene_bytes_required").and_then(|it| it.first().copied()),
            kept_bytes: values("kept_bytes_required").map_or(0, |it| it.iter().sum()),
            title_page: values("cartridge_title_page")
                .into_iter()
                .flatten()
                .map(|&it| it as u8)
                .collect(),
        }
    }

    fn landmarks(&self, layout: &Layout<'_>, generated: &Generated) -> Landmarks {
        let address = |name: &str| layout.address(GAME, name).map(|address| address as u16);
        let traced = generated.traced.iter().filter_map(|(&field, home)| {
            let address = address(home.address.symbol.as_ref()?)?;
            let address = address.wrapping_add(home.address.offset as u16);
            let bytes = self.field_bytes[field.as_u32() as usize] as u16;
            Some((field, Traced { address, stride: home.stride, bytes }))
        });
        let faults = Fault::ALL.map(|fault| (fault_label(fault), Stop::Fault(fault)));
        let halts = ["terzet_halt", "terzet_linger"].map(|label| (label, Stop::Halt));
        let stops = faults.into_iter().chain(halts);
        let display = || {
            Some(DisplayMarks {
                mode_begins: address("via_mode_begins")?,
                frame_begins: address("via_frame_begins")?,
                scene_ends: address("via_scene_ends")?,
                frames_passed: address("via_frames_passed")?,
                list_bytes: layout.bound(LIST_END) - layout.bound(VARIABLES_END) - self.kept_bytes,
            })
        };
        let list_end = layout.bound(LIST_END) as u16;
        Landmarks {
            kept: list_end - self.kept_bytes as u16..list_end,
            has_eeprom: address("via_wire_reset").is_some(),
            tick: self.tick.as_deref().and_then(address),
            stops: stops.filter_map(|(label, stop)| Some((address(label)?, stop))).collect(),
            variables_end: list_end,
            display: display(),
            traced: traced.collect(),
        }
    }
}

/// A file that the user cannot see has no places to point to.
fn parse(file: &AssemblyFile<'_>, sources: &dyn SourceLines) -> Result<Unit, BuildError> {
    let mut unit = assembler::parse(file, sources)?;
    if file.file == AssemblyFile::BUILT_IN {
        for item in unit.sections.iter_mut().flat_map(|section| &mut section.items) {
            item.span = Span::default();
        }
    }
    Ok(unit)
}

/// Vide and asm6809 have no linker, so a file that was written for them exports nothing.
fn export_what_the_game_calls(program: &Program, linked: &mut [Unit]) {
    let is_exported = |name: &str| linked.iter().any(|unit| unit.exports.contains(name));
    let called = program.foreigns.values().map(|it| it.name.as_str());
    let wanted: FxHashSet<_> = called.filter(|name| !is_exported(name)).collect();
    for Unit { sections, exports } in linked.iter_mut().filter(|unit| unit.exports.is_empty()) {
        let labels = sections.iter().flat_map(Section::labels).map(|(label, _)| label);
        exports.extend(labels.filter(|label| wanted.contains(&***label)).cloned());
    }
}

fn built_in(name: &'static str, text: &'static str) -> Unit {
    parse(&AssemblyFile::built_in(name, text), &NoSources).expect("our own assembly is sound")
}

fn startup(title_page: &[u8], game: &str) -> Unit {
    let mut unit = built_in("startup.s", include_str!("startup.s"));
    unit.sections[0].items.splice(0..0, header::items(title_page, game));
    unit
}

fn assemble(unit: &mut Unit) -> Result<Vec<u8>, BuildError> {
    assembler::relax(unit);
    assembler::encode(unit)?.write().map_err(too_large)
}

fn too_large(cause: impl std::fmt::Display) -> BuildError {
    error(Span::default(), format!("the program does not fit in an object file: {cause}"), None)
}

fn locate(failure: LinkError, units: &[Unit]) -> BuildError {
    let LinkError { id, offset, message, help } = failure;
    let items = units[id.object].sections[id.section].offsets();
    let mut reaching =
        items.filter(|(item, start)| *start == offset || start + item.statement.bytes() > offset);
    error(reaching.next().map_or(Span::default(), |(item, _)| item.span), message, help)
}

/// The deepest that the stack gets, named after the calls that take it there.
fn stack_part(units: &[Unit], layout: &Layout<'_>, generated: &Generated) -> Part {
    let mut roots = vec![(&generated.stack, RETURN_ADDRESS)];
    if layout.address(GAME, INTERRUPT).is_some() {
        roots.push((&generated.interrupt_stack, INTERRUPT_FRAME));
    }
    let assembly = stack::assembly_stack(units, GAME + 1, layout);
    let bytes = roots.iter().map(|(calls, entry)| calls.bytes + entry + assembly).sum();
    let chain = |calls: &StackUse| chain_of_calls(calls.chain.iter().map(String::as_str));
    let chains = roots.iter().map(|root| chain(root.0)).filter(|it| !it.is_empty()).join("; ");
    let name = if chains.is_empty() { "stack".into() } else { format!("stack ({chains})") };
    Part::new(&name, PartKind::System, None, bytes)
}

/// Variables, the display list and the stack share the RAM, so they run out of it together.
fn usage(layout: &Layout<'_>, list_bytes: u32, stack: &Part) -> Result<[Usage; 3], BuildError> {
    let rom = layout.rom_usage()?;
    layout.direct_page_usage()?;
    let variables = layout.bound(VARIABLES_END) - u32::from(RAM.start) + list_bytes;
    let ram = |used| Usage { resource: "RAM", used, limit: RAM_BYTES, unit: "bytes" };
    ram(variables + stack.bytes).checked(|| {
        let others = [(LIST_NAME, list_bytes), (&stack.name, stack.bytes)];
        let others = largest(others.into_iter().filter(|&(_, bytes)| bytes > 0));
        [layout.largest(|section| section.area.is_ram()), others].concat()
    })?;
    let limit = RAM_BYTES - variables;
    Ok([rom, ram(variables), Usage { resource: "stack", used: stack.bytes, limit, unit: "bytes" }])
}
