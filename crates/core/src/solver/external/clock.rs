//! An external solver's clock, which it starts and stops by lines on its standard output.

use std::io::{BufRead, BufReader, Read};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::{Duration, Instant};

const START: &[u8] = b"dualgap: start";
const STOP: &[u8] = b"dualgap: stop";
/// A longer line is no mark, and is passed over in pieces.
const LONGEST_LINE: u64 = 4096;
/// The last marks may still be in the pipe when the solver ends, and a child that it left may hold that open.
const LAST_MARKS: Duration = Duration::from_millis(500);

pub(super) struct Clock {
    /// When each came, and whether it was a start.
    marks: Receiver<(Instant, bool)>,
    /// Of the stretches that have ended, if any has begun.
    past: Option<Duration>,
    running_since: Option<Instant>,
}

impl Clock {
    pub fn listening_to(output: impl Read + Send + 'static) -> Self {
        let (sender, marks) = mpsc::channel();
        thread::spawn(move || {
            let mut output = BufReader::new(output);
            let mut line = Vec::new();
            while output
                .by_ref()
                .take(LONGEST_LINE)
                .read_until(b'\n', &mut line)
                .is_ok_and(|bytes| bytes > 0)
            {
                // A library's progress dots may stand before a mark.
                let [starts, stops] =
                    [START, STOP].map(|mark| line.trim_ascii_end().ends_with(mark));
                if (starts || stops) && sender.send((Instant::now(), starts)).is_err() {
                    break;
                }
                line.clear();
            }
        });
        Self {
            marks,
            past: None,
            running_since: None,
        }
    }

    /// The seconds so far, if the solver has started its clock.
    pub fn read(&mut self) -> Option<f64> {
        while let Ok(mark) = self.marks.try_recv() {
            self.take(mark);
        }
        self.at(Instant::now())
    }

    /// The seconds of a solver that ended at `end`.
    pub fn finish(mut self, end: Instant) -> Option<f64> {
        while let Some(left) = LAST_MARKS.checked_sub(end.elapsed())
            && let Ok(mark) = self.marks.recv_timeout(left)
        {
            self.take(mark);
        }
        self.at(end)
    }

    fn take(&mut self, (when, starts): (Instant, bool)) {
        match (starts, self.running_since) {
            (true, None) => {
                self.past.get_or_insert_default();
                self.running_since = Some(when);
            }
            (false, Some(since)) => {
                *self.past.get_or_insert_default() += when - since;
                self.running_since = None;
            }
            _ => {}
        }
    }

    fn at(&self, now: Instant) -> Option<f64> {
        let running = self
            .running_since
            .map_or(Duration::ZERO, |since| now.saturating_duration_since(since));
        self.past.map(|past| (past + running).as_secs_f64())
    }
}
