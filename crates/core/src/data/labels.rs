//! The label of each row: a class as the file spells it, or a number.

use rustc_hash::FxHashMap;
use unicode_normalization::UnicodeNormalization;

use super::spelling::{identity, value_of};
use super::{excerpt, limits};
use crate::error::{Result, refuse};
use crate::remedy::OptionName;

/// The label of each row.
#[derive(Debug, Clone, PartialEq)]
pub enum Labels {
    /// Few enough different labels to be classes. They may be numbers too, and then also serve for regression.
    Classes(Classes),
    /// Numbers with too many values to be classes.
    Numbers(Vec<f64>),
}

/// Class names in rising order, so that of two the second is the positive one, and the class of each row.
#[derive(Debug, Clone, PartialEq)]
pub struct Classes {
    /// As first spelt in the file. After a selection of rows, some may have no row left.
    pub names: Vec<String>,
    pub of_row: Vec<u32>,
}

impl Classes {
    /// The number of rows in each class.
    pub fn counts(&self) -> Vec<usize> {
        let mut counts = vec![0; self.names.len()];
        for &class in &self.of_row {
            counts[class as usize] += 1;
        }
        counts
    }

    /// The classes with the fewest rows, for a message: a mistyped label is among them.
    pub fn rarest(&self, most: usize) -> String {
        let mut classes = Vec::from_iter(self.counts().into_iter().zip(&self.names));
        classes.retain(|&(rows, _)| rows > 0);
        classes.sort();
        let mut listed = Vec::new();
        for (rows, name) in classes.iter().take(most) {
            listed.push(format!("{rows} of `{}`", excerpt(name)));
        }
        if classes.len() > most {
            listed.push("...".into());
        }
        listed.join(", ")
    }

    /// The names that are no numbers.
    pub(super) fn words(&self) -> Vec<&String> {
        self.names
            .iter()
            .filter(|name| value_of(name).is_none())
            .collect()
    }

    /// Whether the labels are plainly measurements, but for a word or two.
    pub fn have_stray_words(&self) -> bool {
        let words = self.words().len();
        words > 0 && self.names.len() > 20 * words
    }

    pub fn name_of_row(&self, i: usize) -> &str {
        &self.names[self.of_row[i] as usize]
    }
}

impl Labels {
    /// Labels from their spellings.
    pub fn from_spellings(spellings: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        let mut builder = LabelsBuilder::default();
        for spelling in spellings {
            builder.push(spelling.as_ref())?;
        }
        Ok(builder.finish())
    }

    pub fn classes(&self) -> Result<&Classes> {
        match self {
            Self::Classes(classes) => Ok(classes),
            Self::Numbers(_) => refuse!(
                [OptionName::Loss.set("squared").saying("for regression"), OptionName::Label.give().saying("to name another column")]
                "the labels take over {} values, too many for classes", limits::CLASSES),
        }
    }

    pub fn is_numeric(&self) -> bool {
        match self {
            Self::Classes(classes) => classes.words().is_empty(),
            Self::Numbers(_) => true,
        }
    }

    /// Each row's label as a number.
    pub fn numbers(&self) -> Result<Vec<f64>> {
        let classes = match self {
            Self::Numbers(numbers) => return Ok(numbers.clone()),
            Self::Classes(classes) => classes,
        };
        let values: Vec<Option<f64>> = classes.names.iter().map(|name| value_of(name)).collect();
        let mut numbers = Vec::with_capacity(classes.of_row.len());
        for (i, &class) in classes.of_row.iter().enumerate() {
            let Some(value) = values[class as usize] else {
                refuse!(
                    "row {}: the label `{}` is not a number",
                    i + 1,
                    classes.name_of_row(i)
                )
            };
            numbers.push(value);
        }
        Ok(numbers)
    }

    pub fn select(&self, rows: &[usize]) -> Self {
        match self {
            Self::Classes(Classes { names, of_row }) => Self::Classes(Classes {
                names: names.clone(),
                of_row: rows.iter().map(|&i| of_row[i]).collect(),
            }),
            Self::Numbers(numbers) => Self::Numbers(rows.iter().map(|&i| numbers[i]).collect()),
        }
    }
}

/// Gathers labels row by row.
#[derive(Default)]
pub(crate) struct LabelsBuilder {
    /// In the order of their first appearance.
    spellings: Vec<String>,
    rank_of: FxHashMap<String, u32>,
    ranks: Vec<u32>,
    /// Takes over once there are too many spellings.
    numbers: Option<Vec<f64>>,
}

impl LabelsBuilder {
    #[cfg(feature = "files")]
    pub fn is_empty(&self) -> bool {
        self.spellings.is_empty()
    }

    fn values(&self) -> Option<Vec<f64>> {
        self.spellings
            .iter()
            .map(|spelling| value_of(spelling))
            .collect()
    }

    pub fn push(&mut self, spelling: &str) -> Result<()> {
        let spelling = spelling.trim();
        if let Some(numbers) = &mut self.numbers {
            let Some(value) = value_of(spelling) else {
                refuse!(
                    "the label `{}` is not a number, but the others are",
                    excerpt(spelling)
                )
            };
            numbers.push(value);
        } else if let Some(&rank) = self.rank_of.get(spelling) {
            self.ranks.push(rank);
        } else if self.spellings.len() < limits::CLASSES {
            let rank = self.spellings.len() as u32;
            self.ranks.push(rank);
            self.rank_of.insert(spelling.into(), rank);
            self.spellings.push(spelling.into());
        } else {
            let Some(values) = self.values() else {
                refuse!([OptionName::Label.give().saying("to name another column")]
                    "over {} different labels, not all numbers", limits::CLASSES)
            };
            self.numbers = Some(
                self.ranks
                    .drain(..)
                    .map(|rank| values[rank as usize])
                    .collect(),
            );
            return self.push(spelling);
        }
        Ok(())
    }

    pub fn finish(self) -> Labels {
        if let Some(numbers) = self.numbers {
            return Labels::Numbers(numbers);
        }
        let values = self.values();
        let identities = Vec::from_iter(self.spellings.iter().map(|spelling| identity(spelling)));
        // Of codes with one value, the plain number comes first.
        let code = |rank: usize| Some(&identities[rank]).filter(|own| !own.contains('e'));
        let mut order = Vec::from_iter(0..identities.len());
        order.sort_by(|&a, &b| match &values {
            Some(values) => values[a]
                .total_cmp(&values[b])
                .then_with(|| code(a).cmp(&code(b))),
            None => self.spellings[a].nfc().cmp(self.spellings[b].nfc()),
        });
        let mut names = Vec::new();
        let mut class_of_identity = FxHashMap::default();
        for rank in order {
            class_of_identity
                .entry(&identities[rank])
                .or_insert_with(|| {
                    names.push(self.spellings[rank].clone());
                    names.len() as u32 - 1
                });
        }
        let classes = Vec::from_iter(identities.iter().map(|own| class_of_identity[own]));
        let of_row = self
            .ranks
            .into_iter()
            .map(|rank| classes[rank as usize])
            .collect();
        Labels::Classes(Classes { names, of_row })
    }
}
