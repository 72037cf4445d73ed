//! What is to be learned, apart from the data.

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::data::{Dataset, Scaling, excerpt};
use crate::error::{Error, Result, refuse};
use crate::kernel::{Kernel, Repair};
use crate::model::Multiclass;
use crate::problem::{Kind, Loss, check_nu};

/// LIBSVM's, and scikit-learn's.
const DEFAULT_NU: f64 = 0.5;

/// All that turns data into a problem or a model: the kernel, C, the loss and the scaling.
///
/// The default is the linear kernel with the hinge loss, C = 1, a bias and no scaling.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Spec {
    #[doc(hidden)]
    pub kernel: Kernel,
    /// Infinite for the hard margin, and for lambda = 0.
    #[serde(rename = "C", with = "cost")]
    #[doc(hidden)]
    pub cost: f64,
    #[doc(hidden)]
    pub loss: Loss,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[doc(hidden)]
    pub nu: Option<f64>,
    #[doc(hidden)]
    pub scale: Scaling,
    /// Left open, it follows from the loss and the labels.
    #[doc(hidden)]
    pub task: Option<Task>,
    #[doc(hidden)]
    pub class_weights: ClassWeights,
    #[doc(hidden)]
    pub bias: bool,
    /// The constant feature whose weight stands in for the bias.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[doc(hidden)]
    pub penalised_bias: Option<f64>,
    #[doc(hidden)]
    pub repair: Option<Repair>,
    #[doc(hidden)]
    pub multiclass: Multiclass,
    /// The seed of the folds that probabilities are fitted on.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[doc(hidden)]
    pub probabilities: Option<u64>,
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
            probabilities: None,
        }
    }

    /// Sets C. Infinity is the hard margin, or with the squared loss plain least squares.
    pub fn with_cost(self, cost: f64) -> Self {
        Self { cost, ..self }
    }

    /// Sets C to 1 / lambda.
    pub fn with_lambda(self, lambda: f64) -> Self {
        self.with_cost(1.0 / lambda)
    }

    /// Sets the loss. The squared and the epsilon-insensitive loss mean regression if the labels are numbers.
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

    /// Refuses what does not go with a nu.
    #[doc(hidden)]
    pub fn check_nu(&self) -> Result<()> {
        let (Some(nu), kind) = (self.nu(), self.kind()) else {
            return Ok(());
        };
        check_nu(nu)?;
        if kind != Kind::NuSvr && self.loss != Loss::Hinge {
            match kind {
                Kind::NuSvc => {
                    refuse!(
                        "nu goes with the hinge or the epsilon-insensitive loss, not the {} loss",
                        self.loss.name()
                    )
                }
                _ => refuse!(
                    "{kind} has the hinge loss, not the {} loss",
                    self.loss.name()
                ),
            }
        } else if !kind.takes_cost() && self.cost != 1.0 {
            refuse!("{kind} has no C or lambda; nu takes its place");
        } else if self.cost.is_infinite() {
            refuse!("{kind} needs a finite C");
        } else if !self.has_free_bias() {
            refuse!("{kind} needs a free bias, neither penalised nor fixed at zero");
        } else if kind.is_unsupervised() && self.class_weights != ClassWeights::Equal {
            refuse!("{kind} has no classes to weigh; give the rows weights of their own");
        }
        Ok(())
    }

    /// Whether the labels are classes to tell apart, by which splits are then stratified.
    #[doc(hidden)]
    pub fn has_classes(&self, data: &Dataset) -> bool {
        !self.is_regression(data) && !self.kind().is_unsupervised()
    }

    #[doc(hidden)]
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

    #[doc(hidden)]
    pub fn check_bias(&self) -> Result<()> {
        match self.penalised_bias {
            Some(_) if !self.bias => refuse!("a bias cannot be both penalised and fixed at zero"),
            Some(feature) if !(1e-100..=1e100).contains(&feature) => {
                refuse!(
                    "the constant feature of a penalised bias must be from 1e-100 to 1e100, but is {feature}"
                )
            }
            _ => Ok(()),
        }
    }

    /// The kernel of the problem, which holds a penalised bias.
    pub(crate) fn posed_kernel(&self) -> Kernel {
        self.penalised_bias.map_or_else(
            || self.kernel.clone(),
            |feature| self.kernel.plus(feature * feature),
        )
    }

    pub(crate) fn has_free_bias(&self) -> bool {
        self.bias && self.penalised_bias.is_none()
    }

    /// Whether lambda = 0 with the squared loss, which is no QP but a direct solve.
    pub(crate) fn is_least_squares(&self) -> bool {
        self.loss == Loss::Squared && self.cost == f64::INFINITY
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
mod cost {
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
}
