//! The bias and the width that are optimal for a given w.
//!
//! A row's offset is its residual without the bias. Under a linear penalty the objective is piecewise linear in b, with
//! a slope that rises by C_i at each kink, so it is least between two order statistics of the offsets. With a price, each
//! side's level is such a weighted quantile. A curved penalty has a piecewise linear slope. That has one zero, unless there
//! is a stretch on which no row's loss is curved.

use super::objective::{Objective, Penalty, Scalars, Side};
use crate::numeric::{Ball, Sum, UNIT, sum};
use crate::problem::Problem;

/// The least and the greatest optimal bias for the function with these values, given without a bias.
///
/// Where no bias meets a hard margin's constraints, both are the one that comes closest.
pub fn optimal_biases(problem: &Problem, values: &[f64]) -> [f64; 2] {
    Objective::of(problem).optimal_biases(values)
}

/// A place on the line of biases, and a weight.
type Kink = (f64, f64);

impl Objective<'_> {
    pub fn optimal_biases(&self, values: &[f64]) -> [f64; 2] {
        let offset = |i: usize| self.target(i).mid - values[i];
        match self.bias_limits(&offset) {
            [least, greatest] if least > greatest => [least.midpoint(greatest); 2],
            interval => interval,
        }
    }

    /// The middle of the optimal biases.
    pub fn best_bias(&self, value: impl Fn(usize) -> Ball) -> f64 {
        let [least, greatest] = match self.scalars {
            // It clears the rounding of the rows that lie on it, since a small nu makes them dear.
            Scalars::PricedBias(_) => self.bias_limits(&|i| {
                let offset = self.target(i) - value(i);
                far_end(offset.widened(4.0 * UNIT * (offset.mid.abs() + 16.0 * offset.radius)))
            }),
            _ => self.bias_limits(&|i| self.target(i).mid - value(i).mid),
        };
        if least == greatest {
            least
        } else {
            least.midpoint(greatest)
        }
    }

    /// The middle of the widths that are optimal at these residuals. It too clears their rounding.
    pub fn best_width(&self, residual: impl Fn(usize) -> Ball) -> f64 {
        let Scalars::BiasAndWidth(price) = self.scalars else {
            return self.fixed_width;
        };
        let kink = |i: usize| (far_end(self.outwards(i, residual(i))), self.weight(i));
        let [least, greatest] = quantile(self.rows().map(kink), price.weight.mid);
        let width = least.midpoint(greatest);
        if self.is_two_sided {
            width.max(0.0)
        } else {
            width
        }
    }

    /// The ends of the optimal biases, which for a hard margin may cross. Neither end falls where an offset rises.
    pub fn bias_limits(&self, offset: &impl Fn(usize) -> f64) -> [f64; 2] {
        match self.scalars {
            Scalars::None => return [0.0; 2],
            Scalars::Bias => {}
            Scalars::PricedBias(_) | Scalars::BiasAndWidth(_) => {
                let levels = self
                    .sides()
                    .into_iter()
                    .map(|side| self.level_limits(&side, offset));
                let mean = levels.reduce(|a, b| [a[0].midpoint(b[0]), a[1].midpoint(b[1])]);
                return mean.expect("a price has a side");
            }
        }
        match (self.penalty, self.is_two_sided) {
            (Penalty::Linear, _) => self.least_linear_loss(offset),
            (Penalty::Quantile(q), _) => self.quantile_of_offsets(q, offset),
            (Penalty::Constraint, _) => self.without_loss(offset),
            (Penalty::Squared, true) if self.fixed_width == 0.0 => [self.mean(offset); 2],
            (Penalty::Squared, _) => match self.without_loss(offset) {
                [least, greatest] if least <= greatest => [least, greatest],
                _ => [self.zero_of_slope(f64::INFINITY, offset); 2],
            },
            (Penalty::Huber(delta), _) => match self.quantile_of_offsets(0.5, offset) {
                [low, high] if low + delta < high - delta => [low + delta, high - delta],
                _ => [self.zero_of_slope(delta, offset); 2],
            },
        }
    }

    /// The least and the greatest optimal level of one side.
    pub fn level_limits(&self, side: &Side, offset: &impl Fn(usize) -> f64) -> [f64; 2] {
        let kinks = side
            .rows
            .iter()
            .map(|&i| (side.sign * offset(i), self.weight(i)));
        let [least, greatest] = quantile(kinks, side.price.weight.mid);
        if side.sign > 0.0 {
            [least, greatest]
        } else {
            [-greatest, -least]
        }
    }

    fn least_linear_loss(&self, offset: &impl Fn(usize) -> f64) -> [f64; 2] {
        let mut kinks = Vec::with_capacity(self.len());
        let mut descent = Sum::default();
        for i in self.rows() {
            if self.is_two_sided || self.label(i) > 0.0 {
                kinks.push((offset(i) - self.fixed_width, self.weight(i)));
                descent.add(self.weight(i));
            }
            if self.is_two_sided || self.label(i) < 0.0 {
                kinks.push((offset(i) + self.fixed_width, self.weight(i)));
            }
        }
        flat_stretch(kinks, descent.value())
    }

    /// The biases that have at most the share `q` of the weight below them, and at most the rest above.
    fn quantile_of_offsets(&self, q: f64, offset: &impl Fn(usize) -> f64) -> [f64; 2] {
        let kinks = self.rows().map(|i| (offset(i), self.weight(i)));
        let total = sum(self.rows().map(|i| self.weight(i)));
        flat_stretch(kinks.collect(), q * total)
    }

    /// The biases at which every margin is 1 or more, or every row is in the tube.
    fn without_loss(&self, offset: &impl Fn(usize) -> f64) -> [f64; 2] {
        let mut least = f64::NEG_INFINITY;
        let mut greatest = f64::INFINITY;
        for i in self.rows() {
            if self.is_two_sided || self.label(i) > 0.0 {
                least = least.max(offset(i) - self.fixed_width);
            }
            if self.is_two_sided || self.label(i) < 0.0 {
                greatest = greatest.min(offset(i) + self.fixed_width);
            }
        }
        [least, greatest]
    }

    fn mean(&self, offset: &impl Fn(usize) -> f64) -> f64 {
        // Measured from one of them, equal offsets give their own value exactly.
        let first = self.rows().next().map_or(0.0, offset);
        let moment = sum(self.rows().map(|i| self.weight(i) * (offset(i) - first)));
        first + moment / sum(self.rows().map(|i| self.weight(i)))
    }

    /// The slope is the weighted sum of b less the offset, beyond the width, on the sides where the row pays, and no
    /// steeper than `delta`. Its zero lies among the offsets, and it is linear between the places where a row's loss bends.
    fn zero_of_slope(&self, delta: f64, offset: &impl Fn(usize) -> f64) -> f64 {
        let width = self.fixed_width;
        let row = |i: usize| {
            let reach = |side: f64| match self.is_two_sided || self.label(i) == side {
                true => delta,
                false => 0.0,
            };
            (offset(i), self.weight(i), [-reach(1.0), reach(-1.0)])
        };
        let rows: Vec<(f64, f64, [f64; 2])> = self.rows().map(row).collect();
        let slope = |b: f64| {
            sum(rows.iter().map(|&(place, weight, [least, greatest])| {
                let past = b - place;
                weight * (past - past.clamp(-width, width)).clamp(least, greatest)
            }))
        };
        let places = || rows.iter().map(|row| row.0);
        let first = places().fold(f64::INFINITY, f64::min);
        let last = places().fold(f64::NEG_INFINITY, f64::max);
        let bend = if delta.is_finite() { delta } else { width };
        let mut bends: Vec<f64> = places().map(|place| place - bend).collect();
        if bend > 0.0 {
            bends.extend(places().map(|place| place + bend));
        }
        bends.retain(|&place| first < place && place < last);
        let [mut below, mut above] = [first, last];
        let mut open = &mut bends[..];
        while !open.is_empty() {
            let (before, &mut middle, after) =
                open.select_nth_unstable_by(open.len() / 2, f64::total_cmp);
            if slope(middle) <= 0.0 {
                (below, open) = (middle, after);
            } else {
                (above, open) = (middle, before);
            }
        }
        // From the nearer end, since the other may be an outlier's.
        let [falling, rising] = [-slope(below), slope(above)];
        let run = |rise: f64| (above - below) * (rise / (falling + rising));
        match falling {
            ..=0.0 => below,
            _ if falling <= rising => below + run(falling),
            _ => above - run(rising),
        }
    }
}

