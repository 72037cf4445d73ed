//! How well a score ranks the rows of one class above all others: the ROC and the precision-recall curve.
//!
//! Rows of equal score enter together. So the ROC's area is the chance that a positive outscores a negative, with a tie
//! as a half. Average precision is the sum of each gain in recall times the precision there, without interpolation.

/// Each different score, falling, with the weight of its negative and of its positive rows.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Ranking(Vec<(f64, [f64; 2])>);

impl Ranking {
    /// Takes rows as their score, whether they are positive, and their weight.
    pub(super) fn extend(&mut self, rows: impl Iterator<Item = (f64, bool, f64)>) {
        // Adding zero turns -0 into 0.
        let level = |(score, is_positive, weight)| {
            (
                score + 0.0,
                if is_positive {
                    [0.0, weight]
                } else {
                    [weight, 0.0]
                },
            )
        };
        self.0.extend(rows.filter(|row| row.2 > 0.0).map(level));
        self.0.sort_by(|a, b| b.0.total_cmp(&a.0));
        self.0.dedup_by(|next, kept| {
            let is_tied = next.0 == kept.0;
            if is_tied {
                kept.1 = [kept.1[0] + next.1[0], kept.1[1] + next.1[1]];
            }
            is_tied
        });
        self.0.shrink_to_fit();
    }

    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    /// The weight of the false and of the true positives, as the threshold falls past each score.
    fn accepted(&self) -> impl Iterator<Item = [f64; 2]> {
        self.0.iter().scan([0.0; 2], |sums, (_, level)| {
            *sums = [sums[0] + level[0], sums[1] + level[1]];
            Some(*sums)
        })
    }

    /// The false and the true positive rate at each threshold, from (0, 0) on.
    pub fn roc(&self) -> Vec<[f64; 2]> {
        let [negatives, positives] = self.accepted().last().unwrap_or_default();
        std::iter::once([0.0; 2])
            .chain(self.accepted())
            .map(|[wrong, right]| [wrong / negatives, right / positives])
            .collect()
    }

    /// The recall and the precision at each threshold.
    pub fn precision_recall(&self) -> Vec<[f64; 2]> {
        let [_, positives] = self.accepted().last().unwrap_or_default();
        self.accepted()
            .map(|[wrong, right]| [right / positives, right / (wrong + right)])
            .collect()
    }

    /// It is NaN unless there are both positives and negatives.
    pub fn auc(&self) -> f64 {
        let [negatives, positives] = self.accepted().last().unwrap_or_default();
        let won = |((_, level), [_, right]): (&(f64, [f64; 2]), [f64; 2])| {
            level[0] / negatives * (right - level[1] / 2.0)
        };
        self.0.iter().zip(self.accepted()).map(won).sum::<f64>() / positives
    }

    /// It is NaN unless there are both, since without negatives every ranking gets 1.
    pub fn average_precision(&self) -> f64 {
        let [negatives, positives] = self.accepted().last().unwrap_or_default();
        if negatives == 0.0 {
            return f64::NAN;
        }
        let gain = |((_, level), [wrong, right]): (&(f64, [f64; 2]), [f64; 2])| {
            level[1] * (right / (wrong + right))
        };
        self.0.iter().zip(self.accepted()).map(gain).sum::<f64>() / positives
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_areas_follow_their_definitions_with_ties_and_weights() {
        let rows: Vec<(f64, bool, f64)> = (0..90)
            .map(|i| {
                (
                    f64::from(i * i % 13 - 3) * f64::from(i % 3 - 1),
                    i * 7 % 10 < 3,
                    f64::from(i % 4),
                )
            })
            .collect();
        let mut ranking = Ranking::default();
        rows.chunks(25)
            .for_each(|batch| ranking.extend(batch.iter().copied()));
        let mass = |keeps: &dyn Fn(f64, bool) -> bool| {
            rows.iter()
                .filter(|row| keeps(row.0, row.1))
                .map(|row| row.2)
                .sum::<f64>()
        };
        let mean = |of: &dyn Fn(f64) -> f64| {
            rows.iter()
                .filter(|row| row.1 && row.2 > 0.0)
                .map(|row| row.2 * of(row.0))
                .sum::<f64>()
                / mass(&|_, y| y)
        };
        let beaten = |own: f64| {
            (mass(&|s, y| !y && s < own) + mass(&|s, y| !y && s == own) / 2.0) / mass(&|_, y| !y)
        };
        assert!((ranking.auc() - mean(&beaten)).abs() < 1e-14);
        let precision = |own: f64| mass(&|s, y| y && s >= own) / mass(&|s, _| s >= own);
        assert!((ranking.average_precision() - mean(&precision)).abs() < 1e-14);
    }

    #[test]
    fn one_side_alone_has_no_auc() {
        for side in [false, true] {
            let mut ranking = Ranking::default();
            ranking.extend([(1.0, side, 1.0), (2.0, side, 1.0)].into_iter());
            assert!(ranking.auc().is_nan() && ranking.average_precision().is_nan());
        }
    }
}
