//! What is to be learned, apart from the data.

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::data::{Dataset, Scaling, excerpt};
use crate::error::{Error, Result, refuse};
use crate::kernel::{Kernel, Repair};
use crate::model::Multiclass;
use crate::problem::{Form, Kind, Loss, check_nu};

/// LIBSVM's, and scikit-learn's.
const DEFAULT_NU: f64 = 0.5;

/// All that turns data into a problem or a model: the kernel, C, the loss and the scaling.
///
/// The default is the linear kernel with the hinge loss, C = 1, a bias and no scaling.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Spec {
    pub(crate) kernel: Kernel,
    /// Infinite for the hard margin, and for lambda = 0.
    #[serde(rename = "C", with = "cost")]
    pub(crate) cost: f64,
    pub(crate) loss: Loss,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) nu: Option<f64>,
    pub(crate) scale: Scaling,
    /// Left open, it follows from the loss and the labels.
    pub(crate) task: Option<Task>,
    pub(crate) class_weights: ClassWeights,
    pub(crate) bias: bool,
    /// The constant feature whose weight stands in for the bias.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) penalised_bias: Option<f64>,
    pub(crate) repair: Option<Repair>,
    pub(crate) multiclass: Multiclass,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) unweighted_rest: bool,
    /// The seed of the folds that probabilities are fitted on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) probabilities: Option<u64>,
}

/// What the labels are.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Task {
    /// Names of classes
    Classes,
    /// Numbers to predict
    Regression,
    /// None: the one-class SVM parts most rows from the origin
    OneClass,
    /// None: SVDD puts the smallest ball around most rows
    Svdd,
}

/// A factor on C for the rows of each class. It is written `equal`, `balanced`, or as in `spam=5,ham=1`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "WrittenWeights", into = "WrittenWeights")]
#[non_exhaustive]
pub enum ClassWeights {
    /// 1 for every class.
    #[default]
    Equal,
    /// Such that all classes weigh the same in total, and the rows as much as before.
    Balanced,
    /// By label. A class that is not named has 1.
    Given(BTreeMap<String, f64>),
}

#[derive(Serialize, Deserialize)]
#[serde(
    untagged,
    expecting = "\"equal\", \"balanced\", or a table of labels and their weights"
)]
enum WrittenWeights {
    Text(String),
    Table(BTreeMap<String, f64>),
}

impl Default for Spec {
    fn default() -> Self {
        Self::new(Kernel::default())
    }
}

impl Spec {
    /// The loss.
    pub fn loss(&self) -> Loss {
        self.loss
    }

    /// The scaling.
    pub fn scale(&self) -> Scaling {
        self.scale
    }

    /// The class weights.
    pub fn class_weights(&self) -> &ClassWeights {
        &self.class_weights
    }

    /// Whether a model is to give probabilities.
    pub fn wants_probabilities(&self) -> bool {
        self.probabilities.is_some()
    }

    /// How more than two classes become problems of two.
    pub fn multiclass(&self) -> Multiclass {
        self.multiclass
    }

    /// What is done to a matrix that fails the PSD check.
    pub fn repair(&self) -> Option<Repair> {
        self.repair
    }

    /// The default, with this kernel.
    pub fn new(kernel: Kernel) -> Self {
        Self {
            kernel,
            cost: 1.0,
            loss: Loss::Hinge,
            nu: None,
            scale: Scaling::None,
            task: None,
            class_weights: ClassWeights::Equal,
            bias: true,
            penalised_bias: None,
            repair: None,
            multiclass: Multiclass::OneVsOne,
            unweighted_rest: false,
            probabilities: None,
        }
    }

    /// Sets the kernel.
    pub fn with_kernel(self, kernel: Kernel) -> Self {
        Self { kernel, ..self }
    }

    /// Sets C. Infinity is the hard margin, or with the squared loss plain least squares.
    pub fn with_cost(self, cost: f64) -> Self {
        Self { cost, ..self }
    }

