//! What `train` and `tune` share: fitting a model, testing it and saving it.

use std::path::PathBuf;
use std::sync::Once;
use std::time::Instant;

use clap::Args;
use dualgap_core::Verdict;
use dualgap_core::internal::data::{Dataset, Labels};
use dualgap_core::internal::error::Result;
use dualgap_core::internal::inside::{InsideDataset, InsideModel};
use dualgap_core::internal::kernel::Kernel;
use dualgap_core::internal::model::Multiclass;
use dualgap_core::internal::train;
use dualgap_core::internal::train::{Solving, Spec, Trained};

use super::assessment_text::warn_of_accuracy;
use super::curve_args::CurveArgs;
use super::data_args::DataArgs;
use super::external_args::ExternalCommand;
use super::files::{Files, Places};
use super::finished::Finished;
use super::proof_args::ProofArgs;
use super::solve_args::SolveArgs;
use super::{output, progress};
use crate::exhibits::outliers::{Outliers, is_scored};
use crate::system::Descendants;

#[derive(Args)]
pub(super) struct TrainingArgs {
    /// How more than two classes become problems of two
    #[arg(
        long,
        value_name = "HOW",
        default_value = "one-vs-one",
        help_heading = "Problem"
    )]
    multiclass: Multiclass,
    /// The backend for every solve
    #[arg(
        long,
        value_name = "NAME",
        default_value = "auto",
        help_heading = "Solving"
    )]
    solver: String,
    /// In place of --solver, the command of a solver that speaks the file protocol, such as 'python3 mine.py'
    #[arg(
        long,
        value_name = "COMMAND",
        conflicts_with = "solver",
        help_heading = "Solving"
    )]
    external: Option<ExternalCommand>,
    #[command(flatten)]
    pub solve: SolveArgs,
    /// Save the model to this file
    #[arg(long, value_name = "FILE", help_heading = "Model")]
    model: Option<PathBuf>,
    /// Have the model give probabilities, fitted by cross-validation. The certificate does not cover them
    #[arg(long, help_heading = "Model")]
    probabilities: bool,
    /// Measure the model on this file's labelled rows
    #[arg(long, value_name = "FILE", help_heading = "Model")]
    test: Option<PathBuf>,
    /// Also save the model in LIBSVM's format, for svm-predict
    #[arg(long, value_name = "FILE", help_heading = "Model")]
    export_libsvm: Option<PathBuf>,
    #[command(flatten)]
    proof: ProofArgs,
    #[command(flatten)]
    curves: CurveArgs,
}

impl TrainingArgs {
    pub fn wants_model(&self) -> bool {
        self.model.is_some()
            || self.test.is_some()
            || self.export_libsvm.is_some()
            || self.proof.path.is_some()
    }

    /// The problem's spec, with what these options add to it.
    pub fn completing(&self, spec: Spec) -> Spec {
        let spec = spec.with_multiclass(self.multiclass);
        if self.probabilities {
            spec.with_probabilities(self.solve.seed)
        } else {
            spec
        }
    }

    pub fn files(&self, data: &DataArgs, spec: &Spec) -> Result<Files> {
        let files = data
            .files(spec.kernel())
            .reading(&self.test)
            .reading(self.external.iter().flat_map(|external| &external.words))
            .writing("--proof", &self.proof.path);
        self.curves.among(
            files
                .writing("--model", &self.model)
                .writing("--export-libsvm", &self.export_libsvm),
        )
    }

    /// Refuses an export that could hold the model of none of these kernels.
    pub fn check_export(&self, spec: &Spec, kernels: &[Kernel], train: &Dataset) -> Result<()> {
        let checks = kernels.iter().filter(|_| self.export_libsvm.is_some());
        let checks =
            checks.map(|kernel| spec.clone().with_kernel(kernel.clone()).check_libsvm(train));
        checks
            .reduce(Result::or)
            .unwrap_or(Ok(()))
            .map_err(|error| error.at("--export-libsvm"))
    }

