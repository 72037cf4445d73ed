//! A job's training and held-out rows.

use dualgap_core::internal::data::{
    self, Classes, Dataset, Generator, Labels, Split, same_label, split,
};
use dualgap_core::internal::error::{Error, Result, refuse};
use dualgap_core::internal::inside::{EditDataset, InsideDataset};
use dualgap_core::internal::read::{self, ReadOptions};
use dualgap_core::internal::train::Spec;
use serde::{Deserialize, Serialize};

use super::inputs::{Content, Inputs};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Data {
    pub origin: Origin,
    pub reading: ReadOptions,
    /// The classes to keep; all if there are none.
    pub classes: Vec<String>,
    /// The classes that stand against the rest, if any.
    pub positive: Vec<String>,
    pub test: Option<Test>,
    /// The number of training rows; all by default.
    pub n: Option<usize>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Origin {
    File(Content),
    Builtin(String),
    Generator(Generator),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Test {
    File(Content),
    Fraction(f64),
    /// That a generator makes beyond the training rows.
    Rows(usize),
}

pub(crate) struct Partition {
    pub train: Dataset,
    pub test: Option<Dataset>,
}

impl Data {
    pub fn files(&self) -> impl Iterator<Item = &Content> {
        let train = if let Origin::File(content) = &self.origin {
            Some(content)
        } else {
            None
        };
        train
            .into_iter()
            .chain(if let Some(Test::File(content)) = &self.test {
                Some(content)
            } else {
                None
            })
    }

    /// The rows as their files or their generator give them, with the chosen classes.
    pub fn read(&self, inputs: &Inputs, seed: u64) -> Result<Partition> {
        let mut train = match &self.origin {
            Origin::File(content) => Dataset::read_with(inputs.path(content)?, &self.reading)?,
            Origin::Builtin(name) => Dataset::read_with(format!("builtin:{name}"), &self.reading)?,
            Origin::Generator(generator) => return self.generate(generator, seed),
        };
        let mut test = match &self.test {
            Some(Test::File(content)) => Some(read::read_like(
                inputs.path(content)?,
                train.schema(),
                &self.reading,
            )?),
            _ => None,
        };
        for chosen in self.classes.iter().chain(&self.positive) {
            let names = &train.labelled()?.classes()?.names;
            if !names.iter().any(|name| same_label(name, chosen)) {
                return Err(Error::unknown("class", chosen, names).at(train.name()));
            }
        }
        for data in std::iter::once(&mut train).chain(&mut test) {
            // Notes and causes go into reports, which are to carry no path of this machine.
            let name = data.name().rsplit('/').next().unwrap_or_default();
            *data = data.clone().with_name(name);
            self.choose_classes(data)?;
        }
        Ok(Partition { train, test })
    }

    /// Holds rows out, and then subsamples the rest: the held-out rows are the same for every n.
    pub fn load(&self, inputs: &Inputs, spec: &Spec, seed: u64) -> Result<Partition> {
        let Partition {
            mut train,
            mut test,
        } = self.read(inputs, seed)?;
        if let (Some(Test::Fraction(fraction)), None) = (&self.test, &test) {
            (train, test) = spec
                .hold_out(train, *fraction, seed)
                .map(|(train, test)| (train, Some(test)))?;
        } else if self.n.is_some() {
            train = train.splittable_for(spec.kernel());
        }
        match self.n {
            Some(n) if n > train.len() => {
                refuse!(
                    "{}: n is {n}, but there are only {} training rows",
                    train.name(),
                    train.len()
                )
            }
            Some(n) if n < train.len() => {
                train = train.select(&split::subsample(&train, n, spec.has_classes(&train), seed))
            }
            _ => {}
        }
        if spec.kind().is_unsupervised() {
            train.learn_inlier_label(test.as_mut());
        }
        Ok(Partition { train, test })
    }

    fn generate(&self, generator: &Generator, seed: u64) -> Result<Partition> {
        let (n, held_out) = match (self.n, &self.test) {
            (n, Some(Test::Rows(rows))) => (
                n.map_or_else(
                    || data::generate(generator, seed).map(|data| data.len()),
                    Ok,
                )?,
                *rows,
            ),
            (Some(n), Some(Test::Fraction(fraction))) => {
                (n, (n as f64 * fraction / (1.0 - fraction)).ceil() as usize)
            }
            (Some(n), _) => (n, 0),
            (None, _) => {
                return Ok(Partition {
                    train: data::generate(generator, seed)?,
                    test: None,
                });
            }
        };
        let all = data::generate(
            &generator.clone().with("rows", n as f64 + held_out as f64)?,
            seed,
        )?;
        if held_out == 0 {
            return Ok(Partition {
                train: all,
                test: None,
            });
        }
        let (train, test) = all.divide(&Split {
            train: (0..n).collect(),
            test: (n..all.len()).collect(),
        });
        Ok(Partition {
            train,
            test: Some(test),
        })
    }

    fn choose_classes(&self, data: &mut Dataset) -> Result<()> {
        let membership = |data: &Dataset, chosen: &[String]| -> Result<Vec<bool>> {
            let classes = data.labelled()?.classes()?;
            let is_chosen: Vec<bool> = classes
                .names
                .iter()
                .map(|name| chosen.iter().any(|other| same_label(name, other)))
                .collect();
            Ok(classes
                .of_row
                .iter()
                .map(|&class| is_chosen[class as usize])
                .collect())
        };
        if !self.classes.is_empty() {
            let kept = membership(data, &self.classes)?;
            *data = data.select(&(0..data.len()).filter(|&i| kept[i]).collect::<Vec<_>>());
        }
        if !self.positive.is_empty() {
            let of_row = membership(data, &self.positive)?
                .into_iter()
                .map(u32::from)
                .collect();
            data.set_labels(Labels::Classes(Classes {
                names: vec!["-1".into(), "+1".into()],
                of_row,
            }));
        }
        Ok(())
    }
}
