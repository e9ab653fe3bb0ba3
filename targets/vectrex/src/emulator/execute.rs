//! What each 6809 instruction does.

use super::cpu::{Bus, Cpu, Sleep, Undocumented, flag::*};
use crate::isa::{Form, Mnemonic, Mode, Register, RegisterList};

impl Cpu {
    /// `operand` is the effective address, or the postbyte of a pair or a list.
    pub(super) fn execute(
        &mut self,
        bus: &mut impl Bus,
        mnemonic: Mnemonic,
        form: Form,
        operand: u16,
    ) -> Result<(), Undocumented> {
        use {Mnemonic::*, Register::*};
        match mnemonic {
            Lda | Adda | Adca | Suba | Sbca | Anda | Ora | Eora | Bita | Cmpa => {
                self.a = self.combine(mnemonic, self.a, bus.read(operand, self.cycles));
            }
            Ldb | Addb | Adcb | Subb | Sbcb | Andb | Orb | Eorb | Bitb | Cmpb => {
                self.b = self.combine(mnemonic, self.b, bus.read(operand, self.cycles));
            }
            Sta => bus.write(operand, self.logical(self.a), self.cycles),
            Stb => bus.write(operand, self.logical(self.b), self.cycles),
            Nega | Coma | Lsra | Rora | Asra | Asla | Rola | Deca | Inca | Tsta | Clra => {
                self.a = self.modify(mnemonic, self.a);
            }
            Negb | Comb | Lsrb | Rorb | Asrb | Aslb | Rolb | Decb | Incb | Tstb | Clrb => {
                self.b = self.modify(mnemonic, self.b);
            }
            // Even `clr` reads first, which a device notices.
            Neg | Com | Lsr | Ror | Asr | Asl | Rol | Dec | Inc | Tst | Clr => {
                let result = self.modify(mnemonic, bus.read(operand, self.cycles - 2));
                if mnemonic != Tst {
                    bus.write(operand, result, self.cycles);
                }
            }

            Ldd => self.load(bus, D, operand),
            Ldx => self.load(bus, X, operand),
            Ldy => self.load(bus, Y, operand),
            Ldu => self.load(bus, U, operand),
            Lds => self.load(bus, S, operand),
            Std => self.store(bus, D, operand),
            Stx => self.store(bus, X, operand),
            Sty => self.store(bus, Y, operand),
            Stu => self.store(bus, U, operand),
            Sts => self.store(bus, S, operand),
            Cmpd => _ = self.subtract_word(bus, D, operand),
            Cmpx => _ = self.subtract_word(bus, X, operand),
            Cmpy => _ = self.subtract_word(bus, Y, operand),
            Cmpu => _ = self.subtract_word(bus, U, operand),
            Cmps => _ = self.subtract_word(bus, S, operand),
            Subd => [self.a, self.b] = self.subtract_word(bus, D, operand).to_be_bytes(),
            Addd => self.add_word(bus, operand),

            Leax | Leay => {
                self.set(if mnemonic == Leax { X } else { Y }, operand);
                self.flag(ZERO, operand == 0);
            }
            Leas => self.s = operand,
            Leau => self.u = operand,
            Pshs | Pshu | Puls | Pulu => self.move_list(bus, mnemonic, RegisterList(operand as u8)),
            Exg | Tfr => self.transfer(operand as u8, mnemonic == Exg)?,
            Orcc => self.cc |= bus.read(operand, self.cycles),
            Andcc => self.cc &= bus.read(operand, self.cycles),
            Abx => self.x = self.x.wrapping_add(self.b as u16),
            Mul => {
                self.set(D, self.a as u16 * self.b as u16);
                self.flag(ZERO, self.d() == 0);
                self.flag(CARRY, self.b >= 0x80);
            }
            Sex => {
                self.a = (self.b as i8 >> 7) as u8;
                self.sign_and_zero(self.b);
            }
            Daa => self.decimal_adjust(),
            Nop => {}

            Jmp | Bra | Lbra => self.pc = operand,
            Jsr | Bsr | Lbsr => {
                self.push_register(bus, S, Pc);
                self.pc = operand;
            }
            Rts => self.pull_register(bus, S, Pc),
            Rti => self.return_from_interrupt(bus),
            Swi => self.software_interrupt(bus, 0xFFFA, IRQ_MASK | FIRQ_MASK),
            Swi2 => self.software_interrupt(bus, 0xFFF4, 0),
            Swi3 => self.software_interrupt(bus, 0xFFF2, 0),
            Sync => self.sleep = Some(Sleep::Sync),
            Cwai => {
                self.cc &= bus.read(operand, self.cycles);
                self.push_everything(bus);
                self.sleep = Some(Sleep::Cwai);
            }
            // The conditional branches remain.
            _ if self.condition_holds(form.opcode as u8) => {
                self.pc = operand;
                self.cycles += matches!(form.mode, Mode::Relative16) as u64;
            }
            _ => {}
        }
        Ok(())
    }

