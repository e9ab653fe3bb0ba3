//! The formulas that games use, whose terms repeat or are of one type. Back ends match those.

use super::*;
use Binary::*;

impl Generator {
    pub(super) fn formula(&mut self, first: Expr) -> Expr {
        let int = Int { bits: self.pick(&[8, 8, 16]), signed: self.rng.bool() };
        let (a, b) = (first.cast(int), self.integer(0).cast(int));
        let share = self.integer(0).cast(Int { bits: 8, signed: self.chance(40) });
        let count = self.rng.i64(1..=8);
        let choose = |test, yes, no| Expr::If(Box::new(test), Box::new(yes), Box::new(no));
        let gap = |a: &Expr, b: &Expr| a.clone().apply(Sub, b.clone());
        let order = self.pick(&[Lt, Le, Gt, Ge]);
        let sum = a.clone().apply(self.pick(&[Add, Sub]), b.clone());
        let value = match self.rng.u32(..8) {
            0 => a.clone().apply(Add, gap(&b, &a).apply(Mul, share).with(Shr, count)),
            1 => a.apply(Mul, share).with(Shr, self.pick(&[0, count])),
            2 => a.with(Mul, self.rng.i64(-128..256)).with(Shr, count),
            3 => sum.with(Div, 1 << count),
            4 => choose(sum.clone().with(Lt, 0), gap(&Expr::Number(0), &sum), sum),
            5 => choose(
                a.clone().apply(order, b.clone()),
                gap(&a, &b).cast(int),
                gap(&b, &a).cast(int),
            ),
            6 => choose(a.clone().apply(order, b.clone()), gap(&a, &b).cast(int), b),
            _ => {
                let limit = self.edge(int);
                choose(sum.clone().with(order, limit), sum, Expr::Number(limit))
            }
        };
        if self.chance(70) { value.cast(int) } else { value }
    }
}
