//! The picture of a decision rule or a regression over its training rows, with the support vectors and the slacks.

use dualgap_core::internal::certify::{
    BoundStatus, Certificate, DualSource, Verdict, bound_statuses,
};
use dualgap_core::internal::data::Dataset;
use dualgap_core::internal::inside::InsideDataset;
use dualgap_core::internal::model::Multiclass;
use dualgap_core::internal::problem::Loss;
use dualgap_core::internal::train::{Posed, Spec, Trained};
use dualgap_core::internal::vectors::Vectors;

use super::points::{Edge, FEW_ROWS, shown_dual_point};
use crate::record::exhibit::{Axis, Chart, Field, Figure, Mark, Plot, Series, significant};

const LATTICE_SIDE: usize = 90;
const CURVE_POINTS: usize = 300;
const MOST_DRAWN_POINTS: usize = 1500;
/// More lines than this would hide the points.
const MOST_SLACKS: usize = 150;
const MOST_CLASSES: usize = 30;
/// A slack below this share of the targets' size is the solver's inaccuracy.
const LEAST_SLACK: f64 = 1e-3;
/// A smaller feasibility factor moves no line of a picture.
const VISIBLE_FACTOR: f64 = 1.001;
const REFEREED: &str = " The support vectors are the referee's, and not the solver's.";

/// The values of each part of a rule at some rows, and each row's class where there are many.
type Evaluation = (Vec<Vec<f64>>, Vec<usize>);
type Evaluator<'a> = Box<dyn Fn(&Dataset) -> Option<Evaluation> + 'a>;

/// A fitted function with its training rows.
pub(crate) struct Rule<'a> {
    train: &'a Dataset,
    /// None in regression. Of two, the second is positive.
    classes: Vec<&'a str>,
    multiclass: Multiclass,
    edge: Edge,
    statuses: Vec<BoundStatus>,
    /// Sentences on what in the picture is not the solver's own.
    remarks: String,
    evaluate: Evaluator<'a>,
}

impl<'a> Rule<'a> {
    /// The judged function, if there is one.
    pub fn of_answer(posed: &'a Posed, found: &'a Certificate, train: &'a Dataset) -> Option<Self> {
        let (beta, source) = shown_dual_point(found);
        let mut remarks = String::new();
        if source == DualSource::Referee {
            remarks += REFEREED;
        }
        if let Some(factor @ VISIBLE_FACTOR..) = found.feasibility_factor() {
            let factor = significant(factor, 4);
            remarks +=
                &format!(" The solver's function is multiplied by {factor}, to meet the margin.");
        }
        (found.verdict() != Verdict::Failed).then(|| Self {
            train,
            classes: posed
                .negative_label()
                .into_iter()
                .chain(posed.positive_label())
                .collect(),
            multiclass: Multiclass::default(),
            edge: Edge::of(posed.problem().loss(), found.rule()),
            statuses: bound_statuses(posed.problem(), beta),
            remarks,
            evaluate: Box::new(|rows| {
                Some((vec![posed.decision_values(found, rows).ok()?], Vec::new()))
            }),
        })
    }

    /// The model that `spec` fitted to `train`.
    pub fn of_model(trained: &'a Trained, spec: &Spec, train: &'a Dataset) -> Self {
        let mut statuses = vec![BoundStatus::Zero; train.len()];
        for &i in &trained.support_vectors {
            statuses[i] = BoundStatus::Free;
        }
        for &i in &trained.bounded {
            statuses[i] = BoundStatus::Bounded;
        }
        let evaluate = |rows: &Dataset| {
            let found = trained.model.predict(rows).ok()?;
            Some((found.values, found.winners))
        };
        let mut sources = trained
            .model
            .parts()
            .iter()
            .map(|part| part.certificate().dual_source);
        let is_refereed = sources.any(|source| source == Some(DualSource::Referee));
        let classes = trained.model.classes().iter().map(String::as_str).collect();
        let edge = Edge::of(spec.loss(), trained.model.parts()[0].rule());
        Self {
            train,
            classes,
            multiclass: spec.multiclass(),
            edge,
            statuses,
            remarks: if is_refereed { REFEREED } else { "" }.into(),
            evaluate: Box::new(evaluate),
        }
    }

    /// For a regression, and for classes in the plane.
    pub fn picture(&self) -> Option<Figure> {
        match self.classes.len() {
            0 => self.regression(),
            2 => self.two_classes(),
            3..=MOST_CLASSES => self.many_classes(),
            _ => None,
        }
    }

