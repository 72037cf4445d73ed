//! Proof files: a problem with its data, an answer and its bounds. docs/proof-files.md is the format's reference.

use std::path::Path;

use serde::Serialize;
use serde_json::{Value, json};

use crate::atomic_file;
use crate::certify::{Certificate, Proved, Verdict};
use crate::data::Samples;
use crate::error::{Error, Result};
use crate::gram::{Definiteness, Gram};
use crate::kernel::{Definition, FittedKernel, Rows};
use crate::problem::{Loss, Problem};

/// Only a problem with a nu needs version 2, so every other file stays readable by the first checker.
fn version(claims: &Value) -> u32 {
    if claims.pointer("/parts/0").unwrap_or(claims)["problem"]["nu"].is_null() {
        1
    } else {
        2
    }
}

/// All that a stranger needs to check a certificate's bounds, with `dualgap verify` or the crate `dualgap-check`.
#[derive(Debug, Clone)]
pub struct Proof {
    setting: Setting,
    claims: Value,
}

/// What the problems of one file share.
#[derive(Debug, Clone, Serialize)]
pub struct Setting {
    expression: String,
    kernel: Definition,
    shift: f64,
    samples: Option<Rows>,
}

#[derive(Serialize)]
struct Written<'a> {
    format: &'a str,
    version: u32,
    program: &'a str,
    #[serde(flatten)]
    claims: &'a Value,
    #[serde(flatten)]
    setting: &'a Setting,
}

impl Setting {
    /// It is an error if no file can hold the kernel, which is so known before any solve.
    pub(crate) fn of(kernel: &FittedKernel, samples: &Samples, gram: &dyn Gram) -> Result<Self> {
        let shift = if let Definiteness::Checked { shift, .. } = gram.definiteness() {
            shift
        } else {
            0.0
        };
        let (definition, samples) = kernel.definition(samples, gram)?;
        Ok(Self {
            expression: kernel.kernel().to_string(),
            kernel: definition,
            shift,
            samples,
        })
    }

    /// With one claim, or with `parts`.
    pub fn proof(self, claims: Value) -> Proof {
        Proof {
            setting: self,
            claims,
        }
    }
}

/// One problem with its answer and its bounds. `labels` are those of the targets -1 and 1.
pub fn claim(problem: &Problem, found: &Certificate, labels: Option<[&str; 2]>) -> Value {
    // Where K is not PSD, there is no optimum to bound.
    let Proved { lower, upper } = if found.verdict == Verdict::NotPsd {
        Proved::default()
    } else {
        found.proved
    };
    let mut solution = (found.verdict != Verdict::Failed).then(|| found.solution(problem));
    solution
        .iter_mut()
        .filter(|_| problem.is_least_squares())
        .for_each(|solution| solution["alpha"] = Value::Null);
    let weights: Vec<f64> = (0..problem.len()).map(|i| problem.weight(i)).collect();
    let mut claim = json!({
        "verdict": found.verdict,
        "gap": found.asked_gap.max(0.0),
        "lower": lower,
        "upper": upper,
        "labels": labels.map(|[negative, positive]| json!({"-1": negative, "1": positive})),
        "problem": {
            "loss": problem.loss().name(),
            "epsilon": if let Loss::EpsilonInsensitive(epsilon) = problem.loss() { Some(epsilon) } else { None },
            "C": if problem.cost().is_finite() { json!(problem.cost()) } else { json!("inf") },
            "bias": problem.has_bias(),
            "targets": problem.targets(),
            "weights": weights.iter().any(|&weight| weight != 1.0).then_some(&weights),
        },
        "solution": solution,
    });
    if let Some(nu) = problem.nu() {
        let stated = &mut claim["problem"];
        (stated["kind"], stated["nu"], stated["epsilon"]) =
            (json!(problem.kind()), json!(nu), Value::Null);
        stated["C"] = json!(if problem.kind().takes_cost() {
            problem.cost()
        } else {
            1.0
        });
    }
    claim
}

impl Proof {
    /// Writes the file, whole or not at all.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        atomic_file::write(path.as_ref(), self.to_bytes()?)
    }

    /// What [`save`](Self::save) writes.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let program = concat!("dualgap ", env!("CARGO_PKG_VERSION"));
        let written = Written {
            format: "dualgap-proof",
            version: version(&self.claims),
            program,
            claims: &self.claims,
            setting: &self.setting,
        };
        Ok((serde_json::to_string(&written).map_err(Error::new)? + "\n").into_bytes())
    }
}
