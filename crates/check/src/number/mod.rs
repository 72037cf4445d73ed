//! Interval arithmetic (Moore, *Interval Analysis*, 1966), over any type of ends that rounds in a chosen direction.
//!
//! An interval holds one real number. An end may be infinite, but only on its own side, and is never NaN.

mod big;
mod double;
#[cfg(test)]
mod tests;

use std::borrow::Borrow;
use std::ops::{Add, Div, Mul, Neg, Sub};

use Round::{Down, Up};
pub use big::Big;

/// The last precision of the bounds. It holds any sum of f64 exactly.
pub type Finest = Big<2200>;

/// Enough bits for sums of products of a few f64 to be exact. A number is only as long as it needs to be.
pub type Exact = Big<65_536>;

#[derive(Clone, Copy, PartialEq)]
pub enum Round {
    Down,
    Up,
}

/// An end of an interval. A rounded result is on the stated side of the true one, and 0 times anything is 0.
pub trait End: Clone + PartialOrd + Neg<Output = Self> + Send + Sync {
    const BITS: u64;
    /// About how many times as long as with f64 an operation takes.
    const COST: f64;
    const ZERO: Self;
    fn from_f64(value: f64) -> Self;
    fn to_f64(&self, round: Round) -> f64;
    fn add(&self, other: &Self, round: Round) -> Self;
    fn mul(&self, other: &Self, round: Round) -> Self;
    /// The divisor is above 0.
    fn div(&self, other: &Self, round: Round) -> Self;
    /// The number is 0 or above.
    fn sqrt(&self, round: Round) -> Self;
    fn exp(x: &Interval<Self>) -> Interval<Self>;
}

#[derive(Clone, Debug)]
pub struct Interval<T> {
    pub lo: T,
    pub hi: T,
}

pub fn point<T: End>(value: f64) -> Interval<T> {
    Interval::between(value, value)
}

fn greater<T: End>(a: &T, b: &T) -> T {
    if a > b { a.clone() } else { b.clone() }
}

impl<T: End> Interval<T> {
    pub const ZERO: Self = Self {
        lo: T::ZERO,
        hi: T::ZERO,
    };

    pub fn between(lo: f64, hi: f64) -> Self {
        Self {
            lo: T::from_f64(lo),
            hi: T::from_f64(hi),
        }
    }

    pub fn to_f64(&self) -> Interval<f64> {
        Interval {
            lo: self.lo.to_f64(Down),
            hi: self.hi.to_f64(Up),
        }
    }

    pub fn is_zero(&self) -> bool {
        self.lo == T::ZERO && self.hi == T::ZERO
    }

    pub fn is_positive(&self) -> bool {
        self.lo > T::ZERO
    }

    /// Whether the number is at most the other, if the intervals decide that.
    pub fn at_most(&self, other: &Self) -> Option<bool> {
        (self.hi <= other.lo || self.lo > other.hi).then(|| self.hi <= other.lo)
    }

    pub fn max(&self, other: &Self) -> Self {
        Self {
            lo: greater(&self.lo, &other.lo),
            hi: greater(&self.hi, &other.hi),
        }
    }

    pub fn positive_part(&self) -> Self {
        self.max(&Self::ZERO)
    }

    pub fn abs(&self) -> Self {
        self.max(&-self).positive_part()
    }

    pub fn square(&self) -> Self {
        let Self { lo, hi } = self.abs();
        Self {
            lo: lo.mul(&lo, Down),
            hi: hi.mul(&hi, Up),
        }
        .positive_part()
    }

    pub fn power(&self, degree: u32) -> Self {
        match degree {
            0 => point(1.0),
            1 => self.clone(),
            _ if degree.is_multiple_of(2) => self.power(degree / 2).square(),
            _ => self.power(degree - 1) * self,
        }
    }

    /// The root of the positive part.
    pub fn sqrt(&self) -> Self {
        let Self { lo, hi } = self.positive_part();
        Self {
            lo: lo.sqrt(Down),
            hi: hi.sqrt(Up),
        }
    }

    pub fn exp(&self) -> Self {
        T::exp(self)
    }

