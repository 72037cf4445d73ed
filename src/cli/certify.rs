//! `dualgap certify`

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use clap::Args;
use dualgap_core::internal::error::refuse;
use dualgap_core::internal::read::read_text;
use dualgap_core::internal::train::{Divided, Saved};
use dualgap_core::{
    Answer, Candidate, Dataset, Error, Limits, Model, Outcome, Posed, Result, Spec, Status,
};
use serde_json::Value;

use super::certify_parts::Parts;
use super::data_args::DataArgs;
use super::foreign_model::ForeignModel;
use super::instance::Instance;
use super::problem_args::ProblemArgs;
use super::proof_args::ProofArgs;
use super::{ExitCode, Global, progress};

const EXAMPLE: &str = "\
Examples:
  dualgap solve builtin:ionosphere -C 10 --json > answer.json
  dualgap certify builtin:ionosphere -C 10 --solution answer.json
  dualgap certify wdbc.csv --model model.json";

/// Judge a given answer, or a saved model
#[derive(Args)]
#[command(after_help = EXAMPLE)]
pub(super) struct CertifyCommand {
    /// A JSON object with `alpha`, `coefficients` or `weights`, and perhaps `bias`; `-` is standard input
    #[arg(long, value_name = "FILE", required_unless_present_any = ["model", "libsvm_model", "liblinear_model"])]
    solution: Option<PathBuf>,
    /// A model that `train` saved from DATA. It brings its problem, its scaling and its gap
    #[arg(long, value_name = "FILE", conflicts_with_all = ["solution", "libsvm_model", "liblinear_model"])]
    model: Option<PathBuf>,
    /// A model that LIBSVM trained on DATA. It brings its kernel, but give its C or its --nu, and for regression its --loss and --epsilon or --nu
    #[arg(long, value_name = "FILE", conflicts_with_all = ["solution", "kernel"])]
    libsvm_model: Option<PathBuf>,
    /// A model that LIBLINEAR trained on DATA. It brings its loss and its bias, but give its C
    #[arg(long, value_name = "FILE", conflicts_with_all = ["solution", "libsvm_model", "kernel", "bias", "penalised_bias"])]
    liblinear_model: Option<PathBuf>,
    /// Time for the referee to find a dual point, for an answer that lacks a good one; 0 for none [default: 60]
    #[arg(long, value_name = "SECONDS", allow_hyphen_values = true)]
    referee_limit: Option<f64>,
    /// The relative duality gap that counts as certified [default: 1e-6, or that of --model]
    #[arg(long, value_name = "X", allow_hyphen_values = true)]
    gap: Option<f64>,
    #[command(flatten)]
    proof: ProofArgs,
    #[command(flatten)]
    problem: ProblemArgs,
    #[command(flatten)]
    data: DataArgs,
}

impl CertifyCommand {
    pub fn run(self, global: Global) -> Result<ExitCode> {
        self.limits().check()?;
        let path = self.path();
        if self.model.is_some() {
            return self.saved_model(path, global);
        }
        let mut spec = self.problem.spec()?;
        let mut given = match (&self.libsvm_model, &self.liblinear_model) {
            (Some(_), _) => Given::Model(ForeignModel::libsvm(
                path,
                &mut spec,
                self.problem.has_cost(),
            )?),
            (_, Some(_)) => Given::Model(ForeignModel::liblinear(path, &mut spec)?),
            _ => Given::Solution(read_json(path)?),
        };
        self.check_files(&spec)?;
        let mut data = self.data.read_for(&spec)?;
        if let Given::Model(model) = &mut given {
            model.find_classes(&mut data, &spec)?;
            if model.has_many_classes() {
                return self.many_classes(&data, &spec, model, global);
            }
        }
        let instance = Instance::pose(&data, &spec)?;
        let posed = &instance.posed;
        let candidate = match given {
            Given::Solution(json) => {
                Candidate::from_json(posed.problem(), &json).map_err(|e| e.at(path.display()))?
            }
            Given::Model(model) => model.candidate(&data, posed, &Vec::from_iter(0..data.len()))?,
        };
        let spinner = progress::spinner("certifying");
        let outcome = self
            .proof
            .saving(posed, || Ok(self.judge(posed, candidate)))?;
        drop(spinner);
        instance.print(&outcome, global)
    }

    fn path(&self) -> &Path {
        [
            &self.solution,
            &self.model,
            &self.libsvm_model,
            &self.liblinear_model,
        ]
        .into_iter()
        .flatten()
        .next()
        .expect("one is required")
    }

    fn limits(&self) -> Limits {
        let limits = Limits::default().with_referee_limit(self.referee_limit);
        limits.with_gap(self.gap.unwrap_or(limits.gap))
    }

    fn judge(&self, posed: &Posed, candidate: Candidate) -> Outcome {
        let limits = self.limits();
        let name = self.path().to_string_lossy();
        let answer = Answer::new(Status::Unknown, candidate, 0);
        let own = Outcome::judge(posed.problem(), &name, answer, limits.gap, 0.0);
        posed.referee(&limits).review(own)
    }

    fn parts<'a>(
        &'a self,
        data: &'a Dataset,
        spec: &'a Spec,
        divided: &'a Divided,
        asked_gap: f64,
    ) -> Parts<'a> {
        let proof = self.proof.path.as_deref();
        Parts {
            model: self.path(),
            data,
            spec,
            divided,
            asked_gap,
            proof,
        }
    }

    fn many_classes(
        &self,
        data: &Dataset,
        spec: &Spec,
        model: &ForeignModel,
        global: Global,
    ) -> Result<ExitCode> {
        let divided = Divided::new(spec, data)?;
        let sides = divided.sides();
        let judge = |p: usize| {
            let part = divided.pose(sides[p])?;
            let outcome = self.judge(&part.posed, model.candidate(data, &part.posed, &part.rows)?);
            Ok((part, outcome))
        };
        self.parts(data, spec, &divided, self.limits().gap)
            .certify(judge, global)
    }

    fn saved_model(&self, path: &Path, global: Global) -> Result<ExitCode> {
        if self.problem.is_given() || self.data.options(false) != self.data.file.options() {
            refuse!(
                "--model brings its own problem and columns; leave out the flags that set those"
            );
        }
        let in_model = |error: Error| error.at(path.display());
        let model = Model::load(path)?;
        let spec = model.spec().map_err(in_model)?;
        let limits = self
            .limits()
            .with_gap(self.gap.unwrap_or(model.asked_gap()));
        limits.check().map_err(in_model)?;
        self.check_files(&spec)?;
        let data = self.data.read_again(&model)?;
        let saved = Saved::new(&model, &spec, &data)?;
        let judge = |p: usize| saved.judge(p, &path.to_string_lossy(), &limits);
        self.parts(&data, &spec, &saved.divided, limits.gap)
            .certify(judge, global)
    }

    fn check_files(&self, spec: &Spec) -> Result<()> {
        let files = self.data.files(spec.kernel()).reading([self.path()]);
        files.writing("--proof", &self.proof.path).check()
    }
}

enum Given {
    Solution(Value),
    Model(ForeignModel),
}

fn read_json(path: &Path) -> Result<Value> {
    let source: Box<dyn Read> = if path == Path::new("-") {
        Box::new(io::stdin())
    } else {
        Box::new(
            File::open(path)
                .map_err(|cause| Error::in_file(path, format_args!("cannot open: {cause}")))?,
        )
    };
    let text = read_text(source).map_err(|cause| Error::io(path, "read", cause))?;
    serde_json::from_str(&text)
        .map_err(|cause| Error::in_file(path, format_args!("cannot be read as JSON: {cause}")))
}
