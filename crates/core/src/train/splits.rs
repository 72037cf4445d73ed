//! Which rows each fold of a cross-validation trains on, and which it tests.

use std::borrow::Cow;

use super::Spec;
use super::grid::{Folding, Grid};
use super::targets::Targets;
use crate::data::{Dataset, Grouping, Split, split};
use crate::error::{Result, refuse};
use crate::problem::Kind;

pub(super) enum Splits {
    Listed(Vec<Split>),
    /// Each of this many rows is left out in turn. Their list would grow with its square.
    EachRow(usize),
}

impl Splits {
    /// `data` holds the `counted` ones of `rows` rows, and the splits are of those.
    pub fn of(
        grid: &Grid,
        data: &Dataset,
        counted: &[usize],
        rows: usize,
        has_classes: bool,
    ) -> Result<Self> {
        let asked = match (&grid.folding, &data.grouping) {
            (Folding::Given(given), _) => return Self::given(given, counted, rows),
            (Folding::Usual, _) => None,
            (&Folding::Count(count), _) => Some(count),
            (Folding::EachRow, Some(groups @ Grouping::Groups(_))) => Some(groups.members().len()),
            (Folding::EachRow, _) => Some(data.len()),
        };
        if asked != Some(data.len()) || data.grouping.is_some() || data.len() < 2 {
            return split::folds(data, asked, has_classes, grid.seed).map(Self::Listed);
        }
        if has_classes {
            let classes = data.labelled()?.classes()?;
            let mut sizes = vec![0; classes.names.len()];
            for &class in &classes.of_row {
                sizes[class as usize] += 1;
            }
            if let Some(class) = sizes.iter().position(|&size| size == 1) {
                refuse!(
                    "{}: the class `{}` has one row, so the fold that tests it cannot train on it",
                    data.name,
                    classes.names[class]
                );
            }
        }
        Ok(Self::EachRow(data.len()))
    }

    fn given(given: &[Split], counted: &[usize], rows: usize) -> Result<Self> {
        let mut splits = Vec::new();
        for (fold, split) in (1..).zip(given) {
            let among_counted = |own: &[usize], role: &str| {
                if let Some(i) = own.iter().find(|&&i| i >= rows) {
                    refuse!("fold {fold} has the index {i}, but there are {rows} rows");
                }
                let places =
                    Vec::from_iter(own.iter().filter_map(|i| counted.binary_search(i).ok()));
                if places.is_empty() {
                    refuse!("fold {fold} has no row with a weight above 0 to {role}");
                }
                Ok(places)
            };
            let mut train = among_counted(&split.train, "train on")?;
            train.sort_unstable();
            let test = among_counted(&split.test, "test")?;
            splits.push(Split { train, test });
        }
        Ok(Self::Listed(splits))
    }

    pub fn len(&self) -> usize {
        match self {
            Self::Listed(splits) => splits.len(),
            Self::EachRow(rows) => *rows,
        }
    }

    pub fn is_each_row(&self) -> bool {
        matches!(self, Self::EachRow(_))
    }

    pub fn get(&self, fold: usize) -> Cow<'_, Split> {
        match self {
            Self::Listed(splits) => Cow::Borrowed(&splits[fold]),
            Self::EachRow(rows) => Cow::Owned(Split {
                train: (0..*rows).filter(|&i| i != fold).collect(),
                test: vec![fold],
            }),
        }
    }

    pub fn test(&self, fold: usize) -> Cow<'_, [usize]> {
        match self {
            Self::Listed(splits) => Cow::Borrowed(&splits[fold].test),
            Self::EachRow(_) => Cow::Owned(vec![fold]),
        }
    }

    /// A fold's classes can be more lopsided than those of all rows.
    pub fn check_nu(&self, spec: &Spec, data: &Dataset) -> Result<()> {
        if spec.kind() != Kind::NuSvc {
            return Ok(());
        }
        for fold in 0..self.len() {
            let rows = Dataset {
                name: format!("{} without fold {}", data.name, fold + 1),
                ..data.select(&self.get(fold).train)
            };
            Targets::of(spec, &rows)?;
        }
        Ok(())
    }
}
