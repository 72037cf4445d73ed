//! The proof file as `docs/proof-files.md` defines it. All that is malformed is refused here.

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use crate::features::Form;
use crate::nu::Kind;
use crate::problem::Problem;
use crate::sparse::Rows;
use crate::{Error, require};

pub const MAX_BYTES: u64 = 1 << 30;
const MAX_VALUES: usize = 1 << 26;
const MAX_OBJECTS: usize = 1_000_000;
const MAX_NODES: usize = 1024;
const MAX_ROWS_TIMES_NODES: usize = 1 << 28;
const MAX_DEGREE: u32 = 1000;
const MAX_SHIFT: f64 = 1e-6;

/// The serialised form leaves out the given numbers, and names the kernel in a report.
#[derive(Deserialize, Serialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Kernel {
    Linear,
    Poly { degree: u32, gamma: f64, coef0: f64 },
    Rbf { gamma: f64 },
    Laplacian { gamma: f64 },
    Cosine,
    Circle,
    Sigmoid { gamma: f64, coef0: f64 },
    PolyMap { degree: u32, gamma: f64, coef0: f64 },
    QuadraticMap,
    TaylorMap { gamma: f64, order: u32 },
    Features(#[serde(skip_serializing)] Box<Features>),
    Matrix(#[serde(skip_serializing)] Box<Matrix>),
    Constant(f64),
    Sum(Vec<Kernel>),
    Product(Vec<Kernel>),
    Power { of: Box<Kernel>, degree: u32 },
    Exp(Box<Kernel>),
    Normalize(Box<Kernel>),
    Gaussian { of: Box<Kernel>, gamma: f64 },
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Features {
    pub source: String,
    pub rows: Rows,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Matrix {
    pub source: String,
    pub trusted_psd: Option<bool>,
    pub rows: Vec<Vec<f64>>,
}

impl Kernel {
    pub fn operands(&self) -> &[Self] {
        match self {
            Self::Sum(operands) | Self::Product(operands) => operands,
            Self::Power { of, .. }
            | Self::Exp(of)
            | Self::Normalize(of)
            | Self::Gaussian { of, .. } => std::slice::from_ref(of),
            _ => &[],
        }
    }

    pub fn nodes(&self) -> Vec<&Self> {
        [self]
            .into_iter()
            .chain(self.operands().iter().flat_map(Self::nodes))
            .collect()
    }

    /// Every other leaf is PSD, and every rule keeps that (Shawe-Taylor and Cristianini 2004, section 3.4).
    pub fn needs_psd_proof(&self) -> bool {
        match self {
            Self::Sigmoid { .. } => true,
            Self::Matrix(matrix) => matrix.trusted_psd != Some(true),
            _ => self.operands().iter().any(Self::needs_psd_proof),
        }
    }

    /// Checks this node alone, and gives the number of samples that it is defined on if it is a leaf that has any.
    fn validate(&self, samples: Option<&Rows>) -> Result<Option<usize>, Error> {
        let (least, degree) = match *self {
            Self::Poly {
                degree,
                gamma,
                coef0,
            }
            | Self::PolyMap {
                degree,
                gamma,
                coef0,
            } => (gamma.min(coef0), degree),
            Self::Rbf { gamma } | Self::Laplacian { gamma } | Self::Gaussian { gamma, .. } => {
                (gamma, 1)
            }
            Self::TaylorMap { gamma, order } => (gamma, order.max(1)),
            Self::Constant(value) => (value, 1),
            Self::Power { degree, .. } => (0.0, degree),
            _ => (0.0, 1),
        };
        require!(
            least >= 0.0,
            "`kernel`: a constant, gamma or coef0 is {least:?}, and a negative one can break PSD"
        );
        require!(
            (1..=MAX_DEGREE).contains(&degree),
            "`kernel`: a degree or order of {degree} is not from 1 to 1000"
        );
        Ok(match self {
            Self::Features(given) => Some(given.rows.rows.len()),
            Self::Matrix(given) => {
                require!(
                    given.rows.iter().all(|row| row.len() == given.rows.len()),
                    "a `matrix` is not square"
                );
                Some(given.rows.len())
            }
            Self::Constant(_) => None,
            _ if !self.operands().is_empty() => None,
            Self::Sum(_) | Self::Product(_) => {
                return Err(Error::new("`kernel`: a sum or a product is empty"));
            }
            _ => Some(
                samples
                    .ok_or_else(|| Error::new("the kernel needs `samples`"))?
                    .rows
                    .len(),
            ),
        })
    }
}

#[derive(Deserialize, Default)]
#[serde(deny_unknown_fields)]
pub struct Solution {
    pub bias: Option<f64>,
    pub alpha: Option<Vec<f64>>,
    pub coefficients: Option<Vec<f64>>,
    pub weights: Option<Vec<f64>>,
    pub weight_columns: Option<Vec<usize>>,
    pub rho: Option<f64>,
    pub epsilon: Option<f64>,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Certified,
    Uncertified,
    NotSeparable,
    NotPsd,
    Failed,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Part {
    pub name: String,
    pub rows: Vec<usize>,
    pub problem: Problem,
    #[serde(default, deserialize_with = "null_as_default")]
    pub solution: Solution,
    pub lower: Option<f64>,
    pub upper: Option<f64>,
    pub verdict: Option<Verdict>,
    pub gap: Option<f64>,
    #[serde(rename = "labels")]
    _labels: Option<IgnoredAny>,
}

fn null_as_default<'a, D: serde::Deserializer<'a>>(json: D) -> Result<Solution, D::Error> {
    Option::deserialize(json).map(Option::unwrap_or_default)
}

impl Part {
    /// `features` is the number of the kernel's explicit features, if it has any.
    fn validate(&self, samples: usize, features: Option<usize>) -> Result<(), Error> {
        let Solution {
            bias,
            alpha,
            coefficients,
            weights,
            weight_columns,
            rho,
            epsilon,
        } = &self.solution;
        let mut rows = self.rows.clone();
        rows.sort_unstable();
        require!(!rows.is_empty(), "there are no rows");
        require!(
            rises_below(&rows, samples),
            "`rows` must be distinct, and below {samples}"
        );
        for (name, list) in [
            ("targets", Some(&self.problem.targets)),
            ("problem.weights", self.problem.weights.as_ref()),
            ("alpha", alpha.as_ref()),
            ("coefficients", coefficients.as_ref()),
        ] {
            let len = list.map_or(rows.len(), Vec::len);
            require!(
                len == rows.len(),
                "`{name}` has {len} entries for {} rows",
                rows.len()
            );
        }
        self.problem.validate()?;
        require!(
            self.problem.bias || bias.unwrap_or(0.0) == 0.0,
            "the solution has a bias, but the problem has none"
        );
        require!(
            alpha.is_none() || !self.problem.is_least_squares(),
            "least squares has no `alpha`"
        );
        require!(
            weights.is_none() || coefficients.is_none(),
            "both `weights` and `coefficients` are given"
        );
        require!(
            weights.is_some() || coefficients.is_some() || self.upper.is_none(),
            "`upper` needs a function"
        );
        for (name, number, kind) in [("rho", rho, Kind::NuSvc), ("epsilon", epsilon, Kind::NuSvr)] {
            let is_needed =
                self.problem.kind == Some(kind) && (weights.is_some() || coefficients.is_some());
            require!(
                number.is_some() == is_needed,
                "`solution.{name}` goes with a function for {kind}, and only with it"
            );
        }
        require!(
            epsilon.unwrap_or(0.0) >= 0.0,
            "`solution.epsilon` is negative"
        );
        require!(
            weights.is_some() || weight_columns.is_none(),
            "`weight_columns` needs `weights`"
        );
        if let Some(weights) = weights {
            let width = features
                .ok_or_else(|| Error::new("`weights` needs a kernel with explicit features"))?;
            let columns = weight_columns.as_ref().map_or(width, Vec::len);
            require!(
                weights.len() == columns,
                "`weights` has {} entries for {columns} features",
                weights.len()
            );
            let are_sound = weight_columns
                .as_ref()
                .is_none_or(|columns| rises_below(columns, width));
            require!(
                are_sound,
                "`weight_columns` must rise, and be below {width}"
            );
        }
        require!(
            self.gap.is_some() || self.verdict != Some(Verdict::Certified),
            "`certified` needs a `gap`"
        );
        require!(self.gap.unwrap_or(0.0) >= 0.0, "`gap` is negative");
        Ok(())
    }
}

fn rises_below(indices: &[usize], end: usize) -> bool {
    indices.is_sorted_by(|a, b| a < b) && indices.last().is_none_or(|&last| last < end)
}

/// What is read first, since another version may have other keys.
#[derive(Deserialize)]
#[serde(expecting = "a proof file, which is a JSON object")]
struct Header {
    format: String,
    version: u64,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
#[expect(
    dead_code,
    reason = "the header and the informative keys are only allowed here"
)]
struct File {
    format: IgnoredAny,
    version: IgnoredAny,
    program: Option<String>,
    expression: Option<String>,
    labels: Option<IgnoredAny>,
    samples: Option<Rows>,
    kernel: Kernel,
    shift: Option<f64>,
    problem: Option<Problem>,
    solution: Option<Solution>,
    lower: Option<f64>,
    upper: Option<f64>,
    verdict: Option<Verdict>,
    gap: Option<f64>,
    parts: Option<Vec<Part>>,
}

/// A well-formed file. One without `parts` has a single part, with no name.
pub struct Proof {
    /// The number of samples.
    pub len: usize,
    /// Empty if the file has none.
    pub samples: Rows,
    pub kernel: Kernel,
    pub shift: f64,
    pub parts: Vec<Part>,
}

impl Proof {
    pub fn parse(bytes: &[u8]) -> Result<Self, Error> {
        let count = |mark: u8| bytes.iter().filter(|&&byte| byte == mark).count();
        require!(
            bytes.len() as u64 <= MAX_BYTES,
            "the file is over the limit of 1 GiB"
        );
        require!(
            count(b',') + count(b'[') <= MAX_VALUES,
            "the file is over the limit of {MAX_VALUES} values"
        );
        require!(
            count(b'{') <= MAX_OBJECTS,
            "the file is over the limit of {MAX_OBJECTS} objects"
        );
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        let Header { format, version } = serde_json::from_slice(bytes).map_err(Error::new)?;
        require!(
            format == "dualgap-proof",
            "`format` is not \"dualgap-proof\""
        );
        require!(
            (1..=2).contains(&version),
            "the file has version {version}, and this checker reads versions 1 and 2"
        );
        let File {
            samples,
            kernel,
            shift,
            problem,
            solution,
            lower,
            upper,
            verdict,
            gap,
            parts,
            ..
        } = serde_json::from_slice(bytes).map_err(Error::new)?;

        let nodes = kernel.nodes();
        require!(
            nodes.len() <= MAX_NODES,
            "the kernel is over the limit of {MAX_NODES} nodes"
        );
        let mut lens: Vec<usize> = samples.iter().map(|samples| samples.rows.len()).collect();
        for node in &nodes {
            lens.extend(node.validate(samples.as_ref())?);
        }
        let len = *lens
            .first()
            .ok_or_else(|| Error::new("there are no `samples`"))?;
        require!(
            lens.iter().all(|&other| other == len),
            "the samples and given leaves differ in their numbers of rows"
        );
        let (samples, shift) = (samples.unwrap_or_default(), shift.unwrap_or(0.0));
        require!(
            (0.0..=MAX_SHIFT).contains(&shift),
            "`shift` must be from 0 to {MAX_SHIFT:e}"
        );
        require!(
            shift == 0.0 || kernel.needs_psd_proof(),
            "`shift` must be 0 for a kernel that is PSD by construction"
        );

        let has_claims =
            solution.is_some() || verdict.is_some() || lower.or(upper).or(gap).is_some();
        let parts = match (problem, parts) {
            (Some(problem), None) => {
                let (name, rows, solution) = (
                    String::new(),
                    (0..len).collect(),
                    solution.unwrap_or_default(),
                );
                vec![Part {
                    name,
                    rows,
                    problem,
                    solution,
                    lower,
                    upper,
                    verdict,
                    gap,
                    _labels: None,
                }]
            }
            (None, Some(parts)) if !has_claims && !parts.is_empty() => parts,
            _ => {
                return Err(Error::new(
                    "a file has either a `problem` with its solution and claims, or some `parts`",
                ));
            }
        };
        let rows = len.max(parts.iter().map(|part| part.rows.len()).sum());
        require!(
            rows <= MAX_ROWS_TIMES_NODES / nodes.len(),
            "{rows} rows are over the limit for a kernel of this size"
        );
        let features = Form::<f64>::explicit(&kernel, &samples).map(|form| form.width());
        for part in &parts {
            let named = |error| {
                if part.name.is_empty() {
                    error
                } else {
                    Error::new(format!("{}: {error}", part.name))
                }
            };
            require!(
                version > 1 || part.problem.kind.is_none(),
                "a problem with a `kind` needs version 2"
            );
            part.validate(len, features).map_err(named)?;
        }
        Ok(Self {
            len,
            samples,
            kernel,
            shift,
            parts,
        })
    }
}
