//! A function of a LIBSVM model, as an answer to a problem.
//!
//! Rows that are alike to the file's digits share one value of f, so optimality orders their coefficients as their
//! targets: the positive coefficients go to the greatest targets, and the negative ones to the least.

use super::read::{LibsvmModel, SupportVector, Term};
use super::rows::TrainingRows;
use super::weights;
use crate::error::{Error, Result};
use crate::problem::{Candidate, Problem};

impl LibsvmModel {
    fn is_precomputed(&self) -> bool {
        self.kernel == "precomputed"
    }

    /// For each label and each of as many classes, whether all of the label's support vectors are rows of the class.
    pub fn possible_classes(
        &self,
        rows: TrainingRows,
        class_of_member: &[Option<usize>],
    ) -> Vec<Vec<bool>> {
        // A support vector has one of two sides, even in a model with fewer labels.
        let classes = self.labels.len().max(2);
        let mut possible = vec![vec![true; classes]; classes];
        let terms: Vec<Term> = self.support.iter().map(|vector| (vector, 0.0)).collect();
        for group in rows.find(&terms, self.is_precomputed()) {
            for (vector, _) in &group.terms {
                for (class, is_possible) in possible[vector.class].iter_mut().enumerate() {
                    *is_possible &= group
                        .rows
                        .iter()
                        .any(|&place| class_of_member[place] == Some(class));
                }
            }
        }
        possible
    }

    /// The function for the labels at the places `[negative, positive]`, or the only one. `constant_feature` is the B of
    /// a problem with a penalised bias.
    pub fn candidate(
        &self,
        problem: &Problem,
        rows: TrainingRows,
        sides: Option<[usize; 2]>,
        constant_feature: Option<f64>,
    ) -> Result<Candidate> {
        let [negative, positive] = sides.unwrap_or([1, 0]);
        let (terms, mut bias) = self.function(positive, negative);
        // A linear function may be written as one vector, its w, which is no row.
        if let ("linear", &[(vector, coefficient)]) = (&*self.kernel, &terms[..]) {
            let mut w = Vec::new();
            if let Some(feature) = constant_feature {
                w.push((0, std::mem::take(&mut bias) / feature));
            }
            let first_column = w.len();
            for &(index, value) in &vector.entries {
                let Some(column) = index.checked_sub(rows.first_index) else {
                    return Err(self
                        .unmatched(vector, "this vector has an index 0, and the data have none"));
                };
                w.push((column.saturating_add(first_column), coefficient * value));
            }
            w.retain(|&(_, weight)| weight != 0.0);
            return weights::candidate(problem, w, bias)
                .map_err(|error| error.at(self.path.display()));
        }
        let beta = self.coefficients_by_row(problem, rows, &terms)?;
        if let Some(feature) = constant_feature {
            // The kernel holds the bias here, as B^2 times the sum of the coefficients.
            let size = feature * feature * beta.iter().map(|c| c.abs()).sum::<f64>();
            if (bias - feature * feature * beta.iter().sum::<f64>()).abs() > 1e-12 * size {
                return Err(Error::in_file(
                    &self.path,
                    "its bias is not that of this constant feature",
                ));
            }
            bias = 0.0;
        }
        let answer = Candidate::new()
            .with_beta(beta.clone())
            .with_coefficients(beta);
        Ok(problem.from_libsvm_scale(answer.with_bias(bias)))
    }

    fn coefficients_by_row(
        &self,
        problem: &Problem,
        rows: TrainingRows,
        terms: &[Term],
    ) -> Result<Vec<f64>> {
        let groups = rows.find(terms, self.is_precomputed());
        let lost = groups.iter().filter(|group| group.rows.is_empty());
        if let Some(lost) = lost
            .map(|group| group.terms[0].0)
            .min_by_key(|lost| lost.line)
        {
            return Err(self.unmatched(lost, "this support vector is no row of the data"));
        }
        let targets = problem.targets();
        let weighted = |i: usize| targets[i].signum() * problem.weight(i);
        let mut beta = vec![0.0; problem.len()];
        for mut group in groups {
            if let Some((extra, _)) = group.terms.get(group.rows.len()) {
                return Err(self.unmatched(
                    extra,
                    "this support vector occurs more often than its row in the data",
                ));
            }
            group.rows.sort_by(|&a, &b| {
                targets[b]
                    .total_cmp(&targets[a])
                    .then(weighted(b).total_cmp(&weighted(a)))
            });
            group.terms.sort_by(|a, b| b.1.total_cmp(&a.1));
            let unused = group.rows.len() - group.terms.len();
            for (k, &(_, coefficient)) in group.terms.iter().enumerate() {
                beta[group.rows[if coefficient > 0.0 { k } else { k + unused }]] = coefficient;
            }
        }
        Ok(beta)
    }

    fn unmatched(&self, vector: &SupportVector, cause: &str) -> Error {
        let advice = "give the very file that the model was trained on, scaled as it was then";
        Error::at_line(&self.path, vector.line, format_args!("{cause}; {advice}"))
    }
}
