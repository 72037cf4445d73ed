//! A matrix that remembers its last product, for a run of solves whose coefficients mostly stay, or grow together.
//!
//! For any number s,  K c = s K c' + K (c - s c').  With the product K c' at hand, only the entries of c - s c' that are
//! not negligible cost a column of K. The others join the error, since no entry of a PSD matrix is above its greatest
//! diagonal one. What is remembered is the matrix's own enclosure, and owes nothing to whoever asked for it.

use std::sync::{Arc, Mutex, PoisonError};

use super::sweep::{Product, products_until};
use super::{Definiteness, Gram, Table, VectorGram};
use crate::error::Result;
use crate::numeric::{Ball, BallSum, WideBall};
use crate::stop::Stop;

/// A coefficient that is off by no more than this share of itself has only been rounded.
const NEGLIGIBLE: f64 = 16.0 * f64::EPSILON;
/// A product is computed afresh once the terms that went into it, and so its error, are this many times its own.
const MOST_WEAR: f64 = 3.0;

/// An enclosure of K c at some rows of a matrix, outside of which c is 0.
pub struct Known {
    /// Rising.
    scope: Arc<[usize]>,
    coefficients: Vec<f64>,
    product: Product,
    /// The sum of the sizes of all coefficients that went into it.
    wear: f64,
}

/// The memory that some views of one matrix share. Their products depend on the order in which they are asked for.
pub struct Tracker {
    whole: Arc<dyn Gram>,
    /// At least every |K_ij|.
    largest: f64,
    last: Mutex<Arc<Known>>,
}

/// A principal submatrix of a tracker's.
pub struct Tracked {
    own: Arc<dyn Gram>,
    tracker: Arc<Tracker>,
    /// Each row's place in the scope.
    places: Vec<Option<usize>>,
}

/// c as s c', plus a few columns, plus a rest that is too small to compute.
struct Change {
    multiple: f64,
    columns: Vec<usize>,
    coefficients: Vec<f64>,
    /// The sum of the rest's sizes.
    rest: Ball,
    wear: f64,
}

impl Known {
    /// K 0, at these rising rows.
    pub fn nothing(scope: Vec<usize>) -> Arc<Self> {
        let zeros = || vec![0.0; scope.len()];
        Arc::new(Self {
            coefficients: zeros(),
            product: Product {
                values: zeros(),
                errors: zeros(),
                magnitudes: zeros(),
            },
            wear: 0.0,
            scope: scope.into(),
        })
    }

    /// The cheaper way to `wanted`: from the multiple that most of the coefficients agree on, or from nothing.
    fn change_to(&self, wanted: &[Ball]) -> Change {
        let pairs = wanted.iter().zip(&self.coefficients);
        let ratios = pairs.map(|(new, old)| new.mid / old);
        let mut ratios = Vec::from_iter(ratios.filter(|ratio| ratio.is_normal()));
        let middle = ratios.len() / 2;
        let mut multiple = 0.0;
        if !ratios.is_empty() {
            multiple = *ratios.select_nth_unstable_by(middle, f64::total_cmp).1;
        }
        let near = self.change_by(multiple, wanted);
        let afresh = self.change_by(0.0, wanted);
        if near.columns.len() < afresh.columns.len() && near.wear <= MOST_WEAR * afresh.wear {
            near
        } else {
            afresh
        }
    }

    fn change_by(&self, multiple: f64, wanted: &[Ball]) -> Change {
        let mut columns = Vec::new();
        let mut coefficients = Vec::new();
        let mut rest = BallSum::default();
        let mut wear = multiple.abs() * self.wear;
        for ((&new, &old), &j) in wanted.iter().zip(&self.coefficients).zip(&*self.scope) {
            if new.is_zero() && old == 0.0 {
                continue;
            }
            let difference = new - Ball::exact(old) * multiple;
            if difference.mid.abs() <= NEGLIGIBLE * new.mid.abs() {
                rest.add(difference.magnitude().into());
            } else {
                columns.push(j);
                coefficients.push(difference.mid);
                rest.add(difference.radius.into());
                wear += difference.mid.abs();
            }
        }
        Change {
            multiple,
            columns,
            coefficients,
            rest: rest.wide().narrow(),
            wear,
        }
    }
}

impl Tracker {
    /// `known` is of `whole`, which is PSD, with no diagonal entry above `largest`.
    pub fn new(whole: Arc<dyn Gram>, largest: f64, known: Arc<Known>) -> Arc<Self> {
        Arc::new(Self {
            whole,
            largest,
            last: Mutex::new(known),
        })
    }

    pub fn last(&self) -> Arc<Known> {
        self.last
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .clone()
    }

    /// `own`, whose row k is the whole's row `members[k]`. Products may only be asked at rows of the scope.
    pub fn view(self: &Arc<Self>, own: Arc<dyn Gram>, members: &[usize]) -> Tracked {
        let scope = self.last().scope.clone();
        Tracked {
            own,
            tracker: self.clone(),
            places: members
                .iter()
                .map(|i| scope.binary_search(i).ok())
                .collect(),
        }
    }

