//! `dualgap describe`

use std::time::Instant;

use clap::Args;
use dualgap_core::internal::data::{Dataset, Labels, Samples, excerpt};
use dualgap_core::internal::error::Result;
use dualgap_core::internal::inside::InsideDataset;
use serde_json::{Value, json};

use super::data_args::DataArgs;
use super::{ExitCode, Global, output};
use crate::record::exhibit::significant;
use crate::report::count;

const MOST_LISTED: usize = 40;

/// Show how a data file is read: its rows, features and labels
#[derive(Args)]
#[command(after_help = "Example:\n  dualgap describe builtin:iris")]
pub(super) struct DescribeCommand {
    /// Read texts, as a kernel on texts, strings or trees would
    #[arg(long)]
    texts: bool,
    #[command(flatten)]
    data: DataArgs,
}

/// The size of the data, as in "150 rows, 4 features".
pub(super) fn size(data: &Dataset) -> String {
    match data.samples() {
        Samples::Vectors(vectors) => {
            format!(
                "{}: {}, {}",
                data.name(),
                count(data.len(), "row"),
                count(vectors.width(), "feature")
            )
        }
        other => format!("{}: {} {}", data.name(), data.len(), other.kind()),
    }
}

fn listed(count: usize, item: impl Fn(usize) -> String) -> String {
    let more = if count > MOST_LISTED {
        format!(" and {} more", count - MOST_LISTED)
    } else {
        String::new()
    };
    (0..count.min(MOST_LISTED))
        .map(item)
        .collect::<Vec<_>>()
        .join(", ")
        + &more
}

impl DescribeCommand {
    pub fn run(self, global: Global) -> Result<ExitCode> {
        let began = Instant::now();
        let has_texts = self.texts || self.data.options(false).column.is_some();
        let data = self.data.read(has_texts)?;
        let seconds = began.elapsed().as_secs_f64();
        global.print(|| to_json(&data, seconds), || to_text(&data))?;
        Ok(ExitCode::SUCCESS)
    }
}

fn to_json(data: &Dataset, seconds: f64) -> Value {
    let vectors = data.samples().as_vectors();
    let classes = match data.labels() {
        Some(Labels::Classes(classes)) => {
            let counted = classes.names.iter().zip(classes.counts());
            counted
                .map(|(label, rows)| json!({"label": label, "rows": rows}))
                .collect()
        }
        _ => Value::Null,
    };
    json!({
        "kind": data.samples().kind(),
        "rows": data.len(),
        "features": vectors.map(|vectors| vectors.width()),
        "stored_values": vectors.map(|vectors| vectors.values().len()),
        "classes": classes,
        "notes": data.notes(),
        "seconds": {"read": seconds},
    })
}

fn to_text(data: &Dataset) -> String {
    let labels = match data.labels() {
        Some(Labels::Classes(classes)) => {
            let counts = classes.counts();
            listed(counts.len(), |k| {
                format!("`{}` ({})", excerpt(&classes.names[k]), counts[k])
            })
        }
        Some(Labels::Numbers(_)) => "numbers, for regression".into(),
        None => "none".into(),
    };
    let mut fields = vec![("data", size(data))];
    if let Some(vectors) = data.samples().as_vectors() {
        let values = vectors.values();
        let extreme = |pick| significant(values.iter().copied().reduce(pick).unwrap_or(0.0), 6);
        let [least, most] = [f64::min, f64::max].map(extreme);
        let storage = if vectors.is_sparse() {
            "that are not zero"
        } else {
            "in dense rows"
        };
        fields.push((
            "features",
            listed(vectors.width(), |j| excerpt(&data.schema().feature_name(j))),
        ));
        fields.push((
            "values",
            format!("{} {storage}, from {least} to {most}", values.len()),
        ));
    }
    fields.push(("labels", labels));
    fields.push(("notes", output::notes(data.notes())));
    output::fields(&fields)
}
