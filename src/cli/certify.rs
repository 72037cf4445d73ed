//! `dualgap certify`

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use clap::Args;
use dualgap_core::internal::data::Dataset;
use dualgap_core::internal::error::{Error, Result};
use dualgap_core::internal::model::worst_verdict;
use dualgap_core::internal::problem::Candidate;
use dualgap_core::internal::read::read_text;
use dualgap_core::internal::solver::{Answer, Limits, Outcome, Status};
use dualgap_core::internal::train::Divided;
use dualgap_core::internal::train::{Posed, Spec};
use dualgap_core::{DualSource, Verdict};
use serde_json::{Value, json};

use super::certificate_text::{objective, small};
use super::data_args::DataArgs;
use super::foreign_model::ForeignModel;
use super::instance::Instance;
use super::output::{fields, table};
use super::problem_args::ProblemArgs;
use super::proof_args::ProofArgs;
use super::{ExitCode, Global, describe, output, progress, success_if};

const EXAMPLE: &str = "\
Example:
  dualgap solve builtin:ionosphere -C 10 --json > answer.json
  dualgap certify builtin:ionosphere -C 10 --solution answer.json";

/// Judge somebody else's answer
#[derive(Args)]
#[command(after_help = EXAMPLE)]
pub(super) struct CertifyCommand {
    /// A JSON object with `alpha`, `coefficients` or `weights`, and perhaps `bias`; `-` is standard input
    #[arg(long, value_name = "FILE", required_unless_present_any = ["libsvm_model", "liblinear_model"])]
    solution: Option<PathBuf>,
    /// A model that LIBSVM trained on DATA. It brings its kernel, but give its C or its --nu, and for regression its --loss and --epsilon or --nu
    #[arg(long, value_name = "FILE", conflicts_with_all = ["solution", "kernel"])]
    libsvm_model: Option<PathBuf>,
    /// A model that LIBLINEAR trained on DATA. It brings its loss and its bias, but give its C
    #[arg(long, value_name = "FILE", conflicts_with_all = ["solution", "libsvm_model", "kernel", "bias", "penalised_bias"])]
    liblinear_model: Option<PathBuf>,
    /// Time for the referee to find a dual point, for an answer that lacks a good one; 0 for none [default: 60]
    #[arg(long, value_name = "SECONDS", allow_hyphen_values = true)]
    referee_limit: Option<f64>,
    /// The relative duality gap that counts as certified
    #[arg(
        long,
        value_name = "X",
        default_value = "1e-6",
        allow_hyphen_values = true
    )]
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
        self.limits().check()?;
        let (mut spec, path) = (self.problem.spec()?, self.path());
        let mut given = match (&self.libsvm_model, &self.liblinear_model) {
            (Some(_), _) => Given::Model(ForeignModel::libsvm(
                path,
                &mut spec,
                self.problem.has_cost(),
            )?),
            (_, Some(_)) => Given::Model(ForeignModel::liblinear(path, &mut spec)?),
            _ => Given::Solution(read_json(path)?),
        };
        self.data
            .files(spec.kernel())
            .reading([path])
            .writing("--proof", &self.proof.path)
            .check()?;
        let mut data = self.data.read_for(&spec)?;
        if let Given::Model(model) = &mut given {
            model.find_classes(&mut data, &spec)?;
            if model.has_many_classes() {
                return self.part_by_part(&data, &spec, model, global);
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
        [&self.solution, &self.libsvm_model, &self.liblinear_model]
            .into_iter()
            .flatten()
            .next()
            .expect("one is required")
    }

    fn limits(&self) -> Limits {
        Limits::default()
            .with_gap(self.gap)
            .with_referee_limit(self.referee_limit)
    }

    fn judge(&self, posed: &Posed, candidate: Candidate) -> Outcome {
        let (name, answer) = (
            self.path().display().to_string(),
            Answer::new(Status::Unknown, candidate, 0),
        );
        posed.referee(&self.limits()).review(Outcome::judge(
            posed.problem(),
            &name,
            answer,
            self.gap,
            0.0,
        ))
    }

    /// A model of many classes: a certificate for each of its functions, and the gravest verdict.
    fn part_by_part(
        &self,
        data: &Dataset,
        spec: &Spec,
        model: &ForeignModel,
        global: Global,
    ) -> Result<ExitCode> {
        let divided = Divided::new(spec, data)?;
        let prove = self
            .proof
            .path
            .as_ref()
            .map(|_| divided.prover().map_err(|error| error.at("--proof")))
            .transpose()?;
        let (sides, mut parts, mut rows, mut claims) =
            (divided.sides(), Vec::new(), Vec::new(), Vec::new());
        let (bar, mut verdicts, mut gap, mut source) = (
            progress::bar(sides.len(), "certifying"),
            Vec::new(),
            f64::NAN,
            DualSource::Answer,
        );
        for sides in sides {
            let part = divided.pose(sides)?;
            let outcome = self.judge(&part.posed, model.candidate(data, &part.posed, &part.rows)?);
            let found = outcome.certificate();
            claims.extend(prove.is_some().then(|| part.claim(found)));
            verdicts.push(found.verdict());
            gap = gap.max(found.gap());
            source = if found.dual_source() == DualSource::Referee {
                DualSource::Referee
            } else {
                source
            };
            let numbers = [
                small(found.gap()),
                small(found.own_gap()),
                objective(found.primal()),
                objective(found.dual()),
            ];
            rows.push(
                [part.name.clone(), found.verdict().to_string()]
                    .into_iter()
                    .chain(numbers)
                    .collect(),
            );
            let mut object = Instance {
                data,
                spec,
                posed: part.posed,
                is_explained: false,
            }
            .json(&outcome);
            (object["name"], object["rows"]) = (part.name.into(), part.rows.len().into());
            parts.push(object);
            bar.inc(1);
        }
        drop(bar);
        prove
            .zip(self.proof.path.as_ref())
            .map(|(prove, path)| prove(claims).save(path))
            .transpose()?;
        let verdict = worst_verdict(verdicts.into_iter());
        let json = || {
            json!({
                "schema": 1, "verdict": verdict, "gap": gap, "asked_gap": self.gap, "dual_source": source,
                "notes": data.notes(), "problem": spec, "rows": data.len(), "parts": parts,
            })
        };
        let text = || {
            let head = fields(&[
                ("data", describe::size(data)),
                ("problem", spec.describe(data.weights().is_some())),
                ("notes", output::notes(data.notes())),
                ("answer", self.path().display().to_string()),
                (
                    "verdict",
                    format!(
                        "{verdict}; the largest gap is {}, and {} was asked",
                        small(gap),
                        small(self.gap)
                    ),
                ),
            ]);
            format!(
                "{head}\n{}",
                table(
                    &["part", "verdict", "gap", "by itself", "primal", "dual"],
                    &rows
                )
            )
        };
        global.print(json, text)?;
        Ok(success_if(verdict == Verdict::Certified))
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
