//! Midpoint-radius arithmetic (Rump, *Verification methods*, Acta Numerica 19, 2010).
//!
//! A ball holds every number within its radius of its midpoint, and an operation's ball holds the exact result for any
//! numbers of its operands. No rounding mode is switched: the error of a midpoint is measured exactly, and a radius is
//! made larger by more than its own few roundings. What is exact stays exact. After an overflow, the ends are infinite.

use std::ops::{Add, Div, Mul, Neg, Sub};

use super::compensated::{two_product, two_sum};
use super::rounding::{TINY, UNIT, compounded};

/// At least the exact value of up to a dozen operations on numbers that are not negative, barring underflow.
#[inline]
fn up(radius: f64) -> f64 {
    radius * (1.0 + 16.0 * UNIT)
}

/// A format for midpoints. Each operation also gives a bound on its error.
pub trait Midpoint: Copy + Neg<Output = Self> + From<f64> {
    fn plus(self, other: Self) -> (Self, f64);
    fn times(self, other: Self) -> (Self, f64);
    /// The nearest f64.
    fn rounded(self) -> (f64, f64);
    /// For magnitudes up to 800.
    fn exp(self) -> Ball<Self>;
}

impl Midpoint for f64 {
    #[inline]
    fn plus(self, other: Self) -> (Self, f64) {
        let (sum, lost) = two_sum(self, other);
        (sum, lost.abs())
    }

    #[inline]
    fn times(self, other: Self) -> (Self, f64) {
        let (product, lost, underflow) = two_product(self, other);
        (product, lost.abs() + underflow)
    }

    #[inline]
    fn rounded(self) -> (f64, f64) {
        (self, 0.0)
    }

