//! The checker's limits, as docs/proof-files.md states them, held against the largest file that a solve could give.

use std::io::{self, Write};

use serde::Serialize;

use crate::error::{Error, Result, refuse};
use crate::gram::{Definiteness, Gram};
use crate::kernel::{Definition, Rows};

const MOST_BYTES: f64 = (1u64 << 31) as f64;
const MOST_VALUES: f64 = (1 << 26) as f64;
const MOST_OBJECTS: f64 = 2.5e6;
const MOST_DEPTH: f64 = 127.0;
const MOST_NODES: f64 = 1024.0;
const MOST_PSD_ROWS: f64 = 1e4;
const MOST_STEPS: f64 = 1e14;
const MOST_INTERVALS: f64 = (1 << 28) as f64;

/// What is known of a file's problems before any is solved.
#[derive(Default)]
pub struct Extent {
    parts: f64,
    rows: f64,
    squared_rows: f64,
    /// Of the names and labels.
    bytes: f64,
}

impl Extent {
    /// Adds a problem of this many rows, whose name has this many bytes.
    pub fn add(&mut self, rows: usize, name: usize) {
        let rows = rows as f64;
        self.parts += 1.0;
        self.rows += rows;
        self.squared_rows += rows * rows;
        // The labels repeat the name, and an escape takes up to six bytes.
        self.bytes += 12.0 * name as f64;
    }

    /// `setting` is all of the file but its problems.
    pub(super) fn check(
        &self,
        setting: &impl Serialize,
        kernel: &Definition,
        samples: Option<&Rows>,
        gram: &dyn Gram,
    ) -> Result<()> {
        let mut marks = Marks::default();
        serde_json::to_writer(&mut marks, setting).map_err(Error::new)?;
        let features = gram
            .features()
            .map(|features| features.vectors.width() as f64);
        // A row has its place, target, weight, alpha and coefficient. A feature has its weight and column.
        let values = 5.0 * self.rows + self.parts * (32.0 + 2.0 * features.unwrap_or(0.0));
        let tree = Tree::of(kernel, samples);
        let len = gram.len() as f64;
        let (steps, intervals) = match features {
            Some(width) => (0.0, 8.0 * len + 18.0 * width),
            None => (
                2.0 * (self.squared_rows + self.rows) * tree.steps + 300.0 * self.rows,
                (8.0 + 2.0 * tree.nodes) * len + tree.stored,
            ),
        };
        let is_checked = matches!(gram.definiteness(), Definiteness::Checked { .. });
        for (what, needed, most) in [
            (
                "objects, four for each part",
                marks.objects + 4.0 * self.parts,
                MOST_OBJECTS,
            ),
            ("values", marks.values + values, MOST_VALUES),
            (
                "bytes",
                marks.bytes + 25.0 * values + self.bytes + 100.0,
                MOST_BYTES,
            ),
            ("levels of nesting", marks.deepest, MOST_DEPTH),
            ("nodes in its kernel", tree.nodes, MOST_NODES),
            (
                "rows in a PSD proof",
                if is_checked { len } else { 0.0 },
                MOST_PSD_ROWS,
            ),
            ("steps of work", steps, MOST_STEPS),
            ("intervals in memory", intervals, MOST_INTERVALS),
        ] {
            if needed > most {
                refuse!(TooLarge: "the proof could take {needed:.0} {what}, and the checker's limit is {most:.0}");
            }
        }
        Ok(())
    }
}

/// What the checker's evaluation of a kernel takes.
#[derive(Default)]
struct Tree {
    nodes: f64,
    /// For each of an entry's two samples, at most.
    steps: f64,
    /// The values of all rows, once for each leaf that reads them.
    stored: f64,
}

impl Tree {
    fn of(kernel: &Definition, samples: Option<&Rows>) -> Self {
        let rows = match kernel {
            Definition::Features { rows, .. } => Some(rows),
            Definition::Constant(_) | Definition::Matrix { .. } => None,
            _ if kernel.operands().is_empty() => samples,
            _ => None,
        };
        let mut tree = Self {
            nodes: 1.0,
            steps: 14.0,
            stored: 0.0,
        };
        if let Some(rows) = rows {
            let lengths = Vec::from_iter((0..rows.len()).map(|i| rows.nonzeros(i).len() as f64));
            tree.steps += lengths.iter().copied().fold(0.0, f64::max);
            tree.stored = lengths.iter().sum();
        }
        if let Definition::TaylorMap { order, .. } = *kernel {
            tree.steps += 2.0 * f64::from(order);
        }
        for operand in kernel.operands() {
            let below = Self::of(operand, samples);
            tree.nodes += below.nodes;
            tree.steps += below.steps;
            tree.stored += below.stored;
        }
        tree
    }
}

/// Counts what is written to it as JSON.
#[derive(Default)]
struct Marks {
    bytes: f64,
    /// Commas and opening brackets, outside of texts.
    values: f64,
    objects: f64,
    depth: f64,
    deepest: f64,
    is_in_text: bool,
    is_escaped: bool,
}

impl Write for Marks {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        for byte in bytes {
            match byte {
                _ if self.is_escaped => self.is_escaped = false,
                b'\\' => self.is_escaped = true,
                b'"' => self.is_in_text = !self.is_in_text,
                _ if self.is_in_text => {}
                b',' => self.values += 1.0,
                b'[' | b'{' => {
                    self.values += f64::from(*byte == b'[');
                    self.objects += f64::from(*byte == b'{');
                    self.depth += 1.0;
                    self.deepest = self.deepest.max(self.depth);
                }
                b']' | b'}' => self.depth -= 1.0,
                _ => {}
            }
        }
        self.bytes += bytes.len() as f64;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
