//! Labels that an assembler accepts, made from the names in the source.

use rustc_hash::{FxHashMap, FxHashSet};

/// Hands out labels that differ from each other and from reserved words, even ignoring case.
pub struct Names {
    taken: FxHashSet<String>,
    last_numbers: FxHashMap<String, u32>,
    separator: char,
    max_len: usize,
}

impl Names {
    /// `separator` stands for each character that is not an ASCII letter or digit.
    pub fn new<'a>(
        reserved: impl IntoIterator<Item = &'a str>,
        separator: char,
        max_len: usize,
    ) -> Names {
        let taken = reserved.into_iter().map(str::to_ascii_lowercase).collect();
        Names { taken, last_numbers: FxHashMap::default(), separator, max_len }
    }

    /// A new label as near to `wish` as may be. It starts with a letter.
    pub fn fresh(&mut self, wish: &str) -> String {
        let words =
            wish.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        let mut stem = itertools::join(words, &self.separator.to_string());
        if !stem.starts_with(|c: char| c.is_ascii_alphabetic()) {
            stem.insert(0, 'n');
        }
        stem.truncate(self.max_len);
        let mut label = stem.clone();
        while !self.taken.insert(label.to_ascii_lowercase()) {
            let number = self.last_numbers.entry(stem.to_ascii_lowercase()).or_insert(1);
            *number += 1;
            let suffix = format!("{}{number}", self.separator);
            label = format!("{}{suffix}", &stem[..stem.len().min(self.max_len - suffix.len())]);
        }
        label
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn labels_are_distinct_short_and_unreserved() {
        let mut names = Names::new(["LOOP"], '-', 8);
        let labels = ["loop", "hero.x", "HERO_X", "_1", "très_long_name", "très_long_name_too"];
        assert_eq!(
            labels.map(|wish| names.fresh(wish)),
            ["loop-2", "hero-x", "HERO-X-2", "n1", "tr-s-lon", "tr-s-l-2"]
        );
    }
}
