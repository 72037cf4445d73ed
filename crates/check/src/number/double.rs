//! f64 as the end of an interval. IEEE 754 rounds to nearest, so the true result is short of the next f64.

use super::{End, Interval, Round};

/// 2^exponent, from -1022 to 1023.
pub fn power_of_two(exponent: i64) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

fn outwards(nearest: f64, round: Round) -> f64 {
    if round == Round::Up {
        nearest.next_up()
    } else {
        nearest.next_down()
    }
}

impl End for f64 {
    const BITS: u64 = 53;
    const COST: f64 = 1.0;
    const ZERO: Self = 0.0;

    fn from_f64(value: f64) -> Self {
        value
    }

    fn to_f64(&self, _: Round) -> f64 {
        *self
    }

    /// Knuth's two-sum gives the rounding error exactly, or NaN after an overflow.
    #[inline]
    fn add(&self, other: &Self, round: Round) -> Self {
        let sum = self + other;
        let share = sum - self;
        let error = (self - (sum - share)) + (other - share);
        let is_bound = if round == Round::Up {
            error <= 0.0
        } else {
            error >= 0.0
        };
        if is_bound && error.is_finite() {
            sum
        } else {
            outwards(sum, round)
        }
    }

    #[inline]
    fn mul(&self, other: &Self, round: Round) -> Self {
        if *self == 0.0 || *other == 0.0 {
            0.0
        } else {
            outwards(self * other, round)
        }
    }

    fn div(&self, other: &Self, round: Round) -> Self {
        if *self == 0.0 {
            0.0
        } else {
            outwards(self / other, round)
        }
    }

    fn sqrt(&self, round: Round) -> Self {
        if *self == 0.0 {
            0.0
        } else {
            outwards(f64::sqrt(*self), round)
        }
    }

    fn exp(x: &Interval<Self>) -> Interval<Self> {
        Interval {
            lo: if x.lo < -700.0 {
                0.0
            } else {
                exp(x.lo.min(700.0), Round::Down)
            },
            hi: if x.hi > 700.0 {
                f64::INFINITY
            } else {
                exp(x.hi.max(-700.0), Round::Up)
            },
        }
    }
}

/// A bound on e^x = 2^k e^r for |x| <= 700, where r = x - k ln 2 and |r| < 0.35. With u = 2^-53:
///
/// - `HEAD` has 32 bits, so x - k `HEAD` is exact. Then r is off by less than 0.26 u, and e^r by 0.4 u.
/// - The series after 15 terms is off by less than 0.01 u.
/// - Horner's step j rounds a sum below 2, by u, and twice a product below 0.5 / j, by u / j. It passes on 0.35 / j of
///   the error so far. That makes less than 2.7 u.
///
/// So 4 u covers all three.
fn exp(x: f64, round: Round) -> f64 {
    const HEAD: f64 = 0.693_147_180_369_123_8;
    const TAIL: f64 = 1.908_214_929_270_587_7e-10;
    let k = (x * std::f64::consts::LOG2_E).round();
    let r = (x - k * HEAD) - k * TAIL;
    let series = (1..=14)
        .rev()
        .fold(1.0, |tail, j| 1.0 + r / f64::from(j) * tail);
    let error = if round == Round::Up {
        2.0 * f64::EPSILON
    } else {
        -2.0 * f64::EPSILON
    };
    End::add(&series, &error, round) * power_of_two(k as i64)
}
