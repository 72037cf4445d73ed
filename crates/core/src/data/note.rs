//! What the user is told about data, short of an error.

use std::fmt::{self, Display};

use serde::{Serialize, Serializer};

const WARNING: &str = "warning: ";

/// A sentence on what was decided or noticed. It is displayed and serialised with `warning: ` in front, if it is one.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Note {
    warning: Option<Warning>,
    text: String,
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
    #[doc(hidden)]
    pub fn note(self, text: impl Display) -> Note {
        Note {
            warning: Some(self),
            text: text.to_string(),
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

    /// The sentence of a stored note, if that was a warning.
    #[doc(hidden)]
    pub fn stored_warning(stored: &str) -> Option<&str> {
        stored.strip_prefix(WARNING)
    }
}

impl<T: Into<String>> From<T> for Note {
    fn from(text: T) -> Self {
        Self {
            warning: None,
            text: text.into(),
        }
    }
}

impl Display for Note {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            formatter,
            "{}{}",
            self.warning.map_or("", |_| WARNING),
            self.text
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
