//! Loops that go through arrays as games do. They are what the loop passes and pointer walks match.

use super::*;

/// An array that a loop goes through, and its length.
type Row = (Place, i64);

impl Generator {
    pub(super) fn sweep(&mut self) -> Option<Vec<Statement>> {
        let long = self.chance(50).then(|| self.row(true, 64)).flatten();
        let (row, outer) = (long.or_else(|| self.row(true, 4))?, self.scope.len());
        let mut block = Vec::new();
        let int = self.int();
        let start = if self.chance(50) { Expr::Number(0) } else { self.hidden(&Type::Int(int)) };
        block.push(self.declare(Type::Int(int), Role::Var, Some(start)));
        let total = self.scope[outer].variable;
        self.context.loops += 1;
        match self.rng.u32(..14) {
            10..=12 => self.add_move(&row, total, &mut block),
            13 => block.extend(self.whole_move()),
            0..=3 => self.add_pass(&row, total, &mut block),
            4 => self.add_grid(&row, total, &mut block),
            5..=7 => self.add_walk(&row, total, &mut block),
            8 => self.add_filter(&row, total, &mut block),
            _ => self.add_insertion(&row, &mut block),
        }
        self.context.loops -= 1;
        self.context.nodes_left -= 10;
        // The variables stay in scope, so that later code sees where the loop ended.
        self.note_locals(outer, 70, &mut block);
        Some(block)
    }

    /// An array of integers, or of structs that start with one.
    fn row(&mut self, writable: bool, least: i64) -> Option<Row> {
        let structs = self.program.structs.clone();
        let place = self.place(writable, 0, |ty| match ty {
            Type::Array(element, len) if *len as i64 >= least => match **element {
                Type::Struct(id) => matches!(structs[id][0], Type::Int(_)),
                _ => matches!(**element, Type::Int(_)),
            },
            _ => false,
        })?;
        let (_, len) = self.program.open_end(self.program.type_at(&place))?;
        Some((place, len as i64))
    }

    fn cell(&mut self, row: &Row, index: Expr) -> Place {
        let mut place = row.0.clone();
        place.path.push(Step::Index(index));
        if let &Type::Struct(id) = self.program.type_at(&place) {
            let members = &self.program.structs[id];
            let any = self.rng.usize(..members.len());
            place.path.push(Step::Member(if let Type::Int(_) = members[any] { any } else { 0 }));
        }
        place
    }

    /// What one turn does at `index`, which is never the first or the last if there is a `margin`.
    fn turn(&mut self, row: &Row, index: &Expr, margin: i64, total: usize) -> Vec<Statement> {
        let other = self.row(false, row.1).unwrap_or_else(|| row.clone());
        let mut body = Vec::new();
        for _ in 0..self.pick(&[1, 1, 2, 3]) {
            let near = match self.rng.i64(-margin..=margin) {
                0 => index.clone(),
                by => index.clone().with(Binary::Add, by),
            };
            let (here, there) =
                (self.cell(row, index.clone()), Expr::Load(self.cell(&other, near)));
            let op = self.pick(&[Binary::Add, Binary::Add, Binary::Sub, Binary::Xor, Binary::Or]);
            let fold = |value| Statement::Assign(Place::whole(total), Some(op), value);
            let action = match self.rng.u32(..14) {
                12..=13 => fold(self.formula(there.clone())),
                0..=2 => fold(there.clone()),
                3 => fold(index.clone()),
                4 => Statement::Assign(here, None, there.clone()),
                5 => Statement::Assign(here, Some(op), there.clone()),
                6 => Statement::Assign(here, None, Expr::variable(total)),
                7 => Statement::Assign(here, None, self.literal(&Type::Int(Int::U8))),
                8 => Statement::Assign(
                    here,
                    None,
                    index.clone().with(Binary::Mul, self.rng.i64(1..8)),
                ),
                9 => Statement::If(
                    self.test(there.clone()),
                    vec![Statement::Break(None)],
                    Vec::new(),
                ),
                _ => self.assignment_to(here, 1),
            };
            let guard = self.chance(45).then(|| match self.rng.u32(..6) {
                0 | 5 => {
                    index.clone().with(self.pick(&Binary::COMPARISONS), self.rng.i64(0..row.1))
                }
                1 => index.clone().with(Binary::And, self.pick(&[1, 3, 7])).with(Binary::Eq, 1),
                2 => self.condition(0),
                _ => self.test(there),
            });
            body.push(match guard {
                Some(guard) => Statement::If(guard, vec![action], Vec::new()),
                None => action,
            });
        }
        body
    }

