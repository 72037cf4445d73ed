//! How a training file's columns became features. A model keeps it, so that later files are read alike.

use serde::{Deserialize, Serialize};

use super::{Samples, limits};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Missing {
    /// Stop, and name the line and the column
    #[default]
    Refuse,
    /// Leave the row out
    Drop,
    /// Take the training mean for a number, and no level for a category
    Impute,
    /// Take NA, null and the like as categories and labels, and refuse only `?` and an empty field
    Keep,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Schema {
    /// Features known by number: a LIBSVM file, or data that came from no file.
    Indexed {
        first_index: u8,
        width: usize,
        /// Of a file that counts from 0. A later file need not have an index 0, and so show that it does too.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        landmark: Option<Landmark>,
    },
    Table(TableSchema),
    Graphs,
}

/// An index that many more of the training rows have than the one before it.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Landmark {
    pub index: u32,
    /// Of the rows that have it.
    pub share: f64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TableSchema {
    /// Whether the names come from a header. Without one they are the columns' numbers, from 1.
    pub named: bool,
    /// In the file's order.
    pub columns: Vec<Column>,
    pub missing: Missing,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Column {
    pub name: String,
    pub role: Role,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Role {
    /// One feature. `fill` is the training mean, where imputing was asked for.
    Number {
        #[serde(default, skip_serializing_if = "Option::is_none")]
        fill: Option<f64>,
    },
    /// One 0/1 feature for each level, in this order.
    Category {
        levels: Vec<String>,
    },
    Text,
    Label,
    Weight,
    Ignored,
    /// These two last while the training file is read. To a model and its later files, such a column is ignored.
    #[serde(skip)]
    Group,
    #[serde(skip)]
    Fold,
}

impl TableSchema {
    pub fn feature_names(&self) -> impl Iterator<Item = String> {
        self.columns.iter().flat_map(move |Column { name, role }| {
            (0..role.width()).map(move |k| match role {
                Role::Category { levels } => format!("{name}={}", levels[k]),
                _ if self.named => name.clone(),
                _ => format!("column {name}"),
            })
        })
    }
}

impl Role {
    /// Whether samples are made from the column.
    pub fn is_input(&self) -> bool {
        self.is_feature() || *self == Self::Text
    }

    /// Whether vectors are made from the column.
    pub fn is_feature(&self) -> bool {
        matches!(self, Self::Number { .. } | Self::Category { .. })
    }

    pub fn levels(&self) -> &[String] {
        match self {
            Self::Category { levels } => levels,
            _ => &[],
        }
    }

    /// The number of features that the column becomes.
    pub fn width(&self) -> usize {
        match self {
            Self::Number { .. } => 1,
            _ => self.levels().len(),
        }
    }
}

impl Schema {
    pub(super) fn plain(samples: &Samples) -> Self {
        match samples {
            Samples::Vectors(vectors) => Self::Indexed {
                first_index: 1,
                width: vectors.width(),
                landmark: None,
            },
            Samples::Texts(_) => {
                let column = |name: &str, role| Column {
                    name: name.into(),
                    role,
                };
                let columns = vec![column("text", Role::Text), column("label", Role::Label)];
                Self::Table(TableSchema {
                    named: true,
                    columns,
                    missing: Missing::Refuse,
                })
            }
            Samples::Graphs(_) => Self::Graphs,
        }
    }

    /// The number of features, which is 0 for texts and graphs.
    pub fn width(&self) -> usize {
        match self {
            Self::Indexed { width, .. } => (*width).min(limits::INDEX + 1),
            Self::Table(table) => table.columns.iter().map(|column| column.role.width()).sum(),
            Self::Graphs => 0,
        }
    }

    /// The number of columns that a table needs to give one sample.
    pub fn inputs(&self) -> usize {
        match self {
            Self::Table(table) => table
                .columns
                .iter()
                .filter(|own| own.role.is_input())
                .count(),
            _ => self.width(),
        }
    }

    /// What [`Samples::kind`] says of the training samples.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Table(table) if table.columns.iter().any(|column| column.role == Role::Text) => {
                "texts"
            }
            Self::Table(_) | Self::Indexed { .. } => "vectors",
            Self::Graphs => "graphs",
        }
    }

    /// The name of feature `j`, counted from 0.
    pub fn feature_name(&self, j: usize) -> String {
        match self {
            Self::Table(table) => table
                .feature_names()
                .nth(j)
                .unwrap_or_else(|| "an extra feature".into()),
            Self::Indexed { first_index: 0, .. } => format!("x{j}"),
            _ => format!("x{}", j + 1),
        }
    }

    pub(super) fn set_imputed_values(&mut self, means: &[f64]) {
        let Self::Table(table) = self else { return };
        let mut j = 0;
        for column in &mut table.columns {
            if let Role::Number { fill: Some(fill) } = &mut column.role {
                *fill = means[j];
            }
            j += column.role.width();
        }
    }
}
