//! Gives everything its address, checks the machine's limits, and encodes the ROM.

use super::arrange::{arrange, shared_steps};
use super::startup::{MAIN, Startup, ZEROING_STEP};
use super::{Item, Piece, overlap};
use crate::code::*;
use crate::instruction::{Opcode, Reg};
use crate::storage::{Home, Homes};
use crate::survey::Survey;
use crate::{CALL_DEPTH_LIMIT, LOW_RAM, ROM_LIMIT, ROM_START};
use itertools::Itertools;
use std::collections::{BTreeMap, BTreeSet};
use terzet_backend::frames::{Slot, overlay};
use terzet_backend::{BuildError, Part, PartKind, SectionKind, Usage, chain_of_calls, largest};

pub struct Linked {
    pub code: Code,
    pub homes: Homes,
    pub pieces: Vec<Piece>,
    /// Variables lie below the ROM, or above it.
    pub variables: BTreeMap<Symbol, u32>,
    addresses: BTreeMap<Symbol, u32>,
    pub rom_bytes: u32,
    /// The bytes of variables below and above the ROM.
    ram_bytes: [u32; 2],
    /// The summed weights of the instructions, and half for each byte of data.
    pub price: f32,
}

/// The variables on one side of the ROM, with their offsets.
#[derive(Default)]
struct Bank {
    bytes: u32,
    symbols: Vec<(Symbol, u32)>,
}

pub fn link(survey: &Survey, code: Code, homes: Homes) -> Linked {
    let (mut front, mut functions, mut price) = (Vec::new(), Vec::new(), 0.0);
    for routine in code.routines.iter().rev() {
        let (arranged, name) = (arrange(routine), &survey.program.functions[routine.func].name);
        let kind = SectionKind::Function(routine.func);
        functions.push(Piece::new(name, kind, arranged.items));
        front.extend((!arranged.jumps.is_empty()).then(|| Piece::new(name, kind, arranged.jumps)));
        price += arranged.price;
    }
    functions.extend(shared_steps(&code));
    let named = symbols_named(functions.iter().chain(&front));
    front.extend(code_tables(&code, &named));
    drop_idle_functions(&mut functions, &front);
    run_into_tail_calls(&mut functions);
    if !front.is_empty() {
        let jump = Item::bare(Instruction::to(Opcode::Jump, MAIN.into()));
        front.insert(0, Piece::new("start-up", SectionKind::System, vec![jump]));
    }
    let mut data = constants(&code, &named);
    overlap::overlap(&mut data, functions.iter());
    let (banks, mut startup) = place_variables(survey, &code, &mut data);
    startup.set_residents(initial_registers(survey, &homes));
    let startup = Piece::new("start-up", SectionKind::System, startup.items);
    price +=
        front.iter().chain([&startup]).chain(&data).map(Piece::bytes).sum::<u32>() as f32 / 2.0;

    let mut pieces = front.into_iter().chain([startup]).chain(functions).chain(data).collect_vec();
    let (mut addresses, end) = place_pieces(&mut pieces);
    let ram_bytes = [banks[0].bytes, banks[1].bytes];
    let variables: BTreeMap<_, _> = (banks.into_iter().zip([LOW_RAM.start.into(), end]))
        .flat_map(|(bank, start)| bank.symbols.into_iter().map(move |(it, at)| (it, start + at)))
        .collect();
    addresses.extend(&variables);
    let rom_bytes = end - u32::from(ROM_START);
    Linked { code, homes, pieces, variables, addresses, rom_bytes, ram_bytes, price }
}

/// The tables do without the functions that only return. The entry comes first.
fn drop_idle_functions(functions: &mut Vec<Piece>, tables: &[Piece]) {
    let (named, entry) = (symbols_named(functions.iter().chain(tables)), functions[0].label());
    let is_wanted = |label| Some(label) == entry || named.contains(&label);
    functions.retain(|piece| piece.bytes() > 2 || piece.label().is_some_and(is_wanted));
}

/// Puts a function straight after one that ends with a jump to it, and drops the jump.
fn run_into_tail_calls(functions: &mut Vec<Piece>) {
    let numbers: BTreeMap<_, _> = functions.iter().map(Piece::label).zip(0..).skip(1).collect();
    let (mut next, mut is_follower) = (vec![None; functions.len()], vec![false; functions.len()]);
    for (number, piece) in functions.iter_mut().enumerate() {
        let mut code = piece.items.iter().rev().filter_map(Item::instruction);
        let jump = code.next().filter(|it| it.opcode == Opcode::Jump).and_then(|it| it.address);
        let is_guarded = code.next().is_none_or(|it| it.opcode.opposite().is_some());
        if let Some(&callee) = jump.and_then(|to| numbers.get(&Some(to.symbol)))
            && !is_guarded
            && !is_follower[callee]
            && matches!(piece.items.last(), Some(Item::Instruction { .. }))
        {
            piece.items.pop();
            (next[number], is_follower[callee]) = (Some(callee), true);
        }
    }
    let heads = (0..functions.len()).filter(|&number| !is_follower[number]);
    let order = heads.flat_map(|head| std::iter::successors(Some(head), |&number| next[number]));
    let mut pieces = std::mem::take(functions).into_iter().map(Some).collect_vec();
    functions.extend(order.filter_map(|number| pieces[number].take()));
}

