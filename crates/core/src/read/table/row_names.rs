//! Columns that only number or name the rows. As a feature, one would give away how the file is sorted.

use super::names::folded;
use super::profile::Profile;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum RowNames {
    Surely,
    Perhaps,
    No,
}

/// The last word of a name that a measurement may have too.
const NUMBERINGS: [&str; 16] = [
    "index", "idx", "row", "rownames", "no", "no.", "nr", "num", "number", "serial", "key", "obs",
    "case", "sample", "record", "patient",
];
/// Features that may well rise by one in each row.
const TIMES: [&str; 8] = [
    "time", "year", "month", "week", "day", "hour", "step", "age",
];

/// `name` is None in a table without a header.
pub(super) fn judge(name: Option<&str>, is_first: bool, column: Profile) -> RowNames {
    let words = folded(name.unwrap_or_default());
    let last_word = words.rsplit(' ').next().unwrap_or_default();
    let is_id =
        words.split(' ').any(|word| matches!(word, "id" | "uuid")) || name.is_some_and(ends_in_id);
    let is_numbering = name == Some("#") || NUMBERINGS.contains(&last_word);
    let is_variable =
        name.is_some_and(|name| name.len() <= 2 && name != "X") || TIMES.contains(&last_word);
    if name == Some("") || (is_id && column.is_unique()) || (is_numbering && column.counts_rows()) {
        RowNames::Surely
    } else if (is_id && column.is_numbers() && column.fractions() == 0 && column.distinct() > 10)
        || (is_numbering && column.len() >= 10 && column.is_numbers() && column.is_unique())
        || (is_first && !is_variable && column.len() >= 20 && column.counts_rows())
    {
        RowNames::Perhaps
    } else {
        RowNames::No
    }
}

/// As in `PassengerId` and `userID`, but not in `acid` or `ACID`.
fn ends_in_id(name: &str) -> bool {
    let stem = name.strip_suffix("Id").or(name.strip_suffix("ID"));
    stem.is_some_and(|stem| stem.ends_with(char::is_lowercase))
}