    fn flag(&mut self, flag: u8, set: bool) {
        self.cc = if set { self.cc | flag } else { self.cc & !flag };
    }

    /// Each odd opcode is the negation of the one before it.
    fn condition_holds(&self, opcode: u8) -> bool {
        let less = (self.cc & NEGATIVE != 0) != (self.cc & OVERFLOW != 0);
        let odd_holds = match opcode >> 1 & 7 {
            0 => false,
            1 => self.cc & (CARRY | ZERO) != 0,
            2 => self.cc & CARRY != 0,
            3 => self.cc & ZERO != 0,
            4 => self.cc & OVERFLOW != 0,
            5 => self.cc & NEGATIVE != 0,
            6 => less,
            _ => less || self.cc & ZERO != 0,
        };
        odd_holds == (opcode & 1 != 0)
    }

    fn sign_and_zero(&mut self, value: u8) -> u8 {
        self.cc = self.cc & !(NEGATIVE | ZERO) | (value >> 7) << 3 | ((value == 0) as u8) << 2;
        value
    }

    fn logical(&mut self, value: u8) -> u8 {
        self.cc &= !OVERFLOW;
        self.sign_and_zero(value)
    }

    fn logical_word(&mut self, value: u16) -> u16 {
        self.logical((value >> 8) as u8 | (value as u8 != 0) as u8);
        value
    }

    fn combine(&mut self, mnemonic: Mnemonic, left: u8, right: u8) -> u8 {
        use Mnemonic::*;
        match mnemonic {
            Adda | Addb => self.add(left, right, 0),
            Adca | Adcb => self.add(left, right, self.cc & CARRY),
            Suba | Subb => self.subtract(left, right, 0),
            Sbca | Sbcb => self.subtract(left, right, self.cc & CARRY),
            Anda | Andb => self.logical(left & right),
            Ora | Orb => self.logical(left | right),
            Eora | Eorb => self.logical(left ^ right),
            Bita | Bitb => {
                self.logical(left & right);
                left
            }
            Cmpa | Cmpb => {
                self.subtract(left, right, 0);
                left
            }
            _ => self.logical(right),
        }
    }

    fn modify(&mut self, mnemonic: Mnemonic, value: u8) -> u8 {
        use Mnemonic::*;
        match mnemonic {
            Neg | Nega | Negb => self.subtract(0, value, 0),
            Com | Coma | Comb => {
                self.cc |= CARRY;
                self.logical(!value)
            }
            Lsr | Lsra | Lsrb => self.shift_right(value, 0),
            Ror | Rora | Rorb => self.shift_right(value, (self.cc & CARRY) << 7),
            Asr | Asra | Asrb => self.shift_right(value, value & 0x80),
            Asl | Asla | Aslb => self.shift_left(value, 0),
            Rol | Rola | Rolb => self.shift_left(value, self.cc & CARRY),
            Dec | Deca | Decb => {
                self.flag(OVERFLOW, value == 0x80);
                self.sign_and_zero(value.wrapping_sub(1))
            }
            Inc | Inca | Incb => {
                self.flag(OVERFLOW, value == 0x7F);
                self.sign_and_zero(value.wrapping_add(1))
            }
            Clr | Clra | Clrb => {
                self.cc &= !CARRY;
                self.logical(0)
            }
            _ => self.logical(value),
        }
    }

