//! The proof file as `docs/proof-files.md` defines it. All that is malformed is refused here.

use std::io::Read;
use std::path::Path;

use serde::de::{self, IgnoredAny};
use serde::{Deserialize, Deserializer};

use super::part::{Solution, Verdict, WrittenPart, WrittenProblem};
use crate::error::{Error, require};
use crate::extensions::features::FeatureMap;
use crate::extensions::given::{needs_psd_proof, nodes};
use crate::trusted::kernel::Kernel;
use crate::trusted::problem::{Part, Setting};
use crate::trusted::rows::{Rows, Sparse};

const NEWEST_VERSION: u64 = 3;
const MAX_BYTES: u64 = 1 << 31;
const MAX_VALUES: usize = 1 << 26;
const MAX_OBJECTS: usize = 2_500_000;
const MAX_NODES: usize = 1024;
const MAX_DEGREE: u32 = 1000;
const MAX_SHIFT: f64 = 1e-6;
/// For a kernel that is one given matrix, which may have been computed in f32: this times the root of its rows.
const MAX_SHIFT_OF_A_MATRIX: f64 = 64.0 * f32::EPSILON as f64;

/// The bytes of a proof file.
///
/// # Errors
/// If it is unreadable or too large. The message names it.
pub fn read(path: &Path) -> Result<Vec<u8>, Error> {
    let read = || {
        let file = std::fs::File::open(path).map_err(Error::new)?;
        check_size(file.metadata().map_err(Error::new)?.len())?;
        let mut bytes = Vec::new();
        file.take(MAX_BYTES + 1)
            .read_to_end(&mut bytes)
            .map_err(Error::new)?;
        Ok(bytes)
    };
    read().map_err(|error: Error| error.in_file(path))
}

fn check_size(bytes: u64) -> Result<(), Error> {
    require!(bytes <= MAX_BYTES, "the file is over the limit of 2 GiB");
    Ok(())
}

/// Bounds the memory that parsing takes, by the marks outside of texts.
fn check_counts(bytes: &[u8]) -> Result<(), Error> {
    let mut values = 0;
    let mut objects = 0;
    let mut is_in_text = false;
    let mut rest = bytes.iter();
    while let Some(byte) = rest.next() {
        match (byte, is_in_text) {
            (b'"', _) => is_in_text = !is_in_text,
            (b'\\', true) => _ = rest.next(),
            (b',' | b'[', false) => values += 1,
            (b'{', false) => objects += 1,
            _ => {}
        }
    }
    require!(
        values <= MAX_VALUES,
        "the file is over the limit of {MAX_VALUES} values"
    );
    require!(
        objects <= MAX_OBJECTS,
        "the file is over the limit of {MAX_OBJECTS} objects"
    );
    Ok(())
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenRows {
    width: u32,
    dense: Option<Vec<Vec<f64>>>,
    sparse: Option<Vec<Sparse<f64>>>,
}

impl WrittenRows {
    /// The rows, without their zeros.
    fn read(self) -> Result<Rows, Error> {
        require!(
            self.dense.is_some() != self.sparse.is_some(),
            "rows must have either `dense` or `sparse`"
        );
        let width = self.width as usize;
        let mut rows = self.sparse.unwrap_or_default();
        for (i, row) in self.dense.into_iter().flatten().enumerate() {
            require!(
                row.len() == width,
                "row {i} has {} values, but the width is {width}",
                row.len()
            );
            let entries = row.into_iter().enumerate();
            rows.push(entries.filter(|entry| entry.1 != 0.0).collect());
        }
        for (i, row) in rows.iter_mut().enumerate() {
            let is_sound =
                row.is_sorted_by(|a, b| a.0 < b.0) && row.last().is_none_or(|last| last.0 < width);
            require!(
                is_sound,
                "the columns of row {i} must rise, and be below {width}"
            );
            row.retain(|entry| entry.1 != 0.0);
        }
        Ok(Rows { width, rows })
    }
}

impl<'a> Deserialize<'a> for Rows {
    fn deserialize<D: Deserializer<'a>>(json: D) -> Result<Self, D::Error> {
        WrittenRows::deserialize(json)?
            .read()
            .map_err(de::Error::custom)
    }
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
    origin: Option<IgnoredAny>,
    samples: Option<Rows>,
    kernel: Kernel,
    shift: Option<f64>,
    problem: Option<WrittenProblem>,
    solution: Option<Solution>,
    lower: Option<f64>,
    upper: Option<f64>,
    verdict: Option<Verdict>,
    gap: Option<f64>,
    feasibility_factor: Option<f64>,
    parts: Option<Vec<WrittenPart>>,
}

