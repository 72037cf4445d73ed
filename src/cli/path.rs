//! `dualgap path`

use std::path::PathBuf;
use std::time::Instant;

use clap::Args;
use dualgap_core::internal::error::{Result, refuse};
use dualgap_core::internal::path::{ExactPath, PathEnd};
use dualgap_core::internal::solver::{Answer, Limits, Outcome};

use serde_json::{Value, json};

use super::data_args::DataArgs;
use super::instance::Instance;
use super::problem_args::ProblemArgs;
use super::{ExitCode, Global, interrupt, output, progress, success_if};
use crate::exhibits;
use crate::record::exhibit::significant;
use crate::record::not_ours;
use crate::report::plot::{self, FORMATS};

const EXAMPLES: &str = "\
Examples:
  dualgap path builtin:ionosphere --kernel 'rbf(gamma=0.1)' --test-fraction 0.3 --out path-figures
  dualgap path builtin:ionosphere --kernel 'rbf(gamma=0.1)' --at 2.5

-C or --lambda says how far to go. Without them the path is followed to its end.";

/// The text shows this many breakpoints, and `--json` all.
const SHOWN: usize = 12;

/// Follow the hinge loss's solution exactly over every C, and certify each breakpoint
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct PathCommand {
    /// Print the path's solution at this C, as `solve` would
    #[arg(long, value_name = "C", allow_hyphen_values = true, conflicts_with_all = ["cost", "lambda", "test", "test_fraction", "out"])]
    at: Option<f64>,
    /// A file of held-out rows, for the error along the path
    #[arg(long, value_name = "FILE")]
    test: Option<PathBuf>,
    /// Hold out this share of the rows instead
    #[arg(long, value_name = "X", conflicts_with = "test")]
    test_fraction: Option<f64>,
    /// The seed of that split
    #[arg(
        long,
        value_name = "N",
        default_value_t = 0,
        requires = "test_fraction"
    )]
    seed: u64,
    /// A folder for plots of the coefficients, the elbow's size and the errors, as SVG, PNG and PDF
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// The relative duality gap to which each breakpoint is certified
    #[arg(
        long,
        value_name = "X",
        default_value = "1e-6",
        allow_negative_numbers = true
    )]
    gap: f64,
    /// Stop after this long, with the path so far
    #[arg(long, value_name = "SECONDS", allow_negative_numbers = true)]
    time_limit: Option<f64>,
    /// Stop after this many breakpoints
    #[arg(long, value_name = "N")]
    max_iterations: Option<u64>,
    #[command(flatten)]
    problem: ProblemArgs,
    #[command(flatten)]
    data: DataArgs,
}