    fn test(&mut self, cell: Expr) -> Expr {
        let op = self.pick(&Binary::COMPARISONS);
        match self.rng.u32(..3) {
            0 => cell.with(Binary::And, 1 << self.rng.u32(..3)).with(Binary::Ne, 0),
            1 => cell.with(op, 0),
            _ => cell.apply(op, self.right(op, 0)),
        }
    }

    /// A number that the compiler may or may not know.
    fn bound(&mut self, number: i64) -> Expr {
        let int = if number > 255 || self.chance(20) { Int::U16 } else { Int::U8 };
        if self.chance(35) { self.hidden_number(number, int) } else { Expr::Number(number) }
    }

    /// The first index and the end. Of a long array, they take a part near byte 128, 256 or the end.
    fn stretch(&mut self, len: i64, margin: i64) -> (i64, i64) {
        if len <= 32 || self.chance(40) {
            return (margin, len - margin);
        }
        let end = self.pick(&[70, 135, 256, 262, len, len]).min(len - margin);
        (end - self.rng.i64(8..30), end)
    }

    fn counter(&mut self, from: Expr, to: Expr, bounds: (i64, i64)) -> (Header, Expr) {
        (self.range(from, to, false, bounds), Expr::variable(self.program.variables.len() - 1))
    }

    fn cursor(&mut self, row: &Row, start: i64, block: &mut Vec<Statement>) -> usize {
        let int = Some(self.int()).filter(|int| int.max() >= row.1 + 4).unwrap_or(Int::U16);
        let cursor = self.variable(Type::Int(int), Role::Var);
        self.show(cursor, false);
        block.push(Statement::Declare(cursor, Some(self.bound(start))));
        cursor
    }

    /// A `for`, forward or backward.
    fn add_pass(&mut self, row: &Row, total: usize, block: &mut Vec<Statement>) {
        let (outer, margin) = (self.scope.len(), self.pick(&[0, 0, 1]));
        let (first, end) = self.stretch(row.1, margin);
        let (from, to) = (self.bound(first), self.bound(end));
        let (header, mut index) = self.counter(from, to, (first, end - 1));
        if self.chance(20) {
            index = Expr::Number(first + end - 1).apply(Binary::Sub, index);
        }
        block.push(Statement::Loop(header, self.turn(row, &index, margin, total)));
        self.scope.truncate(outer);
    }

    /// A loop that only fills or copies. It may overlap its source, or have nothing to do.
    fn add_move(&mut self, row: &Row, total: usize, block: &mut Vec<Statement>) {
        let margin = self.pick(&[0, 0, 1, 2]).min((row.1 - 1) / 2);
        let (first, end) = self.stretch(row.1, margin);
        let is_empty = self.chance(15);
        if self.chance(30) {
            let cursor = self.cursor(row, first, block);
            let left = self.cursor(row, if is_empty { 0 } else { end - first }, block);
            let mut body = self.moves(row, &Expr::variable(cursor), margin, total);
            body.push(step(cursor, Binary::Add, Expr::Number(1)));
            body.push(step(left, Binary::Sub, Expr::Number(1)));
            let goes_on = Expr::variable(left).with(self.pick(&[Binary::Gt, Binary::Ne]), 0);
            return block.push(Statement::Loop(Header::While(goes_on), body));
        }
        let (outer, from) = (self.scope.len(), self.bound(first));
        let to = match is_empty && !self.context.pure {
            true => Expr::Input(self.rng.i64(0..=first), Int::U16),
            false => self.bound(end),
        };
        let (header, index) = self.counter(from, to, (first, end - 1));
        block.push(Statement::Loop(header, self.moves(row, &index, margin, total)));
        self.scope.truncate(outer);
    }

    fn moves(&mut self, row: &Row, index: &Expr, margin: i64, total: usize) -> Vec<Statement> {
        let mut body = Vec::new();
        for _ in 0..self.pick(&[1, 1, 1, 2]) {
            let [to, from] = [true, false].map(|writable| {
                let other = self.chance(50).then(|| self.row(writable, row.1)).flatten();
                let near = index.clone().with(Binary::Add, self.rng.i64(-margin..=margin));
                self.cell(other.as_ref().unwrap_or(row), near)
            });
            let value = match self.rng.u32(..8) {
                0 => Expr::Number(0),
                1 => self.literal(&self.program.type_at(&to).clone()),
                2 => Expr::variable(total),
                _ => Expr::Load(from),
            };
            body.push(Statement::Assign(to, None, value));
        }
        body
    }

