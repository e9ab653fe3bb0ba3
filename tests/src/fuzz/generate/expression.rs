//! Random expressions.

use super::*;

impl Generator {
    /// A value of the type, most often at an edge.
    pub(super) fn edge(&mut self, int: Int) -> i64 {
        let near = self.rng.i64(-1..=1);
        int.wrap(match self.rng.u32(..10) {
            0 => near,
            1 => int.max() + near,
            2 | 3 => (1 << self.rng.u32(..int.bits)) + near,
            4 => self.rng.i64(-12..=12),
            5 => self.rng.i64(2..=20),
            6 => (self.rng.i64(0..256) << (8 * self.rng.u32(..int.held_bits() / 8))) + near.min(0),
            _ => self.rng.i64(int.min()..=int.max()),
        })
    }

    pub(super) fn number_of(&mut self, ty: &Type) -> i64 {
        match ty {
            Type::Int(int) => self.edge(*int),
            Type::Bool => self.rng.i64(0..2),
            Type::Text => self.rng.usize(..TEXTS.len()) as i64,
            Type::Art => self.rng.usize(..PICTURES.len()) as i64,
            Type::Enum(id) => self.rng.usize(..self.program.enums[*id].variants) as i64,
            Type::Function(signature) => {
                let family = self.families.iter().find(|family| family.0 == *signature);
                let members = family.expect("a function type has a family").1.clone();
                self.pick(&members) as i64
            }
            Type::Array(..) | Type::Struct(_) => unreachable!("only scalars have numbers"),
        }
    }

    pub(super) fn literal(&mut self, ty: &Type) -> Expr {
        let number = self.number_of(ty);
        if let Type::Int(_) = ty { Expr::Number(number) } else { Expr::Named(ty.clone(), number) }
    }

    /// A value that the optimiser cannot see.
    pub(super) fn hidden(&mut self, ty: &Type) -> Expr {
        match ty {
            Type::Int(int) => {
                let number = self.edge(*int);
                self.hidden_number(number, *int)
            }
            _ if self.context.pure => self.literal(ty),
            _ => self.literal(ty).opaque(),
        }
    }

    pub(super) fn hidden_number(&mut self, number: i64, int: Int) -> Expr {
        let typed = Expr::Number(number).cast(int);
        match self.rng.u32(..10) {
            _ if self.context.pure => typed,
            // The checker still knows this one's range, and picks widths by it.
            0 => typed.opaque(),
            _ => Expr::Input(number, int),
        }
    }

    pub(super) fn value(&mut self, ty: &Type, depth: u32) -> Expr {
        match ty {
            Type::Int(_) => self.integer(depth),
            Type::Bool => self.condition(depth),
            Type::Array(..) | Type::Struct(_) => self.aggregate(ty, depth),
            Type::Enum(id) if depth > 0 && self.chance(25) => {
                let number = self.below(self.program.enums[*id].variants, depth - 1);
                Expr::Cast(Box::new(number), ty.clone())
            }
            _ if depth > 0 && self.chance(20) => self.choice(ty, depth - 1),
            _ if self.chance(25) => self.literal(ty),
            _ => self.operand(ty, depth),
        }
    }

    /// A call, a variable or a literal. One that is too long for a literal is some variable's type.
    fn aggregate(&mut self, ty: &Type, depth: u32) -> Expr {
        self.context.nodes_left -= 1;
        if self.context.nodes_left > 0
            && self.chance(50)
            && let Some(call) = self.call(0, |result| result == Some(ty))
        {
            return Expr::Call(call);
        }
        if (!self.is_spelt_out(ty) || self.chance(70))
            && let Some(place) = self.place(false, depth.min(1), |other| other == ty)
        {
            return Expr::Load(place);
        }
        let types: Vec<Type> = self.program.scalars(ty).into_iter().cloned().collect();
        Expr::Aggregate(ty.clone(), types.iter().map(|ty| self.value(ty, 0)).collect())
    }

    /// A variable, a call, a column or an input.
    fn operand(&mut self, ty: &Type, depth: u32) -> Expr {
        self.context.nodes_left -= 1;
        let suits =
            |other: &Type| matches!((ty, other), (Type::Int(_), Type::Int(_))) || ty == other;
        let found = if self.context.nodes_left > 0 && self.chance(self.style.calls) {
            self.call(depth.min(1), |result| result.is_some_and(suits)).map(Expr::Call)
        } else if self.chance(if let Type::Function(_) = ty { 70 } else { 4 }) {
            self.column(suits)
        } else {
            None
        };
        found
            .or_else(|| self.chance(93).then(|| self.place(false, depth, suits))?.map(Expr::Load))
            .unwrap_or_else(|| self.hidden(ty))
    }

