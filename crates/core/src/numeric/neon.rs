//! The NEON registers of 64-bit Arm.

use std::arch::aarch64::*;

use super::register::register;

/// The three operations whose NEON instructions differ from what [`Lanes`](super::Lanes) asks: the fused product takes
/// its term first, and NEON's own greatest and least give a NaN whichever side has it.
macro_rules! adapted {
    ($register:ty: $fma:ident, $max:ident, $min:ident from $fused:ident, $above:ident, $select:ident) => {
        #[inline]
        #[target_feature(enable = "neon")]
        fn $fma(a: $register, b: $register, term: $register) -> $register {
            $fused(term, a, b)
        }

        #[inline]
        #[target_feature(enable = "neon")]
        fn $max(a: $register, b: $register) -> $register {
            $select($above(a, b), a, b)
        }

        #[inline]
        #[target_feature(enable = "neon")]
        fn $min(a: $register, b: $register) -> $register {
            $select($above(b, a), a, b)
        }
    };
}

adapted!(float32x4_t: fma_f32, max_f32, min_f32 from vfmaq_f32, vcgtq_f32, vbslq_f32);
adapted!(float64x2_t: fma_f64, max_f64, min_f64 from vfmaq_f64, vcgtq_f64, vbslq_f64);

register! {
    F32x4(float32x4_t) = [f32; 4],
    vdupq_n_f32, vld1q_f32, vst1q_f32, fma_f32,
    [add: vaddq_f32, sub: vsubq_f32, mul: vmulq_f32, div: vdivq_f32, max: max_f32, min: min_f32],
    |a, b, then, otherwise| vbslq_f32(vcgtq_f32(a, b), then, otherwise),
    |x| vreinterpretq_f32_u32(vshlq_n_u32::<23>(vreinterpretq_u32_f32(x))),
    #[inline(always)]
    fn add_bytes(self, other: Self) -> Self {
        // SAFETY: the CPU has the set.
        Self(unsafe { vreinterpretq_f32_u8(vaddq_u8(vreinterpretq_u8_f32(self.0), vreinterpretq_u8_f32(other.0))) })
    }
}

register! {
    F64x2(float64x2_t) = [f64; 2],
    vdupq_n_f64, vld1q_f64, vst1q_f64, fma_f64,
    [add: vaddq_f64, sub: vsubq_f64, mul: vmulq_f64, div: vdivq_f64, max: max_f64, min: min_f64],
    |a, b, then, otherwise| vbslq_f64(vcgtq_f64(a, b), then, otherwise),
    |x| vreinterpretq_f64_u64(vshlq_n_u64::<52>(vreinterpretq_u64_f64(x)))
}
