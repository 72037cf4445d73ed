//! f64 as the end of an interval. IEEE 754 rounds to nearest, so the true result is short of the next f64.

use super::interval::Round::{self, Down, Up};
use super::interval::{End, Interval, Term};

/// 2^exponent, from -1022 to 1023.
pub fn power_of_two(exponent: i64) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

#[inline]
fn bound(nearest: f64, is_bound: bool, round: Round) -> f64 {
    match round {
        _ if is_bound => nearest,
        Down => nearest.next_down(),
        Up => nearest.next_up(),
    }
}

/// a + b less their rounded sum, exactly, by Knuth's two-sum. It is not finite after an overflow.
#[inline]
fn lost(a: f64, b: f64) -> f64 {
    let share = (a + b) - a;
    (a - ((a + b) - share)) + (b - share)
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

    #[inline]
    fn add(&self, other: &Self, round: Round) -> Self {
        let lost = lost(*self, *other);
        let excess = if round == Up { -lost } else { lost };
        bound(self + other, excess >= 0.0 && excess.is_finite(), round)
    }

    #[inline]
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

    #[inline]
    fn exp(x: &Interval<Self>) -> Interval<Self> {
        let lo = exp(x.lo.clamp(-700.0, 700.0), -2.0 * f64::EPSILON);
        let hi = exp(x.hi.clamp(-700.0, 700.0), 2.0 * f64::EPSILON);
        Interval {
            lo: if x.lo < -700.0 { 0.0 } else { lo },
            hi: if x.hi > 700.0 { f64::INFINITY } else { hi },
        }
    }

    /// Lemma 2: a compensated sum, with one bound on all of its roundings.
    #[inline]
    fn total(term: Term, pairs: impl Iterator<Item = (f64, f64)>) -> Interval<Self> {
        let [mut sum, mut losses, mut size, mut n] = [0.0; 4];
        for (x, z) in pairs {
            let (term, is_exactly_zero) = match term {
                Term::Product => (x * z, x == 0.0 || z == 0.0),
                Term::Distance => ((x - z).abs(), x == z),
                Term::SquaredDistance => ((x - z) * (x - z), x == z),
            };
            losses += lost(sum, term);
            sum += term;
            size += term.abs();
            n += f64::from(!is_exactly_zero);
        }
        sum += losses;
        let radius = (3.0 + n * n * f64::EPSILON) * f64::EPSILON * size + n * f64::MIN_POSITIVE;
        if !(sum + radius).is_finite() {
            return Interval::new(f64::NEG_INFINITY, f64::INFINITY);
        }
        Interval::new(sum - radius, sum + radius)
    }

    fn combine(c: &[f64], x: &[Interval<Self>]) -> Interval<Self> {
        let terms = || c.iter().zip(x);
        let least = terms().map(|(&c, x)| (c, if c > 0.0 { x.lo } else { x.hi }));
        let most = terms().map(|(&c, x)| (c, if c > 0.0 { x.hi } else { x.lo }));
        let lo = Self::total(Term::Product, least).lo;
        Interval::new(lo, Self::total(Term::Product, most).hi)
    }
}

/// Lemma 4: for |x| <= 700, e^x = 2^k e^r, and the series is within 4 u of e^r. `error` is 4 u or -4 u.
#[inline]
fn exp(x: f64, error: f64) -> f64 {
    // ln 2 is HEAD + TAIL, and HEAD has 32 bits.
    const HEAD: f64 = 0.693_147_180_369_123_8;
    const TAIL: f64 = 1.908_214_929_270_587_7e-10;
    let k = (x * std::f64::consts::LOG2_E + 1024.5) as i64 - 1024;
    let r = (x - k as f64 * HEAD) - k as f64 * TAIL;
    let series = (1..15).rfold(1.0, |tail, j| 1.0 + r * (1.0 / f64::from(j)) * tail);
    bound(series + error, false, if error > 0.0 { Up } else { Down }) * power_of_two(k)
}
