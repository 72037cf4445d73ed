//! Cross-validation in words, as a table, and as a curve and a heat map.

use dualgap_core::model::Metric;
use dualgap_core::train::{Trial, Tuning};

use crate::record::exhibit::{Axis, Cell, Chart, Exhibit, Figure, Mark, Matrix, Plot, Series, Table, significant};

const BEST: &str = "best";
const SIMPLEST: &str = "least C within one standard error";

/// The first figure is the more telling one: the heat map if there are several kernels and several C.
pub(crate) fn exhibit(tuning: &Tuning) -> Exhibit {
    let mut figures = vec![curves(tuning)];
    if tuning.trials.len() > tuning.costs.len() {
        figures.insert(0, heat_map(tuning));
    }
    Exhibit { findings: findings(tuning), tables: vec![table(tuning)], figures }
}

fn score_label(tuning: &Tuning) -> String {
    let metric = match tuning.metric() {
        short @ (Metric::Auc | Metric::F1 | Metric::Rmse | Metric::Mae) => short.to_string().to_uppercase(),
        words => words.to_string().replace('-', " "),
    };
    let whose = tuning.positive.as_ref().map(|label| format!(" for `{label}`")).unwrap_or_default();
    format!("{}-fold {metric}{whose}", tuning.best().fold_scores.len())
}

/// The score and its standard error, to the same decimal place.
fn shown(tuning: &Tuning, trial: &Trial) -> [String; 2] {
    let decimals =
        if tuning.metric().is_error() { (3.0 - tuning.best().score().log10().floor()).clamp(0.0, 12.0) } else { 4.0 };
    let show = |x: f64| if x.is_finite() { format!("{x:.*}", decimals as usize) } else { "none".into() };
    [trial.score(), trial.standard_error()].map(show)
}

fn findings(tuning: &Tuning) -> Vec<String> {
    let choice = |trial: &Trial| {
        let [score, error] = shown(tuning, trial);
        let (kernel, cost) = (&trial.spec.kernel, significant(trial.spec.cost, 6));
        format!("{kernel} with C = {cost}, at a {} of {score} ± {error}", score_label(tuning))
    };
    let mut findings = vec![format!("The best choice is {}.", choice(tuning.best()))];
    findings.push(match tuning.simplest == tuning.best {
        true => "No smaller C is within one standard error of it.".into(),
        false => format!("The one-standard-error choice is {}.", choice(tuning.one_standard_error())),
    });
    let place = tuning.best % tuning.costs.len();
    if tuning.costs.len() > 2 && (place == 0 || place + 1 == tuning.costs.len()) && tuning.costs[place].is_finite() {
        findings.push("The best C is at an end of the grid, so a wider grid may do better.".into());
    }
    let count = |of: fn(&Trial) -> usize| tuning.trials.iter().map(of).sum::<usize>();
    findings.push(match (count(|trial| trial.certified), count(|trial| trial.solves)) {
        (certified, solves) if certified == solves => format!("All {solves} solves are certified."),
        (certified, solves) => format!("Only {certified} of {solves} solves are certified."),
    });
    findings
}

fn table(tuning: &Tuning) -> Table {
    let row = |(t, trial): (usize, &Trial)| {
        let [score, error] = shown(tuning, trial);
        let choice = [(tuning.best, BEST), (tuning.simplest, "one s.e.")].into_iter().find(|&(chosen, _)| chosen == t);
        vec![
            Cell::text(trial.spec.kernel.to_string()),
            Cell::number(trial.spec.cost),
            Cell::shown(trial.score(), score),
            Cell::shown(trial.standard_error(), error),
            Cell::text(trial.verdict.to_string()),
            Cell::shown(trial.largest_gap, format!("{:.1e}", trial.largest_gap)),
            Cell::text(choice.map_or("", |(_, name)| name)),
        ]
    };
    let columns = ["kernel", "C", &tuning.metric().to_string(), "standard error", "verdict", "largest gap", "choice"];
    Table::new("cross-validation", "Cross-validation", &columns, tuning.trials.iter().enumerate().map(row).collect())
}

fn curves(tuning: &Tuning) -> Figure {
    let point = |trial: &Trial| [trial.spec.cost, trial.score()];
    let curve = |trials: &[Trial]| {
        let spread = trials.iter().map(|trial| [-1.0, 1.0].map(|side| trial.score() + side * trial.standard_error()));
        Series::new(trials[0].spec.kernel.to_string(), Mark::LineAndPoints, trials.iter().map(point))
            .with_error_bars(spread)
    };
    let mut series: Vec<Series> = tuning.trials.chunks(tuning.costs.len()).map(curve).collect();
    series.push(Series::new(BEST, Mark::Rings, [point(tuning.best())]));
    let worse = if tuning.metric().is_error() { 1.0 } else { -1.0 };
    let chart = Chart::new(Axis::log("C"), Axis::linear(score_label(tuning)), series)
        .with_horizontal_rule(
            "one standard error from the best",
            tuning.best().score() + worse * tuning.best().standard_error(),
        )
        .with_vertical_rule(SIMPLEST, tuning.one_standard_error().spec.cost);
    Figure::new("cross-validation-curve", "Cross-validation along C", Plot::Chart(chart))
        .with_caption("The mean score over the folds, with bars of one standard error.")
}

fn heat_map(tuning: &Tuning) -> Figure {
    let cell = |trial: &Trial| Cell::shown(trial.score(), shown(tuning, trial).join("\n±"));
    let outline = |t: usize, name: &str| (t / tuning.costs.len(), t % tuning.costs.len(), name.to_owned());
    let matrix = Matrix {
        row_label: String::new(),
        column_label: "C".into(),
        rows: tuning.trials.iter().step_by(tuning.costs.len()).map(|trial| trial.spec.kernel.to_string()).collect(),
        columns: tuning.costs.iter().map(|&cost| significant(cost, 4)).collect(),
        cells: tuning.trials.iter().map(cell).collect(),
        scale: Axis::linear(score_label(tuning)),
        outlined: vec![outline(tuning.best, BEST), outline(tuning.simplest, SIMPLEST)],
    };
    Figure::new("cross-validation-map", "Cross-validation over kernels and C", Plot::Matrix(matrix))
        .with_caption("The mean score over the folds, and its standard error.")
}
