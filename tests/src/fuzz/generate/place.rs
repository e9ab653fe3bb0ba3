//! Random variables, members and elements.

use super::*;

/// The way to a part of a variable: a member's number, or `None` for an element.
type Route = Vec<Option<usize>>;

impl Generator {
    /// A place whose type `suits`. Its indexes are in range.
    pub(super) fn place(
        &mut self,
        writable: bool,
        depth: u32,
        suits: impl Fn(&Type) -> bool,
    ) -> Option<Place> {
        self.place_among(|visible, _| visible.writable || !writable, depth, suits)
    }

    /// A place that `&` may be put before.
    pub(super) fn referent(
        &mut self,
        writable: bool,
        depth: u32,
        suits: impl Fn(&Type) -> bool,
    ) -> Option<Place> {
        let allowed = |visible: &Visible, variable: &Variable| {
            visible.writable || (!writable && !variable.ty.is_scalar())
        };
        self.place_among(allowed, depth, suits)
    }

    pub(super) fn open_reference(&self) -> Option<usize> {
        let mut visible = self.scope.iter().map(|visible| visible.variable);
        visible.find(|&id| self.program.variables[id].role == Role::Slice)
    }

    fn place_among(
        &mut self,
        allowed: impl Fn(&Visible, &Variable) -> bool,
        depth: u32,
        suits: impl Fn(&Type) -> bool,
    ) -> Option<Place> {
        // Start from a random variable, more often a recent one, and take the first that will do.
        let count = self.scope.len();
        let start = self.rng.usize(..=count).max(self.rng.usize(..=count));
        let (variable, routes) = (0..start).rev().chain((start..count).rev()).find_map(|n| {
            let visible = &self.scope[n];
            let variable = &self.program.variables[visible.variable];
            let mut routes = Vec::new();
            if allowed(visible, variable) {
                self.find_routes(&variable.ty, &suits, &mut Route::new(), &mut routes);
            }
            // An open reference's type does not give its true length.
            if variable.role == Role::Slice {
                let end = match variable.ty {
                    Type::Struct(id) => vec![Some(self.program.structs[id].len() - 1)],
                    _ => Route::new(),
                };
                routes.retain(|route| !route.is_empty() && *route != end);
            }
            (!routes.is_empty()).then_some((visible.variable, routes))
        })?;
        let mut place = Place::whole(variable);
        for member in self.pick(&routes) {
            let step = match (member, self.program.type_at(&place)) {
                (Some(member), _) => Step::Member(member),
                (None, &Type::Array(_, len)) => Step::Index(self.index(len, depth)),
                _ => unreachable!("a route follows its type"),
            };
            place.path.push(step);
        }
        Some(place)
    }

    fn find_routes(
        &self,
        ty: &Type,
        suits: &impl Fn(&Type) -> bool,
        route: &mut Route,
        found: &mut Vec<Route>,
    ) {
        if suits(ty) {
            found.push(route.clone());
        }
        let parts = match ty {
            Type::Array(element, _) => vec![(None, &**element)],
            Type::Struct(id) => (0..).map(Some).zip(&self.program.structs[*id]).collect(),
            _ => return,
        };
        for (step, part) in parts {
            route.push(step);
            self.find_routes(part, suits, route, found);
            route.pop();
        }
    }

    fn index(&mut self, len: usize, depth: u32) -> Expr {
        self.context.nodes_left -= 1;
        if let Some(index) = self.chance(80).then(|| self.loop_index(len as i64)).flatten() {
            return index;
        }
        let any = self.rng.usize(..len);
        let element = self.pick(&[0, len - 1, any, any]) as i64;
        match self.rng.u32(..10) {
            0..=5 if self.context.nodes_left > 0 && (depth > 0 || self.chance(50)) => {
                self.below(len, depth.saturating_sub(1).min(1))
            }
            6..=7 => {
                // The sum is in range, though its parts need not be.
                let int = self.int();
                let hidden =
                    self.pick(&[element, element, element + 3, element - 2, element + 200]);
                let hidden = int.wrap(hidden);
                let index = self.hidden_number(hidden, int);
                if hidden == element { index } else { index.with(Binary::Add, element - hidden) }
            }
            _ => Expr::Number(element),
        }
    }

    /// An index that walks with a loop variable, forward, backward or in strides.
    fn loop_index(&mut self, len: i64) -> Option<Expr> {
        let loops = self.scope.iter().filter_map(|it| Some((it.variable, it.bounds?)));
        let loops: Vec<_> = loops.filter(|(_, (first, last))| last - first < len).collect();
        let (variable, (first, last)) = self.rng.choice(loops)?;
        let (counter, span) = (Expr::variable(variable), last - first);
        let offset = |index: Expr, by: i64| match by {
            0 => index,
            ..0 => index.with(Binary::Sub, -by),
            _ => index.with(Binary::Add, by),
        };
        let stride = self.rng.i64(2..=5);
        Some(match self.rng.u32(..10) {
            0..=1 => Expr::Number(last + self.rng.i64(0..len - span)).apply(Binary::Sub, counter),
            2..=3 if span * stride < len && first.abs() < 1000 => {
                offset(counter.with(Binary::Mul, stride), -first * stride)
            }
            4..=7 if first >= 0 && last < len => counter,
            _ => offset(counter, self.rng.i64(0..len - span) - first),
        })
    }
}
