//! The lines of keys and values with which the model files of LIBSVM and LIBLINEAR open.

use std::collections::{BTreeMap, HashSet};
use std::fmt::Display;
use std::fs::File;
use std::path::Path;

use crate::error::{Error, Result, refuse};
use crate::read::read_text;
use crate::remedy::OptionName;

/// One program's header.
pub(super) struct Layout {
    pub program: &'static str,
    pub keys: &'static [&'static str],
    /// The line that ends it.
    pub end: &'static str,
}

/// For each key, its line and its words.
pub(super) struct Header<'a> {
    path: &'a Path,
    fields: BTreeMap<&'a str, (usize, Vec<&'a str>)>,
}

pub(super) fn read_file(path: &Path) -> Result<String> {
    File::open(path)
        .and_then(read_text)
        .map_err(|cause| Error::io(path, "read", cause))
}

/// Those that are not blank, each with its number.
pub(super) fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..)
        .zip(text.lines().flat_map(|line| line.split('\r')))
        .filter(|(_, line)| !line.trim().is_empty())
}

pub(super) fn number(word: &str) -> Result<f64> {
    match word.parse::<f64>() {
        Ok(value) if value.is_finite() => Ok(value),
        _ => refuse!("`{word:.40}` is not a finite number"),
    }
}

impl<'a> Header<'a> {
    pub fn parse(
        path: &'a Path,
        layout: &Layout,
        lines: &mut impl Iterator<Item = (usize, &'a str)>,
    ) -> Result<Self> {
        let Layout { program, keys, end } = layout;
        let mut fields = BTreeMap::new();
        for (line, text) in lines {
            let mut words = text.split_whitespace();
            let key = words.next().unwrap_or_default();
            if key == *end {
                return Ok(Self { path, fields });
            }
            let error = if !keys.contains(&key) {
                match key {
                    "svm_type" => Error::new("this is a LIBSVM model")
                        .with_remedy(OptionName::LibsvmModel.give()),
                    "solver_type" => Error::new("this is a LIBLINEAR model")
                        .with_remedy(OptionName::LiblinearModel.give()),
                    _ => Error::unknown(&format!("key of a {program} model"), key, keys),
                }
            } else if fields.insert(key, (line, words.collect())).is_some() {
                Error::new(format_args!("`{key}` is given twice"))
            } else {
                continue;
            };
            return Err(error.at(format_args!("{}, line {line}", path.display())));
        }
        Err(Error::in_file(
            path,
            format_args!(
                "there is no line `{end}`: this is not a {program} model, or it is cut off"
            ),
        ))
    }

    pub fn fault(&self, key: &str, cause: impl Display) -> Error {
        match self.fields.get(key) {
            Some(&(line, _)) => Error::at_line(self.path, line, cause),
            None => Error::in_file(self.path, format_args!("the model has no line `{key}`")),
        }
    }

    fn words(&self, key: &str, count: usize) -> Result<&[&'a str]> {
        match self.fields.get(key).map_or(&[][..], |(_, words)| words) {
            words if words.len() == count => Ok(words),
            words => Err(self.fault(
                key,
                format_args!("`{key}` has {} values, not {count}", words.len()),
            )),
        }
    }

    pub fn word(&self, key: &str, known: &[&str]) -> Result<&'a str> {
        let word = self.words(key, 1)?[0];
        let unknown = || {
            self.fault(
                key,
                format_args!("only a {key} among {} can be judged", known.join(", ")),
            )
        };
        known.contains(&word).then_some(word).ok_or_else(unknown)
    }

    pub fn numbers(&self, key: &str, count: usize) -> Result<Vec<f64>> {
        self.words(key, count)?
            .iter()
            .map(|word| number(word).map_err(|cause| self.fault(key, cause)))
            .collect()
    }

    pub fn number(&self, key: &str) -> Result<f64> {
        self.numbers(key, 1).map(|numbers| numbers[0])
    }

    pub fn counts(&self, key: &str, count: usize) -> Result<Vec<usize>> {
        let parse = |word: &&str| match word.parse::<u32>() {
            Ok(count) => Ok(count as usize),
            Err(_) => Err(self.fault(key, format_args!("`{word:.40}` is not a count"))),
        };
        self.words(key, count)?.iter().map(parse).collect()
    }

    /// Two or more, and no two alike.
    pub fn labels(&self) -> Result<Vec<f64>> {
        let classes = self.counts("nr_class", 1)?[0];
        let listed = self.fields.get("label").map(|(_, words)| words.len());
        if let Some(listed) = listed.filter(|&listed| listed != classes || classes < 2) {
            return Err(self.fault(
                "nr_class",
                format_args!("the model has {classes} classes, and {listed} labels"),
            ));
        }
        let labels = self.numbers("label", classes.max(2))?;
        let mut seen = HashSet::new();
        match labels
            .iter()
            .find(|label| !seen.insert((**label + 0.0).to_bits()))
        {
            Some(label) => {
                Err(self.fault("label", format_args!("the label {label} is there twice")))
            }
            None => Ok(labels),
        }
    }
}
