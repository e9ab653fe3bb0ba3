//! What the primitives mean, written plainly.

use crate::primitive::Primitive::{self, *};

#[derive(Clone)]
pub struct Model {
    pub stack: Vec<i32>,
    pub returns: Vec<i32>,
    pub memory: Vec<u8>,
}

impl Model {
    pub fn with_memory(bytes: usize) -> Model {
        Model { stack: Vec::new(), returns: Vec::new(), memory: vec![0; bytes] }
    }

    /// `None` means that the primitive is not defined here.
    pub fn run(&mut self, primitive: Primitive) -> Option<()> {
        if let Some(parts) = primitive.parts() {
            return parts.into_iter().try_for_each(|part| self.run(part));
        }
        let (inputs, outputs) = primitive.effect().split_once("--")?;
        let inputs: Vec<&str> = inputs.split_whitespace().collect();
        let cells = self.stack.split_off(self.stack.len().checked_sub(inputs.len())?);
        match (primitive, &cells[..]) {
            (Dup | Drop | Swap | Over | Rot | TwoDup | TwoDrop | TwoSwap | TwoOver, _) => {
                for name in outputs.split_whitespace() {
                    self.stack.push(cells[inputs.iter().position(|input| *input == name)?]);
                }
            }
            (Pick | Roll, &[depth @ (1..)]) => {
                let at = self.stack.len().checked_sub(depth as usize)?;
                let cell = if primitive == Pick { self.stack[at] } else { self.stack.remove(at) };
                self.stack.push(cell);
            }
            (CopyIfTrue, &[a]) => self.stack.extend([a].repeat(1 + usize::from(a != 0))),
            (ToReturn, &[a]) => self.returns.push(a),
            (CopyToReturn, &[a]) => {
                self.returns.push(a);
                self.stack.push(a);
            }
            (DropReturn, _) => drop(self.returns.pop()?),
            (Store, &[n, at]) => self.store(at, 4, n)?,
            (StoreWord, &[n, at]) => self.store(at, 2, n)?,
            (StoreByte, &[n, at]) => self.store(at, 1, n)?,
            (Off, &[at]) => self.store(at, 4, 0)?,
            (AddStore, &[n, at]) => self.store(at, 4, self.fetch(at, 4)?.wrapping_add(n))?,
            (Erase, &[at, count]) => {
                self.stack.extend([at, count, 0]);
                self.run(Fill)?;
            }
            (Fill, &[at, count @ -0x10000..0x8000, byte]) => {
                (0..count).try_for_each(|n| self.store(at.checked_add(n)?, 1, byte))?;
            }
            (Move, &[from, to, count @ -0x10000..0x8000]) => (0..count).try_for_each(|n| {
                self.store(to.checked_add(n)?, 1, self.fetch(from.checked_add(n)?, 1)?)
            })?,
            _ => {
                let result = self.result(primitive, &cells)?;
                self.stack.push(result);
            }
        }
        Some(())
    }

    fn result(&mut self, primitive: Primitive, cells: &[i32]) -> Option<i32> {
        let flag = |holds: bool| -i32::from(holds);
        let low = |cell: i32| i32::from(cell as i16);
        Some(match (primitive, cells) {
            (FromReturn, _) => self.returns.pop()?,
            (FetchReturn | Index, _) => *self.returns.last()?,
            (OuterIndex, _) => *self.returns.iter().nth_back(2)?,
            (Fetch, &[at]) => self.fetch(at, 4)?,
            (FetchWord, &[at]) => self.fetch(at, 2)?,
            (FetchSignedWord, &[at]) => low(self.fetch(at, 2)?),
            (FetchByte, &[at]) => self.fetch(at, 1)?,
            (Add, &[a, b]) => a.wrapping_add(b),
            (Subtract, &[a, b]) => a.wrapping_sub(b),
            (Negate, &[a]) => a.wrapping_neg(),
            (And, &[a, b]) => a & b,
            (Or, &[a, b]) => a | b,
            (Xor, &[a, b]) => a ^ b,
            (Plus(n), &[a]) => a.wrapping_add(n.into()),
            (Minus(n), &[a]) => a.wrapping_sub(n.into()),
            (ShiftLeft(n), &[a]) => a << n,
            (ShiftRight(n), &[a]) => a >> n,
            (Scale, &[a, n @ (0..)]) => (i64::from(a) << (n % 64)) as i32,
            (Scale, &[a, n]) => (i64::from(a) >> (n.unsigned_abs() % 64)) as i32,
            (AtLeastZero, &[a]) => a.max(0),
            (MultiplyWords, &[a, b]) => low(a) * low(b),
            (DivideWord, &[a, b]) => {
                i16::try_from(a.checked_div(low(b))?).map_or(low(a), i32::from)
            }
            (ModWord, &[a @ (0..), b @ 1..0x8000]) if a / b < 0x8000 => a % b,
            (Multiply, &[a, b]) => a.wrapping_mul(b),
            (Divide, &[a @ (0..), b @ (1..)]) => a / b,
            (Mod, &[a @ (0..), b @ (1..)]) => a % b,
            (Equal, &[a, b]) => flag(a == b),
            (Less, &[a, b]) => flag(a < b),
            (Greater, &[a, b]) => flag(a > b),
            (IsZero, &[a]) => flag(a == 0),
            (IsNegative, &[a]) => flag(a < 0),
            (IsPositive, &[a]) => flag(a > 0),
            _ => return None,
        })
    }

    fn fetch(&self, at: i32, size: usize) -> Option<i32> {
        let bytes = self.memory.get(range(at, size)?)?;
        Some(bytes.iter().fold(0, |cell, &byte| cell << 8 | i32::from(byte)))
    }

    fn store(&mut self, at: i32, size: usize, cell: i32) -> Option<()> {
        self.memory.get_mut(range(at, size)?)?.copy_from_slice(&cell.to_be_bytes()[4 - size..]);
        Some(())
    }
}

fn range(at: i32, size: usize) -> Option<std::ops::Range<usize>> {
    let at = usize::try_from(at).ok().filter(|at| size == 1 || at % 2 == 0)?;
    Some(at..at + size)
}
