//! What a fold's model says of its test rows, and what the exactly optimal models can say.

use crate::certify::Enclosure;
use crate::model::Sides;
use crate::problem::class_of;

/// One of three readings of a quantity.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Case {
    /// That of the model which was found.
    Found,
    /// No optimal model does worse.
    Worst,
    /// None does better.
    Best,
}

impl Case {
    pub const ALL: [Self; 3] = [Self::Found, Self::Worst, Self::Best];

    pub fn opposite(self) -> Self {
        match self {
            Self::Found => Self::Found,
            Self::Worst => Self::Best,
            Self::Best => Self::Worst,
        }
    }
}

pub(super) struct Tally {
    classes: usize,
    /// Row after row, each class's votes, or its value against the rest, in each case for that class.
    scores: Vec<[f64; 3]>,
    /// Of a model with one part.
    values: Vec<Enclosure>,
}

impl Tally {
    /// The model knows the `trained` ones of the classes.
    pub fn new(rows: usize, classes: usize, trained: &[usize]) -> Self {
        let mut row = vec![[f64::NEG_INFINITY; 3]; classes];
        for &class in trained {
            row[class] = [0.0; 3];
        }
        Self {
            classes,
            scores: row.repeat(rows),
            values: Vec::new(),
        }
    }

    /// Adds one part's say at every row. The order of the parts changes nothing.
    pub fn add(&mut self, sides: Sides, values: Vec<Enclosure>) {
        for (scores, said) in self.scores.chunks_mut(self.classes.max(1)).zip(&values) {
            let [least, greatest] = said.optimal;
            match sides {
                Sides::Response => {}
                Sides::AgainstRest(class) => scores[class] = [said.value, least, greatest],
                Sides::Pair { negative, positive } => {
                    for (case, value) in Case::ALL.into_iter().zip([said.value, least, greatest]) {
                        if class_of(value) > 0.0 {
                            scores[positive][case as usize] += 1.0;
                        } else {
                            scores[negative][case.opposite() as usize] += 1.0;
                        }
                    }
                }
            }
        }
        if self.classes <= 2 {
            self.values = values;
        }
    }

    pub fn value(&self, row: usize) -> &Enclosure {
        &self.values[row]
    }

    /// Whether the row gets this class: at worst if it surely does, and at best if it may. Of equals the first wins.
    pub fn names(&self, row: usize, class: usize, case: Case) -> bool {
        let scores = &self.scores[row * self.classes..][..self.classes];
        let own = scores[class][case as usize];
        (0..self.classes)
            .filter(|&other| other != class)
            .all(|other| {
                let theirs = scores[other][case.opposite() as usize];
                own > theirs || (own == theirs && class < other)
            })
    }

    /// What ranks the rows for this class: at worst its least, and at best its greatest.
    pub fn rank(&self, row: usize, class: usize, case: Case) -> f64 {
        if self.classes > 2 {
            return self.scores[row * self.classes + class][case as usize];
        }
        let said = &self.values[row];
        let readings = [said.value, said.up_to_bias[0], said.up_to_bias[1]];
        match class {
            0 => -readings[case.opposite() as usize],
            _ => readings[case as usize],
        }
    }
}
