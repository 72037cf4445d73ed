//! Binary numbers of many bits, as the ends of intervals. A result that fits is exact.

use std::cmp::Ordering;
use std::ops::Neg;

use num_bigint::{BigInt, Sign};

use super::double::power_of_two;
use super::interval::{End, Interval, Round, point};

/// Enough bits for sums of products of a few f64 to be exact. A number is only as long as it needs to be.
pub type Exact = Big<65_536>;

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
    (odd >> count) + u32::from(count > 0 && round == Round::Up)
}

impl<const BITS: u64> Big<BITS> {
    const fn new(mantissa: BigInt, exponent: i64) -> Self {
        Self { mantissa, exponent }
    }

    fn exactly(mantissa: BigInt, exponent: i64) -> Self {
        match mantissa.trailing_zeros() {
            Some(zeros) => Self::new(mantissa >> zeros, exponent + zeros as i64),
            None => Self::ZERO,
        }
    }

    fn rounded(mantissa: BigInt, exponent: i64, round: Round) -> Self {
        let Self { mantissa, exponent } = Self::exactly(mantissa, exponent);
        let excess = mantissa.bits().saturating_sub(BITS) as i64;
        let near = Self::exactly(shortened(mantissa, excess, round), exponent + excess);
        match near.top() {
            top if top > RANGE && near.grows(round) => near.sign_times_two_to(INFINITE),
            top if top > RANGE => near.sign_times_two_to(RANGE - 1),
            top if top < -RANGE && near.grows(round) => near.sign_times_two_to(-RANGE),
            top if top < -RANGE => Self::ZERO,
            _ => near,
        }
    }

    /// Rounds a number that lies strictly between `whole`, which has over `BITS` bits, and the next integer from 0.
    /// All such numbers round alike, so the one halfway stands for it.
    fn beyond(whole: BigInt, exponent: i64, round: Round) -> Self {
        Self::rounded(signum(&whole) + (whole << 1), exponent - 1, round)
    }

    fn sign_times_two_to(&self, exponent: i64) -> Self {
        Self::new(signum(&self.mantissa).into(), exponent)
    }

    /// The magnitude is below 2^top, and at least half of that unless it is 0.
    fn top(&self) -> i64 {
        self.exponent + self.mantissa.bits() as i64
    }

    /// Whether `round` is away from 0.
    fn grows(&self, round: Round) -> bool {
        (signum(&self.mantissa) > 0) == (round == Round::Up)
    }

    /// The mantissa at the lesser of the two exponents.
    fn beside(&self, other: &Self) -> BigInt {
        &self.mantissa << (self.exponent - other.exponent).max(0)
    }
}

impl<const BITS: u64> PartialOrd for Big<BITS> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        let size = |x: &Self| [1, x.top()].map(|part| signum(&x.mantissa) * part);
        let by_digits = || self.beside(other).cmp(&other.beside(self));
        Some(size(self).cmp(&size(other)).then_with(by_digits))
    }
}

impl<const BITS: u64> Neg for Big<BITS> {
    type Output = Self;
    fn neg(self) -> Self {
        Self::new(-self.mantissa, self.exponent)
    }
}

impl<const BITS: u64> End for Big<BITS> {
    const BITS: u64 = BITS;
    const ZERO: Self = Self::new(BigInt::ZERO, 0);

    fn from_f64(value: f64) -> Self {
        let sign = if value < 0.0 { -1 } else { 1 };
        let fraction = (value.to_bits() % (1 << 52)) as i64;
        match (value.abs().to_bits() >> 52) as i64 {
            0 => Self::exactly((sign * fraction).into(), -1074),
            0x7ff => Self::new(sign.into(), INFINITE),
            field => Self::exactly((sign * (fraction + (1 << 52))).into(), field - 1075),
        }
    }

    fn to_f64(&self, round: Round) -> f64 {
        if self.top() > 1024 {
            let factor = if self.grows(round) { 2.0 } else { 1.0 };
            return signum(&self.mantissa) as f64 * factor * f64::MAX;
        }
        let exponent = self.exponent.max(self.top() - 53).max(-1074);
        let mantissa = shortened(self.mantissa.clone(), exponent - self.exponent, round);
        let mantissa = i64::try_from(mantissa).expect("it has at most 54 bits");
        mantissa as f64 * power_of_two(exponent / 2) * power_of_two(exponent - exponent / 2)
    }

    fn add(&self, other: &Self, round: Round) -> Self {
        if *self == Self::ZERO || *other == Self::ZERO {
            return if *self == Self::ZERO { other } else { self }.clone();
        } else if self.top() < other.top() {
            return other.add(self, round);
        }
        // Of a term far below the other's last bit, only the sign matters.
        let negligible = self.top() - BITS as i64 - 2;
        if other.top() < negligible {
            return self.add(&other.sign_times_two_to(negligible), round);
        }
        let exponent = self.exponent.min(other.exponent);
        Self::rounded(self.beside(other) + other.beside(self), exponent, round)
    }

    fn mul(&self, other: &Self, round: Round) -> Self {
        let exponent = self.exponent + other.exponent;
        Self::rounded(&self.mantissa * &other.mantissa, exponent, round)
    }

    fn div(&self, other: &Self, round: Round) -> Self {
        let quotient = &self.mantissa / &other.mantissa;
        let exponent = self.exponent - other.exponent;
        if &quotient * &other.mantissa == self.mantissa {
            return Self::rounded(quotient, exponent, round);
        }
        // The divisor is odd, so no shift makes the division exact.
        let shift = BITS + 2 + other.mantissa.bits() - self.mantissa.bits();
        let whole = (&self.mantissa << shift) / &other.mantissa;
        Self::beyond(whole, exponent - shift as i64, round)
    }

    fn sqrt(&self, round: Round) -> Self {
        let half_shift = BITS as i64 + 2 - self.mantissa.bits() as i64 / 2;
        let square = &self.mantissa << (2 * half_shift + self.exponent.rem_euclid(2));
        let root = square.sqrt();
        let exponent = self.exponent.div_euclid(2) - half_shift;
        if &root * &root == square {
            return Self::rounded(root, exponent, round);
        }
        Self::beyond(root, exponent, round)
    }

    /// e^x is e^(x / 2^k), squared k times. At +-RANGE it is out of range already, so its bounds hold for x beyond.
    fn exp(x: &Interval<Self>) -> Interval<Self> {
        let x = x.max(&point(-RANGE as f64)).min(&point(RANGE as f64));
        let halvings = (x.abs().hi.top() + 12).max(0);
        let small = (x * point(power_of_two(-halvings))).exp_minus_one() + point(1.0);
        (0..halvings).fold(small, |power, _| power.square())
    }
}