impl File {
    fn take_parts(&mut self, len: usize) -> Result<Vec<WrittenPart>, Error> {
        let has_numbers = [self.lower, self.upper, self.gap, self.feasibility_factor] != [None; 4];
        let has_claims = has_numbers || self.solution.is_some() || self.verdict.is_some();
        match (self.problem.take(), self.parts.take()) {
            (Some(problem), None) => Ok(vec![WrittenPart {
                name: String::new(),
                rows: (0..len).collect(),
                problem,
                solution: self.solution.take(),
                lower: self.lower,
                upper: self.upper,
                verdict: self.verdict.take(),
                gap: self.gap,
                feasibility_factor: self.feasibility_factor,
                labels: None,
            }]),
            (None, Some(parts)) if !has_claims && !parts.is_empty() => Ok(parts),
            _ => Err(Error::new(
                "a file has either a `problem` with its solution and claims, or some `parts`",
            )),
        }
    }
}

/// Checks the kernel's tree, and gives the number of samples that its leaves agree on.
fn count_samples(kernel: &Kernel, samples: Option<&Rows>) -> Result<usize, Error> {
    let nodes = nodes(kernel);
    require!(
        nodes.len() <= MAX_NODES,
        "the kernel is over the limit of {MAX_NODES} nodes"
    );
    kernel.validate().map_err(Error::new)?;
    let mut lens = Vec::from_iter(samples.map(|samples| samples.rows.len()));
    for node in nodes {
        let degree = match *node {
            Kernel::Poly(poly) | Kernel::PolyMap(poly) => poly.degree,
            Kernel::Power { degree, .. } => degree,
            Kernel::TaylorMap { order, .. } => order.max(1),
            _ => 1,
        };
        require!(
            (1..=MAX_DEGREE).contains(&degree),
            "`kernel`: a degree or order of {degree} is not from 1 to 1000"
        );
        match node {
            Kernel::Features(given) => {
                require!(
                    given.trusted_psd.is_none(),
                    "`trusted_psd` goes only with a `matrix`"
                );
                lens.push(given.rows.rows.len());
            }
            Kernel::Matrix(given) => {
                let len = given.rows.len();
                require!(
                    given.rows.iter().all(|row| row.len() == len),
                    "a `matrix` is not square"
                );
                lens.push(len);
            }
            Kernel::Constant(_) => {}
            _ => {
                require!(
                    samples.is_some() || !node.operands().is_empty(),
                    "the kernel needs `samples`"
                );
            }
        }
    }
    lens.dedup();
    require!(!lens.is_empty(), "there are no `samples`");
    require!(
        lens.len() == 1,
        "the samples and given leaves differ in their numbers of rows"
    );
    Ok(lens[0])
}

/// A well-formed file. One without `parts` has a single part, with no name.
pub struct Proof {
    pub setting: Setting,
    pub shift: f64,
    pub parts: Vec<Part>,
    pub remarks: Vec<Remarks>,
    pub has_origin: bool,
}

/// What a file says of a part beside its claims.
pub struct Remarks {
    pub name: String,
    pub feasibility_factor: Option<f64>,
}

impl Proof {
    pub fn parse(bytes: &[u8]) -> Result<Self, Error> {
        check_size(bytes.len() as u64)?;
        check_counts(bytes)?;
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        let Header { format, version } = serde_json::from_slice(bytes).map_err(Error::new)?;
        require!(
            format == "dualgap-proof",
            "`format` is not \"dualgap-proof\""
        );
        require!(
            (1..=NEWEST_VERSION).contains(&version),
            "the file has version {version}, and this checker reads versions 1 to {NEWEST_VERSION}"
        );
        let mut file: File = serde_json::from_slice(bytes).map_err(Error::new)?;
        require!(
            version >= 3 || file.origin.is_none(),
            "`origin` needs version 3"
        );
        let len = count_samples(&file.kernel, file.samples.as_ref())?;
        let shift = file.shift.unwrap_or(0.0);
        let most = match file.kernel {
            Kernel::Matrix(_) => MAX_SHIFT_OF_A_MATRIX * (len as f64).sqrt(),
            _ => MAX_SHIFT,
        };
        require!(
            (0.0..=most).contains(&shift),
            "`shift` must be from 0 to {most:e}"
        );
        require!(
            shift == 0.0 || needs_psd_proof(&file.kernel),
            "`shift` must be 0 for a kernel that is PSD by construction"
        );
        let written = file.take_parts(len)?;
        let setting = Setting {
            len,
            samples: file.samples.unwrap_or_default(),
            kernel: file.kernel,
        };
        let map = FeatureMap::<f64>::explicit(&setting.kernel, &setting.samples);
        let features = map.map(|map| map.width());
        let mut parts = Vec::new();
        let mut remarks = Vec::new();
        for part in written {
            part.problem.check_version(version)?;
            require!(
                version >= 3 || part.feasibility_factor.is_none(),
                "`feasibility_factor` needs version 3"
            );
            let name = part.name.clone();
            remarks.push(Remarks {
                name: name.clone(),
                feasibility_factor: part.feasibility_factor,
            });
            match part.read(len, features) {
                Ok(part) => parts.push(part),
                Err(error) if name.is_empty() => return Err(error),
                Err(error) => return Err(Error::new(format_args!("{name}: {error}"))),
            }
        }
        Ok(Self {
            setting,
            shift,
            parts,
            remarks,
            has_origin: file.origin.is_some(),
        })
    }
}
