//! The two precisions.

use std::fmt::Debug;
use std::ops::{Add, AddAssign, Div, Mul, Sub};

use super::lanes::{Lanes, Portable};

/// `f32` or `f64`.
pub trait Real:
    Copy
    + bytemuck::Pod
    + Debug
    + Default
    + From<u8>
    + PartialOrd
    + Send
    + Sync
    + 'static
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + AddAssign
    + Vectorised
{
    const EPSILON: f64;
    const ZERO: Self;
    /// Adding this rounds to a whole number n, and leaves n's biased exponent in the lowest bits.
    const ROUNDER: Self;
    /// The degree at which the Taylor series of 2^x is within rounding for |x| <= 1/2.
    const EXP_DEGREE: usize;
    /// 2^x counts as zero below this, well before products with it turn subnormal and slow.
    const LEAST_EXPONENT: f64;

    fn of(value: f64) -> Self;
    fn get(self) -> f64;
    /// The float whose exponent field is this one's lowest bits.
    fn low_bits_as_exponent(self) -> Self;
}

/// A precision's register in each instruction set. Only the dispatcher may use these types.
pub trait Vectorised: Sized {
    type Portable: Lanes<Self>;
    #[cfg(target_arch = "x86_64")]
    type Avx2: Lanes<Self>;
    #[cfg(target_arch = "x86_64")]
    type Avx512: Lanes<Self>;
    #[cfg(target_arch = "aarch64")]
    type Neon: Lanes<Self>;
}

macro_rules! real {
    ($float:ident, $degree:expr, $least:expr, $lanes:expr, $avx2:ident, $avx512:ident, $neon:ident) => {
        impl Real for $float {
            const EPSILON: f64 = $float::EPSILON as f64;
            const ZERO: Self = 0.0;
            const ROUNDER: Self = 1.5 / $float::EPSILON + ($float::MAX_EXP - 1) as $float;
            const EXP_DEGREE: usize = $degree;
            const LEAST_EXPONENT: f64 = $least;

            #[inline(always)]
            fn of(value: f64) -> Self {
                value as $float
            }

            #[inline(always)]
            fn get(self) -> f64 {
                self.into()
            }

            #[inline(always)]
            fn low_bits_as_exponent(self) -> Self {
                $float::from_bits(self.to_bits() << ($float::MANTISSA_DIGITS - 1))
            }
        }

        impl Vectorised for $float {
            type Portable = Portable<$float, $lanes>;
            #[cfg(target_arch = "x86_64")]
            type Avx2 = super::x86::$avx2;
            #[cfg(target_arch = "x86_64")]
            type Avx512 = super::x86::$avx512;
            #[cfg(target_arch = "aarch64")]
            type Neon = super::neon::$neon;
        }
    };
}

real!(f32, 6, -70.0, 4, F32x8, F32x16, F32x4);
real!(f64, 13, -900.0, 2, F64x4, F64x8, F64x2);
