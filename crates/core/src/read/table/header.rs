//! Tells a header from a row.

use rustc_hash::FxHashSet;
use unicode_normalization::UnicodeNormalization;

use super::cell::{Kind, any_value, kind};
use super::record::Record;
use crate::data::Schema;
use crate::read::input::as_str;
use crate::read::options::Context;

/// A name without what people vary: letter case, Unicode form, a `#` in front, and spaces, underscores or hyphens between words.
pub(super) fn folded(name: &str) -> String {
    let is_gap = |c: char| c.is_whitespace() || matches!(c, '_' | '-');
    let name: String = name.strip_prefix('#').unwrap_or(name).nfkc().collect();
    name.split(is_gap)
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join(" ")
        .to_lowercase()
}

/// Whether a field is a word that the user, the training file or custom gives as a column's name.
pub(super) fn is_known_name(field: &[u8], context: Context) -> bool {
    let (name, options) = (folded(as_str(field)), context.options);
    let trained = match context.training {
        Some(Schema::Table(table)) if table.named => &table.columns[..table.columns.len().min(20)],
        _ => &[],
    };
    let given = [
        &options.label,
        &options.weights,
        &options.column,
        &options.groups,
        &options.fold_column,
    ]
    .into_iter()
    .flatten();
    let mut known = given
        .chain(&options.ignore)
        .chain(&options.categories)
        .chain(trained.iter().map(|c| &c.name));
    kind(field) == Kind::Word && (name == "label" || known.any(|known| folded(known) == name))
}

/// Whether more of a column's fields are numbers than words.
pub(super) fn is_numeric(rows: &[Record], j: usize) -> bool {
    let count = |wanted| {
        rows.iter()
            .take(100)
            .filter(|row| kind(row.field(j)) == wanted)
            .count()
    };
    count(Kind::Number) > count(Kind::Word)
}

pub(super) fn has_fractions(rows: &[Record], j: usize) -> bool {
    rows.iter()
        .any(|row| any_value(row.field(j)).is_some_and(|value| value.fract() != 0.0))
}

pub(super) fn distinct(rows: &[Record], j: usize) -> usize {
    rows.iter()
        .map(|row| row.field(j))
        .collect::<FxHashSet<_>>()
        .len()
}

/// Whether `first` names the columns of `rows`; None if that cannot be told. Its field 0 stands over field `shift`.
pub(super) fn is_header(
    first: &Record,
    rows: &[Record],
    shift: usize,
    context: Context,
) -> Option<bool> {
    if first.fields().any(|field| is_known_name(field, context)) {
        return Some(true);
    }
    let kinds: Vec<Kind> = first.fields().map(kind).collect();
    if rows.is_empty() {
        return Some(!kinds.contains(&Kind::Number) && context.training.is_none());
    }
    let numeric: Vec<usize> = (0..first.len())
        .filter(|&j| is_numeric(rows, j + shift))
        .collect();
    let over_numbers = |wanted| numeric.iter().filter(|&&j| kinds[j] == wanted).count();
    // pandas names columns 0, 1, 2, ... when it has no names, and leaves the name of its index empty.
    let has_index =
        first.field(0).is_empty() && rows[0].field(0) == b"0" && distinct(rows, 0) == rows.len();
    let numbered = first
        .fields()
        .skip(has_index.into())
        .enumerate()
        .take_while(|(k, f)| **f == *k.to_string().as_bytes());
    let numbered = numbered.count() + usize::from(has_index);
    if numbered >= first.filled_len().saturating_sub(1).max(3) {
        let differs = (0..numbered).any(|j| {
            has_fractions(rows, j) || rows.iter().any(|row| any_value(row.field(j)).is_none())
        });
        return (has_index || differs || numbered > 5).then_some(true);
    }
    match (over_numbers(Kind::Word), over_numbers(Kind::Number)) {
        (1.., 0) => Some(true),
        (words, numbers @ 1..) => match words.min(1) + signs_of_names(first, rows, context) {
            0 => Some(false),
            signs => (signs > 1 || words > numbers).then_some(true),
        },
        (0, 0) => {
            let is_prose =
                |field: &[u8]| field.len() > 40 || field.split(|&byte| byte == b' ').count() > 4;
            if (0..first.len()).any(|j| recurs(first.field(j), rows, j + shift))
                || first.fields().any(is_prose)
            {
                return Some(false);
            }
            let has_repeats = (0..first.len()).any(|j| distinct(rows, j + shift) < rows.len());
            // A later file is likelier to be laid out as the training file was, and to open with a rare class.
            let had_none = matches!(context.training, Some(Schema::Table(table)) if !table.named);
            let is_header = first.fields().any(is_usual_name)
                || (has_repeats && first.filled_len() > 1 && !had_none);
            if is_header {
                Some(true)
            } else {
                (context.training.is_some() || first.filled_len() == 1).then_some(false)
            }
        }
    }
}

