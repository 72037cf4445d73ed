//! What the user can settle about a file. Whatever is left open, the reader works out from the file.

use serde::{Deserialize, Serialize};

/// How to read a data file. Columns are given by name, or by number from 1.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct ReadOptions {
    /// The column of labels.
    pub label: Option<String>,
    /// No column is a label.
    pub no_label: bool,
    /// The column of sample weights.
    pub weights: Option<String>,
    /// The column of texts, strings or trees.
    pub column: Option<String>,
    /// The kernel takes texts, not vectors.
    pub wants_text: bool,
    /// Columns to leave out.
    pub ignore: Vec<String>,
    /// Columns to one-hot encode, whatever they look like.
    pub categories: Vec<String>,
    /// What to do with a missing value.
    pub missing: Option<Missing>,
    /// The file's format.
    pub format: Option<Format>,
    /// What separates a table's fields.
    pub delimiter: Option<Delimiter>,
    /// A table's decimal mark.
    pub decimal: Option<Decimal>,
    /// Whether a table's first row names the columns.
    pub header: Option<bool>,
    /// A workbook's sheet.
    pub sheet: Option<String>,
    /// The index of a LIBSVM file's first feature: 0 or 1.
    pub first_index: Option<u8>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Missing {
    /// Stop, and name the line and the column
    #[default]
    Refuse,
    /// Leave the row out
    Drop,
    /// Take the training mean for a number, and no level for a category
    Impute,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Format {
    Libsvm,
    Table,
    Arff,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Delimiter {
    #[cfg_attr(feature = "clap", value(alias = ","))]
    #[serde(alias = ",")]
    Comma,
    #[cfg_attr(feature = "clap", value(alias = ";"))]
    #[serde(alias = ";")]
    Semicolon,
    #[cfg_attr(feature = "clap", value(aliases = ["\t", "\\t"]))]
    #[serde(alias = "\t")]
    Tab,
    #[cfg_attr(feature = "clap", value(alias = "|"))]
    #[serde(alias = "|")]
    Bar,
    #[cfg_attr(feature = "clap", value(aliases = [" ", "space"]))]
    #[serde(alias = " ")]
    Spaces,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Decimal {
    #[cfg_attr(feature = "clap", value(alias = "."))]
    #[serde(alias = ".")]
    Point,
    #[cfg_attr(feature = "clap", value(alias = ","))]
    #[serde(alias = ",")]
    Comma,
}
