//! How well two groupings of the same samples agree, whatever the groups are called.

/// How many samples are in each group of the first grouping (a row) and of the second (a column).
pub struct Contingency {
    pub counts: Vec<Vec<usize>>,
}

impl Contingency {
    pub fn of(first: &[usize], second: &[usize]) -> Self {
        let groups = |grouping: &[usize]| grouping.iter().max().map_or(0, |last| last + 1);
        let mut counts = vec![vec![0; groups(second)]; groups(first)];
        for (&row, &column) in first.iter().zip(second) {
            counts[row][column] += 1;
        }
        Self { counts }
    }

    /// The sum of `term` over the sizes of the cells, of the rows and of the columns, and `term` of the total.
    fn sums(&self, term: impl Fn(f64) -> f64) -> [f64; 4] {
        let cells = self.counts.concat();
        let rows = self.counts.iter().map(|row| row.iter().sum()).collect();
        let column = |k: usize| self.counts.iter().map(|row| row[k]).sum();
        let columns = (0..self.counts.first().map_or(0, Vec::len))
            .map(column)
            .collect();
        let total = vec![cells.iter().sum()];
        [cells, rows, columns, total].map(|sizes| {
            sizes
                .iter()
                .filter(|&&size| size > 0)
                .map(|&size| term(size as f64))
                .sum()
        })
    }

    /// 1 for equal groupings, and 0 on average for independent ones (Hubert and Arabie, *Comparing partitions*, 1985).
    pub fn adjusted_rand_index(&self) -> f64 {
        let [both, first, second, all] = self.sums(|size| size * (size - 1.0) / 2.0);
        let expected = first * second / all;
        if both == first && both == second {
            1.0
        } else {
            (both - expected) / (first.midpoint(second) - expected)
        }
    }

    /// The mutual information over the mean of the two entropies.
    pub fn normalised_mutual_information(&self) -> f64 {
        let [both, first, second, all] = self.sums(|size| size * size.ln());
        let entropies = (all - first) + (all - second);
        if entropies == 0.0 {
            1.0
        } else {
            (2.0 * (entropies - (all - both)) / entropies).clamp(0.0, 1.0)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scores_match_closed_forms() {
        let split = Contingency::of(&[0, 0, 1, 1], &[0, 0, 1, 2]);
        assert!((split.adjusted_rand_index() - 4.0 / 7.0).abs() < 1e-15);
        assert!((split.normalised_mutual_information() - 0.8).abs() < 1e-15);
        let crossed = Contingency::of(&[0, 0, 1, 1], &[0, 1, 0, 1]);
        assert!((crossed.adjusted_rand_index() + 0.5).abs() < 1e-15);
        assert!(crossed.normalised_mutual_information() < 1e-15);
        let renamed = Contingency::of(&[0, 0, 1], &[1, 1, 0]);
        assert_eq!(
            (
                renamed.adjusted_rand_index(),
                renamed.normalised_mutual_information()
            ),
            (1.0, 1.0)
        );
    }
}