pub(super) fn is_usual_name(field: &[u8]) -> bool {
    ["label", "text", "class", "sequence", "target"].contains(&&*folded(as_str(field)))
}

pub(super) fn recurs(field: &[u8], rows: &[Record], j: usize) -> bool {
    !field.is_empty() && rows.iter().any(|row| row.field(j) == field)
}

/// The signs that a row's numbers are names, such as wavelengths. One is reason to ask, and two settle it.
fn signs_of_names(first: &Record, rows: &[Record], context: Context) -> usize {
    let numbers = |row: &Record| row.fields().filter_map(any_value).collect::<Vec<f64>>();
    let (own, below): (_, Vec<_>) = (numbers(first), rows.iter().map(numbers).collect());
    let is_rare = |holds: &dyn Fn(&[f64]) -> bool, most| {
        holds(&own) && below.iter().filter(|x| holds(x)).count() <= most
    };
    // Either end may be the label's.
    let is_monotone = |x: &[f64]| x.is_sorted_by(|a, b| a < b) || x.is_sorted_by(|a, b| a > b);
    if is_rare(&|x| x.len() >= 10 && is_monotone(&x[1..x.len() - 1]), 0) {
        return 2;
    }
    if let Some(Schema::Table(trained)) = context.training {
        let (mut fields, inputs) = (first.fields(), || {
            trained
                .columns
                .iter()
                .filter(|column| column.role.is_input())
        });
        let has_names = trained.named
            && inputs().all(|column| fields.any(|field| field == column.name.as_bytes()));
        return usize::from(has_names)
            * (inputs().count().min(2) - usize::from(own.contains(&0.0)));
    }
    let words = || (0..first.len()).filter(|&j| kind(first.field(j)) == Kind::Word);
    if rows.len() < 2
        || words()
            .chain([first.len() - 1])
            .any(|j| recurs(first.field(j), rows, j))
    {
        return 0;
    }
    let ranges = if rows.len() < 4 { 300.0 } else { 3.0 };
    let is_far_out = |&j: &usize| {
        let column = || rows.iter().filter_map(|row| any_value(row.field(j)));
        let (least, most) = (
            column().fold(f64::MAX, f64::min),
            column().fold(f64::MIN, f64::max),
        );
        any_value(first.field(j))
            .is_some_and(|x| (x - most).max(least - x) > ranges * (most - least))
    };
    let is_far_out = 2 * (0..first.len()).filter(is_far_out).count() > own.len().max(2);
    let is_class_of_its_own = words().any(|j| (2..=rows.len() / 2).contains(&distinct(rows, j)));
    let steps = |x: &[f64]| {
        x.len() > 2
            && x.windows(2)
                .all(|w| w[1] != w[0] && w[1] - w[0] == x[1] - x[0])
    };
    let is_whole = |x: &Vec<f64>| x.iter().all(|x| x.fract() == 0.0);
    let counts = rows.len() >= 4
        && is_rare(&steps, rows.len() / 4)
        && is_whole(&own)
        && !below.iter().all(is_whole);
    usize::from(is_far_out) + usize::from(is_class_of_its_own) + usize::from(counts)
}
