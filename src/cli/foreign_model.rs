//! A model of LIBSVM or LIBLINEAR: the problem that it was trained on, and its answer to each part of that.

use std::path::{Path, PathBuf};

use dualgap_core::internal::data::{Dataset, Samples, Schema, listed};
use dualgap_core::internal::error::{Error, Result, refuse};
use dualgap_core::internal::inside::{EditDataset, InsideDataset, InsidePosed};
use dualgap_core::internal::model::{
    LiblinearModel, LibsvmModel, Multiclass, TrainingRows, match_classes,
};
use dualgap_core::internal::problem::{Candidate, Kind, Loss};
use dualgap_core::internal::train::{ClassWeights, Divided, Posed, Spec, Task};

pub(super) struct ForeignModel {
    path: PathBuf,
    file: File,
    /// The class of the data that each of its labels stands for.
    classes: Vec<String>,
    /// The B of a penalised bias.
    constant_feature: Option<f64>,
}

enum File {
    Libsvm(LibsvmModel),
    Liblinear(LiblinearModel),
}

impl ForeignModel {
    fn new(path: &Path, file: File, spec: &Spec) -> Self {
        Self {
            path: path.into(),
            file,
            classes: Vec::new(),
            constant_feature: spec.penalised_bias(),
        }
    }

    /// Also sets the kernel and the task to the model's. A model with a nu is also one of the C form, at the C or the
    /// epsilon that it implies, and is judged so if it is given that in nu's place.
    pub fn libsvm(path: &Path, spec: &mut Spec, has_cost: bool) -> Result<Self> {
        let model = LibsvmModel::read(path)?;
        let kernel = model
            .kernel
            .parse()
            .map_err(|cause| Error::in_file(path, cause))?;
        let name = path.display();
        let kind = model.kind;
        let task = match kind {
            Kind::OneClass => Task::OneClass,
            _ if !model.labels.is_empty() => Task::Classes,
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
        Ok(Self::new(path, File::Libsvm(model), spec))
    }

    /// Also sets the loss and the bias to the model's.
    pub fn liblinear(path: &Path, spec: &mut Spec) -> Result<Self> {
        let model = LiblinearModel::read(path)?;
        let name = path.display();
        if spec.nu().is_some() {
            refuse!(
                "{name}: this model is of the C form, and not of {}",
                spec.kind()
            );
        }
        let loss = match (model.loss, spec.loss()) {
            (own, given) if own.name() == given.name() => given,
            (own, Loss::Hinge) if own.is_of_margin() => own,
            // That is its problem at -p 0.
            (Loss::SquaredEpsilonInsensitive(_), Loss::Squared) => Loss::Squared,
            (own, _) if !own.is_of_margin() => refuse!(
                "{name}: this is a regression model; add --loss {}, and its -p as --epsilon",
                own.name()
            ),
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
        Ok(Self::new(path, File::Liblinear(model), spec))
    }

    fn labels(&self) -> &[f64] {
        match &self.file {
            File::Libsvm(model) => &model.labels,
            File::Liblinear(model) => &model.labels,
        }
    }

    pub fn has_many_classes(&self) -> bool {
        self.labels().len() > 2
    }

    /// Finds the class that each of its labels stands for. Where they were renamed, the data's notes say how.
    pub fn find_classes(&mut self, data: &mut Dataset, spec: &Spec) -> Result<()> {
        if matches!(self.file, File::Liblinear(_)) && self.constant_feature.is_some() {
            data.add_note(
                "the bias is taken as penalised; the file does not show if LIBLINEAR had -R".into(),
            );
        }
        let labels = self.labels();
        if labels.is_empty() {
            return Ok(());
        }
        // Only the classes and the scaled rows are wanted, for which no kernel need be computed.
        let linear = spec.clone().with_kernel("linear".parse()?);
        let divided = Divided::new(&linear, data)?;
        let classes = divided.classes().to_vec();
        let own = listed(labels.iter().map(f64::to_string));
        if classes.len() != labels.len() {
            let path = self.path.display();
            refuse!(
                "{path}: its classes are {own}, but those of {} are {}",
                data.name(),
                listed(&classes)
            );
        }
        let possible =
            match &self.file {
                File::Libsvm(model) => {
                    let truth = data.labelled()?.classes()?;
                    let place = |name: &String| classes.iter().position(|class| class == name);
                    let places = Vec::from_iter(truth.names.iter().map(place));
                    let class_of_row =
                        Vec::from_iter(truth.of_row.iter().map(|&class| places[class as usize]));
                    let all = Vec::from_iter(0..data.len());
                    Some(model.possible_classes(
                        training_rows(data, divided.samples(), &all)?,
                        &class_of_row,
                    ))
                }
                File::Liblinear(_) => None,
            };
        let places = match_classes(labels, &classes, possible.as_deref());
        let classes = Vec::from_iter(places.into_iter().map(|place| classes[place].clone()));
        if classes
            .iter()
            .zip(labels)
            .any(|(class, &label)| class.parse() != Ok(label))
        {
            data.add_note(
                format!(
                    "the model's labels {own} are taken to stand for {}",
                    listed(&classes)
                )
                .into(),
            );
        }
        self.classes = classes;
        Ok(())
    }

    /// Its answer to a problem on these rows of `data`.
    pub fn candidate(&self, data: &Dataset, posed: &Posed, members: &[usize]) -> Result<Candidate> {
        let rows = training_rows(data, posed.samples(), members)?;
        let place = |label: Option<&str>| {
            self.classes
                .iter()
                .position(|class| Some(&**class) == label)
        };
        let positive = place(posed.positive_label());
        match &self.file {
            File::Liblinear(_) if rows.first_index == 0 => {
                refuse!("{}: LIBLINEAR counts features from 1, not 0", data.name())
            }
            File::Liblinear(model) => model.candidate(posed.problem(), positive),
            File::Libsvm(model) => {
                let sides = place(posed.negative_label())
                    .zip(positive)
                    .map(<[usize; 2]>::from);
                model.candidate(posed.problem(), rows, sides, self.constant_feature)
            }
        }
    }
}

fn training_rows<'a>(
    data: &Dataset,
    scaled: &'a Samples,
    members: &'a [usize],
) -> Result<TrainingRows<'a>> {
    let Some(vectors) = scaled.as_vectors() else {
        refuse!("{}: the model is for rows of numbers", data.name())
    };
    let is_from_zero = matches!(data.schema(), Schema::Indexed { first_index: 0, .. });
    Ok(TrainingRows {
        vectors,
        members,
        first_index: usize::from(!is_from_zero),
    })
}
