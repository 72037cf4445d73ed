//! An axis: its range, which is always finite and not empty, and its ticks.

use crate::record::exhibit::{Axis, significant};

/// Beyond this, the length of a linear axis could overflow.
const LARGEST: f64 = 1e300;

/// The ends are logarithms on a log axis.
#[derive(Debug, Clone, Copy)]
pub(super) struct Scale {
    low: f64,
    high: f64,
    log: bool,
}

pub(super) struct Tick {
    /// From 0 at the low end to 1 at the high end.
    pub share: f64,
    pub label: String,
}

/// Whether an axis has a place for this value.
pub(super) fn shows(axis: &Axis, value: f64) -> bool {
    if axis.log {
        value > 0.0 && value.is_finite()
    } else {
        value.abs() <= LARGEST
    }
}

impl Scale {
    /// The axis' own range, or else that of the values, widened at each end by the share `room`.
    pub fn new(axis: &Axis, values: impl IntoIterator<Item = f64>, room: f64) -> Self {
        let given = axis
            .range
            .filter(|&[low, high]| low < high && shows(axis, low) && shows(axis, high));
        let (values, room) = given.map_or_else(
            || (values.into_iter().collect(), room),
            |ends| (ends.to_vec(), 0.0),
        );
        let places = values
            .into_iter()
            .filter(|&x| shows(axis, x))
            .map(|x| if axis.log { x.log10() } else { x });
        let (low, high) = places
            .map(|x| (x, x))
            .reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
            .unwrap_or((0.0, 1.0));
        let size = low.abs().max(high.abs());
        let room = match axis.log {
            true if high - low < 1e-9 => 0.5,
            false if size < 1.0 / LARGEST => 1.0,
            false if high - low <= 1e-10 * size => 0.1 * size,
            _ => room * (high - low),
        };
        Self {
            low: low - room,
            high: high + room,
            log: axis.log,
        }
    }

    pub fn length(self) -> f64 {
        self.high - self.low
    }

    /// Where a value lies, from 0 to 1 within the range. What is far outside is drawn nearer, to keep it finite.
    pub fn share(self, value: f64) -> f64 {
        ((if self.log { value.log10() } else { value } - self.low) / self.length()).clamp(-1e6, 1e6)
    }

    /// At most `most` round values, in rising order.
    pub fn ticks(self, most: usize) -> Vec<Tick> {
        let most = most.max(2);
        let values = if self.log {
            self.round_ratios(most)
        } else {
            round_values(self.low, self.high, most)
        };
        let plain = values
            .iter()
            .all(|&x| x == 0.0 || (1e-3..1e5).contains(&x.abs()));
        let are_powers = self.log && values.iter().all(|x| format!("{x:e}").starts_with("1e"));
        let label = |x: f64| match plain {
            false if are_powers => power_of_ten(x.log10().round() as i32),
            _ => significant(x, 14).replace('-', "−"),
        };
        let ticks = values.iter().map(|&x| Tick {
            share: self.share(x),
            label: label(x),
        });
        ticks
            .filter(|tick| (-1e-6..=1.0 + 1e-6).contains(&tick.share))
            .collect()
    }

    /// Where 2 to 9 times the powers of ten lie, on a log axis that is short enough to show them.
    pub fn minor_ticks(self) -> Vec<f64> {
        if !self.log || self.length() > 7.0 {
            return Vec::new();
        }
        self.multiples(&[1, 2, 3, 4, 5, 6, 7, 8, 9], 1)
            .into_iter()
            .map(|x| self.share(x))
            .collect()
    }

    fn round_ratios(self, most: usize) -> Vec<f64> {
        if self.multiples(&[1], 1).len() < 3 {
            let finer = [&[1, 2, 5][..], &[1, 3]].map(|digits| self.multiples(digits, 1));
            if finer[0].len() < 3 {
                let ends = [self.low, self.high].map(|end| 10f64.powf(end).min(f64::MAX));
                return round_values(ends[0], ends[1], most.min(5));
            }
            if let Some(values) = finer.into_iter().find(|values| values.len() <= most) {
                return values;
            }
        }
        let mut choices = [1, 2, 3, 5, 10, 20, 50, 100, 200, 500]
            .into_iter()
            .map(|stride| self.multiples(&[1], stride));
        choices
            .find(|values| values.len() <= most)
            .unwrap_or_default()
    }

    fn multiples(self, digits: &[i64], stride: i32) -> Vec<f64> {
        let exponents = (self.low.floor() as i32..=self.high.ceil() as i32)
            .filter(|exponent| exponent % stride == 0);
        let values = exponents
            .flat_map(|exponent| digits.iter().map(move |&digit| decimal(digit, exponent)));
        values
            .filter(|&x| (-1e-9..=1.0 + 1e-9).contains(&self.share(x)))
            .collect()
    }
}

/// The multiples of 1, 2 or 5 times a power of ten between two ends.
fn round_values(low: f64, high: f64, most: usize) -> Vec<f64> {
    let finest = ((high - low) / (most + 1) as f64)
        .max(f64::MIN_POSITIVE)
        .log10()
        .floor() as i32;
    let steps = (finest..finest + 3).flat_map(|exponent| [1, 2, 5].map(|digit| (digit, exponent)));
    let mut choices = steps.map(|(digit, exponent)| {
        let step = decimal(digit, exponent);
        let multiples = (low / step - 1e-9).ceil() as i64..=(high / step + 1e-9).floor() as i64;
        multiples
            .take(most + 1)
            .map(|k| decimal(k * digit, exponent))
            .collect::<Vec<f64>>()
    });
    choices
        .find(|values| values.len() <= most)
        .unwrap_or_default()
}

/// The float nearest to digits times 10^exponent, which a product of floats can miss.
fn decimal(digits: i64, exponent: i32) -> f64 {
    format!("{digits}e{exponent}").parse().unwrap_or(f64::NAN)
}

fn power_of_ten(exponent: i32) -> String {
    const RAISED: [char; 10] = ['⁰', '¹', '²', '³', '⁴', '⁵', '⁶', '⁷', '⁸', '⁹'];
    let raised = |c: char| c.to_digit(10).map_or('⁻', |digit| RAISED[digit as usize]);
    "10".chars()
        .chain(exponent.to_string().chars().map(raised))
        .collect()
}
