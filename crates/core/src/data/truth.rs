//! The labels of test rows, as the classes of a model.

use rustc_hash::FxHashMap;

use super::spelling::{identity, likeness, same_label, value_of};
use super::{Classes, Dataset, Labels, Note, Warning, excerpt, listed};
use crate::error::{Result, refuse};

impl Dataset {
    /// For a model without labels. It learns what is usual, so a label that four rows in five have marks the inliers.
    pub(crate) fn usual_label(&self) -> Option<String> {
        let Some(Labels::Classes(classes)) = &self.labels else {
            return None;
        };
        let usual = classes
            .counts()
            .iter()
            .position(|&rows| 5 * rows >= 4 * self.len())?;
        Some(classes.names[usual].clone())
    }

    /// The class that the training rows usually had.
    fn inlier_class(&self, classes: &Classes) -> Option<usize> {
        let usual = self.inlier_label.as_ref()?;
        classes
            .names
            .iter()
            .position(|name| same_label(name, usual))
    }

    /// Whether the labels say which rows are outliers: those without the usual label, or else those with -1 and not 1.
    /// Rows that all have an unfamiliar 1 could be of either kind.
    pub fn marks_outliers(&self) -> bool {
        let Some(Labels::Classes(classes)) = &self.labels else {
            return false;
        };
        let values = Vec::from_iter(classes.names.iter().map(|name| value_of(name)));
        self.inlier_class(classes).is_some()
            || matches!(values[..], [Some(-1.0)] | [Some(-1.0), Some(1.0)])
    }

    /// The place of each of the data's classes among a model's, if it has one.
    pub(crate) fn places_among(&self, known: &[String]) -> Result<Vec<Option<usize>>> {
        let classes = self
            .labelled()?
            .classes()
            .map_err(|error| error.at(&self.name))?;
        if let Some(inliers) = self.inlier_class(classes) {
            let place = |class| Some(usize::from(class == inliers));
            return Ok((0..classes.names.len()).map(place).collect());
        }
        let exact = FxHashMap::from_iter(known.iter().map(|name| identity(name)).zip(0..));
        let mut places = Vec::from_iter(
            classes
                .names
                .iter()
                .map(|name| exact.get(&identity(name)).copied()),
        );
        // Another program may write 0.5 as 0.50. It is another class only in a file that has both.
        for (class, name) in classes.names.iter().enumerate() {
            if let (None, Some(value)) = (places[class], value_of(name)) {
                let by_value = known
                    .iter()
                    .position(|known| value_of(known) == Some(value));
                places[class] = by_value.filter(|_| !places.contains(&by_value));
            }
        }
        Ok(places)
    }

    /// For test rows: refuses them if training had none of their labels, or another spelling of one. Warns if it had
    /// only some.
    pub(crate) fn check_known(&self, known: &[String]) -> Result<Option<Note>> {
        let places = self.places_among(known)?;
        let classes = self.labelled()?.classes()?;
        let mut unseen = Vec::new();
        let mut rows = 0;
        for (class, count) in classes.counts().into_iter().enumerate() {
            if count > 0 && places[class].is_none() {
                unseen.push(&classes.names[class]);
                rows += count;
            }
        }
        if rows == 0 {
            return Ok(None);
        }
        let names = listed(&unseen);
        if rows == self.len() {
            refuse!(
                "{}: training had none of the labels {names}; it had {}",
                self.name,
                listed(known)
            );
        }
        let alike = FxHashMap::from_iter(known.iter().map(|name| (likeness(name), name)));
        for name in unseen.into_iter().filter(|name| value_of(name).is_none()) {
            if let Some(known) = alike.get(&likeness(name)) {
                refuse!(
                    "{}: training had no label `{}`, but had `{}`",
                    self.name,
                    excerpt(name),
                    excerpt(known)
                );
            }
        }
        let text =
            format!("rows that count as errors, since training had no label {names}: {rows}");
        Ok(Some(Warning::UnseenInTraining.note(text)))
    }
}
