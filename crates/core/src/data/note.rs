//! What the user is told about data, short of an error.

use std::fmt::{self, Display};

use serde::{Serialize, Serializer};

use crate::remedy::{OptionName, Remedy, Spelling, with_remedies};

const WARNING: &str = "warning: ";

/// A sentence on what was decided or noticed. It is displayed and serialised with `warning: ` in front, if it is one.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Note {
    warning: Option<Warning>,
    text: String,
    remedies: Vec<Remedy>,
}

/// Why the user should look at the data again.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Warning {
    /// A label or a category looks like a misspelling of another.
    Spelling,
    /// The file may be meant otherwise than it was read: its delimiter, its sheet or a column's role.
    Layout,
    /// Rows were left out for a missing value.
    DroppedRows,
    /// A later file has something that the training data did not.
    UnseenInTraining,
    /// A class has fewer rows than there are folds.
    SmallClass,
    /// A score says more of the largest class than of the model.
    LargestClass,
}

impl Warning {
    pub(crate) fn note(self, text: impl Display) -> Note {
        Note {
            warning: Some(self),
            text: text.to_string(),
            remedies: Vec::new(),
        }
    }
}

impl Note {
    /// The kind of warning, if this is one.
    pub fn warning(&self) -> Option<Warning> {
        self.warning
    }

    /// The sentence alone.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The sentence, with its remedies in a front end's own spelling.
    pub fn worded(&self, spelling: Spelling) -> String {
        with_remedies(&self.text, &self.remedies, spelling)
    }

    pub(crate) fn with_remedy(mut self, remedy: Remedy) -> Self {
        self.remedies.push(remedy);
        self
    }

    /// The sentence of a displayed or serialised note, if that was a warning.
    pub fn stored_warning(stored: &str) -> Option<&str> {
        stored.strip_prefix(WARNING)
    }
}

impl<T: Into<String>> From<T> for Note {
    fn from(text: T) -> Self {
        Self {
            warning: None,
            text: text.into(),
            remedies: Vec::new(),
        }
    }
}

impl Display for Note {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            formatter,
            "{}{}",
            self.warning.map_or("", |_| WARNING),
            self.worded(&OptionName::as_key)
        )
    }
}

impl Serialize for Note {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// The start of a user's text, short and printable enough for a message.
pub fn excerpt(text: &str) -> String {
    let shown = text
        .chars()
        .take(40)
        .map(|c| if c.is_control() { ' ' } else { c });
    shown
        .chain(text.chars().nth(40).map_or("", |_| "...").chars())
        .collect()
}

/// The first few of a user's names, for a message.
pub fn listed(names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut names = names.into_iter();
    let first = names.by_ref().take(10);
    let mut shown = Vec::from_iter(first.map(|name| format!("`{}`", excerpt(name.as_ref()))));
    if names.next().is_some() {
        shown.push("...".into());
    }
    shown.join(", ")
}