/// The upper end, or where rounding has no bound, the nearest thing to it that a file can hold.
fn far_end(ball: Ball) -> f64 {
    match ball.upper() {
        f64::INFINITY => ball.mid.clamp(f64::MIN, f64::MAX),
        upper => upper,
    }
}

/// The least and the greatest t that minimise  price t + sum weight (place - t)+.
fn quantile(kinks: impl Iterator<Item = Kink>, price: f64) -> [f64; 2] {
    let mirrored = kinks.map(|(place, weight)| (-place, weight));
    let [greatest, least] = flat_stretch(mirrored.collect(), price);
    [0.0 - least, 0.0 - greatest]
}

fn by_place(a: &Kink, b: &Kink) -> std::cmp::Ordering {
    a.0.total_cmp(&b.0)
}

/// Where a slope that starts at `-descent`, and rises by each kink's weight at its place, is zero.
/// A stretch without an upper end stops at the last kink.
fn flat_stretch(mut kinks: Vec<Kink>, descent: f64) -> [f64; 2] {
    // Weights such as 1/3 sum to a whole number only within rounding.
    let tie = 4.0 * f64::EPSILON * descent;
    // Equal weights need no sorting.
    if !kinks.is_empty() && kinks.iter().all(|kink| kink.1 == 1.0) {
        let [first, second] =
            [descent - tie, descent + tie].map(|rise| (rise as usize).min(kinks.len() - 1));
        let (_, &mut (least, _), above) = kinks.select_nth_unstable_by(first, by_place);
        let next = above.iter().copied().min_by(by_place);
        return [
            least,
            next.filter(|_| second > first).map_or(least, |kink| kink.0),
        ];
    }
    kinks.sort_unstable_by(by_place);
    let first_past = |rise: f64| {
        let mut risen = Sum::default();
        for &(place, weight) in &kinks {
            risen.add(weight);
            if risen.value() > rise {
                return place;
            }
        }
        kinks.last().map_or(0.0, |kink| kink.0)
    };
    [first_past(descent - tie), first_past(descent + tie)]
}
