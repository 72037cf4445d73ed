//! f64 as the end of an interval. IEEE 754 rounds to nearest, so the true result is short of the next f64.

use std::iter::zip;

use super::interval::Round::{self, Down, Up};
use super::interval::{End, Interval, Term, sum};
use super::rows::{Others, Sparse};

/// Added to a size, it covers what a term can lose to underflow.
const TINY: f64 = 1e-290;

/// 2^exponent, from -1022 to 1023.
pub fn power_of_two(exponent: i64) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

fn bound(nearest: f64, is_bound: bool, round: Round) -> f64 {
    match round {
        _ if is_bound => nearest,
        Down => nearest.next_down(),
        Up => nearest.next_up(),
    }
}

impl End for f64 {
    const BITS: u64 = 53;
    const ZERO: Self = 0.0;

    fn from_f64(value: f64) -> Self {
        value
    }

    fn to_f64(&self, _: Round) -> f64 {
        *self
    }

    /// Knuth's two-sum gives what the rounding lost, exactly. That is not finite after an overflow.
    fn add(&self, other: &Self, round: Round) -> Self {
        let share = (self + other) - self;
        let lost = (self - ((self + other) - share)) + (other - share);
        let excess = if round == Up { -lost } else { lost };
        bound(self + other, excess >= 0.0 && excess.is_finite(), round)
    }

    fn mul(&self, other: &Self, round: Round) -> Self {
        let is_zero = *self == 0.0 || *other == 0.0;
        bound(if is_zero { 0.0 } else { self * other }, is_zero, round)
    }

    fn div(&self, other: &Self, round: Round) -> Self {
        bound(self / other, *self == 0.0, round)
    }

    fn sqrt(&self, round: Round) -> Self {
        bound(f64::sqrt(*self), *self == 0.0, round)
    }

    fn exp(x: &Interval<Self>) -> Interval<Self> {
        let [lo, hi] = [x.lo, x.hi].map(|end| end.clamp(-700.0, 700.0));
        let [least, most] = exp(lo, hi - lo);
        let most = match hi - lo {
            _ if x.hi > 700.0 => f64::INFINITY,
            ..=1e-9 => most,
            _ => exp(hi, 0.0)[1],
        };
        Interval::new(if x.lo < -700.0 { 0.0 } else { least }, most)
    }

    fn totals(term: Term, x: &Sparse<f64>, others: &Others) -> Vec<Interval<Self>> {
        let sums = match term {
            Term::Product => others.sums(x, 0.0, |sum, x, z| *sum += x * z),
            Term::SquaredProduct => others.sums(x, 0.0, |sum, x, z| *sum += (x * z) * (x * z)),
            Term::Distance => others.sums(x, 0.0, |sum, x, z| *sum += (x - z).abs()),
            Term::SquaredDistance => others.sums(x, 0.0, |sum, x, z| *sum += (x - z) * (x - z)),
        };
        let n = match term {
            Term::Product | Term::SquaredProduct => x.len(),
            Term::Distance | Term::SquaredDistance => x.len() + others.longest,
        };
        let sizes = match term {
            Term::Product => others.sums(x, 0.0, |size, x, z| *size += size_of_product(x, z)),
            _ => sums.iter().map(|sum| sum + n as f64 * TINY).collect(),
        };
        Vec::from_iter(zip(sums, sizes).map(|(sum, size)| around(sum, size, n)))
    }

    /// In blocks, which keep Lemma 2's bound small.
    fn combine(c: &[f64], x: &[Interval<Self>]) -> Interval<Self> {
        sum(zip(c.chunks(16), x.chunks(16)).map(|(c, x)| {
            let [mut lo, mut hi, mut size] = [0.0; 3];
            for (&c, x) in zip(c, x) {
                lo += c * if c > 0.0 { x.lo } else { x.hi };
                hi += c * if c > 0.0 { x.hi } else { x.lo };
                size += size_of_product(c, x.hi.max(-x.lo));
            }
            Interval::new(around(lo, size, c.len()).lo, around(hi, size, c.len()).hi)
        }))
    }
}

fn size_of_product(x: f64, z: f64) -> f64 {
    (x * z).abs() + if x == 0.0 || z == 0.0 { 0.0 } else { TINY }
}

/// Lemma 2: the true value of a floating sum of at most n terms other than 0, whose magnitudes sum to `size`.
fn around(sum: f64, size: f64, n: usize) -> Interval<f64> {
    let radius = (n as f64 + 4.0) * (0.51 * f64::EPSILON) * size;
    if !(sum + radius).is_finite() {
        return Interval::new(f64::NEG_INFINITY, f64::INFINITY);
    }
    Interval::new(sum - radius, sum + radius)
}

/// Lemma 4: for |x| <= 700, a number below e^x, and one above e^(x + width) if the width is at most 1e-9.
fn exp(x: f64, width: f64) -> [f64; 2] {
    // ln 2 is HEAD + TAIL, and HEAD has 32 bits.
    const HEAD: f64 = 0.693_147_180_369_123_8;
    const TAIL: f64 = 1.908_214_929_270_587_7e-10;
    const ERROR: f64 = 2.5 * f64::EPSILON;
    let k = (x * std::f64::consts::LOG2_E + 1024.5) as i64 - 1024;
    let r = (x - k as f64 * HEAD) - k as f64 * TAIL;
    let step = |tail: f64, j: i32| 1.0 + r * r * (1.0 / f64::from(j * (j - 1))) * tail;
    let cosh = [14, 12, 10, 8, 6, 4, 2].into_iter().fold(1.0, step);
    let sinh = [13, 11, 9, 7, 5, 3].into_iter().fold(1.0, step) * r;
    [-ERROR, ERROR + 1.5 * width].map(|error| (cosh + sinh + error) * power_of_two(k))
}