    /// Gives a whole array another's elements, or one value for each column.
    fn whole_move(&mut self) -> Option<Statement> {
        let to = self.place(true, 1, |ty| matches!(ty, Type::Array(_, 5..=24)))?;
        let ty = self.program.type_at(&to).clone();
        let Type::Array(element, len) = &ty else { return None };
        let value = if self.chance(50) {
            Expr::Load(self.place(false, 1, |other| *other == ty)?)
        } else {
            let scalars: Vec<Type> = self.program.scalars(element).into_iter().cloned().collect();
            let one: Vec<Expr> = scalars.iter().map(|ty| self.literal(ty)).collect();
            Expr::Aggregate(ty.clone(), vec![one; *len].concat())
        };
        Some(Statement::Assign(to, None, value))
    }

    /// Two loops over `y * width + x`, by rows or by columns.
    fn add_grid(&mut self, row: &Row, total: usize, block: &mut Vec<Statement>) {
        let outer = self.scope.len();
        let width = self.rng.i64(2..=row.1 / 2).min(40);
        let (height, columns) = ((row.1 / width).min(8), width.min(5));
        let (bottom, right) = (self.bound(height), self.bound(columns));
        let (rows, y) = self.counter(Expr::Number(0), bottom, (0, height - 1));
        let (cells, x) = self.counter(Expr::Number(0), right, (0, columns - 1));
        let body = self.turn(row, &y.with(Binary::Mul, width).apply(Binary::Add, x), 0, total);
        let (outside, inside) = if self.chance(70) { (rows, cells) } else { (cells, rows) };
        block.push(Statement::Loop(outside, vec![Statement::Loop(inside, body)]));
        self.scope.truncate(outer);
    }

    /// A `while` whose cursor steps up after each turn, or down before it.
    fn add_walk(&mut self, row: &Row, total: usize, block: &mut Vec<Statement>) {
        let (margin, down) = (self.pick(&[0, 0, 1]), self.chance(35));
        let (first, end) = self.stretch(row.1, margin);
        let cursor = self.cursor(row, if down { end } else { first }, block);
        let index = Expr::variable(cursor);
        let mut body = self.turn(row, &index, margin, total);
        let goes_on = if down {
            body.insert(0, step(cursor, Binary::Sub, Expr::Number(1)));
            index.apply(self.pick(&[Binary::Gt, Binary::Ne]), self.bound(first))
        } else {
            let stride = self.pick(&[1, 1, 1, 2, 3]);
            body.push(step(cursor, Binary::Add, self.bound(stride)));
            let inside = index.clone().apply(Binary::Lt, self.bound(end));
            let cell = Expr::Load(self.cell(row, index));
            if self.chance(25) { inside.apply(Binary::Both, self.test(cell)) } else { inside }
        };
        block.push(Statement::Loop(Header::While(goes_on), body));
    }

    /// Packs some elements of one array into another, through a cursor that steps on some turns.
    fn add_filter(&mut self, row: &Row, total: usize, block: &mut Vec<Statement>) {
        let (first, end) = self.stretch(row.1, 0);
        let source = self.row(false, row.1).unwrap_or_else(|| row.clone());
        let cursor = self.cursor(row, first, block);
        let (outer, to) = (self.scope.len(), self.bound(end));
        let (header, index) = self.counter(Expr::Number(first), to, (first, end - 1));
        let cell = Expr::Load(self.cell(&source, index));
        let keep = vec![
            Statement::Assign(self.cell(row, Expr::variable(cursor)), None, cell.clone()),
            step(cursor, Binary::Add, Expr::Number(1)),
        ];
        let skip = vec![step(total, Binary::Add, Expr::Number(1))];
        block.push(Statement::Loop(header, vec![Statement::If(self.test(cell), keep, skip)]));
        self.scope.truncate(outer);
    }

    /// The inner loop of an insertion sort.
    fn add_insertion(&mut self, row: &Row, block: &mut Vec<Statement>) {
        let (first, end) = self.stretch(row.1, 0);
        let cursor = self.cursor(row, end - 1, block);
        let (index, key) = (Expr::variable(cursor), self.hidden(&Type::Int(Int::U8)));
        let before = Expr::Load(self.cell(row, index.clone().with(Binary::Sub, 1)));
        let here = self.cell(row, index.clone());
        let larger = before.clone().apply(self.pick(&[Binary::Gt, Binary::Ne]), key.clone());
        let goes_on = index.with(Binary::Gt, first).apply(Binary::Both, larger);
        let shift = Statement::Assign(here.clone(), None, before);
        let body = vec![shift, step(cursor, Binary::Sub, Expr::Number(1))];
        block.extend([
            Statement::Loop(Header::While(goes_on), body),
            Statement::Assign(here, None, key),
        ]);
    }
}

fn step(variable: usize, op: Binary, by: Expr) -> Statement {
    Statement::Assign(Place::whole(variable), Some(op), by)
}