    /// Sets C to 1 / lambda.
    pub fn with_lambda(self, lambda: f64) -> Self {
        self.with_cost(1.0 / lambda)
    }

    /// Sets the loss. All but the two hinges mean regression if the labels are numbers.
    pub fn with_loss(self, loss: Loss) -> Self {
        Self { loss, ..self }
    }

    /// Sets nu, which is at least the share of margin errors and at most the share of support vectors.
    ///
    /// With the hinge loss that is nu-SVC, which has no C. With the epsilon-insensitive loss it is nu-SVR, which finds its
    /// own epsilon. [`Task::OneClass`] and [`Task::Svdd`] have a nu in any case, by default 0.5.
    pub fn with_nu(self, nu: f64) -> Self {
        Self {
            nu: Some(nu),
            ..self
        }
    }

    /// Sets the scaling, which is fitted on the training rows.
    pub fn with_scaling(self, scale: Scaling) -> Self {
        Self { scale, ..self }
    }

    /// Says what the labels are, whatever the loss suggests.
    pub fn with_task(self, task: Task) -> Self {
        Self {
            task: Some(task),
            ..self
        }
    }

    /// Sets the class weights.
    pub fn with_class_weights(self, class_weights: ClassWeights) -> Self {
        Self {
            class_weights,
            ..self
        }
    }

    /// Fixes the bias at zero.
    pub fn without_bias(self) -> Self {
        Self {
            bias: false,
            penalised_bias: None,
            ..self
        }
    }

    /// Makes the bias the weight of a constant feature of this value, penalised like any other, as LIBLINEAR's `-B` does.
    ///
    /// That is the kernel k + `feature`^2 without a free bias. Where a function has weights, the constant's comes first.
    pub fn with_penalised_bias(self, feature: f64) -> Self {
        Self {
            bias: true,
            penalised_bias: Some(feature),
            ..self
        }
    }

    /// Has a Gram matrix that fails the PSD check repaired.
    pub fn with_repair(self, repair: Repair) -> Self {
        Self {
            repair: Some(repair),
            ..self
        }
    }

    /// Sets how more than two classes become problems of two.
    pub fn with_multiclass(self, multiclass: Multiclass) -> Self {
        Self { multiclass, ..self }
    }

    /// Where one class stands against the rest, gives only that class its class weight, as LIBLINEAR does.
    pub fn with_unweighted_rest(self) -> Self {
        Self {
            unweighted_rest: true,
            ..self
        }
    }

    /// Has a model give the probabilities of its classes, which no certificate covers.
    ///
    /// They are fitted to held-out decision values, at the cost of training on five folds, which `seed` deals.
    pub fn with_probabilities(self, seed: u64) -> Self {
        Self {
            probabilities: Some(seed),
            ..self
        }
    }

    /// The kernel.
    pub fn kernel(&self) -> &Kernel {
        &self.kernel
    }

    /// C.
    pub fn cost(&self) -> f64 {
        self.cost
    }

    /// Which problem it poses.
    pub fn kind(&self) -> Kind {
        match (self.task, self.nu, self.loss) {
            (Some(Task::OneClass), ..) => Kind::OneClass,
            (Some(Task::Svdd), ..) => Kind::Svdd,
            (_, None, _) => Kind::C,
            (.., Loss::EpsilonInsensitive(_)) => Kind::NuSvr,
            _ => Kind::NuSvc,
        }
    }

    /// nu, which the C form does not have.
    pub fn nu(&self) -> Option<f64> {
        self.nu
            .or(self.kind().is_unsupervised().then_some(DEFAULT_NU))
    }

    /// What the labels are, if that was said.
    pub fn task(&self) -> Option<Task> {
        self.task
    }

