//! Cross-validation in words, as a table, and as a curve and a heat map.

use dualgap_core::internal::certify::Verdict;
use dualgap_core::internal::model::Metric;
use dualgap_core::internal::problem::Kind;
use dualgap_core::internal::train::{Spec, Trial, Tuning};

use crate::record::exhibit::{
    Axis, Cell, Chart, Exhibit, Figure, Mark, Matrix, Plot, Series, Table, significant,
};

const BEST: &str = "best";

/// The parameter that curves run along: C, unless only nu varies or there is no C.
struct Along {
    name: &'static str,
    /// How many values it takes.
    steps: usize,
    is_nu: bool,
    /// Words for the simpler of two values, and for the simplest.
    simpler: [&'static str; 2],
}

impl Along {
    fn of(tuning: &Tuning) -> Self {
        let kind = tuning.best().spec().kind();
        let is_nu = !kind.takes_cost() || (tuning.costs().len() == 1 && tuning.nus().len() > 1);
        let (name, steps) = if is_nu {
            ("ν", tuning.nus().len().max(1))
        } else {
            ("C", tuning.costs().len())
        };
        Self {
            name,
            steps,
            is_nu,
            simpler: if kind == Kind::NuSvc {
                ["larger", "greatest"]
            } else {
                ["smaller", "least"]
            },
        }
    }

    fn value(&self, trial: &Trial) -> f64 {
        if self.is_nu {
            trial.spec().nu().unwrap_or(f64::NAN)
        } else {
            trial.spec().cost()
        }
    }

    /// The name of the curve that a trial is on.
    fn curve(&self, trial: &Trial) -> String {
        let spec = trial.spec();
        match spec.nu().filter(|_| !self.is_nu) {
            Some(nu) => format!("{}, ν = {}", spec.kernel(), significant(nu, 4)),
            None => spec.kernel().to_string(),
        }
    }

