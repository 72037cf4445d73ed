//! A proof file, checked by the independent checker, and tied to the data and the model that a user holds.

use std::fmt;
use std::path::{Path, PathBuf};

use dualgap_check::{Demand, Progress, Report};
use dualgap_core::internal::stop;
use dualgap_core::internal::train::Statement;
use dualgap_core::{Dataset, Error, ErrorKind, Model, Result};
use serde::Serialize;
use sha2::{Digest, Sha256};

/// What is asked of a proof file. By default, that every claim holds and that every part is certified.
///
/// ```no_run
/// let verifier = dualgap::Verifier::new().with_data_file("wdbc.csv").with_model(dualgap::Model::load("model.json")?);
/// assert!(verifier.verify("proof.json")?.passes());
/// # Ok::<(), dualgap::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
pub struct Verifier {
    demand: Demand,
    data: Option<Data>,
    model: Option<Model>,
}

#[derive(Debug, Clone)]
enum Data {
    File(PathBuf),
    Rows(Box<Dataset>),
}

/// What a [`Verifier`] found. `Display` gives it as text, and `Serialize` as JSON.
#[derive(Debug, Clone, Serialize)]
pub struct Verified {
    passes: bool,
    conclusion: String,
    sha256: String,
    data: Option<Tie>,
    model: Option<Tie>,
    #[serde(flatten)]
    report: Report,
}

#[derive(Debug, Clone, Serialize)]
struct Tie {
    tied: bool,
    /// How, or why not.
    detail: String,
}

impl Verifier {
    /// The default.
    pub fn new() -> Self {
        Self::default()
    }

    /// Asks only that the stated bounds hold, whatever the verdicts.
    pub fn bounds_only(mut self) -> Self {
        self.demand = Demand::BoundsOnly;
        self
    }

    /// Asks for a proved gap of at most this in every part, in place of the file's own.
    pub fn with_gap(mut self, gap: f64) -> Result<Self> {
        self.demand = Demand::gap(gap).map_err(Error::new)?;
        Ok(self)
    }

    /// Asks that the proof be about this file's rows and labels. It is read and scaled as the proof says.
    pub fn with_data_file(mut self, path: impl Into<PathBuf>) -> Self {
        self.data = Some(Data::File(path.into()));
        self
    }

    /// Asks that the proof be about these rows and labels, which are not yet scaled.
    pub fn with_data(mut self, data: Dataset) -> Self {
        self.data = Some(Data::Rows(data.into()));
        self
    }

    /// Asks that this model predict with the proved functions, and name the same classes.
    pub fn with_model(mut self, model: Model) -> Self {
        self.model = Some(model);
        self
    }

    /// It is an error if a file is unreadable, or the proof is malformed. A proof that fails is none: see [`Verified::passes`].
    pub fn verify(&self, path: impl AsRef<Path>) -> Result<Verified> {
        self.verify_showing(path.as_ref(), &|_| {})
    }

    pub(crate) fn verify_showing(
        &self,
        path: &Path,
        progress: &(dyn Fn(Progress) + Sync),
    ) -> Result<Verified> {
        // What is missing is told before the long work.
        std::fs::metadata(path).map_err(|cause| Error::io(path, "read", cause))?;
        let bytes = dualgap_check::read(path).map_err(Error::new)?;
        let stop = stop::current();
        let watch = |at: Progress| {
            progress(at);
            !stop.is_requested()
        };
        let report =
            dualgap_check::check(&bytes, self.demand, &watch).map_err(|cause| {
                match stop.is_requested() {
                    true => Error::in_file(path, cause).of_kind(ErrorKind::Interrupted),
                    false => Error::in_file(path, cause),
                }
            })?;
        let [data, model] = self.ties(&bytes, &report)?;
        let mut conclusion = report.conclusion();
        for (name, tie) in [("data", &data), ("model", &model)] {
            match tie {
                Some(Tie { tied: true, .. }) => {
                    conclusion += &format!(" It is about the given {name}.")
                }
                Some(_) => conclusion += &format!(" It is NOT TIED to the given {name}."),
                None => {}
            }
        }
        Ok(Verified {
            passes: report.passes() && data.iter().chain(&model).all(|tie| tie.tied),
            conclusion,
            sha256: Sha256::digest(&bytes)
                .iter()
                .map(|byte| format!("{byte:02x}"))
                .collect(),
            data,
            model,
            report,
        })
    }

    fn ties(&self, bytes: &[u8], report: &Report) -> Result<[Option<Tie>; 2]> {
        if self.data.is_none() && self.model.is_none() {
            return Ok([None, None]);
        }
        let statement = Statement::of(bytes, report.samples());
        let statement = || statement.as_ref().map_err(Error::clone);
        let to_data = |data: &Data| match data {
            Data::File(path) => {
                statement()?.tie_to_data(&statement()?.read(path)?, self.model.as_ref())
            }
            Data::Rows(rows) => statement()?.tie_to_data(rows, self.model.as_ref()),
        };
        let to_model = |model: &Model| {
            statement()?.tie_to_model(model)?;
            let uncovered = if model.has_probabilities() {
                "; no proof covers its probabilities"
            } else {
                ""
            };
            Ok(format!(
                "it predicts with the proved functions, for the same classes{uncovered}"
            ))
        };
        Ok([
            self.data.as_ref().map(to_data).map(Tie::of).transpose()?,
            self.model.as_ref().map(to_model).map(Tie::of).transpose()?,
        ])
    }
}

impl Tie {
    /// Input that does not fit the proof is a finding. Any other error leaves the question open.
    fn of(found: Result<String>) -> Result<Self> {
        let tied = found.is_ok();
        let detail = match found {
            Ok(detail) => detail,
            Err(error) if error.kind() == ErrorKind::Input => error.cause().into(),
            Err(error) => return Err(error),
        };
        // It may quote the files, which must not write lines of the report.
        let detail = detail.replace(char::is_control, " ");
        Ok(Self { tied, detail })
    }
}

impl Verified {
    /// Whether every claim holds, and all that was asked is met.
    pub fn passes(&self) -> bool {
        self.passes
    }

    /// One line: what holds, how many parts are certified and to what gap, what was taken on trust, and what is tied.
    pub fn conclusion(&self) -> &str {
        &self.conclusion
    }

    /// The SHA-256 digest of the proof file, in hexadecimal.
    pub fn sha256(&self) -> &str {
        &self.sha256
    }
}

impl fmt::Display for Verified {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(out, "{}", self.report.details())?;
        writeln!(out, "{:<16}{}", "sha256", self.sha256)?;
        for (name, tie) in [("data", &self.data), ("model", &self.model)] {
            match tie {
                Some(Tie { tied: true, detail }) => writeln!(out, "{name:<16}tied: {detail}")?,
                Some(Tie { detail, .. }) => writeln!(out, "{name:<16}NOT TIED: {detail}")?,
                None if self.report.has_origin() => writeln!(out, "{name:<16}not compared")?,
                None => writeln!(
                    out,
                    "{name:<16}cannot be tied: the file does not say how its rows were made"
                )?,
            }
        }
        write!(out, "\n{}", self.conclusion)
    }
}