fn symbols_named<'a>(pieces: impl Iterator<Item = &'a Piece>) -> BTreeSet<Symbol> {
    let named =
        pieces.flat_map(|piece| &piece.items).filter_map(|item| item.instruction()?.address);
    named.map(|address| address.symbol).collect()
}

/// Dispatchers come first, since their `jump0` must name an address below 0x300. Lists of calls
/// come early so that no number, however wild, takes I past the end of memory.
fn code_tables(code: &Code, named: &BTreeSet<Symbol>) -> Vec<Piece> {
    let (mut dispatchers, mut lists) = (Vec::new(), Vec::new());
    for (area, data) in code.areas.iter().filter(|(area, _)| named.contains(&Symbol::Area(*area))) {
        let mut items = vec![Item::Label(Symbol::Area(area))];
        let (pieces, opcode, callees) = match &data.contents {
            Contents::Dispatcher(callees) => {
                let jumps = Address::from(Symbol::Area(area)).plus(2);
                items.push(Item::bare(Instruction::to(Opcode::JumpIndexed, jumps)));
                (&mut dispatchers, Opcode::Jump, callees)
            }
            Contents::Calls(callees) => (&mut lists, Opcode::Call, callees),
            _ => continue,
        };
        let is_idle =
            |callee| code.routines.iter().any(|it| it.func == callee && it.does_nothing());
        // V0 is any callee's scratch.
        let entry = |&callee| match (is_idle(callee), opcode) {
            (true, Opcode::Call) => Item::bare(Instruction::xn(Opcode::Set, Reg::V0, 0)),
            (true, _) => Item::bare(Instruction::bare(Opcode::Return)),
            _ => Item::bare(Instruction::to(opcode, Symbol::Function(callee).into())),
        };
        items.extend(callees.iter().map(entry));
        pieces.push(Piece::new(&data.name, SectionKind::Routine, items));
    }
    dispatchers.into_iter().chain(lists).collect()
}

fn constants(code: &Code, named: &BTreeSet<Symbol>) -> Vec<Piece> {
    let piece = |(area, data): (Area, &AreaData)| match &data.contents {
        Contents::Constant(bytes) if named.contains(&Symbol::Area(area)) => {
            let items = vec![Item::Data(Symbol::Area(area), bytes.clone())];
            Some(Piece::new(&data.name, SectionKind::Data, items))
        }
        _ => None,
    };
    code.areas.iter().filter_map(piece).collect()
}

/// Fills the free memory below the ROM first. In each bank the zeroed variables come first, so that
/// one loop clears them. Adds the initial values to `data`.
fn place_variables(survey: &Survey, code: &Code, data: &mut Vec<Piece>) -> ([Bank; 2], Startup) {
    let (mut banks, mut startup) = ([Bank::default(), Bank::default()], Startup::new());
    let place = |banks: &mut [Bank; 2], bytes: u32, symbols: &[(Symbol, u32)]| {
        let bank = &mut banks[usize::from(banks[0].bytes + bytes > LOW_RAM.len() as u32)];
        let start = bank.bytes;
        bank.symbols.extend(symbols.iter().map(|&(symbol, offset)| (symbol, start + offset)));
        bank.bytes += bytes;
    };
    let (mut locals, mut slots, mut initialised) = (Vec::new(), Vec::new(), Vec::new());
    for (area, data) in code.areas.iter().sorted_by_key(|(_, data)| std::cmp::Reverse(data.bytes)) {
        match &data.contents {
            Contents::Zeroed => place(&mut banks, data.bytes, &[(Symbol::Area(area), 0)]),
            Contents::Initial(bytes) => initialised.push((area, bytes.clone())),
            Contents::Local(owners) => {
                locals.push(Symbol::Area(area));
                slots.push(Slot { owners: owners.clone(), bytes: data.bytes });
            }
            _ => {}
        }
    }
    for bank in banks.iter_mut().filter(|bank| bank.bytes > 0) {
        startup.zero(bank.symbols[0].0.into(), bank.bytes);
        if bank.bytes > ZEROING_STEP {
            bank.bytes = bank.bytes.next_multiple_of(ZEROING_STEP);
        }
    }
    for (area, bytes) in initialised {
        let (name, len) = (format!("initial {}", code.areas[area].name), bytes.len());
        let values = Symbol::Initial(area);
        place(&mut banks, len as u32, &[(Symbol::Area(area), 0)]);
        startup.copy(values.into(), Symbol::Area(area).into(), len as u32);
        data.push(Piece::new(name, SectionKind::System, vec![Item::Data(values, bytes)]));
    }
    let frames = overlay(survey.program, &survey.graph, &slots);
    place(&mut banks, frames.bytes, &locals.into_iter().zip(frames.offsets).collect_vec());
    // A rewrite may outlive the instruction that it was for.
    let marks =
        code.routines.iter().flat_map(Routine::steps).filter_map(|step| step.mark).collect_vec();
    for site in code.sites.keys().filter(|&site| !marks.contains(&Mark::Site(site))) {
        place(&mut banks, 2, &[(Symbol::Site(site), 0)]);
    }
    (banks, startup)
}

