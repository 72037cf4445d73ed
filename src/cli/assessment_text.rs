//! A model's scores on labelled rows, as `train`, `tune` and `predict` print them.

use dualgap_core::internal::model::Assessment;

use super::output::{self, table_text};
use crate::exhibits;

/// The tables of more classes are for `--json` and `--plot`.
const MOST_PRINTED_CLASSES: usize = 30;

pub(super) fn warn_of_accuracy(assessment: &Assessment) {
    if let Some(text) = exhibits::assessment::warning(assessment) {
        output::remark(format_args!("warning: {text}"));
    }
}

pub(super) fn tables_text(assessment: &Assessment) -> String {
    match assessment {
        Assessment::Classes {
            confusion,
            by_class,
            ..
        } if confusion.labels.len() <= MOST_PRINTED_CLASSES => {
            let tables = [
                exhibits::assessment::confusion_table(confusion),
                exhibits::assessment::class_table(confusion, by_class),
            ];
            tables
                .map(|table| format!("\n{}", table_text(&table)))
                .concat()
        }
        _ => String::new(),
    }
}
