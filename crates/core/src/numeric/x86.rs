//! The AVX2 and AVX-512 registers.

use std::arch::x86_64::*;

use super::register::register;

register! {
    F32x8(__m256) = [f32; 8],
    _mm256_set1_ps, _mm256_loadu_ps, _mm256_storeu_ps, _mm256_fmadd_ps,
    [add: _mm256_add_ps, sub: _mm256_sub_ps, mul: _mm256_mul_ps, div: _mm256_div_ps, max: _mm256_max_ps, min: _mm256_min_ps],
    |a, b, then, otherwise| _mm256_blendv_ps(otherwise, then, _mm256_cmp_ps::<_CMP_GT_OQ>(a, b)),
    |x| _mm256_castsi256_ps(_mm256_slli_epi32::<23>(_mm256_castps_si256(x))),
    #[inline(always)]
    fn add_bytes(self, other: Self) -> Self {
        // SAFETY: the CPU has the set.
        Self(unsafe { _mm256_castsi256_ps(_mm256_add_epi8(_mm256_castps_si256(self.0), _mm256_castps_si256(other.0))) })
    },
    #[inline(always)]
    fn look_up(self, bytes: &[u8], shift: u32) -> Self {
        let bytes = &bytes[..8];
        // SAFETY: the CPU has the set, and the load reads those 8 bytes at any alignment.
        Self(unsafe {
            let places = _mm256_cvtepu8_epi32(_mm_loadl_epi64(bytes.as_ptr().cast()));
            _mm256_permutevar8x32_ps(self.0, _mm256_srl_epi32(places, _mm_cvtsi32_si128(shift as i32)))
        })
    }
}

register! {
    F64x4(__m256d) = [f64; 4],
    _mm256_set1_pd, _mm256_loadu_pd, _mm256_storeu_pd, _mm256_fmadd_pd,
    [add: _mm256_add_pd, sub: _mm256_sub_pd, mul: _mm256_mul_pd, div: _mm256_div_pd, max: _mm256_max_pd, min: _mm256_min_pd],
    |a, b, then, otherwise| _mm256_blendv_pd(otherwise, then, _mm256_cmp_pd::<_CMP_GT_OQ>(a, b)),
    |x| _mm256_castsi256_pd(_mm256_slli_epi64::<52>(_mm256_castpd_si256(x))),
    #[inline(always)]
    fn add_bytes(self, other: Self) -> Self {
        // SAFETY: the CPU has the set.
        Self(unsafe { _mm256_castsi256_pd(_mm256_add_epi8(_mm256_castpd_si256(self.0), _mm256_castpd_si256(other.0))) })
    }
}

register! {
    F32x16(__m512) = [f32; 16],
    _mm512_set1_ps, _mm512_loadu_ps, _mm512_storeu_ps, _mm512_fmadd_ps,
    [add: _mm512_add_ps, sub: _mm512_sub_ps, mul: _mm512_mul_ps, div: _mm512_div_ps, max: _mm512_max_ps, min: _mm512_min_ps],
    |a, b, then, otherwise| _mm512_mask_blend_ps(_mm512_cmp_ps_mask::<_CMP_GT_OQ>(a, b), otherwise, then),
    |x| _mm512_castsi512_ps(_mm512_slli_epi32::<23>(_mm512_castps_si512(x))),
    #[inline(always)]
    fn add_bytes(self, other: Self) -> Self {
        // SAFETY: the CPU has the set.
        Self(unsafe { _mm512_castsi512_ps(_mm512_add_epi8(_mm512_castps_si512(self.0), _mm512_castps_si512(other.0))) })
    },
    #[inline(always)]
    fn look_up(self, bytes: &[u8], shift: u32) -> Self {
        let bytes = &bytes[..16];
        // SAFETY: the CPU has the set, and the load reads those 16 bytes at any alignment.
        Self(unsafe {
            let places = _mm512_cvtepu8_epi32(_mm_loadu_si128(bytes.as_ptr().cast()));
            _mm512_permutexvar_ps(_mm512_srl_epi32(places, _mm_cvtsi32_si128(shift as i32)), self.0)
        })
    }
}

register! {
    F64x8(__m512d) = [f64; 8],
    _mm512_set1_pd, _mm512_loadu_pd, _mm512_storeu_pd, _mm512_fmadd_pd,
    [add: _mm512_add_pd, sub: _mm512_sub_pd, mul: _mm512_mul_pd, div: _mm512_div_pd, max: _mm512_max_pd, min: _mm512_min_pd],
    |a, b, then, otherwise| _mm512_mask_blend_pd(_mm512_cmp_pd_mask::<_CMP_GT_OQ>(a, b), otherwise, then),
    |x| _mm512_castsi512_pd(_mm512_slli_epi64::<52>(_mm512_castpd_si512(x))),
    #[inline(always)]
    fn add_bytes(self, other: Self) -> Self {
        // SAFETY: the CPU has the set.
        Self(unsafe { _mm512_castsi512_pd(_mm512_add_epi8(_mm512_castpd_si512(self.0), _mm512_castpd_si512(other.0))) })
    },
    #[inline(always)]
    fn look_up(self, bytes: &[u8], shift: u32) -> Self {
        let bytes = &bytes[..8];
        // SAFETY: the CPU has the set, and the load reads those 8 bytes at any alignment.
        Self(unsafe {
            let places = _mm512_cvtepu8_epi64(_mm_loadl_epi64(bytes.as_ptr().cast()));
            _mm512_permutexvar_pd(_mm512_srl_epi64(places, _mm_cvtsi32_si128(shift as i32)), self.0)
        })
    }
}
