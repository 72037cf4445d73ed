//! The nearest-class-mean rule: a baseline that needs no optimisation. With m_c the mean of class c in feature space,
//!
//! ```text
//! |phi(x) - m_c|^2 = k(x, x) - 2 mean_j k(x, x_j) + mean_ij k(x_i, x_j),    over i and j in c
//! ```
//!
//! Leaving x out of its own class of n stretches its distance to that mean by n / (n - 1), so the leave-one-out
//! accuracy costs nothing more. See Shawe-Taylor and Cristianini, *Kernel Methods for Pattern Analysis*, section 5.1.

use super::GramMatrix;
use crate::data::{Classes, Dataset};
use crate::error::{Result, refuse};
use crate::gram::{Gram, apply_until};
use crate::model::Confusion;
use crate::stop::Stop;
use crate::vectors::dot;

impl GramMatrix {
    /// For each of the `new` samples, the label of the class whose mean in feature space is nearest.
    pub fn nearest_class_mean(&self, new: &Dataset) -> Result<Vec<String>> {
        let means = ClassMeans::of(self)?;
        Ok(means.labels(&means.predict(new)?))
    }
}

struct Mean {
    class: usize,
    members: Vec<usize>,
    /// Each member's share of the class's weight.
    shares: Vec<f64>,
    squared_norm: f64,
}

struct ClassMeans<'a> {
    matrix: &'a GramMatrix,
    classes: &'a Classes,
    means: Vec<Mean>,
}

impl<'a> ClassMeans<'a> {
    pub fn of(matrix: &'a GramMatrix) -> Result<Self> {
        let data = &matrix.data;
        let gram = matrix.definite("class means")?;
        let classes = data
            .labelled()?
            .classes()
            .map_err(|error| error.at(&data.name))?;
        let weight = |i: usize| data.weights.as_ref().map_or(1.0, |weights| weights[i]);
        let mut members = vec![Vec::new(); classes.names.len()];
        for i in (0..data.len()).filter(|&i| weight(i) > 0.0) {
            members[classes.of_row[i] as usize].push(i);
        }
        let mut means = Vec::new();
        for (class, members) in members.into_iter().enumerate() {
            if members.is_empty() {
                continue;
            }
            let total: f64 = members.iter().map(|&i| weight(i)).sum();
            let shares: Vec<f64> = members.iter().map(|&i| weight(i) / total).collect();
            let products = apply_until(&Stop::current(), &*gram, &members, &members, &shares)?;
            means.push(Mean {
                class,
                members,
                squared_norm: dot(&products, &shares),
                shares,
            });
        }
        if means.len() < 2 {
            refuse!("{}: only one class has rows, and two are needed", data.name);
        }
        Ok(Self {
            matrix,
            classes,
            means,
        })
    }

    /// Each row's nearest class, after `adjust` has seen a class's squared distances less k(x, x).
    fn nearest(
        &self,
        gram: &dyn Gram,
        rows: &[usize],
        adjust: impl Fn(&Mean, &mut [f64]),
    ) -> Result<Vec<usize>> {
        let stop = Stop::current();
        let mut nearest = vec![(f64::INFINITY, self.means[0].class); rows.len()];
        for mean in &self.means {
            let mut distances = apply_until(&stop, gram, rows, &mean.members, &mean.shares)?;
            for product in &mut distances {
                *product = mean.squared_norm - 2.0 * *product;
            }
            adjust(mean, &mut distances);
            for (nearest, distance) in nearest.iter_mut().zip(distances) {
                if distance < nearest.0 {
                    *nearest = (distance, mean.class);
                }
            }
        }
        Ok(nearest.into_iter().map(|(_, class)| class).collect())
    }

    pub fn labels(&self, classes: &[usize]) -> Vec<String> {
        classes
            .iter()
            .map(|&class| self.classes.names[class].clone())
            .collect()
    }

    pub fn predict(&self, new: &Dataset) -> Result<Vec<usize>> {
        let joint = self.matrix.joint(new)?;
        let rows: Vec<usize> = (self.matrix.gram.len()..joint.len()).collect();
        self.nearest(&*joint, &rows, |_, _| {})
    }

    /// Each training row's label by the means of the other rows.
    fn leave_one_out(&self) -> Result<Vec<usize>> {
        let gram = &*self.matrix.gram;
        let diagonal = gram.diagonal();
        let rows: Vec<usize> = (0..gram.len()).collect();
        self.nearest(gram, &rows, |mean, distances| {
            for (&i, &share) in mean.members.iter().zip(&mean.shares) {
                distances[i] = if share < 1.0 {
                    (distances[i] + diagonal[i]) / (1.0 - share).powi(2) - diagonal[i]
                } else {
                    f64::INFINITY
                };
            }
        })
    }
}

/// The rule's accuracy.
pub struct Baseline {
    pub leave_one_out: Confusion,
    pub test: Option<Confusion>,
    /// Of the test rows if there are any, and otherwise of each training row when it is left out.
    pub predictions: Vec<String>,
}

impl Baseline {
    pub fn of(matrix: &GramMatrix, test: Option<&Dataset>) -> Result<Self> {
        let means = ClassMeans::of(matrix)?;
        let left_out = means.leave_one_out()?;
        let of_test = test.map(|test| means.predict(test)).transpose()?;
        let score =
            |(winners, data): (&Vec<usize>, _)| Confusion::new(&means.classes.names, winners, data);
        Ok(Self {
            leave_one_out: score((&left_out, &matrix.data))?,
            test: of_test
                .as_ref()
                .zip(test.filter(|test| test.labels.is_some()))
                .map(score)
                .transpose()?,
            predictions: means.labels(&of_test.unwrap_or(left_out)),
        })
    }
}
