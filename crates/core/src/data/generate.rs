//! Seeded two-class problems. Rows alternate between the labels -1 and +1, and more rows extend fewer.

use std::f64::consts::{PI, TAU};
use std::fmt::{self, Display};
use std::str::FromStr;

use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::SeedableRng;
use rand_distr::StandardNormal;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Classes, Dataset, Labels, limits};
use crate::error::{Error, Result, refuse};
use crate::vectors::Vectors;

/// Rows that share a random stream, so that the data do not depend on the thread count.
const BLOCK: usize = 4096;

#[derive(Debug, Clone, Copy, PartialEq)]
enum Family {
    /// Two unit normals apart along the diagonal, whose Bayes error is `overlap`.
    Gaussians,
    /// A sphere of radius 1/2 (+1) inside one of radius 1.
    Circles,
    /// Two interleaved half circles.
    Moons,
    /// The unit cube, with `cells` cells along each side.
    Checkerboard,
    /// A standard normal (-1) inside its own shell 9 <= |x|^2 <= 16: the "skin of the orange" of Hastie,
    /// Tibshirani and Friedman, The Elements of Statistical Learning, section 12.3.4.
    Orange,
}

/// Each family with its name and its own parameters.
const FAMILIES: [(Family, &str, &[&str]); 5] = [
    (Family::Gaussians, "gaussians", &["dimension", "overlap"]),
    (Family::Circles, "circles", &["dimension", "noise"]),
    (Family::Moons, "moons", &["dimension", "noise"]),
    (
        Family::Checkerboard,
        "checkerboard",
        &["dimension", "noise", "cells"],
    ),
    (Family::Orange, "orange", &[]),
];

/// A family with its parameters, written as `circles` or `gaussians(rows=1000, dimension=20, overlap=0.05)`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Generator {
    family: Family,
    rows: usize,
    dimension: usize,
    /// Further standard normal features, which say nothing of the label.
    noise_features: usize,
    /// The deviation of the normal noise on each of the `dimension` features.
    noise: f64,
    overlap: f64,
    cells: usize,
    /// Takes the place of the caller's seed.
    seed: Option<u64>,
}

impl Generator {
    fn named(name: &str) -> Result<Self> {
        let Some(&(family, ..)) = FAMILIES.iter().find(|family| family.1 == name) else {
            return Err(Error::unknown(
                "generator",
                name,
                &FAMILIES.map(|family| family.1),
            ));
        };
        let dimension = if family == Family::Orange { 4 } else { 2 };
        let noise = if matches!(family, Family::Circles | Family::Moons) {
            0.1
        } else {
            0.0
        };
        Ok(Self {
            family,
            rows: 200,
            dimension,
            noise_features: 0,
            noise,
            overlap: 0.1,
            cells: 4,
            seed: None,
        })
    }

    pub fn name(&self) -> &'static str {
        FAMILIES[self.family as usize].1
    }

    /// The same generator with one parameter changed.
    pub fn with(mut self, key: &str, value: f64) -> Result<Self> {
        let keys = [
            &["rows", "noise_features", "seed"],
            FAMILIES[self.family as usize].2,
        ]
        .concat();
        let whole = |least: usize, most: usize| {
            if value.fract() != 0.0 || !(least as f64..=most as f64).contains(&value) {
                refuse!("{key} must be a whole number from {least} to {most}, but is {value}");
            }
            Ok(value as usize)
        };
        match key {
            _ if !keys.contains(&key) => {
                return Err(Error::unknown("parameter", key, &keys).at(self.name()));
            }
            "rows" => self.rows = whole(2, limits::ROWS)?,
            "dimension" => {
                self.dimension = whole(
                    1 + usize::from(self.family == Family::Moons),
                    limits::COLUMNS / 2,
                )?
            }
            "noise_features" => self.noise_features = whole(0, limits::COLUMNS / 2)?,
            "cells" => self.cells = whole(2, 1_000_000)?,
            "seed" => self.seed = Some(whole(0, u32::MAX as usize)? as u64),
            "noise" if (0.0..=1e100).contains(&value) => self.noise = value,
            "noise" => refuse!("noise must be from 0 to 1e100, but is {value}"),
            _ if value > 0.0 && value <= 0.5 => self.overlap = value,
            _ => refuse!(
                "overlap is the Bayes error, so it must be above 0 and at most 0.5, but is {value}"
            ),
        }
        Ok(self)
    }

    /// Draws the informative features of one sample. `offset` is each Gaussian's distance from the origin.
    fn draw(&self, is_positive: bool, offset: f64, x: &mut [f64], random: &mut ChaCha8Rng) {
        let sign = if is_positive { 1.0 } else { -1.0 };
        match self.family {
            Family::Gaussians => {
                let shift = sign * offset / (x.len() as f64).sqrt();
                x.fill_with(|| shift + normal(random));
            }
            Family::Circles => {
                let scale = if is_positive { 0.5 } else { 1.0 } / fill_normal(x, random).sqrt();
                for value in x.iter_mut() {
                    *value *= scale;
                }
            }
            Family::Moons => {
                let (sin, cos) = (PI * random.random::<f64>()).sin_cos();
                (x[0], x[1]) = if is_positive {
                    (1.0 - cos, 0.5 - sin)
                } else {
                    (cos, sin)
                };
            }
            Family::Checkerboard => loop {
                x.fill_with(|| random.random());
                if (x
                    .iter()
                    .map(|value| (value * self.cells as f64) as usize)
                    .sum::<usize>()
                    % 2
                    == 1)
                    == is_positive
                {
                    break;
                }
            },
            Family::Orange => {
                while !(9.0..=16.0).contains(&fill_normal(x, random)) && is_positive {}
            }
        }
        if self.noise > 0.0 {
            for value in x {
                *value += self.noise * normal(random);
            }
        }
    }
}

