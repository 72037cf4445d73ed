//! Interval arithmetic, over any type of ends that rounds in a chosen direction (Lemma 1).
//!
//! An interval holds one real number. An end may be infinite, but only on its own side, and is never NaN.

use std::borrow::Borrow;
use std::ops::{Add, Div, Mul, Neg, Sub};

use super::rows::{Others, Sparse};
use Round::{Down, Up};

#[derive(Clone, Copy, PartialEq)]
pub enum Round {
    Down,
    Up,
}

/// What a pair of numbers (x, z) adds to a sum.
#[derive(Clone, Copy)]
pub enum Term {
    Product,
    SquaredProduct,
    Distance,
    SquaredDistance,
}

/// An end of an interval. A rounded result is on the stated side of the true one, and 0 times anything is 0.
pub trait End: Clone + PartialOrd + Neg<Output = Self> + Send + Sync {
    const BITS: u64;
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

    /// The term's sum over the columns of x and z, where z is each of the others, and then x.
    fn totals(term: Term, x: &Sparse<f64>, others: &Others) -> Vec<Interval<Self>> {
        others.sums(x, Interval::ZERO, |sum, x, z| match term {
            Term::Product | Term::SquaredProduct if x == 0.0 || z == 0.0 => {}
            Term::Product => *sum = point(x) * point(z) + &*sum,
            Term::SquaredProduct => *sum = (point(x) * point(z)).square() + &*sum,
            Term::Distance => *sum = (point(x) - point(z)).abs() + &*sum,
            Term::SquaredDistance => *sum = (point(x) - point(z)).square() + &*sum,
        })
    }

    /// The sum of c_k x_k.
    fn combine(c: &[f64], x: &[Interval<Self>]) -> Interval<Self> {
        sum(c.iter().zip(x).map(|(&c, x)| x * point(c)))
    }
}

#[derive(Clone, Debug)]
pub struct Interval<T> {
    pub lo: T,
    pub hi: T,
}

pub fn point<T: End>(value: f64) -> Interval<T> {
    Interval::between(value, value)
}

/// Adds as a balanced tree does, so that a term passes through about log n roundings.
pub fn sum<T: End>(terms: impl IntoIterator<Item = Interval<T>>) -> Interval<T> {
    let mut subtotals = Vec::new();
    for (index, mut term) in terms.into_iter().enumerate() {
        for _ in 0..index.trailing_ones() {
            term = term + subtotals.pop().expect("each bit has its subtotal");
        }
        subtotals.push(term);
    }
    subtotals.iter().rfold(Interval::ZERO, Add::add)
}

fn greater<T: End>(a: &T, b: &T) -> T {
    if a > b { a.clone() } else { b.clone() }
}

impl<T: End> Interval<T> {
    pub const ZERO: Self = Self::new(T::ZERO, T::ZERO);

    pub const fn new(lo: T, hi: T) -> Self {
        Self { lo, hi }
    }

    pub fn between(lo: f64, hi: f64) -> Self {
        Self::new(T::from_f64(lo), T::from_f64(hi))
    }

    pub fn to_f64(&self) -> Interval<f64> {
        Interval::new(self.lo.to_f64(Down), self.hi.to_f64(Up))
    }

    pub fn is_zero(&self) -> bool {
        self.lo == T::ZERO && self.hi == T::ZERO
    }

    pub fn is_positive(&self) -> bool {
        self.lo > T::ZERO
    }

    pub fn is_surely_at_most(&self, other: &Self) -> bool {
        self.hi <= other.lo
    }

    pub fn max(&self, other: &Self) -> Self {
        Self::new(greater(&self.lo, &other.lo), greater(&self.hi, &other.hi))
    }

    pub fn min(&self, other: &Self) -> Self {
        -&(-self).max(&-other)
    }

    pub fn positive_part(&self) -> Self {
        self.max(&Self::ZERO)
    }

    pub fn abs(&self) -> Self {
        self.max(&-self).positive_part()
    }

    pub fn square(&self) -> Self {
        let Self { lo, hi } = self.abs();
        Self::new(lo.mul(&lo, Down), hi.mul(&hi, Up)).positive_part()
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
        Self::new(lo.sqrt(Down), hi.sqrt(Up))
    }

    /// e^x - 1 for |x| <= 1, by Lemma 3. The number of terms decides only the width.
    pub(super) fn exp_minus_one(&self) -> Self {
        let size = self.abs().hi.to_f64(Up).min(1.0);
        let mut terms = 2;
        let mut bits = 0.0;
        while bits < T::BITS as f64 {
            bits += (f64::from(terms) / size).log2();
            terms += 1;
        }
        let step = |tail, k: u32| self * tail / point(k.into()) + point(1.0);
        self * (2..=terms).rfold(Self::between(0.0, 2.0), step)
    }

    pub fn tanh(&self) -> Self {
        let twice = self + self;
        if !twice.abs().is_surely_at_most(&point(1.0)) {
            return point(1.0) - point(2.0) / (T::exp(&twice) + point(1.0));
        }
        let excess = twice.exp_minus_one();
        &excess / (&excess + point(2.0))
    }

    fn plus(&self, other: &Self) -> Self {
        Self::new(self.lo.add(&other.lo, Down), self.hi.add(&other.hi, Up))
    }

    fn minus(&self, other: &Self) -> Self {
        self.plus(&-other)
    }

    fn times(&self, other: &Self) -> Self {
        if other.lo >= T::ZERO {
            let [for_lo, for_hi] = self.ends_by_sign(&other.lo, &other.hi);
            return Self::new(self.lo.mul(for_lo, Down), self.hi.mul(for_hi, Up));
        } else if other.hi <= T::ZERO {
            return -&self.times(&-other);
        }
        let above = self.times(&other.positive_part());
        let below = self.times(&other.min(&Self::ZERO));
        Self::new(above.min(&below).lo, above.max(&below).hi)
    }

    /// The whole line, unless the divisor is surely above 0.
    fn over(&self, other: &Self) -> Self {
        if !other.is_positive() {
            return Self::between(f64::NEG_INFINITY, f64::INFINITY);
        }
        let [for_lo, for_hi] = self.ends_by_sign(&other.hi, &other.lo);
        Self::new(self.lo.div(for_lo, Down), self.hi.div(for_hi, Up))
    }

    /// For each end, the operand that moves it outwards, given those that would shrink it and grow it.
    fn ends_by_sign<'a>(&self, shrinks: &'a T, grows: &'a T) -> [&'a T; 2] {
        let for_lo = if self.lo >= T::ZERO { shrinks } else { grows };
        let for_hi = if self.hi >= T::ZERO { grows } else { shrinks };
        [for_lo, for_hi]
    }
}

impl<T: End> Neg for &Interval<T> {
    type Output = Interval<T>;
    fn neg(self) -> Interval<T> {
        Interval::new(-self.hi.clone(), -self.lo.clone())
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