    fn exp(self) -> Ball {
        Ball::of_library(libm::exp(self)).widened(TINY)
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Ball<M = f64> {
    pub mid: M,
    pub radius: f64,
}

impl<M: Midpoint> From<f64> for Ball<M> {
    #[inline]
    fn from(exact: f64) -> Self {
        Self {
            mid: exact.into(),
            radius: 0.0,
        }
    }
}

impl Ball {
    pub fn new(mid: f64, radius: f64) -> Self {
        Self { mid, radius }
    }

    pub fn exact(value: f64) -> Self {
        value.into()
    }

    /// A value of `libm`'s exp, log or tanh. It states an error of at most 2 units in the last place; this allows 4.
    pub fn of_library(value: f64) -> Self {
        Self::new(value, 8.0 * UNIT * value.abs())
    }

    /// The same ball in another format.
    #[inline]
    pub fn cast<M: Midpoint>(self) -> Ball<M> {
        Ball {
            mid: self.mid.into(),
            radius: self.radius,
        }
    }

    /// The lesser of a number of each, which moves no further than either does.
    pub fn min(self, other: Self) -> Self {
        match (self.upper() <= other.lower(), other.upper() <= self.lower()) {
            (true, _) => self,
            (_, true) => other,
            _ => Self::new(self.mid.min(other.mid), self.radius.max(other.radius)),
        }
    }

    /// The ball about `mid` that reaches down to `lower`.
    pub fn down_to(mid: f64, lower: f64) -> Self {
        Self::new(mid, (Self::exact(mid) - lower).magnitude())
    }

    /// The greater of 0 and a number of the ball.
    #[inline]
    pub fn positive_part(self) -> Self {
        if self.mid >= 0.0 {
            self
        } else {
            Self::new(0.0, self.upper().max(0.0))
        }
    }

    /// The radius over the midpoint.
    pub fn relative_radius(self) -> f64 {
        if self.radius == 0.0 {
            0.0
        } else {
            compounded(self.radius / self.mid.abs())
        }
    }
}

impl<M: Midpoint> Ball<M> {
    /// Every number from 0 to `upper`.
    pub fn up_to(upper: f64) -> Self {
        Self {
            mid: (upper.min(f64::MAX) / 2.0).into(),
            radius: up(upper / 2.0) + TINY,
        }
    }

    #[inline]
    pub fn widened(self, more: f64) -> Self {
        Self {
            mid: self.mid,
            radius: up(self.radius + more),
        }
    }

    #[inline]
    pub fn narrow(self) -> Ball {
        let (mid, lost) = self.mid.rounded();
        Ball {
            mid,
            radius: if lost == 0.0 {
                self.radius
            } else {
                up(self.radius + lost)
            },
        }
    }

    /// No number of the ball is above this. It is never NaN.
    #[inline]
    pub fn upper(self) -> f64 {
        let Ball { mid, radius } = self.narrow();
        let end = if radius == 0.0 {
            mid
        } else {
            (mid + radius).next_up()
        };
        if end.is_finite() && mid.is_finite() {
            end
        } else {
            f64::INFINITY
        }
    }

    #[inline]
    pub fn lower(self) -> f64 {
        -(-self).upper()
    }

    /// No number of the ball is further from 0.
    #[inline]
    pub fn magnitude(self) -> f64 {
        self.upper().max(-self.lower())
    }

    #[inline]
    pub fn is_zero(self) -> bool {
        self.radius == 0.0 && self.mid.rounded().0 == 0.0
    }

    pub fn powi(self, degree: u32) -> Self {
        let step = |power: Self, bit: u32| {
            if degree >> bit & 1 == 1 {
                power * power * self
            } else {
                power * power
            }
        };
        (0..degree.max(1).ilog2()).rev().fold(self, step)
    }

    /// Of the ball's numbers that are not negative. For any s > 0, |sqrt(a) - s| = |a - s^2| / (sqrt(a) + s).
    pub fn sqrt(self) -> Self {
        let first = self.mid.rounded().0.sqrt();
        if self.is_zero() {
            return self;
        } else if self.lower() <= 0.0 {
            return Self::up_to(up(self.upper().max(0.0).sqrt()));
        }
        let remainder = |root: M| {
            self - Self {
                mid: root,
                radius: 0.0,
            }
            .powi(2)
        };
        let mid = M::from(first)
            .plus((remainder(first.into()).mid.rounded().0 / (2.0 * first)).into())
            .0;
        Self {
            mid,
            radius: quotient_bound(remainder(mid).magnitude(), first),
        }
    }

    /// Within r <= 1 of the midpoint, the factor is within r (1 + r) of 1.
    pub fn exp(self) -> Self {
        if self.is_zero() {
            Self::from(1.0)
        } else if self.radius <= 1.0 && self.magnitude() <= 800.0 {
            let at_mid = self.mid.exp();
            at_mid.widened(at_mid.magnitude() * self.radius * (1.0 + self.radius) + TINY)
        } else {
            Self::up_to(Midpoint::exp(self.upper().clamp(-800.0, 800.0)).upper())
        }
    }

    /// Its slope is at most 1.
    pub fn tanh(self) -> Self {
        let Ball { mid, radius } = self.narrow();
        Ball::of_library(libm::tanh(mid))
            .widened(if self.is_zero() {
                0.0
            } else {
                (radius + TINY).min(2.0)
            })
            .cast()
    }
}

/// At least `a` over any number within a few roundings of `b`.
fn quotient_bound(a: f64, b: f64) -> f64 {
    if a == 0.0 { 0.0 } else { up(a / b) + TINY }
}

impl<M: Midpoint> Neg for Ball<M> {
    type Output = Self;

    #[inline]
    fn neg(self) -> Self {
        Self {
            mid: -self.mid,
            radius: self.radius,
        }
    }
}

impl<M: Midpoint, B: Into<Self>> Add<B> for Ball<M> {
    type Output = Self;

    #[inline]
    fn add(self, other: B) -> Self {
        let other = other.into();
        let (mid, lost) = self.mid.plus(other.mid);
        Self {
            mid,
            radius: up(self.radius + other.radius + lost),
        }
    }
}

impl<M: Midpoint, B: Into<Self>> Sub<B> for Ball<M> {
    type Output = Self;

    #[inline]
    fn sub(self, other: B) -> Self {
        self + -other.into()
    }
}

impl<M: Midpoint, B: Into<Self>> Mul<B> for Ball<M> {
    type Output = Self;

    #[inline]
    fn mul(self, other: B) -> Self {
        let other = other.into();
        let (mid, lost) = self.mid.times(other.mid);
        if self.is_zero() || other.is_zero() {
            return Self::from(0.0);
        } else if self.radius == 0.0 && other.radius == 0.0 {
            return Self {
                mid,
                radius: up(lost),
            };
        }
        let a = self.mid.rounded().0.abs();
        let b = other.mid.rounded().0.abs();
        Self {
            mid,
            radius: up(a * other.radius + (b + other.radius) * self.radius + lost) + TINY,
        }
    }
}

impl<M: Midpoint, B: Into<Self>> Div<B> for Ball<M> {
    type Output = Self;

    /// For any q, |a / b - q| = |a - q b| / |b|.
    fn div(self, other: B) -> Self {
        let other = other.into();
        let least = other.lower().max(-other.upper());
        let divisor = other.mid.rounded().0;
        if least <= 0.0 {
            return Self {
                mid: 0.0.into(),
                radius: f64::INFINITY,
            };
        }
        let remainder = |quotient: M| {
            self - other
                * Self {
                    mid: quotient,
                    radius: 0.0,
                }
        };
        let first = M::from(self.mid.rounded().0 / divisor);
        let mid = first
            .plus((remainder(first).mid.rounded().0 / divisor).into())
            .0;
        Self {
            mid,
            radius: quotient_bound(remainder(mid).magnitude(), least),
        }
    }
}