fn normal(random: &mut ChaCha8Rng) -> f64 {
    random.sample(StandardNormal)
}

/// Returns the squared norm.
fn fill_normal(x: &mut [f64], random: &mut ChaCha8Rng) -> f64 {
    x.fill_with(|| normal(random));
    x.iter().map(|value| value * value).sum()
}

/// The z that a standard normal exceeds with probability `tail`, by bisection on the tail's integral.
fn upper_quantile(tail: f64) -> f64 {
    const STEPS: usize = 4000;
    let beyond = |z: f64| {
        let step = 10.0 / STEPS as f64;
        let simpson = |k: usize| if k == 0 { 1.0 } else { [2.0, 4.0][k % 2] };
        let sum: f64 = (0..STEPS)
            .map(|k| simpson(k) * (-(z + k as f64 * step).powi(2) / 2.0).exp())
            .sum();
        sum * step / 3.0 / TAU.sqrt()
    };
    let halve = |(low, high): (f64, f64), _| {
        let middle = low.midpoint(high);
        if beyond(middle) > tail {
            (middle, high)
        } else {
            (low, middle)
        }
    };
    (0..50).fold((0.0, 40.0), halve).0
}

pub fn generate(generator: &Generator, seed: u64) -> Result<Dataset> {
    let rows = generator.rows;
    let width = generator.dimension + generator.noise_features;
    let mut values = limits::dense_matrix(rows, width).map_err(|error| error.at(generator))?;
    values.resize(rows * width, 0.0);
    let offset = upper_quantile(generator.overlap);
    values
        .par_chunks_mut(BLOCK * width)
        .enumerate()
        .for_each(|(block, values)| {
            let mut random = ChaCha8Rng::seed_from_u64(generator.seed.unwrap_or(seed));
            random.set_stream(block as u64);
            for (i, row) in values.chunks_mut(width).enumerate() {
                let (informative, noise) = row.split_at_mut(generator.dimension);
                generator.draw(i % 2 == 1, offset, informative, &mut random);
                fill_normal(noise, &mut random);
            }
        });
    let classes = Classes {
        names: vec!["-1".into(), "+1".into()],
        of_row: (0..rows as u32).map(|i| i % 2).collect(),
    };
    Ok(Dataset::new(
        generator.to_string(),
        Vectors::dense(rows, width, values).into(),
        Some(Labels::Classes(classes)),
    ))
}

impl FromStr for Generator {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (name, parameters) = text.trim().split_once('(').unwrap_or((text, ")"));
        let Some(parameters) = parameters.strip_suffix(')') else {
            refuse!("the generator's `(` is never closed")
        };
        let mut generator = Self::named(name.trim())?;
        for parameter in parameters
            .split(',')
            .filter(|parameter| !parameter.trim().is_empty())
        {
            let Some((key, Ok(value))) = parameter
                .split_once('=')
                .map(|(key, value)| (key, value.trim().parse()))
            else {
                refuse!(
                    "expected NAME=NUMBER, such as rows=1000, but found `{}`",
                    super::excerpt(parameter.trim())
                )
            };
            generator = generator.with(key.trim(), value)?;
        }
        Ok(generator)
    }
}

/// Writes the parameters that are not at their defaults.
impl Display for Generator {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parameters = |of: &Self| {
            [
                format!("rows={}", of.rows),
                format!("dimension={}", of.dimension),
                format!("noise_features={}", of.noise_features),
                format!("noise={}", of.noise),
                format!("overlap={}", of.overlap),
                format!("cells={}", of.cells),
                of.seed
                    .map(|seed| format!("seed={seed}"))
                    .unwrap_or_default(),
            ]
        };
        let defaults = parameters(&Self::named(self.name()).map_err(|_| fmt::Error)?);
        let changed: Vec<String> = parameters(self)
            .into_iter()
            .filter(|own| !defaults.contains(own))
            .collect();
        match changed.as_slice() {
            [] => formatter.write_str(self.name()),
            _ => write!(formatter, "{}({})", self.name(), changed.join(", ")),
        }
    }
}

impl TryFrom<String> for Generator {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

impl From<Generator> for String {
    fn from(generator: Generator) -> Self {
        generator.to_string()
    }
}