    fn add(&mut self, left: u8, right: u8, carry: u8) -> u8 {
        let sum = left as u16 + right as u16 + carry as u16;
        let result = sum as u8;
        self.flag(CARRY, sum > 0xFF);
        self.flag(HALF_CARRY, (left ^ right ^ result) & 0x10 != 0);
        self.flag(OVERFLOW, (left ^ result) & (right ^ result) >= 0x80);
        self.sign_and_zero(result)
    }

    fn subtract(&mut self, left: u8, right: u8, borrow: u8) -> u8 {
        let difference = left as i16 - right as i16 - borrow as i16;
        let result = difference as u8;
        self.flag(CARRY, difference < 0);
        self.flag(OVERFLOW, (left ^ right) & (left ^ result) >= 0x80);
        self.sign_and_zero(result)
    }

    fn shift_right(&mut self, value: u8, top: u8) -> u8 {
        self.flag(CARRY, value & 1 != 0);
        self.sign_and_zero(top | value >> 1)
    }

    fn shift_left(&mut self, value: u8, bottom: u8) -> u8 {
        self.flag(CARRY, value >= 0x80);
        self.flag(OVERFLOW, value ^ value << 1 >= 0x80);
        self.sign_and_zero(value << 1 | bottom)
    }

    fn decimal_adjust(&mut self) {
        let low = self.a & 0x0F > 9 || self.cc & HALF_CARRY != 0;
        let high = self.a > 0x99 || self.cc & CARRY != 0;
        self.a = self.logical(self.a.wrapping_add(0x06 * low as u8 + 0x60 * high as u8));
        self.flag(CARRY, high);
    }

    fn load(&mut self, bus: &mut impl Bus, register: Register, address: u16) {
        let value = self.logical_word(self.read_word(bus, address));
        self.set(register, value);
    }

    fn store(&mut self, bus: &mut impl Bus, register: Register, address: u16) {
        let value = self.logical_word(self.get(register));
        bus.write(address, (value >> 8) as u8, self.cycles - 1);
        bus.write(address.wrapping_add(1), value as u8, self.cycles);
    }

    fn add_word(&mut self, bus: &mut impl Bus, address: u16) {
        let (left, right) = (self.d(), self.read_word(bus, address));
        let result = self.logical_word(left.wrapping_add(right));
        self.flag(CARRY, result < left);
        self.flag(OVERFLOW, (left ^ result) & (right ^ result) >= 0x8000);
        self.set(Register::D, result);
    }

    fn subtract_word(&mut self, bus: &mut impl Bus, register: Register, address: u16) -> u16 {
        let (left, right) = (self.get(register), self.read_word(bus, address));
        let result = self.logical_word(left.wrapping_sub(right));
        self.flag(CARRY, left < right);
        self.flag(OVERFLOW, (left ^ right) & (left ^ result) >= 0x8000);
        result
    }

    fn move_list(&mut self, bus: &mut impl Bus, mnemonic: Mnemonic, list: RegisterList) {
        self.cycles += list.bytes() as u64;
        match mnemonic {
            Mnemonic::Pshs => self.push(bus, Register::S, list),
            Mnemonic::Pshu => self.push(bus, Register::U, list),
            Mnemonic::Puls => self.pull(bus, Register::S, list),
            _ => self.pull(bus, Register::U, list),
        }
    }

    fn transfer(&mut self, postbyte: u8, exchange: bool) -> Result<(), Undocumented> {
        let numbered = |n| Register::ALL.into_iter().find(|&r| r as u8 == n).ok_or(Undocumented);
        let (from, to) = (numbered(postbyte >> 4)?, numbered(postbyte & 0x0F)?);
        if from.is_wide() != to.is_wide() {
            return Err(Undocumented);
        }
        let (moved, replaced) = (self.get(from), self.get(to));
        self.set(to, moved);
        if exchange {
            self.set(from, replaced);
        }
        Ok(())
    }

    fn return_from_interrupt(&mut self, bus: &mut impl Bus) {
        self.pull_register(bus, Register::S, Register::Cc);
        if self.cc & ENTIRE != 0 {
            self.move_list(bus, Mnemonic::Puls, RegisterList(0x7E));
        }
        self.pull_register(bus, Register::S, Register::Pc);
    }

    fn software_interrupt(&mut self, bus: &mut impl Bus, vector: u16, masks: u8) {
        self.push_everything(bus);
        self.cc |= masks;
        self.pc = self.read_word(bus, vector);
    }
}
