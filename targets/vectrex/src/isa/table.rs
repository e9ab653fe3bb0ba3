//! The documented 6809 opcodes with their cycle counts, after Motorola's data sheet.

/// How an instruction finds its operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mode {
    Inherent,
    Immediate8,
    Immediate16,
    Direct,
    Indexed,
    Extended,
    Relative8,
    Relative16,
    /// The postbyte of `tfr` and `exg`.
    Pair,
    /// The postbyte of a push or a pull.
    List,
}

/// One opcode.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Form {
    pub mode: Mode,
    /// The high byte is the page prefix, if there is one.
    pub opcode: u16,
    /// Before the extra cycles of an index, a register list or a long branch that is taken.
    pub cycles: u8,
}

impl Mode {
    /// The bytes after the opcode, before any offset of an index.
    pub const fn bytes(self) -> u16 {
        match self {
            Mode::Inherent => 0,
            Mode::Immediate16 | Mode::Extended | Mode::Relative16 => 2,
            _ => 1,
        }
    }
}

impl Form {
    pub const fn bytes(self) -> u16 {
        1 + (self.opcode > 0xFF) as u16 + self.mode.bytes()
    }
}

const fn only(mode: Mode, opcode: u16, cycles: u8) -> [Form; 1] {
    [Form { mode, opcode, cycles }]
}

const fn inherent(opcode: u16, cycles: u8) -> [Form; 1] {
    only(Mode::Inherent, opcode, cycles)
}

const fn short(opcode: u16) -> [Form; 1] {
    only(Mode::Relative8, opcode, 3)
}

const fn long(opcode: u16) -> [Form; 1] {
    only(Mode::Relative16, opcode, 5)
}

/// Given the direct form.
const fn memory(opcode: u16, cycles: u8) -> [Form; 3] {
    [
        Form { mode: Mode::Direct, opcode, cycles },
        Form { mode: Mode::Indexed, opcode: opcode + 0x10, cycles },
        Form { mode: Mode::Extended, opcode: opcode + 0x20, cycles: cycles + 1 },
    ]
}

/// Given the direct form, which lies apart from the other two.
const fn in_place(opcode: u16, cycles: u8) -> [Form; 3] {
    let [direct, indexed, extended] = memory(opcode + 0x50, cycles);
    [Form { opcode, ..direct }, indexed, extended]
}

/// Given the immediate form.
const fn reads(mode: Mode, opcode: u16, cycles: u8) -> [Form; 4] {
    let [direct, indexed, extended] = memory(opcode + 0x10, cycles + 2);
    [Form { mode, opcode, cycles }, direct, indexed, extended]
}

const fn byte(opcode: u16) -> [Form; 4] {
    reads(Mode::Immediate8, opcode, 2)
}

const fn word(opcode: u16, cycles: u8) -> [Form; 4] {
    reads(Mode::Immediate16, opcode, cycles)
}

macro_rules! mnemonics {
    ($($name:ident $forms:expr,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum Mnemonic { $($name,)* }

        impl Mnemonic {
            pub const ALL: &[Mnemonic] = &[$(Mnemonic::$name,)*];

            pub const fn forms(self) -> &'static [Form] {
                match self { $(Mnemonic::$name => const { &$forms },)* }
            }

            pub(super) const fn identifier(self) -> &'static str {
                match self { $(Mnemonic::$name => stringify!($name),)* }
            }
        }
    };
}