    /// What is minimised. It is an error if the options do not go together.
    pub(crate) fn form(&self) -> Result<Form> {
        match self.penalised_bias {
            Some(_) if !self.bias => refuse!("a bias cannot be both penalised and fixed at zero"),
            Some(feature) if !(1e-100..=1e100).contains(&feature) => {
                refuse!(
                    "the constant feature of a penalised bias must be from 1e-100 to 1e100, but is {feature}"
                )
            }
            _ => {}
        }
        let has_free_bias = self.bias && self.penalised_bias.is_none();
        let Some(nu) = self.nu() else {
            return Form::at_cost(self.loss, self.cost, has_free_bias);
        };
        check_nu(nu)?;
        let kind = self.kind();
        let loss = self.loss.name();
        if kind == Kind::NuSvc && self.loss != Loss::Hinge {
            refuse!("nu goes with the hinge or the epsilon-insensitive loss, not the {loss} loss");
        }
        if kind.is_unsupervised() && self.loss != Loss::Hinge {
            refuse!("{kind} has the hinge loss, not the {loss} loss");
        }
        if !kind.takes_cost() && self.cost != 1.0 {
            refuse!("{kind} has no C or lambda; nu takes its place");
        }
        if self.unweighted_rest {
            refuse!("{kind} cannot leave the rest without its class weights");
        }
        if !has_free_bias {
            refuse!("{kind} needs a free bias, neither penalised nor fixed at zero");
        }
        if kind.is_unsupervised() && self.class_weights != ClassWeights::Equal {
            refuse!("{kind} has no classes to weigh; give the rows weights of their own");
        }
        match kind {
            Kind::NuSvr => Form::nu_svr(nu, self.cost),
            Kind::OneClass => Ok(Form::OneClass { nu }),
            Kind::Svdd => Ok(Form::Svdd { nu }),
            _ => Ok(Form::NuSvc { nu }),
        }
    }

    /// The problem in one line, on rows that do or do not have weights of their own.
    pub fn describe(&self, has_weights: bool) -> String {
        let rounded = |number: f64| {
            let rounded: f64 = format!("{number:.5e}").parse().unwrap_or(number);
            if (1e-4..1e6).contains(&rounded) {
                format!("{rounded}")
            } else {
                format!("{rounded:e}")
            }
        };
        let mut words = vec![format!("kernel {}", self.kernel)];
        words.push(match (self.nu(), self.loss) {
            (Some(nu), _) => format!("{} with nu = {nu}", self.kind()),
            (_, Loss::Squared) if self.cost.is_infinite() => "least squares".into(),
            _ if self.cost.is_infinite() => "hard margin".into(),
            (_, loss) => match loss.parameter() {
                Some((name, value)) => format!("{} loss with {name} = {value}", loss.name()),
                None => format!("{} loss", loss.name()),
            },
        });
        if self.cost.is_finite() && self.kind().takes_cost() {
            words.push(format!(
                "C = {} (lambda = {})",
                rounded(self.cost),
                rounded(1.0 / self.cost)
            ));
        }
        if self.scale != Scaling::None {
            words.push(format!("{} scaling", self.scale.name()));
        }
        if self.class_weights != ClassWeights::Equal {
            let but = if self.unweighted_rest {
                " (not on the rest)"
            } else {
                ""
            };
            words.push(format!("class weights {}{but}", self.class_weights));
        }
        if has_weights {
            words.push("sample weights".into());
        }
        if !self.bias {
            words.push("no bias".into());
        }
        if let Some(feature) = self.penalised_bias {
            words.push(format!("bias penalised as a constant feature of {feature}"));
        }
        if let Some(repair) = self.repair {
            words.push(format!("repair {repair:?}").to_lowercase());
        }
        words.join(", ")
    }

    /// The B of a bias that is the weight of a constant feature.
    pub fn penalised_bias(&self) -> Option<f64> {
        self.penalised_bias
    }

    /// Whether the labels are classes to tell apart, by which splits are then stratified.
    pub fn has_classes(&self, data: &Dataset) -> bool {
        !self.is_regression(data) && !self.kind().is_unsupervised()
    }

