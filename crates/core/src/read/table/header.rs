//! Tells a header from a row.

use rustc_hash::FxHashSet;

use super::cell::{Kind, any_value, kind};
use super::names::{KnownNames, folded};
use super::profile::Profile;
use super::record::Record;
use crate::data::schema::TableSchema;
use crate::read::input::as_str;
use crate::read::options::Context;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum FirstRow {
    Header,
    Data,
    Unclear,
}

/// A field of the first row, with the column below it.
struct Top<'a> {
    field: &'a [u8],
    kind: Kind,
    below: Profile<'a>,
}

impl Top<'_> {
    fn is_word_that_recurs(&self) -> bool {
        self.kind == Kind::Word && self.below.contains(self.field)
    }

    fn is_word_above_numbers(&self) -> bool {
        self.kind == Kind::Word && self.below.is_numbers() && !self.below.contains(self.field)
    }

    fn is_number_above_words(&self) -> bool {
        self.kind == Kind::Number && self.below.is_words()
    }

    fn is_whole_above_fractions(&self) -> bool {
        let is_whole = any_value(self.field).is_some_and(|x| x.fract() == 0.0);
        is_whole && 10 * self.below.fractions() >= 9 * self.below.len().max(4)
    }

    fn is_far_out(&self) -> bool {
        let least = self.below.numbers().fold(f64::MAX, f64::min);
        let most = self.below.numbers().fold(f64::MIN, f64::max);
        let ranges = if self.below.len() < 4 { 300.0 } else { 3.0 };
        let is_far = |x: f64| (x - most).max(least - x) > ranges * (most - least);
        least < most && any_value(self.field).is_some_and(is_far)
    }

    fn is_class_of_its_own(&self) -> bool {
        self.below.is_closed() && !self.below.contains(self.field)
    }

    fn is_name_above_texts(&self) -> bool {
        let is_longer = |text: &[u8]| text.contains(&b' ') || text.len() > 2 * self.field.len();
        !self.field.contains(&b' ') && self.below.fields().all(is_longer)
    }
}

/// What `first` is to the `rows` below it. Its field 0 stands above field `shift`.
pub(super) fn judge(first: &Record, rows: &[Record], shift: usize, context: Context) -> FirstRow {
    let top = |(j, field)| Top {
        field,
        kind: kind(field),
        below: Profile::of(rows, j + shift),
    };
    let tops: Vec<Top> = first.fields().enumerate().map(top).collect();
    let tops = &tops[..first.filled_len()];
    let has_numbers = tops.iter().any(|top| top.kind == Kind::Number);
    if let Some(verdict) = context
        .trained_table()
        .and_then(|table| by_training(tops, table))
    {
        return verdict;
    }
    // Beside numbers, a name of the training file's may well be a class.
    let known = if has_numbers {
        KnownNames::given(context)
    } else {
        KnownNames::all(context)
    };
    let is_name = |top: &Top| known.has(top.field) && !top.is_word_that_recurs();
    if tops.iter().any(is_name) || tops.iter().all(|top| known.has(top.field)) {
        return FirstRow::Header;
    }
    if rows.is_empty() {
        let is_header = !has_numbers && context.training.is_none();
        return if is_header {
            FirstRow::Header
        } else {
            FirstRow::Data
        };
    }
    let is_bare_text = context.wants_text() && tops.len() == 1;
    let words = tops.iter().filter(|top| top.is_word_above_numbers());
    let numbers = tops.iter().filter(|top| top.kind == Kind::Number);
    if words.count() > numbers.count() && !is_bare_text {
        FirstRow::Header
    } else if tops.iter().any(Top::is_word_that_recurs) {
        FirstRow::Data
    } else if has_numbers {
        of_numbers(tops, rows, context)
    } else {
        of_words(tops, context)
    }
}

/// A later file's header has the training file's names, and its rows have that file's categories.
fn by_training(tops: &[Top], trained: &TableSchema) -> Option<FirstRow> {
    let fields: FxHashSet<String> = tops.iter().map(|top| folded(as_str(top.field))).collect();
    let inputs = || trained.columns.iter().filter(|own| own.role.is_input());
    if trained.named && inputs().all(|column| fields.contains(&folded(&column.name))) {
        let could_be_values = inputs().count() < 3
            && inputs().all(|column| column.name.len() < 3)
            && tops.iter().all(|top| top.kind != Kind::Word);
        return Some(if could_be_values {
            FirstRow::Unclear
        } else {
            FirstRow::Header
        });
    }
    let mut levels = inputs().flat_map(|column| column.role.levels());
    let has_level =
        levels.any(|level| kind(level.as_bytes()) == Kind::Word && fields.contains(&folded(level)));
    has_level.then_some(FirstRow::Data)
}

