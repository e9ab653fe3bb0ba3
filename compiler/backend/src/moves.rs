//! Parallel moves, as at an edge or a call.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step<L> {
    Copy {
        to: L,
        from: L,
    },
    /// Keeps a value aside to break a cycle. One is aside at a time.
    Save(L),
    Restore(L),
}

/// Orders `(to, from)` pairs so that nothing is overwritten before it is read. The destinations are
/// distinct, and locations either are equal or do not overlap.
pub fn sequence<L: Copy + PartialEq>(moves: impl IntoIterator<Item = (L, L)>) -> Vec<Step<L>> {
    let mut pending: Vec<(L, Option<L>)> = moves
        .into_iter()
        .filter(|(to, from)| to != from)
        .map(|(to, from)| (to, Some(from)))
        .collect();
    let mut steps = Vec::new();
    while !pending.is_empty() {
        let is_read = |location: L| pending.iter().any(|&(_, from)| from == Some(location));
        match pending.iter().position(|&(to, _)| !is_read(to)) {
            Some(ready) => steps.push(match pending.remove(ready) {
                (to, Some(from)) => Step::Copy { to, from },
                (to, None) => Step::Restore(to),
            }),
            None => steps.extend(pending[0].1.take().map(Step::Save)),
        }
    }
    steps
}

#[cfg(test)]
mod tests {
    use super::*;
    use itertools::Itertools;

    #[test]
    fn every_assignment_among_four_locations_comes_out_right() {
        for sources in (0..4).map(|_| 0..4usize).multi_cartesian_product() {
            let (mut held, mut aside) = (vec![0, 1, 2, 3], None);
            for step in sequence(sources.iter().copied().enumerate()) {
                match step {
                    Step::Copy { to, from } => held[to] = held[from],
                    Step::Save(from) => assert_eq!(aside.replace(held[from]), None),
                    Step::Restore(to) => held[to] = aside.take().unwrap(),
                }
            }
            assert_eq!(held, sources);
        }
    }
}
