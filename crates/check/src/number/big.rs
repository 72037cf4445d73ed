//! Binary numbers of many bits, as the ends of intervals. A result that fits is exact.

use std::cmp::Ordering;
use std::ops::Neg;

use num_bigint::{BigInt, Sign};

use super::double::power_of_two;
use super::{End, Interval, Round, point};

/// Magnitudes are from 2^-RANGE to 2^RANGE.
const RANGE: i64 = 1 << 40;
/// The exponent that stands for infinity. It is so far out of range that one operation cannot bring it back.
const INFINITE: i64 = 1 << 50;

/// mantissa 2^exponent. The mantissa is odd and has at most `BITS` bits, or both are 0.
#[derive(Clone, Debug, PartialEq)]
pub struct Big<const BITS: u64> {
    mantissa: BigInt,
    exponent: i64,
}

fn signum(value: &BigInt) -> i64 {
    i64::from(value.sign() == Sign::Plus) - i64::from(value.sign() == Sign::Minus)
}

/// An odd number without its last `count` bits. A shift rounds down.
fn shortened(odd: BigInt, count: i64, round: Round) -> BigInt {
    if count == 0 {
        odd
    } else {
        (odd >> count) + u32::from(round == Round::Up)
    }
}

impl<const BITS: u64> Big<BITS> {
    fn exactly(mantissa: BigInt, exponent: i64) -> Self {
        let Some(zeros) = mantissa.trailing_zeros() else {
            return Self::ZERO;
        };
        Self {
            mantissa: mantissa >> zeros,
            exponent: exponent + zeros as i64,
        }
    }

    fn rounded(mantissa: BigInt, exponent: i64, round: Round) -> Self {
        let Self { mantissa, exponent } = Self::exactly(mantissa, exponent);
        let excess = mantissa.bits().saturating_sub(BITS) as i64;
        let near = Self::exactly(shortened(mantissa, excess, round), exponent + excess);
        let unit = |exponent| Self {
            mantissa: signum(&near.mantissa).into(),
            exponent,
        };
        match near.top() {
            top if top > RANGE => unit(if near.grows(round) {
                INFINITE
            } else {
                RANGE - 1
            }),
            top if top < -RANGE && near.grows(round) => unit(-RANGE),
            top if top < -RANGE => Self::ZERO,
            _ => near,
        }
    }

    /// Rounds a number that lies strictly between `whole`, which has over `BITS` bits, and the next integer from 0.
    /// All such numbers round alike, so the one halfway stands for it.
    fn beyond(whole: BigInt, exponent: i64, round: Round) -> Self {
        Self::rounded(signum(&whole) + (whole << 1), exponent - 1, round)
    }

    /// The magnitude is below 2^top, and at least half of that unless it is 0.
    fn top(&self) -> i64 {
        self.exponent + self.mantissa.bits() as i64
    }

    /// Whether `round` is away from 0.
    fn grows(&self, round: Round) -> bool {
        (signum(&self.mantissa) > 0) == (round == Round::Up)
    }

    /// Both mantissas at the lesser exponent.
    fn aligned(&self, other: &Self) -> (BigInt, BigInt, i64) {
        let exponent = self.exponent.min(other.exponent);
        (
            &self.mantissa << (self.exponent - exponent),
            &other.mantissa << (other.exponent - exponent),
            exponent,
        )
    }
}

impl<const BITS: u64> PartialOrd for Big<BITS> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        let size = |number: &Self| {
            (
                signum(&number.mantissa),
                signum(&number.mantissa) * number.top(),
            )
        };
        Some(size(self).cmp(&size(other)).then_with(|| {
            let (left, right, _) = self.aligned(other);
            left.cmp(&right)
        }))
    }
}

impl<const BITS: u64> Neg for Big<BITS> {
    type Output = Self;
    fn neg(self) -> Self {
        Self {
            mantissa: -self.mantissa,
            exponent: self.exponent,
        }
    }
}

