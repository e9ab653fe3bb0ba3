//! Places in the source, and the inlined calls that code has come through.

use std::num::NonZeroU32;

/// A range of bytes in a source file. The default span is empty and stands for no source.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    pub file: u32,
    pub start: u32,
    pub end: u32,
    pub via: Via,
}

/// The inlined calls that brought some code to where it is. The default is none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Via(Option<NonZeroU32>);

/// What each [`Via`] means: the calls of an earlier one, and then one more.
#[derive(Clone, Debug, Default)]
pub struct InlinedCalls(Vec<(Via, Span)>);

impl Span {
    pub const fn new(file: u32, start: u32, end: u32) -> Span {
        Span { file, start, end, via: Via(None) }
    }

    pub fn is_known(self) -> bool {
        self != Span::default()
    }
}

impl InlinedCalls {
    /// The way of code that came by `inner`, once its function has been inlined at `call`.
    pub fn extend(&mut self, inner: Via, call: Span) -> Via {
        if !call.is_known() {
            return inner;
        }
        self.0.push((inner, call));
        Via(NonZeroU32::new(self.0.len() as u32))
    }

    /// The inlined calls that led to `span`, outermost first, and then `span` itself.
    pub fn path(&self, span: Span) -> Vec<Span> {
        let mut path = Vec::new();
        let mut pending = Vec::from_iter(span.is_known().then_some(span));
        while let Some(span) = pending.pop() {
            match span.via.0 {
                None => path.push(span),
                Some(number) => {
                    let (via, call) = self.0[number.get() as usize - 1];
                    pending.extend([Span { via, ..span }, call]);
                }
            }
        }
        path
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_the_same_whichever_call_is_inlined_first() {
        let [outer, inner, code] = [1, 2, 3].map(|n| Span::new(0, n, n + 1));
        let mut calls = InlinedCalls::default();
        let mut inline = |span: Span, call| Span { via: calls.extend(span.via, call), ..span };
        let (moved_code, moved_call) = (inline(code, inner), inline(inner, outer));
        for span in [inline(moved_code, outer), inline(code, moved_call)] {
            assert_eq!(calls.path(span), [outer, inner, code]);
        }
    }
}