    /// The training and the test rows. Both are read before any work, so that a bad file wastes none.
    pub fn read(&self, data: &DataArgs, spec: &Spec) -> Result<(Dataset, Option<Dataset>)> {
        let (train, test) = data.read_with_test(spec, self.test.as_deref(), None, 0)?;
        let scored = test.as_ref().filter(|test| is_scored(spec.kind(), test));
        let lack = if test.is_none() {
            "pass --test"
        } else {
            "label the test rows -1 for an outlier, and else 1"
        };
        self.curves.check(
            !spec.is_regression(&train),
            self.probabilities,
            scored.is_none().then_some(lack),
        )?;
        if let Some(test) = scored {
            let labels = test.labelled()?;
            let fits = if spec.is_regression(&train) {
                labels.numbers().map(drop)
            } else {
                labels.classes().map(drop)
            };
            fits.map_err(|error| error.at(test.name()))?;
        }
        if let Some(Labels::Classes(classes)) =
            train.labels().as_ref().filter(|labels| labels.is_numeric())
            && classes.names.len() > (train.len() / 5).max(20)
            && spec.has_classes(&train)
        {
            let name = train.name();
            let count = classes.names.len();
            output::remark(format_args!(
                "warning: {name}: the labels make {count} classes; for regression, pass --loss squared"
            ));
        }
        Ok((train, test))
    }

    /// Does `work` with the chosen backend, under a bar that counts the solves.
    pub fn solving<T>(&self, message: &str, work: impl FnOnce(Solving) -> Result<T>) -> Result<T> {
        let backend = self.solve.backend(&self.solver, self.external.as_ref())?;
        let limits = self.solve.limits()?;
        let _family = self.external.is_some().then(Descendants::adopt);
        let bar = progress::bar(1, message);
        let counted = Once::new();
        let progress = |solves: usize| {
            counted.call_once(|| bar.set_length(solves as u64));
            bar.inc(1);
        };
        work(Solving {
            progress: &progress,
            ..Solving::silent(&*backend, &limits)
        })
    }

    /// Trains the model, and saves and tests it if it has a decision rule.
    pub fn finish(
        &self,
        spec: &Spec,
        train: &Dataset,
        test: Option<&Dataset>,
        files: &Files,
    ) -> Result<Finished> {
        let began = Instant::now();
        let wants_proof = self.proof.path.is_some();
        let trained = self.solving("training", |solving| {
            train::fit(
                spec,
                train,
                Solving {
                    wants_proof,
                    ..solving
                },
            )
        })?;
        let mut reading = Vec::from_iter(train.notes().iter().map(ToString::to_string));
        if let Some(test) = test {
            reading.extend(
                test.notes()
                    .iter()
                    .map(|note| format!("{}: {note}", test.name())),
            );
        }
        let mut finished = Finished {
            reading,
            seconds: began.elapsed().as_secs_f64(),
            places: files.places(trained.verdict() == Verdict::Certified),
            trained,
            test: None,
            outliers: None,
            saved: Vec::new(),
        };
        let model = &finished.trained.model;
        if model.check_usable().is_err() {
            return Ok(finished);
        }
        finished.saved = self.save(&finished.trained, &finished.places)?;
        if let Some(test) = test {
            finished.outliers = Outliers::of(model, test)?;
            if is_scored(model.kind(), test) {
                let assessment = model.assess(test)?;
                self.curves
                    .draw_at(&assessment, |path| finished.places.of(path))?;
                warn_of_accuracy(&assessment);
                finished.test = Some(assessment);
            }
        }
        Ok(finished)
    }

    fn save(&self, trained: &Trained, places: &Places) -> Result<Vec<PathBuf>> {
        let [model, export, proof] = [&self.model, &self.export_libsvm, &self.proof.path]
            .map(|path| path.as_deref().map(|path| places.of(path)));
        if let Some(path) = &model {
            trained.model.save(path)?;
        }
        if let (Some(path), Some(proof)) = (&proof, &trained.proof) {
            proof.save(path)?;
        }
        if let Some(path) = &export {
            trained
                .model
                .save_libsvm(path)
                .map_err(|error| error.at("--export-libsvm"))?;
        }
        Ok([model, export, proof].into_iter().flatten().collect())
    }
}
