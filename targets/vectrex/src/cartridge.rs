//! From generated code and linked assembly to the finished files.

use crate::assembler::{self, error};
use crate::codegen::{Generated, StackUse};
use crate::elf::ObjectFile;
use crate::emulator::{Console, DisplayMarks, Landmarks, Traced};
use crate::link::{LIST_END, Layout, LinkError, VARIABLES_END};
use crate::memory_map::{RAM, RAM_BYTES};
use crate::print::{LIST_NAME, Printer};
use crate::unit::{INTERRUPT, Unit, fault_label};
use crate::{codegen, header, inline, stack};
use terzet_backend::{
    AssemblyFile, BuildError, Image, Job, Listing, Machine, OutputFile, Stop, Usage,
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
    listing: Listing,
    landmarks: Landmarks,
}

impl Cartridge {
    pub fn build(mut job: Job<'_>) -> Result<Cartridge, BuildError> {
        let routines = inline::routines(&mut job.program)?;
        let linked: Vec<_> = job.assembly.iter().map(parse).collect::<Result<_, _>>()?;
        let outline = Outline::of(&job.program);
        let mut generated = codegen::generate(job.program)?;
        let mut units = vec![startup(job.name), std::mem::take(&mut generated.unit)];
        inline::splice(&routines, &mut units[GAME]);
        units.extend(routines.into_iter().map(|routine| routine.unit));
        units.extend(linked);

        let mut elf_files: Vec<_> = units.iter_mut().map(assemble).collect::<Result<_, _>>()?;
        let read = |bytes: &Vec<u8>| ObjectFile::read(bytes).map_err(too_large);
        let objects: Vec<_> = elf_files.iter().map(read).collect::<Result<_, _>>()?;
        let mut layout = Layout::new(&objects).map_err(|error| locate(error, &units))?;
        let list = outline.list_bytes.filter(|_| layout.address(GAME, DRAW_LIST).is_some());
        let usage = usage(&units, &layout, &generated, list.unwrap_or(0));
        let usage = usage.map_err(|error| match &error {
            // Past the address space, there are no addresses to list.
            BuildError::OverLimit { usage, .. } if usage.used > u16::MAX.into() => error,
            _ => error.listed(|| Printer::new(&units, &layout).listing(list)),
        })?;
        let [.., stack] = &usage;
        let spare = stack.limit - stack.used;
        layout.reserve_list(list.map_or(0, |least| LONGEST_LIST.clamp(least, least + spare)));
        let printer = Printer::new(&units, &layout);
        let rom = layout.rom().map_err(|error| locate(error, &units))?;

        let files = [
            OutputFile { extension: "s", bytes: printer.assembly(job.name, job.sources).into() },
            OutputFile { extension: "o", bytes: elf_files.swap_remove(GAME) },
            OutputFile { extension: "bin", bytes: rom },
        ];
        let landmarks = outline.landmarks(&layout, &generated);
        Ok(Cartridge { files, usage: usage.into(), listing: printer.listing(list), landmarks })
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
}

impl Outline {
    fn of(program: &Program) -> Outline {
        let asked = program.fields.values().find(|it| it.name == "scene_bytes_required");
        Outline {
            tick: program.foreigns.values().find(|it| it.ends_tick).map(|it| it.name.clone()),
            field_bytes: program.fields.values().map(|field| field.ty.bytes()).collect(),
            list_bytes: asked.and_then(|field| field.init.first().copied()),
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
                list_ends: address("via_list_ends")?,
                frames_passed: address("via_frames_passed")?,
                list_bytes: layout.bound(LIST_END) - layout.bound(VARIABLES_END),
            })
        };
        Landmarks {
            tick: self.tick.as_deref().and_then(address),
            stops: stops.filter_map(|(label, stop)| Some((address(label)?, stop))).collect(),
            variables_end: layout.bound(LIST_END) as u16,
            display: display(),
            traced: traced.collect(),
        }
    }
}

/// A file that the user cannot see has no places to point to.
fn parse(file: &AssemblyFile<'_>) -> Result<Unit, BuildError> {
    let mut unit = assembler::parse(file)?;
    if file.file == AssemblyFile::BUILT_IN {
        for item in unit.sections.iter_mut().flat_map(|section| &mut section.items) {
            item.span = Span::default();
        }
    }
    Ok(unit)
}

fn startup(game: &str) -> Unit {
    let file = AssemblyFile::built_in("startup.s", include_str!("startup.s"));
    let mut unit = parse(&file).expect("start-up is sound");
    unit.sections[0].items.splice(0..0, header::items(game));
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

/// Variables and the stack share the RAM, so the stack's limit is what the variables leave.
fn usage(
    units: &[Unit],
    layout: &Layout<'_>,
    generated: &Generated,
    list_bytes: u32,
) -> Result<[Usage; 3], BuildError> {
    let rom = layout.rom_usage()?;
    layout.direct_page_usage()?;
    let variables = layout.bound(VARIABLES_END) - u32::from(RAM.start) + list_bytes;
    let largest_variables = || {
        let list = (list_bytes > 0).then(|| format!("{LIST_NAME}: {list_bytes} bytes"));
        list.into_iter().chain(layout.largest(|section| section.area.is_ram())).collect::<Vec<_>>()
    };
    let ram = Usage { resource: "RAM", used: variables, limit: RAM_BYTES, unit: "bytes" }
        .checked(largest_variables)?;

    let mut roots = vec![(&generated.stack, RETURN_ADDRESS)];
    if layout.address(GAME, INTERRUPT).is_some() {
        roots.push((&generated.interrupt_stack, INTERRUPT_FRAME));
    }
    let assembly = stack::assembly_stack(units, GAME + 1, layout);
    let depth = |(calls, entry): &(&StackUse, u32)| calls.bytes + entry + assembly;
    let used = roots.iter().map(depth).sum();
    let stack = Usage { resource: "stack", used, limit: RAM_BYTES - variables, unit: "bytes" };
    let stack = stack.checked(|| {
        let chains = roots.iter().map(|it| {
            format!(
                "{}: {} bytes",
                terzet_backend::chain_of_calls(it.0.chain.iter().map(String::as_str)),
                depth(it)
            )
        });
        chains.chain(largest_variables()).collect()
    })?;
    Ok([rom, ram, stack])
}
