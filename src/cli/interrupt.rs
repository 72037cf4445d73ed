//! Ctrl-C. The first asks the work for its best answer so far, and a second ends the program.

use std::sync::LazyLock;
use std::thread;
use std::time::Duration;

use dualgap_core::Stop;
use dualgap_core::internal::error::{Error, Result};
use signal_hook::consts::SIGINT;
use signal_hook::iterator::Signals;
use signal_hook::low_level::emulate_default_handler;

/// `timeout` signals a program and then its group, which is one request.
const ECHO: Duration = Duration::from_millis(20);

/// The token that the program's threads carry.
pub(super) static STOP: LazyLock<Stop> = LazyLock::new(Stop::new);

/// For a command to call once its data is read. Until then there is nothing to hand in, and Ctrl-C ends it at once.
pub(super) fn catch() -> Result<()> {
    let mut signals = Signals::new([SIGINT]).map_err(Error::new)?;
    let listen = move || {
        signals.forever().next();
        STOP.request();
        thread::sleep(ECHO);
        signals.pending().for_each(drop);
        super::output::remark(
            "interrupted: handing in the best answer so far; Ctrl-C again ends at once",
        );
        signals.forever().next();
        emulate_default_handler(SIGINT)
    };
    thread::Builder::new()
        .spawn(listen)
        .map(drop)
        .map_err(Error::new)
}