impl PathCommand {
    pub fn run(self, global: Global) -> Result<ExitCode> {
        let Self {
            gap,
            time_limit,
            max_iterations,
            ..
        } = self;
        let limits = Limits::default()
            .with_gap(gap)
            .with_time_limit(time_limit)
            .with_max_iterations(max_iterations);
        limits.check()?;
        if let Some(cost) = self.at.filter(|cost| cost.is_nan() || *cost <= 0.0) {
            refuse!("--at must be above 0, but is {cost}");
        }
        let spec = self.problem.spec()?;
        let largest_cost = self.at.unwrap_or(if self.problem.has_cost() {
            spec.cost()
        } else {
            f64::INFINITY
        });
        let spec = spec.with_cost(self.at.unwrap_or(1.0));
        let figures = self.out.as_deref().map(figure_files).transpose()?;
        let outputs = self
            .data
            .files(spec.kernel())
            .reading(&self.test)
            .writing("--out", figures.iter().flatten());
        outputs.check()?;
        let (train, test) =
            self.data
                .read_with_test(&spec, self.test.as_deref(), self.test_fraction, self.seed)?;
        interrupt::catch()?;
        let instance = dualgap_core::internal::stop::within(limits.time_limit, || {
            Instance::pose(&train, &spec)
        })?;

        let spinner = progress::spinner("following the path");
        let began = Instant::now();
        let path = instance.posed.path(largest_cost, &limits)?;
        let seconds = instance.posed.seconds() + began.elapsed().as_secs_f64();
        if let Some(cost) = self.at {
            let answer = Answer::new(
                path.end().claim(),
                path.candidate(cost),
                path.breakpoints().len() as u64,
            );
            let outcome = Outcome::judge(instance.posed.problem(), "path", answer, gap, seconds);
            drop(spinner);
            return instance.print(&outcome, global);
        }

        let samples = if test.is_some() || self.out.is_some() {
            path.samples(&instance.posed, &train, test.as_ref())?
        } else {
            Vec::new()
        };
        let exhibit = exhibits::path::exhibit(&path, &instance.posed, &samples);
        let mut files = Vec::new();
        if let Some(folder) = &self.out {
            let places = outputs.places(path.end() != PathEnd::Interrupted);
            for figure in &exhibit.figures {
                for format in FORMATS {
                    let file = places.of(&folder.join(&figure.name).with_extension(format));
                    plot::save(figure, &file)?;
                    files.push(file.display().to_string());
                }
            }
        }
        drop(spinner);
        let json = || {
            json!({
                "end": path.end(),
                "resolves": path.resolves(),
                "positive_label": instance.posed.positive_label(),
                "notes": instance.notes(),
                "findings": exhibit.findings,
                "figures": files,
                "seconds": {"solve": seconds},
                "breakpoints": breakpoints_json(&path),
                "errors": samples,
            })
        };
        let text = || {
            let about = output::fields(&[
                ("data", format!("{}: {} rows", train.name(), train.len())),
                (
                    "held out",
                    test.as_ref()
                        .map(|test| format!("{} rows", test.len()))
                        .unwrap_or_default(),
                ),
                ("kernel", spec.kernel().to_string()),
                ("notes", output::notes(&instance.notes())),
                ("path", exhibit.findings.join("\n")),
                (
                    "time",
                    format!("{} s, with the certificates", significant(seconds, 3)),
                ),
                ("figures", files.join("\n")),
            ]);
            format!("{about}\n{}", breakpoints_text(&path))
        };
        global.print(json, text)?;
        Ok(success_if(
            path.is_certified() && path.end() != PathEnd::Interrupted,
        ))
    }
}

/// The files that `--out` gets. Those that it has already are ours only if it has every SVG and PNG.
fn figure_files(folder: &std::path::Path) -> Result<Vec<PathBuf>> {
    let files = exhibits::path::FIGURES
        .map(|name| FORMATS.map(|format| folder.join(name).with_extension(format)))
        .concat();
    match files.iter().find(|file| file.exists()) {
        Some(file)
            if !files
                .iter()
                .all(|file| file.exists() || file.extension() == Some("pdf".as_ref())) =>
        {
            Err(not_ours(file))
        }
        _ => Ok(files),
    }
}

fn breakpoints_json(path: &ExactPath) -> Vec<Value> {
    let points = path.breakpoints().iter();
    points
        .map(|point| json!({"lambda": point.lambda(), "C": point.cost(), "gap": point.gap(), "elbow": point.elbow()}))
        .collect()
}

fn breakpoints_text(path: &ExactPath) -> String {
    let points = path.breakpoints();
    let shown = path.breakpoints().len().min(SHOWN);
    let row = |k: usize| {
        let point = &points[k];
        let cost = significant(point.cost(), 5);
        let lambda = significant(point.lambda(), 5);
        vec![
            (k + 1).to_string(),
            cost,
            lambda,
            point.elbow().to_string(),
            format!("{:.1e}", point.gap()),
            exhibits::path::moves(path, k),
        ]
    };
    let rows: Vec<_> = (0..shown)
        .map(|k| row(k * (points.len() - 1) / (shown - 1).max(1)))
        .collect();
    let rest = if shown < points.len() {
        "(--json lists every breakpoint)"
    } else {
        ""
    };
    if rows.is_empty() {
        String::new()
    } else {
        output::table(
            &["breakpoint", "C", "lambda", "elbow", "gap", "alpha moves"],
            &rows,
        ) + rest
    }
}
