//! `dualgap certify`

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};

use clap::Args;
use dualgap_core::data::Schema;
use dualgap_core::error::{Error, Result, refuse};
use dualgap_core::model::LibsvmModel;
use dualgap_core::problem::Candidate;
use dualgap_core::read::decode;
use dualgap_core::solver::{Answer, Limits, Outcome, Status};
use dualgap_core::train::{Posed, Spec, Task};
use serde_json::Value;

use super::data_args::DataArgs;
use super::instance::Instance;
use super::problem_args::ProblemArgs;
use super::proof_args::ProofArgs;
use super::{ExitCode, Global, progress};

const EXAMPLE: &str = "\
Example:
  dualgap solve builtin:ionosphere -C 10 --json > answer.json
  dualgap certify builtin:ionosphere -C 10 --solution answer.json";

/// Judge somebody else's answer
#[derive(Args)]
#[command(after_help = EXAMPLE)]
pub(super) struct CertifyCommand {
    /// A JSON object with `alpha`, `coefficients` or `weights`, and perhaps `bias`; `-` is standard input
    #[arg(long, value_name = "FILE", required_unless_present = "libsvm_model")]
    solution: Option<PathBuf>,
    /// A model that LIBSVM trained on DATA. It brings its kernel, but give its C, and for regression its --loss and --epsilon
    #[arg(long, value_name = "FILE", conflicts_with_all = ["solution", "kernel"])]
    libsvm_model: Option<PathBuf>,
    /// The relative duality gap that counts as certified
    #[arg(long, value_name = "X", default_value = "1e-6", allow_hyphen_values = true)]
    gap: f64,
    #[command(flatten)]
    proof: ProofArgs,
    #[command(flatten)]
    problem: ProblemArgs,
    #[command(flatten)]
    data: DataArgs,
}

impl CertifyCommand {
    pub fn run(self, global: Global) -> Result<ExitCode> {
        Limits::default().with_gap(self.gap).check()?;
        let (mut spec, path) = (self.problem.spec()?, self.solution.or(self.libsvm_model.clone()).unwrap_or_default());
        let given = match self.libsvm_model {
            Some(_) => Given::Model(read_model(&path, &mut spec)?),
            None => Given::Solution(read_json(&path)?),
        };
        self.data.files(&spec.kernel).reading([&path]).writing("--proof", &self.proof.path).check()?;
        let data = self.data.read(spec.kernel.wants_text())?;
        let instance = Instance::pose(&data, &spec)?;
        let Posed { problem, samples, positive_label, .. } = &instance.posed;
        let candidate = match (given, samples.as_vectors()) {
            (Given::Solution(json), _) => Candidate::from_json(problem, &json).map_err(|e| e.at(path.display()))?,
            (Given::Model(model), Some(vectors)) => {
                let first_index = usize::from(!matches!(data.schema, Schema::Indexed { first_index: 0, .. }));
                model.candidate(
                    problem,
                    vectors,
                    first_index,
                    positive_label.as_ref().and_then(|label| label.parse().ok()),
                )?
            }
            (Given::Model(_), None) => refuse!("{}: a LIBSVM model is for rows of numbers", data.name),
        };
        let spinner = progress::spinner("certifying");
        let answer = Answer::new(Status::Unknown, candidate, 0);
        let judged = || Ok(Outcome::judge(problem, &path.display().to_string(), answer, self.gap, 0.0));
        let outcome = self.proof.saving(&instance.posed, judged)?;
        drop(spinner);
        instance.print(&outcome, global)
    }
}

enum Given {
    Solution(Value),
    Model(LibsvmModel),
}

/// Also sets the kernel to the model's.
fn read_model(path: &Path, spec: &mut Spec) -> Result<LibsvmModel> {
    let model = LibsvmModel::read(path)?;
    spec.kernel = model.kernel.parse().map_err(|cause| Error::in_file(path, cause))?;
    // The file holds neither C nor epsilon, and a silent default for epsilon would judge another problem.
    if model.labels.is_none() && spec.loss.is_of_margin() {
        refuse!("{}: this is a regression model; add --loss epsilon-insensitive and its --epsilon", path.display());
    }
    spec.task = Some(if model.labels.is_some() { Task::Classes } else { Task::Regression });
    Ok(model)
}

fn read_json(path: &Path) -> Result<Value> {
    let source: Box<dyn Read> = if path == Path::new("-") {
        Box::new(io::stdin())
    } else {
        Box::new(File::open(path).map_err(|cause| Error::in_file(path, format_args!("cannot open: {cause}")))?)
    };
    serde_json::from_reader(BufReader::new(decode(source)))
        .map_err(|cause| Error::in_file(path, format_args!("cannot be read as JSON: {cause}")))
}
