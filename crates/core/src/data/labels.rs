//! The label of each row: a class as the file spells it, or a number.

use rustc_hash::FxHashMap;
use unicode_normalization::UnicodeNormalization;

use super::{Note, Warning, excerpt, limits};
use crate::error::{Error, Result, refuse};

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

/// The finite number that a label spells, if any.
fn value_of(label: &str) -> Option<f64> {
    // Adding zero turns -0 into 0.
    label
        .parse::<f64>()
        .ok()
        .filter(|value| value.is_finite())
        .map(|value| value + 0.0)
}

/// Whether two spellings are one label, as `+1` and `1.0` are, or an accent as one character and as two.
pub fn same_label(a: &str, b: &str) -> bool {
    a == b
        || (!(a.is_ascii() && b.is_ascii()) && a.nfc().eq(b.nfc()))
        || value_of(a).is_some_and(|value| Some(value) == value_of(b))
}

impl Classes {
    /// The number of rows in each class.
    pub fn counts(&self) -> Vec<usize> {
        let mut counts = vec![0; self.names.len()];
        self.of_row
            .iter()
            .for_each(|&class| counts[class as usize] += 1);
        counts
    }

    /// The classes with the fewest rows, for a message: a mistyped label is among them.
    pub fn rarest(&self, most: usize) -> String {
        let mut classes: Vec<_> = self
            .counts()
            .into_iter()
            .zip(&self.names)
            .filter(|&(rows, _)| rows > 0)
            .collect();
        classes.sort();
        let listed = classes
            .iter()
            .take(most)
            .map(|(rows, name)| format!("{rows} of `{}`", excerpt(name)));
        listed
            .chain((classes.len() > most).then(|| "...".into()))
            .collect::<Vec<_>>()
            .join(", ")
    }

    /// For test rows: refuses them if training had none of their labels, and warns if it had only some.
    pub fn check_known(&self, trained: &[String]) -> Result<Option<Note>> {
        let present = self
            .names
            .iter()
            .zip(self.counts())
            .filter(|&(_, rows)| rows > 0);
        let is_known = |name: &String| {
            trained.contains(name) || trained.iter().any(|known| same_label(known, name))
        };
        let (unseen, rows): (Vec<&String>, Vec<usize>) =
            present.filter(|(name, _)| !is_known(name)).unzip();
        let listed = |names: &[&String]| {
            let shown = names
                .iter()
                .take(5)
                .map(|name| format!("`{}`", excerpt(name)));
            shown
                .chain((names.len() > 5).then(|| "...".into()))
                .collect::<Vec<_>>()
                .join(", ")
        };
        let (rows, unseen, trained) = (
            rows.iter().sum::<usize>(),
            listed(&unseen),
            listed(&Vec::from_iter(trained)),
        );
        if rows > 0 && rows == self.of_row.len() {
            refuse!("training had none of the labels {unseen}; it had {trained}");
        }
        let text =
            format!("rows that count as errors, since training had no label {unseen}: {rows}");
        Ok((rows > 0).then(|| Warning::UnseenInTraining.note(text)))
    }

    /// Whether the labels are plainly measurements, but for a word or two.
    pub fn have_stray_words(&self) -> bool {
        let words = self
            .names
            .iter()
            .filter(|name| value_of(name).is_none())
            .count();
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
        spellings
            .into_iter()
            .try_for_each(|spelling| builder.push(spelling.as_ref()))?;
        Ok(builder.finish(&mut Vec::new()))
    }

    pub fn classes(&self) -> Result<&Classes> {
        match self {
            Self::Classes(classes) => Ok(classes),
            Self::Numbers(_) => refuse!(
                "the labels take over {} values, too many for classes; for regression, pass --loss squared",
                limits::CLASSES
            ),
        }
    }