    fn column(&mut self, suits: impl Fn(&Type) -> bool) -> Option<Expr> {
        let enums = self.program.enums.iter().enumerate();
        let columns = enums.flat_map(|(id, table)| {
            table.columns.iter().enumerate().map(move |(n, column)| (id, n, &column.0))
        });
        let columns: Vec<_> = columns.filter(|c| suits(c.2)).map(|(id, n, _)| (id, n)).collect();
        let (id, column) = self.rng.choice(columns)?;
        Some(Expr::Column(Box::new(self.value(&Type::Enum(id), 0)), column))
    }

    pub(super) fn integer(&mut self, depth: u32) -> Expr {
        if depth == 0 || self.context.nodes_left < -20 || self.chance(12) {
            let ty = Type::Int(self.int());
            return self.operand(&ty, depth);
        }
        self.context.nodes_left -= 1;
        let depth = depth - 1;
        match self.rng.u32(..100) {
            0..=9 => self.integer(depth).cast(self.int()),
            10..=14 => {
                let op = self.pick(&[Unary::Negate, Unary::Complement]);
                Expr::Unary(op, Box::new(self.integer(depth)))
            }
            15..=19 => self.choice(&Type::Int(Int::U8), depth),
            20..=24 => {
                let ty = self.scalar_type();
                self.value(&ty, depth).into_number(&ty, self.int())
            }
            25 => self.character(),
            28..=33 if let Some(variable) = self.open_reference() => Expr::Length(variable),
            26..=27 => {
                let ty = Type::Int(self.int());
                let op = self.pick(&[Binary::Add, Binary::Sub, Binary::Mul, Binary::Or]);
                let constant = self.literal(&ty).apply(op, self.literal(&ty));
                self.integer(depth).apply(Binary::Add, constant)
            }
            94..=99 => {
                let first = self.integer(0);
                self.formula(first)
            }
            _ => self.arithmetic(depth),
        }
    }

    pub(super) fn operator(&mut self) -> Binary {
        self.style.operators[self.rng.usize(..self.style.operators.len())]
    }

    fn arithmetic(&mut self, depth: u32) -> Expr {
        let op = self.operator();
        if self.chance(8) {
            let int = self.int();
            let right = self.varying_right(op, depth);
            return Expr::Number(self.edge(int)).apply(op, right);
        }
        let mut left = self.integer(depth);
        // Without a cast, most of these would be 32-bit operations.
        if matches!(op, Binary::Div | Binary::Rem | Binary::Shr) && depth > 0 && self.chance(60) {
            left = left.cast(self.int());
        }
        left.apply(op, self.right(op, depth))
    }

    /// A right operand with which `op` cannot fault.
    pub(super) fn right(&mut self, op: Binary, depth: u32) -> Expr {
        let int = self.int();
        match op {
            Binary::Shl | Binary::Shr if self.chance(70) => {
                Expr::Number(self.rng.i64(0..=i64::from(int.bits) + 1))
            }
            Binary::Div | Binary::Rem if self.chance(55) => {
                Expr::Number(Some(self.edge(int)).filter(|&n| n != 0).unwrap_or(10))
            }
            Binary::Shl | Binary::Shr | Binary::Div | Binary::Rem => self.varying_right(op, depth),
            _ if self.chance(30) => Expr::Number(self.edge(int)),
            _ => self.integer(depth),
        }
    }

    fn varying_right(&mut self, op: Binary, depth: u32) -> Expr {
        let (int, right) = (self.int(), self.integer(depth));
        match (op, self.rng.u32(..4)) {
            (Binary::Shl | Binary::Shr, 0) => {
                right.cast(Int { bits: int.held_bits().min(16), signed: false })
            }
            (Binary::Shl | Binary::Shr, _) => {
                right.with(Binary::And, self.pick(&[3, 7, 7, 15, 31, 63]))
            }
            (Binary::Div | Binary::Rem, 0) => {
                right.with(Binary::And, self.pick(&[3, 15, 255])).with(Binary::Add, 1)
            }
            (Binary::Div | Binary::Rem, 1) if !self.context.pure => {
                let divisor = Some(self.edge(int)).filter(|&n| n != 0).unwrap_or(int.wrap(-1));
                self.hidden_number(divisor, int)
            }
            (Binary::Div | Binary::Rem, _) => right.cast(int).with(Binary::Or, 1),
            _ => right,
        }
    }

