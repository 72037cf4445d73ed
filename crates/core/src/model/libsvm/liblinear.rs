//! Reads a LIBLINEAR model file (Fan and others, 2008): a line for each feature, with its weight in each function.
//!
//! Two classes have one function, which is positive on the first label. More have one each, against the rest.

use std::path::{Path, PathBuf};

use super::header::{Header, Layout, lines, number, read_file};
use super::weights;
use crate::error::{Error, Result};
use crate::problem::{Candidate, Loss, Problem};

const LAYOUT: Layout = Layout {
    program: "LIBLINEAR",
    keys: &[
        "solver_type",
        "nr_class",
        "label",
        "nr_feature",
        "bias",
        "rho",
    ],
    end: "w",
};
/// Those that minimise |w|^2 / 2 plus a loss of ours.
const SOLVERS: [&str; 6] = [
    "L2R_L2LOSS_SVC_DUAL",
    "L2R_L2LOSS_SVC",
    "L2R_L1LOSS_SVC_DUAL",
    "L2R_L2LOSS_SVR",
    "L2R_L2LOSS_SVR_DUAL",
    "L2R_L1LOSS_SVR_DUAL",
];

#[derive(Debug)]
pub struct LiblinearModel {
    path: PathBuf,
    /// The file holds no epsilon. Here it is 0.
    pub loss: Loss,
    /// Regression has none.
    pub labels: Vec<f64>,
    /// B, where there is a bias.
    pub constant_feature: Option<f64>,
    /// For each function, the weights of the features from index 1, and then that of any constant one.
    functions: Vec<Vec<f64>>,
}

impl LiblinearModel {
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(path, &read_file(path)?)
    }

    /// `path` is for messages.
    pub fn parse(path: &Path, text: &str) -> Result<Self> {
        let mut lines = lines(text);
        let header = Header::parse(path, &LAYOUT, &mut lines)?;
        let solver = header.word("solver_type", &SOLVERS)?;
        let (loss, labels) = match (solver.contains("SVC"), solver.contains("L1LOSS")) {
            (true, true) => (Loss::Hinge, header.labels()?),
            (true, false) => (Loss::SquaredHinge, header.labels()?),
            (false, true) => (Loss::EpsilonInsensitive(0.0), Vec::new()),
            (false, false) => (Loss::SquaredEpsilonInsensitive(0.0), Vec::new()),
        };
        let features = header.counts("nr_feature", 1)?[0];
        let bias = header.number("bias")?;
        let mut functions = vec![Vec::new(); if labels.len() > 2 { labels.len() } else { 1 }];
        for (line, text) in lines {
            let weights = text
                .split_whitespace()
                .map(number)
                .collect::<Result<Vec<_>>>();
            let weights = weights.map_err(|cause| Error::at_line(path, line, cause))?;
            if weights.len() != functions.len() {
                let cause = format!(
                    "there are {} weights, not {}",
                    weights.len(),
                    functions.len()
                );
                return Err(Error::at_line(path, line, cause));
            }
            for (function, weight) in functions.iter_mut().zip(weights) {
                function.push(weight);
            }
        }
        let found = functions[0].len();
        let expected = features + usize::from(bias >= 0.0);
        if found != expected {
            return Err(header.fault(
                "nr_feature",
                format_args!("{expected} lines of weights are due, but {found} follow"),
            ));
        }
        Ok(Self {
            path: path.into(),
            loss,
            labels,
            constant_feature: (bias > 0.0).then_some(bias),
            functions,
        })
    }

    /// The function for the label at the place `positive`, or of a regression, as an answer to `problem`.
    pub fn candidate(&self, problem: &Problem, positive: Option<usize>) -> Result<Candidate> {
        let mut function = match positive {
            Some(1) if self.functions.len() == 1 => self.functions[0].iter().map(|w| -w).collect(),
            label => self.functions[label.unwrap_or(0)].clone(),
        };
        if self.constant_feature.is_some() {
            function.rotate_right(1);
        }
        let nonzeros = function
            .into_iter()
            .enumerate()
            .filter(|entry| entry.1 != 0.0);
        weights::candidate(problem, nonzeros.collect(), 0.0)
            .map_err(|error| error.at(self.path.display()))
    }
}