    /// e^x - 1 for |x| <= 1. It is x t_2, where t_k = 1 + x t_(k+1) / k, and every t_k is between 0 and 2.
    /// So the number of terms decides only the width.
    fn exp_minus_one(&self) -> Self {
        let size = self.abs().hi.to_f64(Up).min(1.0);
        let (mut terms, mut bits) = (2.0, 0.0);
        while bits < T::BITS as f64 {
            bits += (terms / size).log2();
            terms += 1.0;
        }
        let step = |tail, k: u32| self * tail / point(k.into()) + point(1.0);
        self * (2..=terms as u32).rev().fold(Self::between(0.0, 2.0), step)
    }

    pub fn tanh(&self) -> Self {
        let twice = self + self;
        if twice.abs().hi <= T::from_f64(1.0) {
            let excess = twice.exp_minus_one();
            &excess / (&excess + point(2.0))
        } else {
            point(1.0) - point(2.0) / (twice.exp() + point(1.0))
        }
    }

    fn plus(&self, other: &Self) -> Self {
        Self {
            lo: self.lo.add(&other.lo, Down),
            hi: self.hi.add(&other.hi, Up),
        }
    }

    fn minus(&self, other: &Self) -> Self {
        self.plus(&-other)
    }

    fn times(&self, other: &Self) -> Self {
        let scaled = |least: &T, most: &T| Self {
            lo: self
                .lo
                .mul(if self.lo >= T::ZERO { least } else { most }, Down),
            hi: self
                .hi
                .mul(if self.hi >= T::ZERO { most } else { least }, Up),
        };
        if other.lo >= T::ZERO {
            scaled(&other.lo, &other.hi)
        } else if other.hi <= T::ZERO {
            -&scaled(&-other.hi.clone(), &-other.lo.clone())
        } else {
            let (above, below) = (
                scaled(&T::ZERO, &other.hi),
                scaled(&T::ZERO, &-other.lo.clone()),
            );
            Self {
                lo: -greater(&-above.lo, &below.hi),
                hi: greater(&above.hi, &-below.lo),
            }
        }
    }

    /// The whole line, unless the divisor is surely above 0.
    fn over(&self, other: &Self) -> Self {
        if !other.is_positive() {
            return Self::between(f64::NEG_INFINITY, f64::INFINITY);
        }
        Self {
            lo: self.lo.div(
                if self.lo >= T::ZERO {
                    &other.hi
                } else {
                    &other.lo
                },
                Down,
            ),
            hi: self.hi.div(
                if self.hi >= T::ZERO {
                    &other.lo
                } else {
                    &other.hi
                },
                Up,
            ),
        }
    }
}

impl<T: End> Neg for &Interval<T> {
    type Output = Interval<T>;
    fn neg(self) -> Interval<T> {
        Interval {
            lo: -self.hi.clone(),
            hi: -self.lo.clone(),
        }
    }
}

/// Lets each side of an operator be an interval or a reference to one.
macro_rules! operators {
    ($($name:ident $method:ident $by:ident),*) => {$(
        operators!($name $method $by for Interval<T>);
        operators!($name $method $by for &Interval<T>);
    )*};
    ($name:ident $method:ident $by:ident for $left:ty) => {
        impl<T: End, Right: Borrow<Interval<T>>> $name<Right> for $left {
            type Output = Interval<T>;
            fn $method(self, other: Right) -> Interval<T> {
                self.$by(other.borrow())
            }
        }
    };
}
operators!(Add add plus, Sub sub minus, Mul mul times, Div div over);

/// Adds as a balanced tree does, so that a term passes through about log n roundings.
pub fn pairwise<S>(terms: impl IntoIterator<Item = S>, add: impl Fn(S, S) -> S) -> Option<S> {
    let mut subtotals = Vec::new();
    for (index, mut term) in terms.into_iter().enumerate() {
        for _ in 0..index.trailing_ones() {
            term = add(subtotals.pop()?, term);
        }
        subtotals.push(term);
    }
    subtotals.into_iter().rev().reduce(add)
}

pub fn sum<T: End>(terms: impl IntoIterator<Item = Interval<T>>) -> Interval<T> {
    pairwise(terms, |a, b| a + b).unwrap_or(Interval::ZERO)
}