    /// A number from 0 up to, but not including, `limit`.
    pub(super) fn below(&mut self, limit: usize, depth: u32) -> Expr {
        let value = self.integer(depth);
        if limit.is_power_of_two() || self.chance(60) {
            let mask = (1 << limit.ilog2()) - 1;
            let offset = self.pick(&[0, limit as i64 - 1 - mask]);
            let masked = value.with(Binary::And, mask);
            return if offset == 0 { masked } else { masked.with(Binary::Add, offset) };
        }
        value.cast(if limit > 255 { Int::U16 } else { Int::U8 }).with(Binary::Rem, limit as i64)
    }

    fn character(&mut self) -> Expr {
        let texts = [self.rng.i64(2..5), self.rng.i64(2..5)].map(|n| Expr::Named(Type::Text, n));
        let [yes, no] = texts.map(Box::new);
        let text = Expr::If(Box::new(self.condition(0)), yes, no);
        Expr::Character(Box::new(text), Box::new(self.below(TEXTS[2].len(), 0)))
    }

    pub(super) fn condition(&mut self, depth: u32) -> Expr {
        self.context.nodes_left -= 1;
        let inner = depth.saturating_sub(1);
        match self.rng.u32(..100) {
            0..=17 if depth > 0 => {
                let op = self.pick(&[Binary::Both, Binary::Either]);
                self.condition(inner).apply(op, self.condition(inner))
            }
            18..=22 if depth > 0 => Expr::Unary(Unary::Not, Box::new(self.condition(inner))),
            23..=28 => self.operand(&Type::Bool, inner),
            29..=36 => {
                let ty = Some(self.scalar_type()).filter(|ty| *ty != Type::Text);
                let (ty, op) = (ty.unwrap_or(Type::Bool), self.pick(&[Binary::Eq, Binary::Ne]));
                self.operand(&ty, inner).apply(op, self.value(&ty, inner))
            }
            37..=48 => {
                let bits = self.int().bits;
                let bit = self.integer(inner).with(Binary::And, 1 << self.rng.u32(..bits));
                bit.with(self.pick(&[Binary::Eq, Binary::Ne]), 0)
            }
            _ => {
                let op = self.pick(&Binary::COMPARISONS);
                let left = self.integer(inner);
                if self.chance(12) {
                    left.with(op, 0)
                } else {
                    left.apply(op, self.right(op, inner))
                }
            }
        }
    }

    /// An `if` or a `match` that gives a value.
    fn choice(&mut self, ty: &Type, depth: u32) -> Expr {
        let arm = |generator: &mut Generator| match ty {
            Type::Int(_) if generator.chance(30) => {
                let int = generator.int();
                Expr::Number(generator.edge(int))
            }
            _ => generator.value(ty, depth),
        };
        if self.chance(75) {
            let condition = Box::new(self.condition(depth));
            return Expr::If(condition, Box::new(arm(self)), Box::new(arm(self)));
        }
        let (subject, patterns) = self.patterns();
        let arms = patterns.into_iter().map(|pattern| (pattern, arm(self))).collect();
        Expr::Match(Box::new(subject), arms)
    }

    /// A subject, and patterns that cover it without overlap.
    pub(super) fn patterns(&mut self) -> (Expr, Vec<Pattern>) {
        let enums = self.program.enums.len();
        let (subject, cases, whole) = if enums > 0 && self.chance(50) {
            let id = self.rng.usize(..enums);
            let cases = (0..self.program.enums[id].variants as i64).map(|n| (n, n)).collect();
            (self.operand(&Type::Enum(id), 1), cases, self.chance(60))
        } else if self.style.art && self.chance(50) {
            let cases = (0..PICTURES.len() as i64).map(|n| (n, n)).collect();
            (self.operand(&Type::Art, 1), cases, false)
        } else {
            let (subject, cases) = self.integer_cases();
            (subject, cases, false)
        };
        let mut cases: Pattern = cases;
        self.rng.shuffle(&mut cases);
        if !whole {
            cases.truncate(self.rng.usize(1..cases.len().max(2)));
        }
        let count = self.rng.usize(1..=cases.len().min(6));
        let arm = |n| cases.iter().copied().skip(n).step_by(count).collect();
        (subject, (0..count).map(arm).chain((!whole).then(Vec::new)).collect())
    }

