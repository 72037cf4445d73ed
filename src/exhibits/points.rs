//! An answer as a lecture writes it out: w and b, and each point's alpha, margin, slack and role.

use dualgap_core::internal::certify::{
    BoundStatus, Certificate, DualSource, Verdict, bound_statuses,
};
use dualgap_core::internal::data::Dataset;
use dualgap_core::internal::inside::InsideDataset;
use dualgap_core::internal::inside::InsidePosed;
use dualgap_core::internal::inside::InsideProblem;
use dualgap_core::internal::problem::{DecisionRule, Kind, Loss, class_of};
use dualgap_core::internal::train::Posed;
use serde::Serialize;

use crate::record::exhibit::{Cell, Table, significant};

/// A problem of at most this many rows is written out point by point unasked, and its picture numbers them.
pub(crate) const FEW_ROWS: usize = 20;
/// A table has the greatest of more weights than this.
const MOST_SHOWN_WEIGHTS: usize = 40;

#[derive(Serialize)]
pub(crate) struct Explanation {
    /// Absent where the kernel has no explicit features.
    w: Option<Vec<Weight>>,
    b: f64,
    alpha_source: DualSource,
    points: Vec<Point>,
    /// Whether the function is a sum over the rows with these alphas.
    #[serde(skip)]
    is_of_alpha: bool,
    #[serde(skip)]
    edge: Edge,
}

#[derive(Serialize)]
struct Weight {
    feature: String,
    weight: f64,
}

#[derive(Serialize)]
struct Point {
    /// Counted from 1.
    row: usize,
    label: Option<String>,
    y: f64,
    alpha: f64,
    f: f64,
    /// y f(x), of classes.
    margin: Option<f64>,
    /// y - f(x), in regression.
    residual: Option<f64>,
    slack: f64,
    role: &'static str,
    misclassified: Option<bool>,
}

/// Where a row begins to pay, in decision values: at the margin, the tube, or without labels the boundary itself.
#[derive(Clone, Copy)]
pub(crate) struct Edge {
    /// That of nu-SVR has the epsilon that was found.
    pub loss: Loss,
    pub kind: Kind,
}

impl Edge {
    pub fn of(loss: Loss, rule: DecisionRule) -> Self {
        Self {
            loss: rule.epsilon().map_or(loss, Loss::EpsilonInsensitive),
            kind: rule.kind(),
        }
    }

    /// How far f falls short of what the loss asks at the target y. The loss is a function of this.
    pub fn slack(self, y: f64, f: f64) -> f64 {
        match self.loss {
            _ if self.kind.is_unsupervised() => (-f).max(0.0),
            loss if loss.is_of_margin() => (1.0 - y * f).max(0.0),
            loss => ((y - f).abs() - loss.epsilon()).max(0.0),
        }
    }
}

/// The dual point to show beside a function. A referee's is the optimum's, and so belongs only beside a function that is
/// certified, or that came with none.
pub(super) fn shown_dual_point(found: &Certificate) -> (&[f64], DualSource) {
    let has_own = found.own_beta().iter().any(|&beta| beta != 0.0);
    if has_own && found.verdict() != Verdict::Certified {
        (found.own_beta(), DualSource::Answer)
    } else {
        (found.beta(), found.dual_source())
    }
}

impl Explanation {
    /// Of an answer that has a function.
    pub fn of(posed: &Posed, found: &Certificate, train: &Dataset) -> Option<Self> {
        if matches!(found.verdict(), Verdict::Failed | Verdict::NotSeparable) {
            return None;
        }
        let problem = posed.problem();
        let divisor = found.rule().divisor();
        let edge = Edge::of(problem.loss(), found.rule());
        let (beta, alpha_source) = shown_dual_point(found);
        let alpha = problem.flip_by_label(beta);
        let statuses = bound_statuses(problem, beta);
        let has_classes = posed.positive_label().is_some();
        let largest = beta.iter().map(|beta| beta.abs()).fold(0.0, f64::max);
        let is_of_alpha = found
            .candidate()
            .coefficients()
            .is_some_and(|coefficients| {
                let mut differences = coefficients.iter().zip(beta).map(|(c, beta)| c - beta);
                differences.all(|difference| difference.abs() <= 1e-4 * largest)
            });
        let point = |i: usize| {
            let y = problem.targets()[i];
            let f = found.decision_values()[i];
            Point {
                row: i + 1,
                label: if y > 0.0 {
                    posed.positive_label()
                } else {
                    posed.negative_label()
                }
                .map(str::to_owned),
                y,
                alpha: alpha[i] / divisor,
                f,
                margin: has_classes.then_some(y * f),
                residual: (!has_classes).then_some(y - f),
                slack: edge.slack(y, f),
                role: match statuses[i] {
                    BoundStatus::Zero => "none",
                    BoundStatus::Free => "free",
                    BoundStatus::Bounded => "bounded",
                },
                misclassified: has_classes.then(|| class_of(f) != y),
            }
        };
        Some(Self {
            w: weights(posed, found, train),
            b: found.bias() / divisor,
            alpha_source,
            is_of_alpha,
            points: (0..problem.len()).map(point).collect(),
            edge,
        })
    }