/// A first row with no number, and no word that comes again.
fn of_words(tops: &[Top], context: Context) -> FirstRow {
    let is_prose = |top: &Top| top.field.len() > 40 || as_str(top.field).split(' ').count() > 4;
    if tops.iter().any(is_prose) {
        return FirstRow::Data;
    }
    let is_unlike = |top: &&Top| {
        top.is_name_above_texts() || (top.is_class_of_its_own() && top.below.distinct() > 1)
    };
    let unlike = tops.iter().filter(is_unlike).count();
    match tops {
        [only] if unlike == 1 && only.below.len() >= 10 => FirstRow::Unclear,
        [_] => FirstRow::Data,
        [first, ..] if 2 * unlike > tops.len() && first.below.len() >= 4 => FirstRow::Header,
        _ if context.training.is_some() => FirstRow::Data,
        _ => FirstRow::Unclear,
    }
}

/// A first row with numbers, which may yet be names, such as wavelengths.
fn of_numbers(tops: &[Top], rows: &[Record], context: Context) -> FirstRow {
    let own: Vec<f64> = tops.iter().filter_map(|top| any_value(top.field)).collect();
    let numbers_of = |row: &Record| Vec::from_iter(row.fields().filter_map(any_value));
    let is_alone_in =
        |has: fn(&[f64]) -> bool| has(&own) && !rows.iter().any(|row| has(&numbers_of(row)));
    let most_are = |is: &dyn Fn(&Top) -> bool| {
        2 * tops.iter().filter(|top| is(top)).count() > own.len().max(2)
    };
    let has_stray_word = tops.iter().any(Top::is_word_above_numbers);
    let has_stray_number = tops.iter().any(Top::is_number_above_words);

    // pandas names columns 0, 1, 2, ... when it has no names, and leaves the name of its index empty.
    if own.len() >= 2 && own.iter().zip(0..).all(|(&x, k)| x == f64::from(k)) {
        let has_index = tops[0].field.is_empty() && tops[0].below.is_unique();
        let is_long = own.len() > 5 && is_alone_in(has_even_steps);
        let differs = has_stray_number || most_are(&|top| top.is_whole_above_fractions());
        if has_index || is_long || (own.len() > 2 && differs) {
            return FirstRow::Header;
        }
        if is_alone_in(has_even_steps) {
            return FirstRow::Unclear;
        }
    }
    let is_spectrum = is_alone_in(is_long_and_monotone);
    let has_new_word = |top: &Top| top.kind == Kind::Word && top.is_class_of_its_own();
    if is_spectrum && (has_stray_word || tops.iter().any(has_new_word)) {
        return FirstRow::Header;
    }
    if has_stray_word && !context.wants_text() {
        return FirstRow::Unclear;
    }
    // No two columns have one name, and a later file's names would have been the training file's.
    let names: FxHashSet<&[u8]> = tops.iter().map(|top| top.field).collect();
    if names.len() < tops.len() || context.training.is_some() {
        return FirstRow::Data;
    }
    let is_suspect = is_spectrum
        || has_stray_number
        || (rows.len() >= 4 && is_alone_in(has_even_steps))
        || most_are(&|top| top.is_far_out() || top.is_whole_above_fractions())
        || (rows.len() >= 20 && tops[0].is_class_of_its_own())
        || tops[tops.len() - 1].is_class_of_its_own();
    if is_suspect {
        FirstRow::Unclear
    } else {
        FirstRow::Data
    }
}

fn has_even_steps(numbers: &[f64]) -> bool {
    let [first, second, _, ..] = *numbers else {
        return false;
    };
    let step = second - first;
    let is_step = |pair: &[f64]| (pair[1] - pair[0] - step).abs() < 1e-9 * step.abs();
    numbers.windows(2).all(is_step)
}

/// Either end may be the label's, and is passed over.
fn is_long_and_monotone(numbers: &[f64]) -> bool {
    let [_, inner @ .., _] = numbers else {
        return false;
    };
    inner.len() >= 6 && (inner.is_sorted_by(|a, b| a < b) || inner.is_sorted_by(|a, b| a > b))
}