impl<const BITS: u64> End for Big<BITS> {
    const BITS: u64 = BITS;
    const COST: f64 = (50 + BITS * BITS / 8192) as f64;
    const ZERO: Self = Self {
        mantissa: BigInt::ZERO,
        exponent: 0,
    };

    fn from_f64(value: f64) -> Self {
        let (field, fraction) = (
            (value.to_bits() >> 52 & 0x7ff) as i64,
            (value.to_bits() & ((1 << 52) - 1)) as i64,
        );
        let (magnitude, exponent) = match field {
            0 => (fraction, -1074),
            0x7ff => (1, INFINITE),
            _ => (fraction + (1 << 52), field - 1075),
        };
        Self::exactly(
            (if value < 0.0 { -magnitude } else { magnitude }).into(),
            exponent,
        )
    }

    fn to_f64(&self, round: Round) -> f64 {
        if self.top() > 1024 {
            return signum(&self.mantissa) as f64
                * if self.grows(round) {
                    f64::INFINITY
                } else {
                    f64::MAX
                };
        }
        let exponent = self.exponent.max(self.top() - 53).max(-1074);
        let mantissa = shortened(self.mantissa.clone(), exponent - self.exponent, round);
        let mantissa = i64::try_from(mantissa).expect("it has at most 54 bits");
        mantissa as f64 * power_of_two(exponent / 2) * power_of_two(exponent - exponent / 2)
    }

    fn add(&self, other: &Self, round: Round) -> Self {
        let (large, small) = if self.top() >= other.top() {
            (self, other)
        } else {
            (other, self)
        };
        if *large == Self::ZERO || *small == Self::ZERO {
            return if *large == Self::ZERO {
                small.clone()
            } else {
                large.clone()
            };
        }
        // Of a term far below the other's last bit, only the sign matters.
        let negligible = large.top() - BITS as i64 - 2;
        let (left, right, exponent) = if small.top() < negligible {
            large.aligned(&Self {
                mantissa: signum(&small.mantissa).into(),
                exponent: negligible,
            })
        } else {
            large.aligned(small)
        };
        Self::rounded(left + right, exponent, round)
    }

    fn mul(&self, other: &Self, round: Round) -> Self {
        Self::rounded(
            &self.mantissa * &other.mantissa,
            self.exponent + other.exponent,
            round,
        )
    }

    fn div(&self, other: &Self, round: Round) -> Self {
        let (quotient, exponent) = (
            &self.mantissa / &other.mantissa,
            self.exponent - other.exponent,
        );
        if &quotient * &other.mantissa == self.mantissa {
            return Self::rounded(quotient, exponent, round);
        }
        // The divisor is odd, so no shift makes the division exact.
        let shift = BITS + 2 + other.mantissa.bits() - self.mantissa.bits();
        Self::beyond(
            (&self.mantissa << shift) / &other.mantissa,
            exponent - shift as i64,
            round,
        )
    }

    fn sqrt(&self, round: Round) -> Self {
        let shift =
            2 * (BITS as i64 + 2 - self.mantissa.bits() as i64 / 2) + self.exponent.rem_euclid(2);
        let square = &self.mantissa << shift;
        let (root, exponent) = (square.sqrt(), (self.exponent - shift) / 2);
        if &root * &root == square {
            Self::rounded(root, exponent, round)
        } else {
            Self::beyond(root, exponent, round)
        }
    }

    /// e^x is e^(x / 2^k), squared k times. At +-RANGE it is out of range already, so its bounds hold for x beyond.
    fn exp(x: &Interval<Self>) -> Interval<Self> {
        let reach = point(RANGE as f64);
        let x = -&(-&x.max(&-&reach)).max(&-&reach);
        let halvings = (x.abs().hi.top() + 12).max(0);
        let small = (x * point(power_of_two(-halvings))).exp_minus_one() + point(1.0);
        (0..halvings).fold(small, |power, _| power.square())
    }
}