    fn integer_cases(&mut self) -> (Expr, Pattern) {
        let (int, subject) = (self.int(), self.integer(1));
        if self.chance(60) {
            let first = self.edge(int).min(int.max() - 7);
            let subject = subject.with(Binary::And, 7).with(Binary::Add, first);
            return (subject, (first..first + 8).map(|n| (n, n)).collect());
        }
        let mut cuts: Vec<i64> =
            (0..6).map(|_| self.edge(int)).chain([int.min(), int.max()]).collect();
        cuts.sort_unstable();
        cuts.dedup();
        let cases =
            cuts.windows(2).map(|cut| (cut[0], if self.chance(60) { cut[1] - 1 } else { cut[0] }));
        let cases = cases.collect();
        (subject.cast(int), cases)
    }

    /// A call, direct or through a value, whose result `suits`.
    pub(super) fn call(
        &mut self,
        depth: u32,
        suits: impl Fn(Option<&Type>) -> bool,
    ) -> Option<Call> {
        let signatures = &self.program.signatures;
        let suits = |signature: usize| suits(signatures[signature].result.as_ref());
        let pure = self.context.pure;
        let families = self.families.iter().map(|family| family.0);
        let families: Vec<usize> = families.filter(|&id| !pure && suits(id)).collect();
        let routines = self.routines.iter().enumerate().skip(NOTE + 1);
        let routines = routines.filter(|(_, it)| suits(it.signature) && (it.pure || !pure));
        let routines: Vec<usize> = routines.map(|(id, _)| id).collect();
        if !families.is_empty() && self.chance(60) {
            let signature = self.pick(&families);
            return Some(self.dispatch(signature, depth));
        }
        let id = self.rng.choice(routines)?;
        self.call_of(id, depth)
    }

    fn dispatch(&mut self, signature: usize, depth: u32) -> Call {
        let ty = Type::Function(signature);
        let callee = self.column(|other| *other == ty);
        let callee = callee.or_else(|| self.place(false, 0, |other| *other == ty).map(Expr::Load));
        let callee = Box::new(callee.unwrap_or_else(|| self.literal(&ty)));
        let params = self.program.signatures[signature].params.clone();
        Call { callee, args: params.iter().map(|ty| self.value(ty, depth)).collect() }
    }

    pub(super) fn call_of(&mut self, id: usize, depth: u32) -> Option<Call> {
        self.context.nodes_left -= 2;
        let Routine { signature, params, .. } = self.routines[id].clone();
        if self.families.iter().any(|family| family.1.contains(&id)) && self.chance(80) {
            return Some(self.dispatch(signature, depth));
        }
        let args =
            params.iter().map(|&param| self.argument(param, depth)).collect::<Option<_>>()?;
        Some(Call { callee: Box::new(Expr::Named(Type::Function(signature), id as i64)), args })
    }

    fn argument(&mut self, param: Visible, depth: u32) -> Option<Expr> {
        let Variable { ty, role } = self.program.variables[param.variable].clone();
        let generics = self.program.generics.clone();
        let suits = |other: &Type| match (role, &ty, other) {
            (Role::Slice, Type::Array(a, least), Type::Array(b, len)) => a == b && len >= least,
            // The sizes of one struct are made from the smallest up.
            (Role::Slice, Type::Struct(a), Type::Struct(b)) => {
                generics.get(a) == generics.get(b) && b >= a
            }
            _ => *other == ty,
        };
        match role {
            Role::Reference | Role::Slice => {
                self.referent(param.writable, depth, suits).map(Expr::Reference)
            }
            Role::Constant => Some(self.literal(&ty)),
            _ if ty.is_scalar() && self.chance(15) => Some(self.literal(&ty)),
            _ => Some(self.value(&ty, depth)),
        }
    }
}

impl Expr {
    /// An integer that depends on this value of type `ty`.
    pub(super) fn into_number(self, ty: &Type, int: Int) -> Expr {
        match ty {
            Type::Int(_) => self,
            Type::Text => Expr::TextLength(Box::new(self)),
            Type::Art => {
                let named = (1..PICTURES.len() as i64).map(|n| (vec![(n, n)], Expr::Number(n)));
                Expr::Match(Box::new(self), named.chain([(Vec::new(), Expr::Number(0))]).collect())
            }
            _ => self.cast(int),
        }
    }
}
