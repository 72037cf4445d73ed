//! Cross-validation in words, as a table, and as a curve and a heat map.

use dualgap_core::internal::certify::Verdict;
use dualgap_core::internal::model::Metric;
use dualgap_core::internal::problem::Kind;
use dualgap_core::internal::train::{Spec, Trial, Tuning};

use crate::record::exhibit::{
    Axis, Cell, Chart, Exhibit, Figure, Mark, Matrix, Plot, Series, Table, significant,
};

const BEST: &str = "best";
const MOST_NAMED: usize = 5;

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
        short @ (Metric::Auc
        | Metric::F1
        | Metric::Rmse
        | Metric::Mae
        | Metric::Mse
        | Metric::R2) => short.to_string().to_uppercase(),
        Metric::Pinball => "pinball loss".into(),
        words => words.to_string().replace('-', " "),
    };
    let whose = tuning
        .positive()
        .map(|label| format!(" for `{label}`"))
        .unwrap_or_default();
    format!("{}-fold {metric}{whose}", tuning.best().fold_scores().len())
}

/// How many decimals the scores are shown with.
fn decimals(tuning: &Tuning) -> usize {
    if tuning.metric().is_error() {
        (3.0 - tuning.best().score().log10().floor()).clamp(0.0, 12.0) as usize
    } else {
        4
    }
}

/// The score and its standard error, to the same decimal place.
fn shown(tuning: &Tuning, trial: &Trial) -> [String; 2] {
    let show = |x: f64| {
        if x.is_finite() {
            format!("{x:.*}", decimals(tuning))
        } else {
            "none".into()
        }
    };
    [trial.score(), trial.standard_error()].map(show)
}

/// The proved bounds, rounded outwards, unless they are one number.
fn shown_range(tuning: &Tuning, trial: &Trial) -> Option<[String; 2]> {
    let [lower, upper] = trial.proved().filter(|[lower, upper]| lower < upper)?;
    let decimals = decimals(tuning);
    let outwards = |end: f64, side: f64| {
        let nearest: f64 = format!("{end:.decimals$}").parse().unwrap_or(end);
        let is_inside = side * nearest < side * end;
        let step = f64::from(is_inside) * side * 0.1_f64.powi(decimals as i32);
        format!("{:.decimals$}", nearest + step)
    };
    Some([outwards(lower, -1.0), outwards(upper, 1.0)])
}

fn point(trial: &Trial) -> String {
    let value = |(name, value)| format!("{name} = {}", significant(value, 6));
    let values = Vec::from_iter(parameters(trial.spec()).map(value));
    format!("{} with {}", trial.spec().kernel(), values.join(" and "))
}

/// What is proved of the best score and of the choice.
fn proof(tuning: &Tuning) -> Vec<String> {
    let rivals = tuning.rivals();
    let score = match shown_range(tuning, tuning.best()) {
        Some([lower, upper]) => format!("a score from {lower} to {upper}"),
        None => "this very score".into(),
    };
    let better = if tuning.metric().is_error() {
        "lower"
    } else {
        "higher"
    };
    let mut named = Vec::from_iter(
        rivals
            .iter()
            .take(MOST_NAMED)
            .map(|&t| point(&tuning.trials()[t])),
    );
    if rivals.len() > MOST_NAMED {
        named.push(format!("and {} more", rivals.len() - MOST_NAMED));
    }
    let mut sentences = vec![format!("Its exactly optimal models have {score}.")];
    if !rivals.is_empty() {
        sentences.push(format!(
            "These cells could score {better}: {}.",
            named.join("; ")
        ));
    } else if tuning.trials().len() > 1 {
        sentences.push(format!(
            "It is proved that no other cell can score {better}."
        ));
    }
    let is_open = |trial: &&Trial| trial.has_open_bias() && shown_range(tuning, trial).is_some();
    let open = tuning.trials().iter().filter(is_open).count();
    if open > 0 {
        sentences.push(format!(
            "In {open} of {} cells, some fold has a whole interval of optimal biases. The score takes its middle, and the bounds hold for all of it.",
            tuning.trials().len()
        ));
    }
    if tuning.diagonal_shift() > 0.0 {
        sentences.push(format!(
            "The bounds are for K + {:.1e} Diag(K), since K itself is not proved positive semi-definite.",
            tuning.diagonal_shift()
        ));
    }
    sentences.push(
        "The bounds prove the arithmetic of the score, and not how the model will do on new data."
            .into(),
    );
    let stopped = tuning
        .trials()
        .iter()
        .filter(|trial| trial.stopped_early())
        .count();
    if stopped > 0 {
        sentences.push(format!(
            "{stopped} of {} cells stopped early. Their scores, marked ~, are estimates within their bounds.",
            tuning.trials().len()
        ));
    }
    sentences
}

fn findings(tuning: &Tuning) -> Vec<String> {
    let choice = |trial: &Trial| {
        let [score, error] = shown(tuning, trial);
        format!(
            "{}, at a {} of {score} ± {error}",
            point(trial),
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
    findings.extend(proof(tuning));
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
        let mark = if trial.stopped_early() && trial.score().is_finite() {
            "~"
        } else {
            ""
        };
        let proved = match shown_range(tuning, trial) {
            Some(ends) => ends.join(" to "),
            None if trial.proved().is_some() => "exact".into(),
            None => "none".into(),
        };
        let found = [
            Cell::shown(trial.score(), format!("{mark}{score}")),
            Cell::shown(trial.standard_error(), error),
            Cell::text(proved),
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
        "proved",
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
        let spread = |trial: &Trial| match trial.proved().filter(|_| trial.stopped_early()) {
            // An end that is infinite cannot be drawn.
            Some(ends) => ends.map(|end| if end.is_finite() { end } else { trial.score() }),
            None => [-1.0, 1.0].map(|side| trial.score() + side * trial.standard_error()),
        };
        Series::new(
            along.curve(&trials[0]),
            Mark::LineAndPoints,
            trials.iter().map(point),
        )
        .with_error_bars(trials.iter().map(spread))
    };
    let mut series: Vec<Series> = tuning.trials().chunks(along.steps).map(curve).collect();
    let stopped = Vec::from_iter(
        tuning
            .trials()
            .iter()
            .filter(|trial| trial.stopped_early())
            .map(point),
    );
    if !stopped.is_empty() {
        series.push(Series::new(
            "stopped early: the bar is its proved range",
            Mark::Squares,
            stopped,
        ));
    }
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
    let cell = |trial: &Trial| {
        let text = match shown_range(tuning, trial).filter(|_| trial.stopped_early()) {
            Some(ends) => ends.join(" to\n"),
            None => shown(tuning, trial).join("\n±"),
        };
        Cell::shown(trial.score(), text)
    };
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
    .with_caption("The mean score over the folds and its standard error, or the proved range of a cell that stopped early.")
}
