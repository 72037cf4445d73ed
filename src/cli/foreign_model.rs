//! A model of LIBSVM or LIBLINEAR: the problem that it was trained on, and its answer to each part of that.

use std::path::Path;

use dualgap_core::internal::data::{Dataset, Schema};
use dualgap_core::internal::error::{Error, Result, refuse};
use dualgap_core::internal::inside::InsideDataset;
use dualgap_core::internal::inside::InsidePosed;
use dualgap_core::internal::model::{LiblinearModel, LibsvmModel, Multiclass};
use dualgap_core::internal::problem::{Candidate, Kind, Loss};
use dualgap_core::internal::train::{ClassWeights, Posed, Spec, Task};

pub(super) enum ForeignModel {
    /// A function for each pair of classes.
    Libsvm(Vec<LibsvmModel>),
    Liblinear(LiblinearModel),
}

impl ForeignModel {
    /// Also sets the kernel and the task to the model's. A model with a nu is also one of the C form, at the C or the
    /// epsilon that it implies, and is judged so if it is given that in nu's place.
    pub fn libsvm(path: &Path, spec: &mut Spec, has_cost: bool) -> Result<Self> {
        let pairs = LibsvmModel::read(path)?;
        let kernel = pairs[0]
            .kernel
            .parse()
            .map_err(|cause| Error::in_file(path, cause))?;
        let (name, kind) = (path.display(), pairs[0].kind);
        let task = match kind {
            Kind::OneClass => Task::OneClass,
            _ if pairs[0].labels.is_some() => Task::Classes,
            _ => Task::Regression,
        };
        // The file holds none of C, nu and epsilon, and a silent default for the last two would judge another problem.
        if spec.kind().is_unsupervised() && spec.task() != Some(task) {
            refuse!(
                "{name}: this is no model of {}; leave --task out",
                spec.kind()
            );
        } else if spec.nu().is_none()
            && (kind == Kind::OneClass || (kind == Kind::NuSvc && !has_cost))
        {
            refuse!("{name}: this is a model of {kind}; add its -n as --nu");
        } else if task == Task::Regression && spec.loss().is_of_margin() {
            let own = if kind == Kind::NuSvr {
                "-n as --nu"
            } else {
                "--epsilon"
            };
            refuse!(
                "{name}: this is a regression model; add --loss epsilon-insensitive and its {own}"
            );
        }
        *spec = spec.clone().with_kernel(kernel).with_task(task);
        Ok(Self::Libsvm(pairs))
    }

    /// Also sets the loss and the bias to the model's.
    pub fn liblinear(path: &Path, spec: &mut Spec) -> Result<Self> {
        let (model, name) = (LiblinearModel::read(path)?, path.display());
        if spec.nu().is_some() {
            refuse!(
                "{name}: this model is of the C form, and not of {}",
                spec.kind()
            );
        }
        let loss = match (model.loss, spec.loss()) {
            (own, given) if own.name() == given.name() => given,
            (own, Loss::Hinge) if own.is_of_margin() => own,
            (Loss::EpsilonInsensitive(_), _) => {
                refuse!(
                    "{name}: this is a regression model; add --loss epsilon-insensitive, and its -p as --epsilon"
                )
            }
            (Loss::Squared, _) => {
                refuse!(
                    "{name}: this regression can be judged only if it was trained with -p 0; then add --loss squared"
                )
            }
            (own, given) => refuse!(
                "{name}: the model has the {} loss, and not the {} loss",
                own.name(),
                given.name()
            ),
        };
        if model.labels.len() > 2 && *spec.class_weights() != ClassWeights::Equal {
            refuse!(
                "{name}: with many classes LIBLINEAR weighs only a function's own class, which --class-weights cannot pose"
            );
        }
        let task = if model.labels.is_empty() {
            Task::Regression
        } else {
            Task::Classes
        };
        let own = spec
            .clone()
            .with_loss(loss)
            .with_task(task)
            .with_multiclass(Multiclass::OneVsRest);
        *spec = match model.constant_feature {
            Some(feature) => own.with_penalised_bias(feature),
            None => own.without_bias(),
        };
        Ok(Self::Liblinear(model))
    }

    /// Those of a model of more than two classes.
    pub fn many_labels(&self) -> Option<Vec<f64>> {
        let labels = match self {
            Self::Liblinear(model) => model.labels.clone(),
            Self::Libsvm(pairs) => {
                let (first, pairs) = (
                    pairs[0].labels?[0],
                    pairs.iter().filter_map(|pair| pair.labels),
                );
                [first]
                    .into_iter()
                    .chain(pairs.filter(|pair| pair[0] == first).map(|pair| pair[1]))
                    .collect()
            }
        };
        (labels.len() > 2).then_some(labels)
    }

    /// Its answer to a problem on these rows of `data`.
    pub fn candidate(&self, data: &Dataset, posed: &Posed, rows: &[usize]) -> Result<Candidate> {
        let Some(vectors) = posed.samples().as_vectors() else {
            refuse!("{}: the model is for rows of numbers", data.name())
        };
        let first_index = usize::from(!matches!(
            data.schema(),
            Schema::Indexed { first_index: 0, .. }
        ));
        let [negative, positive] = [posed.negative_label(), posed.positive_label()]
            .map(|label| label.as_ref().and_then(|label| label.parse().ok()));
        match self {
            Self::Liblinear(_) if first_index == 0 => {
                refuse!("{}: LIBLINEAR counts features from 1, not 0", data.name())
            }
            Self::Liblinear(model) => model.candidate(posed.problem(), posed.positive_label()),
            Self::Libsvm(pairs) => {
                let is_this = |pair: &&LibsvmModel| {
                    pair.labels.is_some_and(|labels| {
                        labels
                            .iter()
                            .all(|&label| [negative, positive].contains(&Some(label)))
                    })
                };
                let pair = pairs.iter().find(is_this).unwrap_or(&pairs[0]);
                pair.candidate(posed.problem(), vectors, rows, first_index, positive)
            }
        }
    }
}