    fn simplest(&self) -> String {
        format!(
            "{} {} within one standard error",
            self.simpler[1], self.name
        )
    }
}

/// Those that the problem has, by name.
fn parameters(spec: &Spec) -> impl Iterator<Item = (&'static str, f64)> {
    spec.nu()
        .map(|nu| ("ν", nu))
        .into_iter()
        .chain(spec.kind().takes_cost().then_some(("C", spec.cost())))
}

/// The first figure is the more telling one: the heat map if there are several kernels and several C.
pub(crate) fn exhibit(tuning: &Tuning) -> Exhibit {
    let mut figures = vec![curves(tuning)];
    if tuning.trials().len() > Along::of(tuning).steps {
        figures.insert(0, heat_map(tuning));
    }
    Exhibit {
        findings: findings(tuning),
        tables: vec![table(tuning)],
        figures,
    }
}

fn score_label(tuning: &Tuning) -> String {
    let metric = match tuning.metric() {
        short @ (Metric::Auc | Metric::F1 | Metric::Rmse | Metric::Mae) => {
            short.to_string().to_uppercase()
        }
        words => words.to_string().replace('-', " "),
    };
    let whose = tuning
        .positive()
        .map(|label| format!(" for `{label}`"))
        .unwrap_or_default();
    format!("{}-fold {metric}{whose}", tuning.best().fold_scores().len())
}

/// The score and its standard error, to the same decimal place.
fn shown(tuning: &Tuning, trial: &Trial) -> [String; 2] {
    let decimals = if tuning.metric().is_error() {
        (3.0 - tuning.best().score().log10().floor()).clamp(0.0, 12.0)
    } else {
        4.0
    };
    let show = |x: f64| {
        if x.is_finite() {
            format!("{x:.*}", decimals as usize)
        } else {
            "none".into()
        }
    };
    [trial.score(), trial.standard_error()].map(show)
}

fn findings(tuning: &Tuning) -> Vec<String> {
    let choice = |trial: &Trial| {
        let [score, error] = shown(tuning, trial);
        let values = Vec::from_iter(
            parameters(trial.spec())
                .map(|(name, value)| format!("{name} = {}", significant(value, 6))),
        );
        format!(
            "{} with {}, at a {} of {score} ± {error}",
            trial.spec().kernel(),
            values.join(" and "),
            score_label(tuning)
        )
    };
    let along @ Along {
        name,
        steps,
        simpler: [simpler, _],
        ..
    } = Along::of(tuning);
    let mut findings = vec![format!("The best choice is {}.", choice(tuning.best()))];
    findings.push(match tuning.simplest_index() == tuning.best_index() {
        true => format!("No {simpler} {name} is within one standard error of it."),
        false => format!(
            "The one-standard-error choice is {}.",
            choice(tuning.one_standard_error())
        ),
    });
    let place = tuning.best_index() % steps;
    if steps > 2 && (place == 0 || place + 1 == steps) && along.value(tuning.best()).is_finite() {
        findings.push(format!(
            "The best {name} is at an end of the grid, so a wider grid may do better."
        ));
    }
    let lacks_margin =
        |trial: &Trial| trial.spec().nu().is_some() && trial.verdict() == Verdict::NotSeparable;
    if tuning.trials().iter().any(lacks_margin) {
        findings.push(
            "Where the verdict is not_separable, ν is so small that the margin is 0 on some fold."
                .into(),
        );
    }
    let count = |of: fn(&Trial) -> usize| tuning.trials().iter().map(of).sum::<usize>();
    findings.push(
        match (
            count(|trial| trial.certified()),
            count(|trial| trial.solves()),
        ) {
            (certified, solves) if certified == solves => {
                format!("All {solves} solves are certified.")
            }
            (certified, solves) => format!("Only {certified} of {solves} solves are certified."),
        },
    );
    findings
}

fn table(tuning: &Tuning) -> Table {
    let row = |(t, trial): (usize, &Trial)| {
        let [score, error] = shown(tuning, trial);
        let choice = [
            (tuning.best_index(), BEST),
            (tuning.simplest_index(), "one s.e."),
        ]
        .into_iter()
        .find(|&(chosen, _)| chosen == t);
        let found = [
            Cell::shown(trial.score(), score),
            Cell::shown(trial.standard_error(), error),
            Cell::text(trial.verdict().to_string()),
            Cell::shown(trial.largest_gap(), format!("{:.1e}", trial.largest_gap())),
            Cell::text(choice.map_or("", |(_, name)| name)),
        ];
        let values = parameters(trial.spec()).map(|(_, value)| Cell::number(value));
        [Cell::text(trial.spec().kernel().to_string())]
            .into_iter()
            .chain(values)
            .chain(found)
            .collect()
    };
    let metric = tuning.metric().to_string();
    let mut columns = vec!["kernel"];
    columns.extend(parameters(tuning.best().spec()).map(|(name, _)| name));
    columns.extend([
        &metric,
        "standard error",
        "verdict",
        "largest gap",
        "choice",
    ]);
    Table::new(
        "cross-validation",
        "Cross-validation",
        &columns,
        tuning.trials().iter().enumerate().map(row).collect(),
    )
}

fn curves(tuning: &Tuning) -> Figure {
    let along = Along::of(tuning);
    let point = |trial: &Trial| [along.value(trial), trial.score()];
    let curve = |trials: &[Trial]| {
        let spread = trials
            .iter()
            .map(|trial| [-1.0, 1.0].map(|side| trial.score() + side * trial.standard_error()));
        Series::new(
            along.curve(&trials[0]),
            Mark::LineAndPoints,
            trials.iter().map(point),
        )
        .with_error_bars(spread)
    };
    let mut series: Vec<Series> = tuning.trials().chunks(along.steps).map(curve).collect();
    series.push(Series::new(BEST, Mark::Rings, [point(tuning.best())]));
    let worse = if tuning.metric().is_error() {
        1.0
    } else {
        -1.0
    };
    let axis = if along.is_nu {
        Axis::linear(along.name)
    } else {
        Axis::log(along.name)
    };
    let chart = Chart::new(axis, Axis::linear(score_label(tuning)), series)
        .with_horizontal_rule(
            "one standard error from the best",
            tuning.best().score() + worse * tuning.best().standard_error(),
        )
        .with_vertical_rule(along.simplest(), along.value(tuning.one_standard_error()));
    Figure::new(
        "cross-validation-curve",
        format!("Cross-validation along {}", along.name),
        Plot::Chart(chart),
    )
    .with_caption("The mean score over the folds, with bars of one standard error.")
}

fn heat_map(tuning: &Tuning) -> Figure {
    let cell = |trial: &Trial| Cell::shown(trial.score(), shown(tuning, trial).join("\n±"));
    let along = Along::of(tuning);
    let outline = |t: usize, name: &str| (t / along.steps, t % along.steps, name.to_owned());
    let matrix = Matrix {
        row_label: String::new(),
        column_label: along.name.into(),
        rows: tuning
            .trials()
            .iter()
            .step_by(along.steps)
            .map(|trial| along.curve(trial))
            .collect(),
        columns: tuning.trials()[..along.steps]
            .iter()
            .map(|trial| significant(along.value(trial), 4))
            .collect(),
        cells: tuning.trials().iter().map(cell).collect(),
        scale: Axis::linear(score_label(tuning)),
        outlined: vec![
            outline(tuning.best_index(), BEST),
            outline(tuning.simplest_index(), &along.simplest()),
        ],
    };
    Figure::new(
        "cross-validation-map",
        format!("Cross-validation over kernels and {}", along.name),
        Plot::Matrix(matrix),
    )
    .with_caption("The mean score over the folds, and its standard error.")
}
