//! `dualgap describe`

use std::time::Instant;

use clap::Args;
use dualgap_core::internal::data::{Dataset, Labels, Samples, excerpt};
use dualgap_core::internal::error::Result;
use dualgap_core::internal::inside::InsideDataset;
use serde_json::json;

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
        let data = self
            .data
            .read(self.texts || self.data.options(false).column.is_some())?;
        let seconds = began.elapsed().as_secs_f64();
        let vectors = data.samples().as_vectors();
        let classes: Option<Vec<(&String, usize)>> = match data.labels() {
            Some(Labels::Classes(classes)) => {
                Some(classes.names.iter().zip(classes.counts()).collect())
            }
            _ => None,
        };
        let json = || {
            let classes = classes.as_ref().map(|all| {
                all.iter()
                    .map(|(label, rows)| json!({"label": label, "rows": rows}))
            });
            json!({
                "kind": data.samples().kind(),
                "rows": data.len(),
                "features": vectors.map(|vectors| vectors.width()),
                "stored_values": vectors.map(|vectors| vectors.values().len()),
                "classes": classes.map(Iterator::collect::<Vec<_>>),
                "notes": data.notes(),
                "seconds": {"read": seconds},
            })
        };
        let text = || {
            let labels = match (&classes, data.labels()) {
                (Some(all), _) => listed(all.len(), |k| {
                    format!("`{}` ({})", excerpt(all[k].0), all[k].1)
                }),
                (None, Some(_)) => "numbers, for regression".into(),
                (None, None) => "none".into(),
            };
            let width = vectors.map_or(0, |vectors| vectors.width());
            let values = vectors.map(|vectors| {
                let extreme = |pick: fn(f64, f64) -> f64| {
                    vectors.values().iter().copied().reduce(pick).unwrap_or(0.0)
                };
                let (least, most) = (
                    significant(extreme(f64::min), 6),
                    significant(extreme(f64::max), 6),
                );
                let storage = if vectors.is_sparse() {
                    "that are not zero"
                } else {
                    "in dense rows"
                };
                format!(
                    "{} {storage}, from {least} to {most}",
                    vectors.values().len()
                )
            });
            output::fields(&[
                ("data", size(&data)),
                (
                    "features",
                    listed(width, |j| excerpt(&data.schema().feature_name(j))),
                ),
                ("values", values.unwrap_or_default()),
                ("labels", labels),
                ("notes", output::notes(data.notes())),
            ])
        };
        global.print(json, text)?;
        Ok(ExitCode::SUCCESS)
    }
}
