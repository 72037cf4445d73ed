//! Chooses the vector instructions at run time.

use std::sync::LazyLock;

use super::{Lanes, Packing, Real};

/// Work that is written once for registers of any width.
///
/// `run` and all that it calls with `V` must be `#[inline(always)]`, and free of closures, so that
/// it is compiled inside the function that has the instruction set enabled.
pub trait Routine<T: Real> {
    type Output;

    fn run<V: Lanes<T>>(self) -> Self::Output;
}

/// An instruction set that this CPU has. Only `available` makes one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Isa(Set);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Set {
    Portable,
    /// AVX-512's widths in plain arrays, so that they are tested on every machine.
    #[cfg(test)]
    PortableWide,
    #[cfg(target_arch = "x86_64")]
    Avx2,
    #[cfg(target_arch = "x86_64")]
    Avx512,
    #[cfg(target_arch = "aarch64")]
    Neon,
}

impl Isa {
    /// The sets that this CPU has, the fastest last.
    pub fn available() -> Vec<Self> {
        let sets = [
            #[cfg(test)]
            (Set::PortableWide, true),
            (Set::Portable, true),
            #[cfg(target_arch = "x86_64")]
            (Set::Avx2, has_avx2()),
            #[cfg(target_arch = "x86_64")]
            (
                Set::Avx512,
                has_avx2()
                    && is_x86_feature_detected!("avx512f")
                    && is_x86_feature_detected!("avx512bw"),
            ),
            #[cfg(target_arch = "aarch64")]
            (Set::Neon, std::arch::is_aarch64_feature_detected!("neon")),
        ];
        sets.into_iter()
            .filter(|&(_, is_there)| is_there)
            .map(|(set, _)| Self(set))
            .collect()
    }

    /// The fastest set, or the one that `DUALGAP_SIMD` names if the CPU has it.
    pub fn current() -> Self {
        static CURRENT: LazyLock<Isa> = LazyLock::new(|| {
            let asked = std::env::var("DUALGAP_SIMD").unwrap_or_default();
            let sets = Isa::available();
            sets.iter()
                .copied()
                .find(|set| set.name() == asked)
                .unwrap_or(sets[sets.len() - 1])
        });
        *CURRENT
    }

    pub fn name(self) -> &'static str {
        match self.0 {
            Set::Portable => "portable",
            #[cfg(test)]
            Set::PortableWide => "portable-wide",
            #[cfg(target_arch = "x86_64")]
            Set::Avx2 => "avx2",
            #[cfg(target_arch = "x86_64")]
            Set::Avx512 => "avx512",
            #[cfg(target_arch = "aarch64")]
            Set::Neon => "neon",
        }
    }

    /// The packing in which [`WholeProducts`](super::WholeProducts) beat those in floating point, if any.
    pub fn packing(self) -> Option<Packing> {
        match self.0 {
            #[cfg(test)]
            Set::PortableWide => Some(Packing::Bytes),
            _ if self.has_vnni() => Some(Packing::Bytes),
            _ => self.has_avx2().then_some(Packing::Words),
        }
    }

    /// Whether this is AVX2, or a set that has it.
    pub(super) fn has_avx2(self) -> bool {
        match self.0 {
            #[cfg(target_arch = "x86_64")]
            Set::Avx2 | Set::Avx512 => true,
            _ => false,
        }
    }

    /// Whether this is AVX-512, on a CPU that also has its products of bytes.
    pub(super) fn has_vnni(self) -> bool {
        match self.0 {
            #[cfg(target_arch = "x86_64")]
            Set::Avx512 => {
                is_x86_feature_detected!("avx512vnni") && is_x86_feature_detected!("avx512vl")
            }
            _ => false,
        }
    }

    /// How many `T` a register holds.
    pub fn lanes<T: Real>(self) -> usize {
        struct Count;
        impl<T: Real> Routine<T> for Count {
            type Output = usize;

            fn run<V: Lanes<T>>(self) -> usize {
                V::COUNT
            }
        }
        self.run::<T, _>(Count)
    }

    pub fn run<T: Real, R: Routine<T>>(self, routine: R) -> R::Output {
        match self.0 {
            Set::Portable => routine.run::<T::Portable>(),
            #[cfg(test)]
            Set::PortableWide => routine.run::<super::lanes::Portable<T, { super::WIDEST }>>(),
            #[cfg(target_arch = "x86_64")]
            // SAFETY: `available` makes this set only after detecting the features that the function enables.
            Set::Avx2 => unsafe { with_avx2(routine) },
            #[cfg(target_arch = "x86_64")]
            // SAFETY: as above.
            Set::Avx512 => unsafe { with_avx512(routine) },
            #[cfg(target_arch = "aarch64")]
            // SAFETY: as above.
            Set::Neon => unsafe { with_neon(routine) },
        }
    }
}

#[cfg(target_arch = "x86_64")]
fn has_avx2() -> bool {
    is_x86_feature_detected!("avx2")
        && is_x86_feature_detected!("fma")
        && is_x86_feature_detected!("popcnt")
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2,fma,popcnt")]
fn with_avx2<T: Real, R: Routine<T>>(routine: R) -> R::Output {
    routine.run::<T::Avx2>()
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx512f,avx512bw,avx2,fma,popcnt")]
fn with_avx512<T: Real, R: Routine<T>>(routine: R) -> R::Output {
    routine.run::<T::Avx512>()
}

#[cfg(target_arch = "aarch64")]
#[target_feature(enable = "neon")]
fn with_neon<T: Real, R: Routine<T>>(routine: R) -> R::Output {
    routine.run::<T::Neon>()
}