    /// For two classes of any samples: f at each row, over its one feature or else its number.
    pub fn profile(&self) -> Option<Figure> {
        let targets = self.signs()?;
        let values = self.at(self.train)?;
        let (label, along) = match self.coordinates::<1>() {
            Some(line) => (self.train.schema().feature_name(0), line.concat()),
            None => (
                "row".into(),
                (1..=values.len()).map(|row| row as f64).collect(),
            ),
        };
        let points: Vec<[f64; 2]> = along.iter().zip(&values).map(|(&x, &f)| [x, f]).collect();
        let mut series = self.class_series(&points)?;
        series.extend(
            self.curve()
                .map(|curve| Series::new("f(x)", Mark::Curve, curve)),
        );
        let to_margin = |i: usize| [points[i], [along[i], targets[i] * f64::from(self.margin())]];
        let slacks = self
            .slack_rows(&targets, &values)
            .into_iter()
            .flat_map(to_margin);
        series.push(Series::new("slacks", Mark::Segments, slacks));
        let mut chart = Chart::new(
            Axis::linear(label),
            Axis::linear("f(x)"),
            self.with_support(series, &points),
        );
        for (name, level) in [("f = −1", -1.0), ("f = 0", 0.0), ("f = 1", 1.0)] {
            if level == 0.0 || self.margin() > 0 {
                chart = chart.with_horizontal_rule(name, level);
            }
        }
        Some(self.figure(
            "decision-values",
            chart,
            "The function at each row. A slack reaches to the row's margin.",
        ))
    }

    fn two_classes(&self) -> Option<Figure> {
        let points = self.coordinates::<2>()?;
        let (field, (mut values, _)) = self.on_lattice(&points)?;
        let targets = self.signs()?;
        let mut series = self.class_series(&points)?;
        let slacks = self.slack_rows(&targets, &self.at(self.train)?);
        for level in [-1, 1] {
            let rows = slacks.iter().filter(|&&i| targets[i] == f64::from(level));
            series.push(Series::new(
                "slacks",
                Mark::ToLevel(level * self.margin()),
                rows.map(|&i| points[i]),
            ));
        }
        let joined = if slacks.is_empty() {
            ""
        } else {
            " A line joins each point with a slack to its margin, where that shows."
        };
        let caption = match self.margin() {
            0 => "The boundary f = 0, which leaves at most the share ν of the rows outside.".into(),
            _ => format!("The boundary f = 0, solid, and the margins f = ±1, dashed.{joined}"),
        };
        let field = Field {
            margins: self.margin() > 0,
            ..field
        };
        Some(self.in_the_plane(series, &points, field.with_values(values.pop()?), &caption))
    }

    fn many_classes(&self) -> Option<Figure> {
        let points = self.coordinates::<2>()?;
        let (field, (values, winners)) = self.on_lattice(&points)?;
        let field = Field {
            margins: false,
            winners: winners.iter().map(|&class| class as u8).collect(),
            ..field
        };
        // A winner changes where two values against the rest meet, or where a pair's value passes 0.
        let clearance = |k: usize| {
            let mut here: Vec<f64> = values.iter().map(|part| part[k]).collect();
            here.sort_by(|a, b| b.total_cmp(a));
            match self.multiclass {
                Multiclass::OneVsRest => here[0] - here[1],
                _ => here
                    .iter()
                    .map(|value| value.abs())
                    .fold(f64::INFINITY, f64::min),
            }
        };
        let caption = "Where each class wins. A support vector is one of any of the model's problems, and is bounded if \
                       it is so in any.";
        let field = field.with_values((0..winners.len()).map(clearance));
        Some(self.in_the_plane(self.class_series(&points)?, &points, field, caption))
    }

