//! Reasons to think that a file's labels are not the classes that its user means.
//!
//! A reader does not know what the labels are wanted for. So it notes its doubts, and they are raised when the labels are
//! taken as classes.

use super::spelling::{lookalikes, value_of};
use super::{Classes, Labels, excerpt};
use crate::error::{Error, Result};
use crate::remedy::OptionName;

/// More different values than this are classes only on some evidence.
const FEW: usize = 10;

#[derive(Debug, Clone, Default)]
pub(crate) struct Doubts {
    /// The name and the number of values of a column that is the label only by its place, and holds no classes.
    of_column: Option<(String, usize)>,
    /// What a user overrules by asking for classes.
    pub of_classes: Option<Error>,
}

impl Doubts {
    /// `guessed` is the name of the labels' column, if nothing but its place made it that.
    pub fn of(labels: &Labels, guessed: Option<&str>) -> Self {
        match labels {
            Labels::Classes(classes) => Self {
                of_column: guessed
                    .filter(|_| !look_like_classes(classes))
                    .map(|name| (name.into(), classes.names.len())),
                of_classes: doubt_of_classes(classes),
            },
            Labels::Numbers(numbers) => Self {
                of_column: guessed.map(|name| (name.into(), count_distinct(numbers))),
                of_classes: None,
            },
        }
    }

    /// For work on classes. `are_asked_for` if the user said that the labels are classes.
    pub fn check_classes(&self, are_asked_for: bool) -> Result<()> {
        let regression = OptionName::Loss.set("squared").saying("for regression");
        self.check_column()
            .map_err(|error| error.with_remedy(regression))?;
        match &self.of_classes {
            Some(doubt) if !are_asked_for => Err(doubt.clone()),
            _ => Ok(()),
        }
    }

    pub fn check_column(&self) -> Result<()> {
        let Some((name, values)) = &self.of_column else {
            return Ok(());
        };
        let values = match values {
            1 => "one value throughout".into(),
            _ => format!("{values} different values"),
        };
        let cause = format!(
            "the last column, `{}`, has {values}, so it does not seem to hold classes",
            excerpt(name)
        );
        Err(Error::new(cause).with_remedy(
            OptionName::Label
                .give()
                .saying("to name the labels' column"),
        ))
    }
}

fn count_distinct(numbers: &[f64]) -> usize {
    let mut numbers = numbers.to_vec();
    numbers.sort_by(f64::total_cmp);
    numbers.dedup();
    numbers.len()
}

fn has_fractions(classes: &Classes) -> bool {
    let mut values = classes.names.iter().filter_map(|name| value_of(name));
    values.any(|value| value.fract() != 0.0)
}

fn look_like_classes(classes: &Classes) -> bool {
    let count = classes.names.len();
    let rows = classes.of_row.len();
    if count == 1 {
        return rows == 1;
    }
    let repeat = count <= 2 || 2 * count <= rows;
    if !classes.words().is_empty() {
        return repeat || count <= FEW;
    }
    if count <= FEW {
        return repeat || (rows <= FEW && !has_fractions(classes));
    }
    // Numbered classes start at 0 or 1 and skip none. Unlike counts, they do not thin out.
    let first = value_of(&classes.names[0])
        .unwrap_or_default()
        .clamp(0.0, 1.0)
        .round();
    let is_next = |(k, name): (usize, &String)| value_of(name) == Some(first + k as f64);
    let is_filled = |&own: &usize| 5 * own * count >= rows;
    repeat
        && classes.names.iter().enumerate().all(is_next)
        && classes.counts().iter().all(is_filled)
}

fn doubt_of_classes(classes: &Classes) -> Option<Error> {
    let count = classes.names.len();
    let words = classes.words();
    let doubt = if words.is_empty()
        && count > FEW
        && 10 * count > classes.of_row.len()
        && has_fractions(classes)
    {
        Error::new(format_args!(
            "the labels take {count} values with fractions, as measurements do"
        ))
        .with_remedy(OptionName::Loss.set("squared").saying("for regression"))
    } else if let Some(pair) = lookalikes(&classes.names) {
        Error::new(format_args!("the labels {pair}"))
    } else if 2 * words.len() < count {
        Error::new(format_args!(
            "the label `{}` is a word among numbers",
            excerpt(words.first()?)
        ))
    } else {
        return None;
    };
    Some(doubt.with_remedy(OptionName::Task.set("classes").saying("if each is a class")))
}
