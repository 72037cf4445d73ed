//! Signs of life on stderr, for a terminal only. Each is wiped when it is dropped.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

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
