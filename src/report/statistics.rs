//! Summaries of samples.
//!
//! ```text
//! shifted geometric mean   exp(mean log(t + s)) - s                      (Achterberg 2007)
//! performance profile      rho(tau) = share of problems with t <= tau min t   (Dolan and Moré 2002)
//! growth exponent          the least-squares slope of log y on log n
//! ```

/// A median with its quartiles and extremes.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Spread {
    pub least: f64,
    pub lower: f64,
    pub median: f64,
    pub upper: f64,
    pub most: f64,
    pub count: usize,
}

impl Spread {
    /// Quantiles are interpolated linearly between the order statistics.
    pub fn of(values: impl IntoIterator<Item = f64>) -> Option<Self> {
        let mut sorted: Vec<f64> = values.into_iter().collect();
        sorted.sort_by(f64::total_cmp);
        let last = sorted.len().checked_sub(1)?;
        let [least, lower, median, upper, most] = [0.0, 0.25, 0.5, 0.75, 1.0].map(|share| {
            let place = share * last as f64;
            let below = sorted[place.floor() as usize];
            let above = sorted[place.ceil() as usize];
            below + place.fract() * (above - below)
        });
        Some(Self {
            least,
            lower,
            median,
            upper,
            most,
            count: sorted.len(),
        })
    }
}

pub(super) fn median(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    Some(Spread::of(values)?.median)
}

/// The mean, and for two values or more its standard error.
pub(super) fn mean_and_error(values: &[f64]) -> Option<(f64, Option<f64>)> {
    let count = values.len() as f64;
    let mean = values.iter().copied().reduce(|a, b| a + b)? / count;
    let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
    Some((
        mean,
        (values.len() > 1).then(|| (squares / (count - 1.0) / count).sqrt()),
    ))
}

pub(super) fn shifted_geometric_mean(
    values: impl IntoIterator<Item = f64>,
    shift: f64,
) -> Option<f64> {
    let logs: Vec<f64> = values
        .into_iter()
        .map(|value| (value + shift).ln())
        .collect();
    Some(mean_and_error(&logs)?.0.exp() - shift)
}

/// For each solver the corners (tau, rho) of its profile. `times[problem][solver]` is `None` for a failure.
pub(super) fn performance_profiles(times: &[Vec<Option<f64>>]) -> Vec<Vec<[f64; 2]>> {
    let best = |row: &[Option<f64>]| row.iter().flatten().copied().fold(f64::INFINITY, f64::min);
    let solvers = 0..times.first().map_or(0, Vec::len);
    let ratios = |solver: usize| {
        times
            .iter()
            .filter_map(move |row| Some(row[solver]? / best(row)))
    };
    solvers
        .map(|solver| cumulative(ratios(solver), times.len()))
        .collect()
}

/// The corners (x, share of `total` at or below x) of an empirical distribution.
pub(super) fn cumulative(values: impl IntoIterator<Item = f64>, total: usize) -> Vec<[f64; 2]> {
    let mut sorted: Vec<f64> = values.into_iter().collect();
    sorted.sort_by(f64::total_cmp);
    let is_last_of_its_value = |k: &usize| sorted.get(k + 1) != Some(&sorted[*k]);
    (0..sorted.len())
        .filter(is_last_of_its_value)
        .map(|k| [sorted[k], (k + 1) as f64 / total as f64])
        .collect()
}

/// y = factor x^exponent.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct PowerLaw {
    pub factor: f64,
    pub exponent: f64,
    pub standard_error: f64,
}

impl PowerLaw {
    /// Needs three points with positive coordinates.
    pub fn fit(points: &[[f64; 2]]) -> Option<Self> {
        let logs: Vec<_> = points
            .iter()
            .filter(|[x, y]| *x > 0.0 && *y > 0.0)
            .map(|p| p.map(f64::ln))
            .collect();
        let count = logs.len() as f64;
        let [mean_x, mean_y] =
            [0, 1].map(|k| logs.iter().map(|point| point[k]).sum::<f64>() / count);
        let variation: f64 = logs.iter().map(|[x, _]| (x - mean_x).powi(2)).sum();
        let exponent = logs
            .iter()
            .map(|[x, y]| (x - mean_x) * (y - mean_y))
            .sum::<f64>()
            / variation;
        let residual: f64 = logs
            .iter()
            .map(|[x, y]| (y - mean_y - exponent * (x - mean_x)).powi(2))
            .sum();
        let standard_error = (residual / (count - 2.0) / variation).sqrt();
        let factor = (mean_y - exponent * mean_x).exp();
        (logs.len() >= 3 && variation > 0.0).then_some(Self {
            factor,
            exponent,
            standard_error,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quartiles_interpolate() {
        let spread = Spread::of([7.0, 1.0, 3.0, 10.0]).unwrap();
        assert_eq!(
            [
                spread.least,
                spread.lower,
                spread.median,
                spread.upper,
                spread.most
            ],
            [1.0, 2.5, 5.0, 7.75, 10.0]
        );
        assert_eq!(Spread::of([]), None);
    }

    #[test]
    fn the_standard_error_divides_by_n_less_one() {
        assert_eq!(mean_and_error(&[1.0, 3.0]), Some((2.0, Some(1.0))));
        assert_eq!(mean_and_error(&[1.0]), Some((1.0, None)));
    }

    #[test]
    fn the_shift_is_added_and_taken_off() {
        // sqrt(4 * 16) - 1
        assert!((shifted_geometric_mean([3.0, 15.0], 1.0).unwrap() - 7.0).abs() < 1e-12);
    }

    #[test]
    fn a_profile_counts_failures_and_unsolved_problems_against_a_solver() {
        let times = [
            vec![Some(1.0), Some(2.0)],
            vec![Some(9.0), Some(3.0)],
            vec![Some(5.0), None],
            vec![None, None],
        ];
        assert_eq!(
            performance_profiles(&times),
            [[[1.0, 0.5], [3.0, 0.75]], [[1.0, 0.25], [2.0, 0.5]]]
        );
    }

    #[test]
    fn a_power_law_is_recovered_with_its_error() {
        let law = PowerLaw::fit(&[10.0_f64, 20.0, 80.0].map(|n| [n, 3.0 * n.powf(2.5)])).unwrap();
        assert!(
            (law.exponent - 2.5).abs() < 1e-12
                && (law.factor - 3.0).abs() < 1e-10
                && law.standard_error < 1e-12
        );
        // In logs (0, 0), (1, 2), (2, 1): slope 1/2, residuals -1/2, 1, -1/2.
        let law =
            PowerLaw::fit(&[[0.0, 0.0], [1.0, 2.0], [2.0, 1.0]].map(|point| point.map(f64::exp)))
                .unwrap();
        assert!(
            (law.exponent - 0.5).abs() < 1e-12
                && (law.standard_error - 0.75_f64.sqrt()).abs() < 1e-12
        );
        assert_eq!(PowerLaw::fit(&[[1.0, 1.0], [2.0, 4.0]]), None);
    }
}
