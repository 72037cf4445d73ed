//! Predictions against the true labels, in words, as a table and as a figure.

use dualgap_core::internal::model::{Assessment, ByClass, ClassScores, Confusion};

use crate::record::exhibit::{Axis, Cell, Figure, Matrix, Plot, Table, significant};

pub(crate) fn summary(assessment: &Assessment) -> String {
    match assessment {
        Assessment::Classes {
            accuracy,
            confusion,
            ..
        } => {
            let (correct, total) = (confusion.correct(), confusion.total());
            let kind = if (accuracy - correct as f64 / total as f64).abs() > 1e-12 {
                "weighted "
            } else {
                ""
            };
            let unseen = match &confusion.labels[confusion.classes().len()..] {
                [] => String::new(),
                [label] => format!("; the label `{label}` was not seen in training"),
                [label, more @ ..] => {
                    format!(
                        "; `{label}` and {} more labels were not seen in training",
                        more.len()
                    )
                }
            };
            format!(
                "{kind}accuracy {}% ({correct} of {total}){unseen}",
                significant(100.0 * accuracy, 5)
            )
        }
        &Assessment::Regression {
            total,
            rmse,
            mae,
            r_squared,
        } => {
            let [rmse, mae, r_squared] = [rmse, mae, r_squared].map(|x| significant(x, 5));
            format!("RMSE {rmse}, mean absolute error {mae}, R² {r_squared} ({total} rows)")
        }
    }
}

const MEASURE_NAMES: [&str; 5] = ["precision", "recall", "F1", "AUC", "average precision"];

fn share(value: f64) -> String {
    if value.is_nan() {
        "-".into()
    } else {
        format!("{value:.4}")
    }
}

/// The [`summary`], and then the figures that a large class does not swamp.
pub(crate) fn lines(assessment: &Assessment) -> String {
    let mut lines = vec![summary(assessment)];
    if let Assessment::Classes {
        confusion,
        by_class,
        reliability,
        ..
    } = assessment
    {
        let whose = match confusion.classes() {
            [_, positive] => format!("for `{positive}`"),
            _ => "mean over the classes".into(),
        };
        let figures = MEASURE_NAMES
            .iter()
            .zip(ByClass::MEASURES)
            .map(|(name, (_, measure))| (name, by_class.overall(measure)));
        let figures = figures
            .filter(|(_, value)| !value.is_nan())
            .map(|(name, value)| format!("{name} {}", share(value)));
        let figures = Vec::from_iter(figures).join(", ");
        let balanced = 100.0 * by_class.balanced_accuracy();
        if !balanced.is_nan() {
            lines.push(format!("balanced accuracy {}%", significant(balanced, 5)));
        }
        lines.extend((!figures.is_empty()).then(|| format!("{whose}: {figures}")));
        lines.extend(
            by_class.labels[0]
                .ranking
                .is_none()
                .then(|| "there are too many scores to rank for an AUC".into()),
        );
        lines.extend(reliability.iter().map(|found| {
            format!(
                "probabilities: log loss {}, Brier score {}",
                share(found.log_loss()),
                share(found.brier())
            )
        }));
    }
    lines.join("\n")
}

/// Where the rule is right no more often than one that always names the largest of several classes.
pub(crate) fn warning(assessment: &Assessment) -> Option<String> {
    let ((largest, baseline), accuracy) = (assessment.by_class()?.largest(), assessment.score());
    let ([accuracy_shown, shown], label) = (
        [accuracy, baseline].map(|x| significant(100.0 * x, 5)),
        &assessment.confusion()?.labels[largest],
    );
    (baseline < 1.0 && accuracy <= baseline + 1e-12).then(|| {
        format!("the accuracy, {accuracy_shown}%, is no better than the {shown}% of always naming the largest class, `{label}`")
    })
}

pub(crate) fn class_table(confusion: &Confusion, by_class: &ByClass) -> Table {
    let row = |(label, class): (&String, &ClassScores)| {
        let figures = ByClass::MEASURES
            .map(|(_, measure)| measure(class))
            .map(|value| Cell::shown(value, share(value)));
        [Cell::text(label), Cell::count(class.rows)]
            .into_iter()
            .chain(figures)
            .collect()
    };
    let (columns, rows) = (
        [&["class", "rows"], &MEASURE_NAMES[..]].concat(),
        confusion.labels.iter().zip(&by_class.labels),
    );
    Table::new(
        "classes",
        "Each class against all others",
        &columns,
        rows.map(row).collect(),
    )
}

pub(crate) fn confusion_table(confusion: &Confusion) -> Table {
    let columns = [&["true \\ predicted".to_owned()], confusion.classes()].concat();
    let row = |(label, counts): (&String, &Vec<usize>)| {
        std::iter::once(Cell::text(label))
            .chain(counts.iter().map(|&count| Cell::count(count)))
            .collect()
    };
    Table::new(
        "confusion",
        "Confusion matrix",
        &columns,
        confusion
            .labels
            .iter()
            .zip(&confusion.counts())
            .map(row)
            .collect(),
    )
}

pub(crate) fn confusion_figure(confusion: &Confusion, title: &str) -> Figure {
    let counts = confusion.counts();
    let cells = counts.iter().flat_map(|row| {
        let total = row.iter().sum::<usize>().max(1) as f64;
        row.iter()
            .map(move |&count| Cell::shown(count as f64 / total, count.to_string()))
    });
    let matrix = Matrix {
        row_label: "true label".into(),
        column_label: "predicted label".into(),
        rows: confusion.labels.clone(),
        columns: confusion.classes().to_vec(),
        cells: cells.collect(),
        scale: Axis::linear("share of the true label").between(0.0, 1.0),
        outlined: Vec::new(),
    };
    Figure::new("confusion", title, Plot::Matrix(matrix))
}