    /// The product at these places of the scope.
    fn changed(
        &self,
        stop: &Stop,
        last: &Known,
        change: &Change,
        places: &[usize],
    ) -> Result<Product> {
        let rows = Vec::from_iter(places.iter().map(|&place| last.scope[place]));
        let vectors = [&change.coefficients[..]];
        let mut product =
            products_until(stop, &*self.whole, &rows, &change.columns, &vectors)?.remove(0);
        let rest = (change.rest * self.largest).upper();
        let old = &last.product;
        for (k, &place) in places.iter().enumerate() {
            let kept = Ball::new(old.values[place], old.errors[place]) * change.multiple;
            let value = (kept + Ball::new(product.values[k], product.errors[k])).widened(rest);
            product.values[k] = value.mid;
            product.errors[k] = value.radius.min(f64::INFINITY);
            if change.multiple != 0.0 {
                product.magnitudes[k] += change.multiple.abs() * old.magnitudes[place];
            }
        }
        Ok(product)
    }
}

impl Tracked {
    /// K(rows, columns) `vector`. It is remembered if it is asked at most of the rows.
    pub(super) fn product(
        &self,
        stop: &Stop,
        rows: &[usize],
        columns: &[usize],
        vector: &[f64],
    ) -> Result<Product> {
        let place = |i: usize| self.places[i].expect("the row is in the scope");
        let tracker = &*self.tracker;
        let last = tracker.last();
        let mut wanted = vec![Ball::default(); last.scope.len()];
        for (&j, &c) in columns.iter().zip(vector) {
            wanted[place(j)] = wanted[place(j)] + c;
        }
        let change = last.change_to(&wanted);
        let places = Vec::from_iter(rows.iter().map(|&i| place(i)));
        if 2 * rows.len() <= self.len() || change.columns.is_empty() {
            return tracker.changed(stop, &last, &change, &places);
        }
        let all = Vec::from_iter(0..last.scope.len());
        let product = tracker.changed(stop, &last, &change, &all)?;
        let picked = |entries: &[f64]| places.iter().map(|&place| entries[place]).collect();
        let asked = Product {
            values: picked(&product.values),
            errors: picked(&product.errors),
            magnitudes: picked(&product.magnitudes),
        };
        *tracker.last.lock().unwrap_or_else(PoisonError::into_inner) = Arc::new(Known {
            scope: last.scope.clone(),
            coefficients: wanted.iter().map(|c| c.mid).collect(),
            product,
            wear: change.wear,
        });
        Ok(asked)
    }
}

impl Gram for Tracked {
    fn len(&self) -> usize {
        self.own.len()
    }

    fn block(&self, rows: &[usize], columns: &[usize], out: &mut [f64]) {
        self.own.block(rows, columns, out);
    }

    fn enclose(&self, rows: &[usize], columns: &[usize], out: &mut [Ball]) {
        self.own.enclose(rows, columns, out);
    }

    fn enclose_closely(&self, i: usize, j: usize) -> WideBall {
        self.own.enclose_closely(i, j)
    }

    fn definiteness(&self) -> Definiteness {
        self.own.definiteness()
    }

    fn diagonal(&self) -> Vec<f64> {
        self.own.diagonal()
    }

    fn as_vector_gram(&self) -> Option<&VectorGram> {
        self.own.as_vector_gram()
    }

    fn as_table(&self) -> Option<&Table> {
        self.own.as_table()
    }

    fn as_tracked(&self) -> Option<&Tracked> {
        Some(self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gram::{Shape, Subset, products_closely};
    use crate::vectors::Vectors;

    #[test]
    fn a_long_run_of_changes_keeps_every_product_enclosed() {
        const ROWS: usize = 90;
        let entries = (0..3 * ROWS).map(|k| (k as f64 * 0.7).powi(2).sin());
        let vectors = Arc::new(Vectors::dense(ROWS, 3, entries.collect()));
        let whole: Arc<dyn Gram> =
            Arc::new(VectorGram::new(vectors, Shape::Gaussian { gamma: 0.5 }));
        let members = Vec::from_iter((0..ROWS).filter(|i| i % 4 > 0));
        let own = Subset::of(&whole, &members);
        let tracker = Tracker::new(whole, 1.0, Known::nothing(members.clone()));
        let tracked = tracker.view(own.clone(), &members);
        // A column may come twice.
        let columns = Vec::from_iter((0..members.len()).chain([3]));
        let mut c = Vec::from_iter(columns.iter().map(|&j| (j as f64).cos()));
        let mut reused = 0;
        for step in 0..120 {
            let growth = [1.0, 3.1, 1.0 + 1e-9, -0.3][step % 4];
            for (k, c) in c.iter_mut().enumerate() {
                *c = growth * *c * (1.0 + (k % 9) as f64 * f64::EPSILON);
            }
            c[step * 7 % members.len()] = [0.0, 1e3, -0.5][step % 3];
            let rows =
                Vec::from_iter((0..members.len()).step_by(if step % 5 == 4 { 9 } else { 1 }));
            let found = &products_until(&Stop::new(), &tracked, &rows, &columns, &[&c]).unwrap()[0];
            let close = &products_closely(&*own, &rows, &columns, &[&c]).unwrap()[0];
            let mass: f64 = c.iter().map(|c| c.abs()).sum();
            for k in 0..rows.len() {
                let miss = (found.values[k] - close.values[k]).abs();
                assert!(miss + close.errors[k] <= found.errors[k], "{step} {k}");
                assert!(found.errors[k] < 1e-12 * mass, "{step} {k}");
            }
            // A product that came from the last one has that one's terms among its magnitudes.
            let fresh = &products_until(&Stop::new(), &*own, &rows, &columns, &[&c]).unwrap()[0];
            reused += usize::from(found.magnitudes[0] > 1.001 * fresh.magnitudes[0]);
        }
        assert!(reused > 30, "{reused}");
    }
}
