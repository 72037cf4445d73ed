//! The files that an external solver is given.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::time::Instant;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::error::{Error, Result};
use crate::gram::{Shape, VectorGram};
use crate::problem::{Loss, Problem};
use crate::solver::{Control, Settings};
use crate::vectors::Vectors;

/// The newest. A problem is asked in the oldest that can state it, so that older solvers go on working.
pub(super) const PROTOCOL: u64 = 3;
const MAX_KERNEL_BYTES: f64 = 8e9;
const ROWS_AT_ONCE: usize = 128;

/// What the solver asks for. It gets K all the same where the kernel is not one of LIBSVM's three.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Input {
    Samples,
    Kernel,
}

/// What a solver is told beside the problem and its limits.
pub(super) struct Terms {
    pub input: Input,
    pub settings: Settings,
    pub seed: u64,
    pub wants_trace: bool,
}

/// The samples and their kernel, unless K itself is to be sent.
fn samples(problem: &Problem, input: Input) -> Option<(&Vectors, Shape)> {
    let gram = problem.gram();
    let explicit = gram
        .features()
        .map(|features| (features.vectors, Shape::Linear));
    explicit
        .or_else(|| gram.as_vector_gram().map(VectorGram::parts))
        .filter(|_| input == Input::Samples)
}

pub(super) fn oversize(problem: &Problem, input: Input) -> Option<String> {
    let rows = problem.len();
    let bytes = 8.0 * (problem.len() as f64).powi(2);
    (samples(problem, input).is_none() && bytes > MAX_KERNEL_BYTES).then(|| {
        let size = bytes / 1e9;
let limit = MAX_KERNEL_BYTES / 1e9;
        format!("K of {rows} rows would be a file of {size:.1} GB, over the limit of {limit} GB; use the solver `smo`")
    })
}

/// Writes the files, and gives the seconds that went into computing K.
pub(super) fn write(
    folder: &Path,
    problem: &Problem,
    terms: &Terms,
    control: &Control,
) -> Result<f64> {
    let samples = samples(problem, terms.input);
    let description = description(problem, samples, terms, control);
    create(&folder.join("problem.json"), |file| {
        writeln!(file, "{description}")
    })?;
    match samples {
        Some((vectors, _)) => create(&folder.join("samples.svm"), |file| {
            write_samples(file, problem, vectors)
        })
        .map(|()| 0.0),
        None => create(&folder.join("kernel.f64"), |file| {
            write_kernel(file, problem)
        }),
    }
}

/// Nobody reads the folder until it is whole, so its files need not be atomic.
fn create<T>(path: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<T>) -> Result<T> {
    let written = File::create(path).map(BufWriter::new).and_then(|mut file| {
        let made = fill(&mut file)?;
        file.flush().map(|()| made)
    });
    written.map_err(|cause| Error::in_file(path, format_args!("cannot write: {cause}")))
}

fn description(
    problem: &Problem,
    samples: Option<(&Vectors, Shape)>,
    terms: &Terms,
    control: &Control,
) -> Value {
    let limits = control.limits();
    let kernel = match samples.map(|(_, shape)| shape) {
        Some(Shape::Linear) => json!({"type": "linear"}),
        Some(Shape::Polynomial {
            degree,
            gamma,
            coef0,
        }) => {
            json!({"type": "poly", "degree": degree, "gamma": gamma, "coef0": coef0})
        }
        Some(Shape::Gaussian { gamma }) => json!({"type": "rbf", "gamma": gamma}),
        None => json!({"type": "precomputed"}),
    };
    let mut description = json!({
        "protocol": protocol_of(problem),
        "rows": problem.len(),
        "features": samples.map(|(vectors, _)| vectors.width()),
        "kernel": kernel,
        "loss": problem.loss().name(),
        "epsilon": problem.loss().epsilon(),
        "C": problem.cost(),
        "bias": problem.has_bias(),
        "gap": limits.gap,
        "time_limit": limits.time_limit,
        "max_iterations": limits.max_iterations,
        "cache_mb": limits.cache_mb,
        "tolerance": control.tolerance,
        "seed": terms.seed,
        "trace": terms.wants_trace,
        "settings": terms.settings,
        "targets": problem.targets(),
        "row_weights": (0..problem.len()).map(|i| problem.weight(i)).collect::<Vec<_>>(),
    });
    if let Some((name, value)) = problem.loss().parameter() {
        description[name] = json!(value);
    }
    if let Some(nu) = problem.nu() {
        // Under a new name for the loss, a solver that never reads `protocol` does not take it for the C form either.
        description["loss"] = json!(problem.kind());
        description["nu"] = json!(nu);
    }
    description
}

fn protocol_of(problem: &Problem) -> u64 {
    match problem.loss() {
        _ if problem.nu().is_some() => 2,
        Loss::Hinge | Loss::SquaredHinge | Loss::Squared | Loss::EpsilonInsensitive(_) => 1,
        Loss::SquaredEpsilonInsensitive(_) | Loss::Huber(_) | Loss::Quantile(_) => 3,
    }
}

fn write_samples(file: &mut dyn Write, problem: &Problem, vectors: &Vectors) -> io::Result<()> {
    for (target, row) in problem.targets().iter().zip(vectors.rows()) {
        write!(file, "{target}")?;
        for (j, value) in row.nonzeros() {
            write!(file, " {}:{value:?}", j + 1)?;
        }
        writeln!(file)?;
    }
    Ok(())
}

fn write_kernel(file: &mut dyn Write, problem: &Problem) -> io::Result<f64> {
    let (all, mut seconds): (Vec<usize>, _) = ((0..problem.len()).collect(), 0.0);
    for rows in all.chunks(ROWS_AT_ONCE) {
        let mut block = vec![0.0; rows.len() * all.len()];
        let began = Instant::now();
        problem.gram().block(rows, &all, &mut block);
        seconds += began.elapsed().as_secs_f64();
        file.write_all(
            &block
                .iter()
                .flat_map(|entry| entry.to_le_bytes())
                .collect::<Vec<u8>>(),
        )?;
    }
    Ok(seconds)
}