mnemonics! {
    Lda byte(0x86), Ldb byte(0xC6), Sta memory(0x97, 4), Stb memory(0xD7, 4),
    Adda byte(0x8B), Addb byte(0xCB), Adca byte(0x89), Adcb byte(0xC9),
    Suba byte(0x80), Subb byte(0xC0), Sbca byte(0x82), Sbcb byte(0xC2),
    Anda byte(0x84), Andb byte(0xC4), Ora byte(0x8A), Orb byte(0xCA),
    Eora byte(0x88), Eorb byte(0xC8), Bita byte(0x85), Bitb byte(0xC5),
    Cmpa byte(0x81), Cmpb byte(0xC1),

    Ldd word(0xCC, 3), Std memory(0xDD, 5), Cmpd word(0x1083, 5),
    Ldx word(0x8E, 3), Stx memory(0x9F, 5), Cmpx word(0x8C, 4),
    Ldy word(0x108E, 4), Sty memory(0x109F, 6), Cmpy word(0x108C, 5),
    Ldu word(0xCE, 3), Stu memory(0xDF, 5), Cmpu word(0x1183, 5),
    Lds word(0x10CE, 4), Sts memory(0x10DF, 6), Cmps word(0x118C, 5),
    Addd word(0xC3, 4), Subd word(0x83, 4),

    Neg in_place(0x00, 6), Nega inherent(0x40, 2), Negb inherent(0x50, 2),
    Com in_place(0x03, 6), Coma inherent(0x43, 2), Comb inherent(0x53, 2),
    Lsr in_place(0x04, 6), Lsra inherent(0x44, 2), Lsrb inherent(0x54, 2),
    Ror in_place(0x06, 6), Rora inherent(0x46, 2), Rorb inherent(0x56, 2),
    Asr in_place(0x07, 6), Asra inherent(0x47, 2), Asrb inherent(0x57, 2),
    Asl in_place(0x08, 6), Asla inherent(0x48, 2), Aslb inherent(0x58, 2),
    Rol in_place(0x09, 6), Rola inherent(0x49, 2), Rolb inherent(0x59, 2),
    Dec in_place(0x0A, 6), Deca inherent(0x4A, 2), Decb inherent(0x5A, 2),
    Inc in_place(0x0C, 6), Inca inherent(0x4C, 2), Incb inherent(0x5C, 2),
    Tst in_place(0x0D, 6), Tsta inherent(0x4D, 2), Tstb inherent(0x5D, 2),
    Clr in_place(0x0F, 6), Clra inherent(0x4F, 2), Clrb inherent(0x5F, 2),

    Leax only(Mode::Indexed, 0x30, 4), Leay only(Mode::Indexed, 0x31, 4),
    Leas only(Mode::Indexed, 0x32, 4), Leau only(Mode::Indexed, 0x33, 4),
    Pshs only(Mode::List, 0x34, 5), Puls only(Mode::List, 0x35, 5),
    Pshu only(Mode::List, 0x36, 5), Pulu only(Mode::List, 0x37, 5),
    Exg only(Mode::Pair, 0x1E, 8), Tfr only(Mode::Pair, 0x1F, 6),
    Orcc only(Mode::Immediate8, 0x1A, 3), Andcc only(Mode::Immediate8, 0x1C, 3),
    Abx inherent(0x3A, 3), Mul inherent(0x3D, 11), Sex inherent(0x1D, 2),
    Daa inherent(0x19, 2), Nop inherent(0x12, 2),

    Jmp in_place(0x0E, 3), Jsr memory(0x9D, 7), Rts inherent(0x39, 5), Rti inherent(0x3B, 6),
    Swi inherent(0x3F, 19), Swi2 inherent(0x103F, 20), Swi3 inherent(0x113F, 20),
    Sync inherent(0x13, 4), Cwai only(Mode::Immediate8, 0x3C, 20),

    Bsr only(Mode::Relative8, 0x8D, 7), Lbsr only(Mode::Relative16, 0x17, 9),
    Bra short(0x20), Lbra long(0x16), Brn short(0x21), Lbrn long(0x1021),
    Bhi short(0x22), Lbhi long(0x1022), Bls short(0x23), Lbls long(0x1023),
    Bcc short(0x24), Lbcc long(0x1024), Bcs short(0x25), Lbcs long(0x1025),
    Bne short(0x26), Lbne long(0x1026), Beq short(0x27), Lbeq long(0x1027),
    Bvc short(0x28), Lbvc long(0x1028), Bvs short(0x29), Lbvs long(0x1029),
    Bpl short(0x2A), Lbpl long(0x102A), Bmi short(0x2B), Lbmi long(0x102B),
    Bge short(0x2C), Lbge long(0x102C), Blt short(0x2D), Lblt long(0x102D),
    Bgt short(0x2E), Lbgt long(0x102E), Ble short(0x2F), Lble long(0x102F),
}

/// What each opcode means, by page (none, $10, $11) and last byte.
pub static DECODED: [[Option<(Mnemonic, Form)>; 256]; 3] = {
    let mut pages = [[None; 256]; 3];
    let mut row = 0;
    while row < Mnemonic::ALL.len() {
        let mnemonic = Mnemonic::ALL[row];
        let mut column = 0;
        while column < mnemonic.forms().len() {
            let form = mnemonic.forms()[column];
            let page = (form.opcode >> 8).saturating_sub(0x0F) as usize;
            let slot = &mut pages[page][(form.opcode & 0xFF) as usize];
            assert!(slot.is_none(), "two instructions share an opcode");
            *slot = Some((mnemonic, form));
            column += 1;
        }
        row += 1;
    }
    pages
};
