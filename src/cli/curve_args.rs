//! The plots of a classifier on labelled rows, which `predict`, `train` and `tune` share.

use std::path::{Path, PathBuf};

use clap::Args;
use dualgap_core::internal::error::{Result, refuse};
use dualgap_core::internal::model::Assessment;

use super::files::Files;
use super::output;
use crate::exhibits::curves;
use crate::record::exhibit::Figure;
use crate::report::plot;

#[derive(Args)]
#[command(next_help_heading = "Curves of labelled test rows, as .svg, .png or .pdf")]
pub(super) struct CurveArgs {
    /// Draw the ROC curve
    #[arg(long, value_name = "FILE")]
    roc: Option<PathBuf>,
    /// Draw precision against recall
    #[arg(long, value_name = "FILE")]
    precision_recall: Option<PathBuf>,
    /// Draw how often the probabilities come true
    #[arg(long, value_name = "FILE")]
    reliability: Option<PathBuf>,
}

type Draw = fn(&Assessment) -> Option<Figure>;

impl CurveArgs {
    fn asked(&self) -> impl Iterator<Item = (&'static str, &PathBuf, Draw)> {
        let all: [(_, _, Draw); 3] = [
            ("--roc", &self.roc, curves::roc),
            (
                "--precision-recall",
                &self.precision_recall,
                curves::precision_recall,
            ),
            ("--reliability", &self.reliability, curves::reliability),
        ];
        all.into_iter()
            .filter_map(|(option, path, draw)| Some((option, path.as_ref()?, draw)))
    }

    pub fn among(&self, files: Files) -> Result<Files> {
        self.asked().try_fold(files, |files, (option, path, _)| {
            plot::check_file_name(path).map(|_| files.writing(option, [path]))
        })
    }

    /// Refuses a plot that cannot be drawn. `lack` says why there are no labelled rows, if there are none.
    pub fn check(
        &self,
        has_classes: bool,
        has_probabilities: bool,
        lack: Option<&str>,
    ) -> Result<()> {
        match (self.asked().next(), lack) {
            (Some((option, ..)), _) if !has_classes => {
                refuse!("{option} is for classes, but this is a regression")
            }
            (Some((option, ..)), Some(lack)) => refuse!("{option} needs labelled rows; {lack}"),
            _ if self.reliability.is_some() && !has_probabilities => {
                refuse!("--reliability needs a model that is trained with --probabilities")
            }
            _ => Ok(()),
        }
    }

    pub fn draw(&self, assessment: &Assessment) -> Result<()> {
        self.draw_at(assessment, Path::to_owned)
    }

    pub fn draw_at(&self, assessment: &Assessment, place: impl Fn(&Path) -> PathBuf) -> Result<()> {
        for (option, path, draw) in self.asked() {
            match draw(assessment) {
                Some(figure) => plot::save(&figure, &place(path))?,
                None => output::remark(format_args!(
                    "warning: {option}: nothing is drawn, since these rows have no such curve"
                )),
            }
        }
        Ok(())
    }
}
