//! Rows that cross-validation must keep together.

use rustc_hash::FxHashMap;

use super::{Labels, limits};
use crate::error::{Result, refuse};

/// A number for each row. After a selection of rows, some numbers may have no row left.
#[derive(Debug, Clone, PartialEq)]
pub enum Grouping {
    /// Each group stays in one fold.
    Groups(Vec<u32>),
    /// The user's own folds, in the order of their names.
    Folds(Vec<u32>),
}

impl Grouping {
    /// Names are compared as text: two long numbers may differ and yet round to one.
    pub(crate) fn groups(names: &[String]) -> Self {
        let mut numbers = FxHashMap::<&str, u32>::default();
        let number = |name| {
            let next = numbers.len() as u32;
            *numbers.entry(name).or_insert(next)
        };
        Self::Groups(names.iter().map(|name| name.trim()).map(number).collect())
    }

    pub(crate) fn folds(names: &[String]) -> Result<Self> {
        match Labels::from_spellings(names) {
            Ok(Labels::Classes(folds)) => Ok(Self::Folds(folds.of_row)),
            _ => refuse!("there are over {} different folds", limits::CLASSES),
        }
    }

    pub(super) fn select(&self, rows: &[usize]) -> Self {
        let those = |all: &[u32]| rows.iter().map(|&i| all[i]).collect();
        match self {
            Self::Groups(all) => Self::Groups(those(all)),
            Self::Folds(all) => Self::Folds(those(all)),
        }
    }

    /// The rows of each group or fold that has any.
    pub(crate) fn members(&self) -> Vec<Vec<usize>> {
        let (Self::Groups(of_row) | Self::Folds(of_row)) = self;
        let mut members =
            vec![Vec::new(); of_row.iter().max().map_or(0, |&last| last as usize + 1)];
        for (i, &number) in of_row.iter().enumerate() {
            members[number as usize].push(i);
        }
        members.retain(|rows| !rows.is_empty());
        members
    }
}
