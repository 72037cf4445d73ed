//! Numbers as the sum of two f64, with about 32 digits (Dekker, *A floating-point technique for extending the
//! available precision*, 1971), and sums that keep as many.
//!
//! No bound is taken from the literature: what each operation drops is itself computed, and becomes its error.

use std::ops::Neg;
use std::sync::LazyLock;

use super::ball::{Ball, Midpoint};
use super::compensated::{two_product, two_sum};
use super::rounding::{TINY, UNIT, roundings};

/// `high` is the f64 nearest to the sum of the two.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct DoubleDouble {
    pub(super) high: f64,
    pub(super) low: f64,
}

pub type WideBall = Ball<DoubleDouble>;

impl DoubleDouble {
    #[inline]
    fn of_sum(a: f64, b: f64) -> Self {
        let (high, low) = two_sum(a, b);
        Self { high, low }
    }
}

impl From<f64> for DoubleDouble {
    #[inline]
    fn from(high: f64) -> Self {
        Self { high, low: 0.0 }
    }
}

impl Neg for DoubleDouble {
    type Output = Self;

    #[inline]
    fn neg(self) -> Self {
        Self {
            high: -self.high,
            low: -self.low,
        }
    }
}

impl Midpoint for DoubleDouble {
    #[inline]
    fn plus(self, other: Self) -> (Self, f64) {
        let (high, carry) = two_sum(self.high, other.high);
        let (low, dropped) = two_sum(self.low, other.low);
        let (low, also_dropped) = two_sum(carry, low);
        (Self::of_sum(high, low), dropped.abs() + also_dropped.abs())
    }

    #[inline]
    fn times(self, other: Self) -> (Self, f64) {
        let (high, carry, underflow) = two_product(self.high, other.high);
        if self.low == 0.0 && other.low == 0.0 {
            return (Self::of_sum(high, carry), underflow);
        }
        if other.low == 0.0 && other.high.abs() == 1.0 {
            return (
                Self {
                    high,
                    low: self.low * other.high,
                },
                0.0,
            );
        }
        let a = self.high * other.low;
        let b = self.low * other.high;
        let dropped = 4.0 * UNIT * (a.abs() + b.abs() + carry.abs()) + (self.low * other.low).abs();
        (
            Self::of_sum(high, carry + (a + b)),
            dropped + underflow + TINY,
        )
    }

    #[inline]
    fn rounded(self) -> (f64, f64) {
        (self.high, self.low.abs())
    }

    /// exp(n + k / STEPS + r), with the first two factors from tables and |r| <= 1 / (2 STEPS).
    fn exp(self) -> WideBall {
        const STEPS: f64 = 1024.0;
        static WHOLE: LazyLock<Vec<WideBall>> =
            LazyLock::new(|| (-800..=800).map(|n| by_squaring(n.into())).collect());
        static PARTS: LazyLock<Vec<WideBall>> = LazyLock::new(|| {
            (0..=1024)
                .map(|k| series((f64::from(k - 512) / STEPS).into(), 26))
                .collect()
        });
        let whole = self.high.round();
        let part = ((self.high - whole) * STEPS).round();
        let rest = WideBall {
            mid: self,
            radius: 0.0,
        } - (whole + part / STEPS);
        series(rest, 8) * PARTS[(part + 512.0) as usize] * WHOLE[(whole + 800.0) as usize]
    }
}

/// Taylor's series of exp to this degree. For |x| <= 1, the rest is at most twice its first term.
fn series(x: WideBall, degree: usize) -> WideBall {
    static INVERSE_FACTORIALS: LazyLock<Vec<WideBall>> = LazyLock::new(|| {
        let next =
            |term: &mut WideBall, k: u32| Some(std::mem::replace(term, *term / f64::from(k)));
        (1..30).scan(WideBall::from(1.0), next).collect()
    });
    let rest = WideBall::from(0.0).widened(2.0 * INVERSE_FACTORIALS[degree + 1].upper());
    INVERSE_FACTORIALS[..=degree]
        .iter()
        .rev()
        .fold(rest, |sum, &coefficient| sum * x + coefficient)
}

fn by_squaring(whole: f64) -> WideBall {
    let halvings = (2.0 * whole.abs() + 1.0).log2().ceil() as i32;
    (0..halvings).fold(
        series((whole / 2f64.powi(halvings)).into(), 26),
        |power, _| power * power,
    )
}

/// A compensated sum that knows its error.
#[derive(Debug, Clone, Copy, Default)]
pub struct BallSum {
    high: f64,
    low: f64,
    /// Every value that `low` has had, in magnitude: each was rounded by at most u of that.
    low_sizes: f64,
    radii: f64,
}

impl BallSum {
    pub fn of(terms: impl IntoIterator<Item = Ball>) -> Ball {
        let mut total = Self::default();
        for term in terms {
            total.add(term);
        }
        total.wide().narrow()
    }

    #[inline]
    pub fn add(&mut self, term: Ball) {
        let (high, carry) = two_sum(self.high, term.mid);
        self.high = high;
        self.add_low(carry);
        self.radii += term.radius;
    }

    #[inline]
    pub fn add_product(&mut self, a: f64, b: f64) {
        let (product, lost, underflow) = two_product(a, b);
        self.add(Ball::new(product, underflow));
        self.add_low(lost);
    }

    #[inline]
    fn add_low(&mut self, term: f64) {
        self.low += term;
        self.low_sizes += if term == 0.0 { 0.0 } else { self.low.abs() };
    }

    /// For up to 10^12 terms, whose radii were themselves summed with rounding.
    pub fn wide(self) -> WideBall {
        let of_low = if self.low_sizes == 0.0 {
            0.0
        } else {
            roundings(1) * self.low_sizes + TINY
        };
        WideBall {
            mid: DoubleDouble::of_sum(self.high, self.low),
            radius: 1.001 * self.radii + of_low,
        }
    }
}
