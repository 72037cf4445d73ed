//! What the user can settle about a file. Whatever is left open, the reader works out from the file.

use serde::{Deserialize, Serialize};

use crate::data::schema::{Role, TableSchema};
use crate::data::{Missing, Schema};
use crate::remedy::OptionName;

/// How to read a data file. Columns are given by name, or by number from 1.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct ReadOptions {
    /// The column of labels.
    pub label: Option<String>,
    /// No column is a label.
    pub no_label: bool,
    /// No label is needed, so a column is one only if its name says so.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    #[cfg_attr(feature = "schemars", schemars(skip))]
    pub optional_label: bool,
    /// The column of sample weights.
    pub weights: Option<String>,
    /// The column of groups, each of which stays in one fold. It is no feature.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub groups: Option<String>,
    /// The column that gives each row's fold. It is no feature.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fold_column: Option<String>,
    /// The column of texts, strings or trees.
    pub column: Option<String>,
    /// The kernel takes texts, not vectors.
    #[cfg_attr(feature = "schemars", schemars(skip))]
    pub wants_text: bool,
    /// Columns to leave out.
    pub ignore: Vec<String>,
    /// Columns to one-hot encode, whatever they look like.
    pub categories: Vec<String>,
    /// Columns that are features, even if they seem to number the rows.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub numbers: Vec<String>,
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

macro_rules! setters {
    ($($name:ident($field:ident: $type:ty) = $value:expr;)*) => {$(
        #[doc = concat!("The same options with this [`", stringify!($field), "`](Self::", stringify!($field), ").")]
        pub fn $name(self, $field: $type) -> Self {
            Self { $field: $value, ..self }
        }
    )*};
}

fn owned(names: &[&str]) -> Vec<String> {
    names.iter().map(|&name| name.into()).collect()
}

impl ReadOptions {
    setters! {
        with_label(label: &str) = Some(label.into());
        with_no_label(no_label: bool) = no_label;
        with_weights(weights: &str) = Some(weights.into());
        with_groups(groups: &str) = Some(groups.into());
        with_fold_column(fold_column: &str) = Some(fold_column.into());
        with_texts(wants_text: bool) = wants_text;
        with_column(column: &str) = Some(column.into());
        with_ignore(ignore: &[&str]) = owned(ignore);
        with_categories(categories: &[&str]) = owned(categories);
        with_numbers(numbers: &[&str]) = owned(numbers);
        with_missing(missing: Missing) = Some(missing);
        with_format(format: Format) = Some(format);
        with_delimiter(delimiter: Delimiter) = Some(delimiter);
        with_decimal(decimal: Decimal) = Some(decimal);
        with_header(header: bool) = Some(header);
        with_sheet(sheet: &str) = Some(sheet.into());
        with_first_index(first_index: u8) = Some(first_index);
    }

    /// Each option that names columns, with the role that it gives them.
    pub(super) fn columns(&self) -> [(OptionName, Role, &[String]); 8] {
        [
            (OptionName::Label, Role::Label, self.label.as_slice()),
            (OptionName::Weights, Role::Weight, self.weights.as_slice()),
            (OptionName::Groups, Role::Group, self.groups.as_slice()),
            (
                OptionName::FoldColumn,
                Role::Fold,
                self.fold_column.as_slice(),
            ),
            (OptionName::Column, Role::Text, self.column.as_slice()),
            (OptionName::Ignore, Role::Ignored, &self.ignore),
            (
                OptionName::Categories,
                Role::Category { levels: Vec::new() },
                &self.categories,
            ),
            (
                OptionName::Numbers,
                Role::Number { fill: None },
                &self.numbers,
            ),
        ]
    }
}

/// All that a reader is told besides the file.
#[derive(Clone, Copy)]
pub(super) struct Context<'a> {
    pub options: &'a ReadOptions,
    /// The training file's schema, when a later file is read.
    pub training: Option<&'a Schema>,
}

impl<'a> Context<'a> {
    pub fn trained_table(self) -> Option<&'a TableSchema> {
        match self.training {
            Some(Schema::Table(table)) => Some(table),
            _ => None,
        }
    }

    pub fn wants_text(self) -> bool {
        match self.training {
            Some(schema) => schema.kind() == "texts",
            None => self.options.wants_text,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Format {
    Libsvm,
    Table,
    Arff,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
#[allow(missing_docs)]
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

impl Delimiter {
    pub(super) fn byte(self) -> u8 {
        match self {
            Self::Comma => b',',
            Self::Semicolon => b';',
            Self::Tab => b'\t',
            Self::Bar => b'|',
            Self::Spaces => b' ',
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Decimal {
    #[cfg_attr(feature = "clap", value(alias = "."))]
    #[serde(alias = ".")]
    Point,
    #[cfg_attr(feature = "clap", value(alias = ","))]
    #[serde(alias = ",")]
    Comma,
}