    /// y over the one feature. With more features, over f(x), so that the function is the diagonal.
    fn regression(&self) -> Option<Figure> {
        let targets = self.train.labels().as_ref()?.numbers().ok()?;
        let values = self.at(self.train)?;
        let (label, along, curve) = match self.coordinates::<1>() {
            Some(line) => (
                self.train.schema().feature_name(0),
                line.concat(),
                self.curve()?,
            ),
            None => {
                let ends = [f64::min, f64::max]
                    .map(|pick| [values.iter().copied().fold(f64::NAN, pick); 2]);
                ("f(x)".into(), values.clone(), ends.into())
            }
        };
        let points: Vec<[f64; 2]> = along.iter().zip(&targets).map(|(&x, &y)| [x, y]).collect();
        let epsilon = self.edge.loss.epsilon();
        let to_tube = |i: usize| {
            [
                points[i],
                [
                    along[i],
                    values[i] + epsilon.copysign(targets[i] - values[i]),
                ],
            ]
        };
        let mut series = vec![
            Series::new(
                "slacks",
                Mark::Segments,
                self.slack_rows(&targets, &values)
                    .into_iter()
                    .flat_map(to_tube),
            ),
            Series::new("rows", Mark::Points, self.drawn().map(|i| points[i])),
            Series::new("y = f(x)", Mark::Curve, curve.clone()),
        ];
        for side in [-epsilon, epsilon].into_iter().filter(|_| epsilon > 0.0) {
            let edge = Series::new(
                "tube f ± ε",
                Mark::Curve,
                curve.iter().map(|&[x, f]| [x, f + side]),
            );
            series.push(Series {
                mark: Mark::Dashed,
                ..edge
            });
        }
        let chart = Chart::new(
            Axis::linear(label),
            Axis::linear("y"),
            self.with_support(series, &points),
        );
        Some(self.figure(
            "regression",
            chart,
            "The targets around the fitted function.",
        ))
    }

    /// The decision value from which a positive row pays nothing.
    fn margin(&self) -> i8 {
        i8::from(!self.edge.kind.is_unsupervised())
    }

    fn at(&self, rows: &Dataset) -> Option<Vec<f64>> {
        (self.evaluate)(rows)?.0.pop()
    }

    fn coordinates<const WIDTH: usize>(&self) -> Option<Vec<[f64; WIDTH]>> {
        let vectors = self
            .train
            .samples()
            .as_vectors()
            .filter(|vectors| vectors.width() == WIDTH)?
            .to_dense();
        Some(vectors.values().as_chunks().0.to_vec())
    }

    fn evaluate_at<const WIDTH: usize>(&self, places: &[[f64; WIDTH]]) -> Option<Evaluation> {
        (self.evaluate)(&Dataset::new(
            "the lattice",
            Vectors::dense(places.len(), WIDTH, places.concat()).into(),
            None,
        ))
    }

    fn on_lattice(&self, points: &[[f64; 2]]) -> Option<(Field, Evaluation)> {
        let field = Field::around(points, LATTICE_SIDE);
        self.evaluate_at(&field.lattice())
            .map(|found| (field, found))
    }

    /// The function's graph, where there is one feature.
    fn curve(&self) -> Option<Vec<[f64; 2]>> {
        let line = self.coordinates::<1>()?.concat();
        let [low, high] =
            [f64::min, f64::max].map(|pick| line.iter().copied().fold(f64::NAN, pick));
        let places: Vec<_> = (0..=CURVE_POINTS)
            .map(|k| [low + (high - low) * k as f64 / CURVE_POINTS as f64])
            .collect();
        Some(
            places
                .iter()
                .zip(self.evaluate_at(&places)?.0.pop()?)
                .map(|(&[x], f)| [x, f])
                .collect(),
        )
    }

    /// -1 and 1 for two classes, and NaN for a row of a class without weight.
    fn signs(&self) -> Option<Vec<f64>> {
        if self.edge.kind.is_unsupervised() {
            return Some(vec![1.0; self.train.len()]);
        }
        let [negative, positive] = <[&str; 2]>::try_from(&self.classes[..]).ok()?;
        let labels = self.train.labels().as_ref()?;
        let labels = labels.classes().ok()?;
        let sign = |i: usize| match labels.name_of_row(i) {
            name if name == negative => -1.0,
            name if name == positive => 1.0,
            _ => f64::NAN,
        };
        Some((0..self.train.len()).map(sign).collect())
    }

    /// A step that is prime to the number of classes takes all of them where their rows take turns.
    fn step(&self) -> usize {
        let is_prime_to_classes = |step: &usize| {
            (2..=self.classes.len())
                .all(|k| !step.is_multiple_of(k) || !self.classes.len().is_multiple_of(k))
        };
        (self.train.len().div_ceil(MOST_DRAWN_POINTS)..)
            .find(is_prime_to_classes)
            .unwrap_or(1)
    }

    fn drawn(&self) -> impl Iterator<Item = usize> + use<> {
        (0..self.train.len()).step_by(self.step())
    }

