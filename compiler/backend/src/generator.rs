//! The random generator, as `runtime/library/xorshift.terz` specifies it.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Generator {
    state: u16,
}

impl Generator {
    pub fn new(seed: u16) -> Generator {
        Generator { state: seed.max(1) }
    }

    pub fn state(self) -> u16 {
        self.state
    }

    pub fn draw(&mut self) -> u8 {
        self.state ^= self.state << 7;
        self.state ^= self.state >> 9;
        self.state ^= self.state << 8;
        self.state as u8
    }

    /// Draws until the generator is in `state`, and says how many draws that took. Every state but
    /// 0 comes round within 65,535 draws.
    pub fn catch_up(&mut self, state: u16) -> u32 {
        let mut draws = 0;
        while state != 0 && self.state != state {
            self.draw();
            draws += 1;
        }
        draws
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn visits_every_state_but_zero() {
        let mut generator = Generator::new(1);
        generator.draw();
        assert_eq!(generator.catch_up(1), 65_534);
    }
}
