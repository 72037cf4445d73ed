//! What the first rows show of one column.

use rustc_hash::FxHashMap;

use super::cell::{Kind, any_value, kind};
use super::record::Record;

#[derive(Clone, Copy)]
pub(super) struct Profile<'a> {
    rows: &'a [Record],
    place: usize,
}

impl<'a> Profile<'a> {
    pub fn of(rows: &'a [Record], place: usize) -> Self {
        Self { rows, place }
    }

    pub fn len(self) -> usize {
        self.rows.len()
    }

    pub fn fields(self) -> impl Iterator<Item = &'a [u8]> {
        self.rows.iter().map(move |row| row.field(self.place))
    }

    pub fn numbers(self) -> impl Iterator<Item = f64> {
        self.fields().filter_map(any_value)
    }

    pub fn contains(self, field: &[u8]) -> bool {
        !field.is_empty() && self.fields().any(|own| own == field)
    }

    fn count(self, wanted: Kind) -> usize {
        let first = self.fields().take(100);
        first.filter(|field| kind(field) == wanted).count()
    }

    pub fn is_numbers(self) -> bool {
        self.count(Kind::Number) > self.count(Kind::Word)
    }

    pub fn is_words(self) -> bool {
        self.count(Kind::Word) > self.count(Kind::Number)
    }

    pub fn fractions(self) -> usize {
        self.numbers().filter(|x| x.fract().abs() > 0.0).count()
    }

    fn tally(self) -> FxHashMap<&'a [u8], usize> {
        let mut tally = FxHashMap::default();
        for field in self.fields() {
            *tally.entry(field).or_default() += 1;
        }
        tally
    }

    pub fn distinct(self) -> usize {
        self.tally().len()
    }

    /// Whether its values come twice or more on average, as labels do.
    pub fn repeats(self) -> bool {
        2 * self.distinct() <= self.len()
    }

    /// Whether a value that it has not shown would be a surprise. The chance of one is about the share of the values
    /// that came once (Good, The population frequencies of species, 1953).
    pub fn is_closed(self) -> bool {
        let singles = self.tally().values().filter(|&&count| count == 1).count();
        self.len() >= 4 && 100 * singles <= self.len()
    }

    /// Whether each row has a word or a whole number of its own.
    pub fn is_unique(self) -> bool {
        self.distinct() == self.len() && self.fractions() == 0
    }

    /// Whether it holds whole numbers that rise by one.
    pub fn counts_rows(self) -> bool {
        let numbers: Vec<f64> = self.numbers().collect();
        numbers.len() == self.len()
            && self.fractions() == 0
            && numbers.windows(2).all(|pair| pair[1] == pair[0] + 1.0)
    }
}
