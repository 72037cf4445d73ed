//! Kernel functions, applied in place to whole registers of products or squared distances.
//!
//! exp is 2^t = 2^n 2^f, with n the whole number nearest to t. 2^n is written straight into the
//! exponent field, and 2^f, with |f| <= 1/2, is the Taylor series sum (f ln 2)^k / k!.

use std::f64::consts::{LN_2, LOG2_E};

use super::{Lanes, Real, Routine, UNIT, WIDEST};

const TAYLOR: [f64; 14] = {
    let mut terms = [1.0; 14];
    let mut k = 1;
    while k < terms.len() {
        terms[k] = terms[k - 1] * LN_2 / k as f64;
        k += 1;
    }
    terms
};

/// Horner's rule is one long chain, so this many run side by side.
const CHAINS: usize = 4;

/// d -> exp(-gamma d), with a negative d taken as zero.
///
/// In f64 the exponent has 3 roundings. Given that exponent, the relative error is below 8 u: term k of the series has
/// 3 k roundings in its coefficient and 2 k + 1 in Horner's rule, which sum to 3.9 u against a value of at least 0.7;
/// the terms left out are 0.1 u; and the last step is 1 u. The floor adds an absolute error below 2^-898.
///
/// In f32, with v = 2^-24, the exponent has 2 roundings and the relative error is below 12 v: a coefficient is rounded
/// once, so that the terms' roundings sum to 3.9 v; those left out are 2.2 v; and the floor is 2^-70.
pub struct Gaussian<'a, T> {
    pub gamma: f64,
    pub values: &'a mut [T],
}

impl<T: Real> Routine<T> for Gaussian<'_, T> {
    type Output = ();

    #[inline(always)]
    fn run<V: Lanes<T>>(self) {
        let factor = V::splat(T::of((-self.gamma * LOG2_E).max(f64::MIN)));
        let mut groups = self.values.chunks_exact_mut(CHAINS * V::COUNT);
        for group in &mut groups {
            exp2_of_multiples::<T, V, CHAINS>(factor, group);
        }
        for register in groups.into_remainder().chunks_mut(V::COUNT) {
            exp2_of_multiples::<T, V, 1>(factor, register);
        }
    }
}

#[inline(always)]
fn exp2_of_multiples<T: Real, V: Lanes<T>, const N: usize>(factor: V, values: &mut [T]) {
    let zero = V::splat(T::ZERO);
    let rounder = V::splat(T::ROUNDER);
    let least = V::splat(T::of(T::LEAST_EXPONENT));
    // Taking off 2^least makes the clamped values exact zeros.
    let minus_floor = zero.sub(least.add(rounder).low_bits_as_exponent());
    let mut powers = [zero; N];
    let mut fractions = [zero; N];
    for k in 0..N {
        // With the operands in this order a NaN, which only an overflowed distance gives, ends as zero.
        let t = V::load(&values[k * V::COUNT..])
            .mul(factor)
            .max(least)
            .min(zero);
        let rounded = t.add(rounder);
        powers[k] = rounded.low_bits_as_exponent();
        fractions[k] = t.sub(rounded.sub(rounder));
    }
    let mut series = [V::splat(T::of(TAYLOR[T::EXP_DEGREE])); N];
    for degree in (0..T::EXP_DEGREE).rev() {
        for k in 0..N {
            series[k] = series[k].mul_add(fractions[k], V::splat(T::of(TAYLOR[degree])));
        }
    }
    for k in 0..N {
        series[k]
            .mul_add(powers[k], minus_floor)
            .store(&mut values[k * V::COUNT..]);
    }
}

/// x -> tanh x = -m / (2 + m) with the sign of x, where m = exp(-2 |x|) - 1 = 2^n (2^f - 1) + (2^n - 1).
///
/// The series of 2^f - 1 has no constant term, so a small x keeps its digits. Its roundings, counted as for [`Gaussian`],
/// and the terms left out come to 8.6 u of m. The quotient at most doubles that, and rounds twice. The exponent has
/// 3 roundings, which tanh does not magnify. That is under [`ERROR`](Self::ERROR), and underflow adds less than 2^-1022.
pub struct Tanh<'a> {
    pub values: &'a mut [f64],
}

impl Tanh<'_> {
    /// Relative to the computed value.
    pub const ERROR: f64 = 24.0 * UNIT;
}

impl Routine<f64> for Tanh<'_> {
    type Output = ();

    #[inline(always)]
    fn run<V: Lanes<f64>>(self) {
        let (whole, rest) = self.values.as_chunks_mut::<WIDEST>();
        let mut last = [0.0; WIDEST];
        last[..rest.len()].copy_from_slice(rest);
        for group in whole.iter_mut().chain([&mut last]) {
            for register in group.chunks_exact_mut(V::COUNT) {
                tanh(V::load(register)).store(register);
            }
        }
        rest.copy_from_slice(&last[..rest.len()]);
    }
}

#[inline(always)]
fn tanh<V: Lanes<f64>>(x: V) -> V {
    let zero = V::splat(0.0);
    let rounder = V::splat(f64::ROUNDER);
    // From here on m rounds to -1. With the operands in this order a NaN stays one.
    let t = V::splat(-64.0).max(x.abs().mul(V::splat(-2.0 * LOG2_E)));
    let rounded = t.add(rounder);
    let power = rounded.low_bits_as_exponent();
    let fraction = t.sub(rounded.sub(rounder));
    let mut series = V::splat(TAYLOR[f64::EXP_DEGREE]);
    for degree in (1..f64::EXP_DEGREE).rev() {
        series = series.mul_add(fraction, V::splat(TAYLOR[degree]));
    }
    let m = series
        .mul(fraction)
        .mul_add(power, power.sub(V::splat(1.0)));
    let negative = m.div(V::splat(2.0).add(m));
    x.if_above(zero, zero.sub(negative), negative)
}

/// s -> (gamma s + coef0)^degree, by repeated squaring.
pub struct Polynomial<'a, T> {
    pub degree: u32,
    pub gamma: f64,
    pub coef0: f64,
    pub values: &'a mut [T],
}

impl<T: Real> Routine<T> for Polynomial<'_, T> {
    type Output = ();

    #[inline(always)]
    fn run<V: Lanes<T>>(self) {
        for register in self.values.chunks_mut(V::COUNT) {
            let base =
                V::load(register).mul_add(V::splat(T::of(self.gamma)), V::splat(T::of(self.coef0)));
            let mut power = V::splat(T::of(1.0));
            for bit in (0..u32::BITS - self.degree.leading_zeros()).rev() {
                power = power.mul(power);
                if self.degree >> bit & 1 == 1 {
                    power = power.mul(base);
                }
            }
            power.store(register);
        }
    }
}