/// The value that each global in a register starts with.
fn initial_registers(survey: &Survey, homes: &Homes) -> Vec<(Reg, u8)> {
    let mut values = Vec::new();
    for (&field, home) in homes {
        if let Home::Registers(regs) = home {
            let bytes = survey.program.fields[field].initial(0).unsigned().to_le_bytes();
            values.extend(regs.iter().rev().copied().zip(bytes));
        }
    }
    values
}

/// Returns the labels' addresses and the end of the ROM.
fn place_pieces(pieces: &mut [Piece]) -> (BTreeMap<Symbol, u32>, u32) {
    let (mut addresses, mut end) = (BTreeMap::new(), u32::from(ROM_START));
    for piece in pieces {
        piece.start = end;
        end += piece.bytes();
        addresses.extend(piece.placed().filter_map(|(address, item)| match *item {
            Item::Label(symbol) | Item::Data(symbol, _) => Some((symbol, address)),
            Item::Instruction { mark: Some(Mark::Site(site)), .. } => {
                Some((Symbol::Site(site), address))
            }
            Item::Instruction { .. } => None,
        }));
    }
    (addresses, end)
}

impl Linked {
    /// An address outside memory comes only from an access that is never made.
    pub fn locate(&self, address: Address) -> u16 {
        self.addresses[&address.symbol].wrapping_add_signed(address.offset) as u16 & 0xFFF
    }

    pub fn is_placed(&self, symbol: Symbol) -> bool {
        self.addresses.contains_key(&symbol)
    }

    /// The bytes from the start of the ROM to the end of the variables above it.
    pub fn footprint(&self) -> u32 {
        self.rom_bytes + self.ram_bytes[1]
    }

    pub fn rom(&self) -> Vec<u8> {
        let mut rom = Vec::new();
        for item in self.pieces.iter().flat_map(|piece| &piece.items) {
            match item {
                Item::Label(_) => {}
                Item::Instruction { instruction, .. } => {
                    rom.extend(instruction.resolve(|address| self.locate(address)).encode());
                }
                Item::Data(_, bytes) => rom.extend(bytes),
            }
        }
        rom
    }

    /// The variables, and then the locals, which overlap.
    pub fn ram(&self) -> Vec<Part> {
        let (mut parts, mut locals) = (Vec::new(), None);
        let mut largest = (0, "");
        for (symbol, &address) in self.variables.iter().sorted_by_key(|(_, address)| **address) {
            let Symbol::Area(area) = *symbol else { continue };
            let AreaData { name, bytes, contents, .. } = &self.code.areas[area];
            if matches!(contents, Contents::Local(_)) {
                let all = locals.get_or_insert(address..address);
                all.end = all.end.max(address + bytes);
                largest = largest.max((*bytes, name));
            } else {
                parts.push(Part::new(name, PartKind::Variable, Some(address), *bytes));
            }
        }
        let locals = locals.map(|all| (Some(all.start), all.len() as u32));
        let name = format!("locals such as {}", largest.1);
        parts.extend(locals.map(|(at, bytes)| Part::new(&name, PartKind::Variable, at, bytes)));
        parts
    }

    pub fn usage(&self, survey: &Survey) -> Result<Vec<Usage>, BuildError> {
        let rom = Usage { resource: "ROM", used: self.rom_bytes, limit: ROM_LIMIT, unit: "bytes" }
            .checked(|| largest(self.pieces.iter().map(|it| (it.name.as_str(), it.bytes()))));
        // A variable cannot straddle the ROM, so what it leaves over below is lost.
        let [low, high] = self.ram_bytes;
        // Huge variables swell the code that clears them, so they are named first.
        if high <= ROM_LIMIT {
            rom.clone()?;
        }
        let (low_limit, high_limit) =
            (LOW_RAM.len() as u32, ROM_LIMIT.saturating_sub(self.rom_bytes));
        let used = high + if high > high_limit { low_limit } else { low };
        let areas = self
            .code
            .areas
            .iter()
            .filter(|(it, _)| self.variables.contains_key(&Symbol::Area(*it)));
        let ram = Usage { resource: "RAM", used, limit: low_limit + high_limit, unit: "bytes" }
            .checked(|| largest(areas.map(|(_, data)| (data.name.as_str(), data.bytes))))?;
        let (used, chain) = self.code.deepest_calls();
        let names = chain.iter().map(|&func| survey.program.functions[func].name.as_str());
        let stack = Usage { resource: "stack", used, limit: CALL_DEPTH_LIMIT, unit: "calls" }
            .checked(|| vec![chain_of_calls(names)])?;
        Ok(vec![rom?, ram, stack])
    }
}