    /// The function, and then the points.
    pub fn tables(&self) -> [Table; 2] {
        [self.function_table(), self.point_table()]
    }

    fn function_table(&self) -> Table {
        let mut shown: Vec<&Weight> = self.w.iter().flatten().collect();
        let mut title = match (&self.w, self.edge.loss.is_of_margin()) {
            (Some(_), _) => "f(x) = w.phi(x) + b".into(),
            (None, _) if !self.is_of_alpha => {
                "f(x) = sum of c_i k(x_i, x) + b, with coefficients c of its own".into()
            }
            (None, true) => "f(x) = sum of alpha_i y_i k(x_i, x) + b".into(),
            (None, false) => String::from("f(x) = sum of alpha_i k(x_i, x) + b"),
        };
        title += match self.edge.kind {
            Kind::NuSvc => ", with alpha, w and b divided by rho",
            Kind::Svdd => " - k(x, x), with alpha, w and b doubled",
            _ => "",
        };
        if shown.len() > MOST_SHOWN_WEIGHTS {
            title += &format!(
                ", with the {MOST_SHOWN_WEIGHTS} greatest of {} weights",
                shown.len()
            );
            shown.sort_by(|a, b| b.weight.abs().total_cmp(&a.weight.abs()));
            shown.truncate(MOST_SHOWN_WEIGHTS);
        }
        let weight = rounder(shown.iter().map(|w| w.weight));
        let value = self.value_rounder();
        let rows = shown
            .iter()
            .map(|w| vec![Cell::text(format!("w[{}]", w.feature)), weight(w.weight)]);
        Table::new(
            "function",
            title,
            &["term", "value"],
            rows.chain([vec![Cell::text("b"), value(self.b)]]).collect(),
        )
    }

    fn point_table(&self) -> Table {
        let alpha = rounder(self.points.iter().map(|point| point.alpha));
        let value = self.value_rounder();
        let wrong = if self.edge.kind.is_unsupervised() {
            ", outlier"
        } else {
            ", misclassified"
        };
        let row = |point: &Point| {
            let role = match point.role {
                "none" => "no support vector".into(),
                kind => format!("{kind} support vector"),
            };
            vec![
                Cell::count(point.row),
                point
                    .label
                    .as_ref()
                    .map_or_else(|| Cell::number(point.y), Cell::text),
                alpha(point.alpha),
                value(point.f),
                value(point.margin.or(point.residual).unwrap_or(f64::NAN)),
                value(point.slack),
                Cell::text(
                    role + if point.misclassified == Some(true) {
                        wrong
                    } else {
                        ""
                    },
                ),
            ]
        };
        let has_classes = self.points.iter().any(|point| point.label.is_some());
        let [target, fit] = if has_classes {
            ["label", "margin"]
        } else {
            ["y", "y - f(x)"]
        };
        let columns = ["row", target, "alpha", "f(x)", fit, "slack", "role"];
        let title = match self.alpha_source {
            DualSource::Referee => "Each point, with the referee's alpha and role",
            _ => "Each point",
        };
        Table::new(
            "points",
            title,
            &columns,
            self.points.iter().map(row).collect(),
        )
    }

    fn value_rounder(&self) -> impl Fn(f64) -> Cell {
        rounder(self.points.iter().map(|point| point.y))
    }
}

/// Shows four digits, and as 0 what is a solver's inaccuracy beside the greatest of these values.
fn rounder<Values: Iterator<Item = f64>>(values: Values) -> impl Fn(f64) -> Cell + use<Values> {
    let least = 1e-6 * values.map(f64::abs).fold(0.0, f64::max);
    move |value| {
        Cell::shown(
            value,
            significant(if value.abs() < least { 0.0 } else { value }, 4),
        )
    }
}

/// w by the names of the features that any row has.
fn weights(posed: &Posed, found: &Certificate, train: &Dataset) -> Option<Vec<Weight>> {
    let features = posed.problem().gram().features()?;
    let function = found.candidate();
    let mut w = function
        .weights()
        .map_or_else(|| vec![0.0; features.vectors.width()], <[f64]>::to_vec);
    let mut is_used = vec![false; w.len()];
    for (i, row) in features.vectors.rows().enumerate() {
        for (j, _) in row.nonzeros() {
            is_used[j] = true;
        }
        if let Some(coefficients) = function.coefficients() {
            row.add_to(coefficients[i], &mut w);
        }
    }
    let input = |j: usize| train.schema().feature_name(j);
    let namer = posed.transform().kernel.feature_namer(&input);
    let named = |j: usize| {
        let column = features.columns.map_or(j, |kept| kept[j] as usize);
        let feature = namer
            .as_ref()
            .map_or_else(|| format!("feature {}", column + 1), |name| name(column));
        Weight {
            feature,
            weight: w[j] / found.rule().divisor(),
        }
    };
    Some((0..w.len()).filter(|&j| is_used[j]).map(named).collect())
}
