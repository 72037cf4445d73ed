//! Ctrl-C. The first asks the work for its best answer so far, and a second ends the program.

use std::sync::LazyLock;
use std::thread;
use std::time::Duration;

use dualgap_core::Stop;
use dualgap_core::internal::error::{Error, Result};

use crate::system::Interrupts;

/// `timeout` signals a program and then its group, which is one request.
const ECHO: Duration = Duration::from_millis(20);

/// The token that the program's threads carry.
pub(super) static STOP: LazyLock<Stop> = LazyLock::new(Stop::new);

/// For a command to call once its data is read. Until then there is nothing to hand in, and Ctrl-C ends it at once.
pub(super) fn catch() -> Result<()> {
    let mut interrupts = Interrupts::catch().map_err(Error::new)?;
    let listen = move || {
        interrupts.wait();
        STOP.request();
        thread::sleep(ECHO);
        interrupts.forget_pending();
        super::output::remark(
            "interrupted: handing in the best answer so far; Ctrl-C again ends at once",
        );
        interrupts.wait();
        interrupts.give_way();
    };
    thread::Builder::new()
        .spawn(listen)
        .map(drop)
        .map_err(Error::new)
}
