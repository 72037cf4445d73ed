//! Signs of life on stderr, for a terminal only. Each is wiped when it is dropped.

use std::sync::Mutex;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::output::{printable, remark};
use crate::experiment::Progress;

const LOG_EVERY: Duration = Duration::from_secs(60);

fn shown(bar: ProgressBar, template: &str, message: String) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("the templates are fixed");
    let bar = bar
        .with_style(style)
        .with_message(message)
        .with_finish(ProgressFinish::AndClear);
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(200));
    }
    bar
}

/// For work of unknown length.
pub(super) fn spinner(message: impl Into<String>) -> ProgressBar {
    shown(
        ProgressBar::new_spinner(),
        "{spinner} {elapsed} {wide_msg}",
        message.into(),
    )
}

/// For a number of steps; `inc(1)` marks one as done.
pub(super) fn bar(steps: usize, message: impl Into<String>) -> ProgressBar {
    shown(
        ProgressBar::new(steps as u64),
        "{bar:30} {pos}/{len} {elapsed} {wide_msg}",
        message.into(),
    )
}

/// A progress bar for each stage of a run.
#[derive(Default)]
pub(super) struct StageBar(Mutex<Option<ProgressBar>>);

impl StageBar {
    fn with(&self, change: impl FnOnce(&mut Option<ProgressBar>)) {
        change(
            &mut self
                .0
                .lock()
                .unwrap_or_else(std::sync::PoisonError::into_inner),
        );
    }
}

impl Progress for StageBar {
    fn stage(&self, doing: &str, steps: usize) {
        self.with(|bar| {
            // The last one is wiped before the next is drawn.
            *bar = None;
            *bar = (steps > 0).then(|| self::bar(steps, doing));
        });
    }

    fn starting(&self, step: &str) {
        self.with(|bar| {
            if let Some(bar) = bar {
                bar.set_message(printable(step).into_owned());
            }
        });
    }

    fn stepped(&self) {
        self.with(|bar| {
            let Some(bar) = bar else { return };
            bar.inc(1);
            // The Python package shows these lines as a bar of its own.
            if std::env::var_os("DUALGAP_PROGRESS").is_some() {
                remark(format_args!(
                    "progress: {} of {}: {}",
                    bar.position(),
                    bar.length().unwrap_or(0),
                    bar.message()
                ));
                return;
            }
            // A log gets a line now and then, in place of the bar.
            if bar.is_hidden() && bar.elapsed() > LOG_EVERY {
                remark(format_args!(
                    "{} of {} done",
                    bar.position(),
                    bar.length().unwrap_or(0)
                ));
                bar.reset_elapsed();
            }
        });
    }
}
