//! Predictions against the true labels, in words, as a table and as a figure.

use dualgap_core::model::{Assessment, Confusion};

use crate::record::exhibit::{Axis, Cell, Figure, Matrix, Plot, Table, significant};

pub(crate) fn summary(assessment: &Assessment) -> String {
    match assessment {
        Assessment::Classes { accuracy, confusion } => {
            let (correct, total) = (confusion.correct(), confusion.total());
            let kind = if (accuracy - correct as f64 / total as f64).abs() > 1e-12 { "weighted " } else { "" };
            let unseen = match &confusion.labels[confusion.classes().len()..] {
                [] => String::new(),
                [label] => format!("; the label `{label}` was not seen in training"),
                [label, more @ ..] => {
                    format!("; `{label}` and {} more labels were not seen in training", more.len())
                }
            };
            format!("{kind}accuracy {}% ({correct} of {total}){unseen}", significant(100.0 * accuracy, 5))
        }
        &Assessment::Regression { total, rmse, mae, r_squared } => {
            let [rmse, mae, r_squared] = [rmse, mae, r_squared].map(|x| significant(x, 5));
            format!("RMSE {rmse}, mean absolute error {mae}, R² {r_squared} ({total} rows)")
        }
    }
}

pub(crate) fn confusion_table(confusion: &Confusion) -> Table {
    let columns = [&["true \\ predicted".to_owned()], confusion.classes()].concat();
    let row = |(label, counts): (&String, &Vec<usize>)| {
        std::iter::once(Cell::text(label)).chain(counts.iter().map(|&count| Cell::count(count))).collect()
    };
    Table::new(
        "confusion",
        "Confusion matrix",
        &columns,
        confusion.labels.iter().zip(&confusion.counts()).map(row).collect(),
    )
}

pub(crate) fn confusion_figure(confusion: &Confusion, title: &str) -> Figure {
    let counts = confusion.counts();
    let cells = counts.iter().flat_map(|row| {
        let total = row.iter().sum::<usize>().max(1) as f64;
        row.iter().map(move |&count| Cell::shown(count as f64 / total, count.to_string()))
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
