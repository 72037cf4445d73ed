//! What a user can change to get past an error or a shortfall. The core says which option; each front end spells it.

use std::fmt::Display;

use serde::{Deserialize, Serialize};

/// The likely cause of a verdict other than "certified", and what to change.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Advice {
    /// A sentence without its full stop.
    pub cause: String,
    /// Any one will do. There may be none.
    pub remedies: Vec<Remedy>,
}

impl Advice {
    pub(crate) fn new(cause: impl Display, remedies: impl IntoIterator<Item = Remedy>) -> Self {
        Self {
            cause: cause.to_string(),
            remedies: remedies.into_iter().collect(),
        }
    }

    /// The sentence, with its remedies in a front end's own spelling.
    pub fn worded(&self, spelling: Spelling) -> String {
        with_remedies(&self.cause, &self.remedies, spelling)
    }
}

/// A change of one option.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Remedy {
    /// The option.
    pub option: OptionName,
    /// What to do with it.
    pub change: Change,
    /// The end of the sentence, such as "to leave the column out".
    pub purpose: Option<String>,
}

/// What a [`Remedy`] does with its option.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Change {
    /// Gives it this value.
    Set(String),
    /// Gives it a value that only the user knows, or switches it on.
    Give,
    /// Makes it larger.
    Raise,
    /// Makes it smaller.
    Lower,
}

/// An option that a message can name.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum OptionName {
    // Reading data.
    Label,
    NoLabel,
    Weights,
    Groups,
    FoldColumn,
    Texts,
    Column,
    Ignore,
    Categories,
    Numbers,
    Missing,
    Format,
    Delimiter,
    Decimal,
    Header,
    Sheet,
    FirstIndex,
    // Posing a problem.
    Kernel,
    #[serde(rename = "C")]
    C,
    Nu,
    Loss,
    Task,
    Scale,
    ClassWeights,
    Repair,
    // Solving it.
    Solver,
    Gap,
    TimeLimit,
    MaxIterations,
    CacheMb,
    // Scoring and judging.
    Folds,
    Metric,
    Positive,
    LibsvmModel,
    LiblinearModel,
}

/// How a front end writes an option, with a value if there is one. It gives `None` for an option that it lacks.
pub type Spelling<'a> = &'a dyn Fn(OptionName, Option<&str>) -> Option<String>;

impl OptionName {
    /// Its key in a config, such as `time_limit`.
    pub fn key(self) -> String {
        let key = serde_json::to_value(self).expect("a name is a string");
        key.as_str().unwrap_or_default().to_owned()
    }

    /// The [`Spelling`] of configs, and of an error's `Display`.
    pub fn as_key(self, value: Option<&str>) -> Option<String> {
        let key = self.key();
        Some(match value {
            None if self == Self::Texts => return None,
            None => format!("`{key}`"),
            Some(column) if self == Self::Label => format!("`{key} = {column:?}`"),
            Some(column) if matches!(self, Self::Ignore | Self::Categories | Self::Numbers) => {
                format!("`{key} = [{column:?}]`")
            }
            Some("yes") => format!("`{key} = true`"),
            Some("no") => format!("`{key} = false`"),
            Some(number) if number.parse::<f64>().is_ok() => format!("`{key} = {number}`"),
            Some(text) => format!("`{key} = {text:?}`"),
        })
    }

    pub(crate) fn set(self, value: impl Display) -> Remedy {
        self.remedy(Change::Set(value.to_string()))
    }

    pub(crate) fn give(self) -> Remedy {
        self.remedy(Change::Give)
    }

    pub(crate) fn raise(self) -> Remedy {
        self.remedy(Change::Raise)
    }

    pub(crate) fn lower(self) -> Remedy {
        self.remedy(Change::Lower)
    }

    fn remedy(self, change: Change) -> Remedy {
        Remedy {
            option: self,
            change,
            purpose: None,
        }
    }
}

impl Remedy {
    /// The same remedy, with the end of its sentence.
    pub(crate) fn saying(self, purpose: impl Display) -> Self {
        Self {
            purpose: Some(purpose.to_string()),
            ..self
        }
    }

    /// A clause such as "raise --time-limit", if the front end has the option.
    pub fn worded(&self, spelling: Spelling) -> Option<String> {
        let (verb, value) = match &self.change {
            Change::Set(value) => ("pass", Some(value.as_str())),
            Change::Give => ("pass", None),
            Change::Raise => ("raise", None),
            Change::Lower => ("lower", None),
        };
        let option = spelling(self.option, value)?;
        Some(match &self.purpose {
            Some(purpose) => format!("{verb} {option} {purpose}"),
            None => format!("{verb} {option}"),
        })
    }
}

/// A cause, and then those of its remedies that the front end has.
pub fn with_remedies(cause: &str, remedies: &[Remedy], spelling: Spelling) -> String {
    let clauses: Vec<String> = remedies
        .iter()
        .filter_map(|remedy| remedy.worded(spelling))
        .collect();
    if clauses.is_empty() {
        cause.to_owned()
    } else {
        let joint = if cause.ends_with('?') { " Or" } else { ";" };
        format!("{cause}{joint} {}", clauses.join(", or "))
    }
}