    /// Whether the labels are numbers to predict.
    pub fn is_regression(&self, data: &Dataset) -> bool {
        match self.task {
            Some(task) => task == Task::Regression,
            None => {
                !self.loss.is_of_margin()
                    && data
                        .labels
                        .as_ref()
                        .is_some_and(|labels| labels.is_numeric())
            }
        }
    }

    /// The kernel of the problem, which holds a penalised bias.
    pub(crate) fn posed_kernel(&self) -> Kernel {
        self.penalised_bias.map_or_else(
            || self.kernel.clone(),
            |feature| self.kernel.plus(feature * feature),
        )
    }
}

impl FromStr for ClassWeights {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.trim() {
            "equal" | "none" => return Ok(Self::Equal),
            "balanced" => return Ok(Self::Balanced),
            _ => {}
        }
        let mut given = BTreeMap::new();
        for entry in text.split(',') {
            let Some((label, Ok(weight))) = entry
                .rsplit_once('=')
                .map(|(l, w)| (l.trim(), w.trim().parse()))
            else {
                refuse!(
                    "class weights are `balanced`, or as in `spam=5,ham=1`, but not `{}`",
                    excerpt(entry)
                );
            };
            if given.insert(label.to_owned(), weight).is_some() {
                refuse!("the class `{}` has two weights", excerpt(label));
            }
        }
        WrittenWeights::Table(given).try_into()
    }
}

impl Display for ClassWeights {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Equal => formatter.write_str("equal"),
            Self::Balanced => formatter.write_str("balanced"),
            Self::Given(given) => {
                let entries: Vec<String> = given
                    .iter()
                    .map(|(label, weight)| format!("{label}={weight}"))
                    .collect();
                formatter.write_str(&entries.join(","))
            }
        }
    }
}

impl TryFrom<WrittenWeights> for ClassWeights {
    type Error = Error;

    fn try_from(written: WrittenWeights) -> Result<Self> {
        match written {
            WrittenWeights::Text(text) => text.parse(),
            WrittenWeights::Table(given) => check_given(&given).map(|()| Self::Given(given)),
        }
    }
}

impl From<ClassWeights> for WrittenWeights {
    fn from(weights: ClassWeights) -> Self {
        match weights {
            ClassWeights::Given(given) => Self::Table(given),
            named => Self::Text(named.to_string()),
        }
    }
}

pub(super) fn check_given(given: &BTreeMap<String, f64>) -> Result<()> {
    match given
        .iter()
        .find(|(_, weight)| !(weight.is_finite() && **weight >= 0.0))
    {
        Some((label, weight)) => {
            refuse!(
                "the weight of class `{}` must be a finite number, 0 or above, but is {weight}",
                excerpt(label)
            )
        }
        None => Ok(()),
    }
}

/// JSON has no infinity, so that C is stored as "inf".
pub(super) mod cost {
    use serde::{Deserialize, Deserializer, Serializer, de};

    #[derive(Deserialize)]
    #[serde(untagged, expecting = "a number or \"inf\"")]
    enum Written {
        Number(f64),
        Text(String),
    }

    pub fn serialize<S: Serializer>(cost: &f64, target: S) -> Result<S::Ok, S::Error> {
        if cost.is_finite() {
            target.serialize_f64(*cost)
        } else {
            target.collect_str(cost)
        }
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(source: D) -> Result<f64, D::Error> {
        match Written::deserialize(source)? {
            Written::Number(cost) => Ok(cost),
            Written::Text(text) => text.parse().map_err(de::Error::custom),
        }
    }

    pub mod optional {
        use super::*;

        pub fn serialize<S: Serializer>(cost: &Option<f64>, target: S) -> Result<S::Ok, S::Error> {
            match cost {
                Some(cost) => super::serialize(cost, target),
                None => target.serialize_none(),
            }
        }

        pub fn deserialize<'de, D: Deserializer<'de>>(source: D) -> Result<Option<f64>, D::Error> {
            super::deserialize(source).map(Some)
        }
    }
}
