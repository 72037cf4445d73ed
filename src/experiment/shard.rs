//! One machine's share of the grid.

use std::str::FromStr;

use dualgap_core::internal::error::{Error, Result};

use super::plan::Entry;

/// `I/N`, with I from 1.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Shard {
    pub(super) index: usize,
    pub(super) count: usize,
}

impl FromStr for Shard {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let numbers = text
            .split_once('/')
            .and_then(|(index, count)| Some((index.parse().ok()?, count.parse().ok()?)));
        match numbers {
            Some((index, count)) if (1..=count).contains(&index) => Ok(Self { index, count }),
            _ => Err(Error::new("a shard is I/N with I from 1 to N, such as 2/4")),
        }
    }
}

impl Shard {
    /// Deals out whole problems, so that the solvers of one are timed on one machine, unless there are too few.
    pub(super) fn of<'a>(self, entries: &[Entry<'a>]) -> Vec<Entry<'a>> {
        let mut hands: Vec<&[Entry]> = entries
            .chunk_by(|a, b| std::ptr::eq(a.case, b.case))
            .collect();
        if hands.len() < self.count {
            hands = entries.chunks(1).collect();
        }
        // Each round starts one shard further on, or else an axis with N levels would give each shard a single level.
        let is_ours = |k: usize| (k + k / self.count) % self.count == self.index - 1;
        hands
            .into_iter()
            .enumerate()
            .filter(|(k, _)| is_ours(*k))
            .flat_map(|(_, hand)| hand)
            .copied()
            .collect()
    }
}