    pub fn is_numeric(&self) -> bool {
        match self {
            Self::Classes(classes) => classes.names.iter().all(|name| value_of(name).is_some()),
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
        let not_a_number = |i: usize| {
            Error::new(format_args!(
                "row {}: the label `{}` is not a number",
                i + 1,
                classes.name_of_row(i)
            ))
        };
        classes
            .of_row
            .iter()
            .enumerate()
            .map(|(i, &c)| values[c as usize].ok_or_else(|| not_a_number(i)))
            .collect()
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
    /// Each spelling, with its rank by first appearance.
    seen: FxHashMap<String, u32>,
    of_row: Vec<u32>,
    /// Takes over once there are too many spellings.
    numbers: Option<Vec<f64>>,
}

impl LabelsBuilder {
    pub fn push(&mut self, spelling: &str) -> Result<()> {
        if let Some(numbers) = &mut self.numbers {
            let Some(value) = value_of(spelling.trim()) else {
                refuse!(
                    "the label `{}` is not a number, but the others are",
                    excerpt(spelling)
                )
            };
            numbers.push(value);
        } else if let Some(&rank) = self.seen.get(spelling) {
            self.of_row.push(rank);
        } else if self.seen.len() < limits::CLASSES {
            self.of_row.push(self.seen.len() as u32);
            self.seen.insert(spelling.into(), self.seen.len() as u32);
        } else {
            let values: Option<Vec<f64>> = self
                .spellings()
                .iter()
                .map(|known| value_of(known.trim()))
                .collect();
            let Some(values) = values else {
                refuse!(
                    "over {} different labels, not all numbers; name the label with --label",
                    limits::CLASSES
                )
            };
            self.numbers = Some(
                std::mem::take(&mut self.of_row)
                    .iter()
                    .map(|&rank| values[rank as usize])
                    .collect(),
            );
            return self.push(spelling);
        }
        Ok(())
    }

    fn spellings(&self) -> Vec<&str> {
        let mut spellings = vec![""; self.seen.len()];
        self.seen
            .iter()
            .for_each(|(spelling, &rank)| spellings[rank as usize] = spelling);
        spellings
    }

    pub fn finish(mut self, notes: &mut Vec<Note>) -> Labels {
        if let Some(numbers) = self.numbers {
            return Labels::Numbers(numbers);
        }
        let mut of_row = std::mem::take(&mut self.of_row);
        let written = self.spellings();
        let spellings: Vec<&str> = written.iter().map(|spelling| spelling.trim()).collect();
        let values: Option<Vec<f64>> = spellings
            .iter()
            .map(|spelling| value_of(spelling))
            .collect();
        let compare = |&a: &usize, &b: &usize| match &values {
            Some(values) => values[a].total_cmp(&values[b]),
            None => spellings[a].nfc().cmp(spellings[b].nfc()),
        };
        let mut order: Vec<usize> = (0..spellings.len()).collect();
        order.sort_by(compare);
        let (mut names, mut class_of) = (Vec::new(), vec![0; order.len()]);
        for alike in order.chunk_by(|a, b| compare(a, b).is_eq()) {
            alike
                .iter()
                .for_each(|&rank| class_of[rank] = names.len() as u32);
            let name = spellings[alike[0]];
            if values.is_none()
                && alike
                    .iter()
                    .any(|&rank| written[rank] != written[alike[0]] && spellings[rank] == name)
            {
                let text = format!(
                    "the label `{name}` has stray spaces in some rows; it is read as one class"
                );
                notes.push(Warning::Spelling.note(text));
            }
            names.push(name.to_string());
        }
        if values.is_none() {
            let lookalikes =
                lookalikes(&names).map(|pair| format!("the labels {pair}, and stay two classes"));
            notes.extend(
                lookalikes
                    .into_iter()
                    .chain(word_among_numbers(&names))
                    .map(|text| Warning::Spelling.note(text)),
            );
        }
        of_row
            .iter_mut()
            .for_each(|rank| *rank = class_of[*rank as usize]);
        Labels::Classes(Classes { names, of_row })
    }
}

/// Names the first two of `names` that differ only in letter case, spaces, a closing full stop, or Unicode form.
pub(crate) fn lookalikes(names: &[String]) -> Option<String> {
    let mut seen = FxHashMap::default();
    names.iter().find_map(|name| {
        let bare: String = name
            .trim_end_matches('.')
            .nfkc()
            .filter(|c| !c.is_whitespace())
            .collect();
        let earlier = seen.insert(bare.to_lowercase(), name)?;
        Some(format!(
            "`{earlier}` and `{name}` differ only in case, spaces or typography"
        ))
    })
}

fn word_among_numbers(names: &[String]) -> Option<String> {
    let words: Vec<&String> = names
        .iter()
        .filter(|name| value_of(name).is_none())
        .collect();
    (2 * words.len() < names.len()).then(|| {
        format!(
            "the label `{}` is a word among numbers, and is a class of its own",
            words[0]
        )
    })
}