    /// The drawn rows that have a slack, unless they are too many.
    fn slack_rows(&self, targets: &[f64], values: &[f64]) -> Vec<usize> {
        Some(self.paying(targets, values))
            .filter(|rows| rows.len() <= MOST_SLACKS)
            .unwrap_or_default()
    }

    fn paying(&self, targets: &[f64], values: &[f64]) -> Vec<usize> {
        let sized = if self.edge.kind.is_unsupervised() {
            values
        } else {
            targets
        };
        let [low, high] =
            [f64::min, f64::max].map(|pick| sized.iter().copied().fold(f64::NAN, pick));
        self.drawn()
            .filter(|&i| self.edge.slack(targets[i], values[i]) > LEAST_SLACK * (high - low) / 2.0)
            .collect()
    }

    fn class_series(&self, points: &[[f64; 2]]) -> Option<Vec<Series>> {
        if self.edge.kind.is_unsupervised() {
            let outside = self.paying(&self.signs()?, &self.at(self.train)?);
            let inside = self
                .drawn()
                .filter(|i| outside.binary_search(i).is_err())
                .collect();
            let series = |(name, rows): (&str, Vec<usize>)| {
                Series::new(name, Mark::Points, rows.iter().map(|&i| points[i]))
            };
            return Some(
                [("outliers", outside), ("other rows", inside)]
                    .map(series)
                    .into(),
            );
        }
        let labels = self.train.labels().as_ref()?.classes().ok()?;
        let of_class = |name: &&str| {
            let rows = self.drawn().filter(|&i| labels.name_of_row(i) == *name);
            Series::new(
                format!("class {name}"),
                Mark::Points,
                rows.map(|i| points[i]),
            )
        };
        Some(self.classes.iter().map(of_class).collect())
    }

    /// Also drops the marks that no row has. The squared loss makes every row a support vector, which says nothing.
    fn with_support(&self, mut series: Vec<Series>, points: &[[f64; 2]]) -> Vec<Series> {
        let kinds = [
            (BoundStatus::Free, "free support vectors", Mark::Rings),
            (
                BoundStatus::Bounded,
                "bounded support vectors",
                Mark::Squares,
            ),
        ];
        for (status, name, mark) in kinds
            .into_iter()
            .filter(|_| self.edge.loss != Loss::Squared)
        {
            let rows = self
                .drawn()
                .filter(|&i| self.statuses.get(i) == Some(&status));
            series.push(Series::new(name, mark, rows.map(|i| points[i])));
        }
        if points.len() <= FEW_ROWS {
            series.push(Series::new("", Mark::Numbers, points.iter().copied()));
        }
        series.retain(|series| series.mark == Mark::Points || !series.points.is_empty());
        series
    }

    fn in_the_plane(
        &self,
        series: Vec<Series>,
        points: &[[f64; 2]],
        field: Field,
        caption: &str,
    ) -> Figure {
        let [x, y] = [0, 1].map(|j| self.train.schema().feature_name(j));
        self.figure(
            "boundary",
            Chart::plane(x, y, self.with_support(series, points), Some(field)),
            caption,
        )
    }

    fn figure(&self, name: &str, chart: Chart, caption: &str) -> Figure {
        let mut caption = caption.to_owned();
        if self.step() > 1 {
            caption += &format!(" One point in {} is drawn.", self.step());
        }
        caption += &self.remarks;
        Figure::new(name, "", Plot::Chart(chart)).with_caption(caption)
    }
}

/// The figure under the name of its problem.
pub(crate) fn titled(figure: Figure, spec: &Spec) -> Figure {
    let nu = spec
        .nu()
        .map(|nu| format!(", {}, ν = {}", spec.kind(), significant(nu, 6)))
        .unwrap_or_default();
    let cost = if spec.kind().takes_cost() {
        format!(", C = {}", significant(spec.cost(), 6))
    } else {
        String::new()
    };
    Figure {
        title: format!("{}{nu}{cost}", spec.kernel()),
        ..figure
    }
}

/// The model over the `train` rows that `spec` fitted it to, with a named curve to compare its boundary with.
pub(crate) fn of_model(
    trained: &Trained,
    spec: &Spec,
    train: &Dataset,
    reference: Option<(String, Field)>,
) -> Option<Figure> {
    let mut figure = Rule::of_model(trained, spec, train).picture()?;
    if let Plot::Chart(chart @ Chart { field: Some(_), .. }) = &mut figure.plot {
        chart.reference = reference;
    }
    Some(titled(figure, spec))
}
