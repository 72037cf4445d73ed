//! [`Lanes`](super::Lanes) for a real register, from the names of its intrinsics.
//!
//! Safety: every intrinsic needs its instruction set. The registers' types are private to the numeric
//! core, and reach a routine only as the type argument that `Isa::run` gives it, after the CPU has
//! been asked for that set. "The CPU has the set" below refers to this.

macro_rules! register {
    (
        $name:ident($register:ty) = [$float:ty; $count:expr],
        $splat:ident, $load:ident, $store:ident, $fma:ident,
        [$($method:ident: $intrinsic:ident),*],
        |$a:ident, $b:ident, $then:ident, $otherwise:ident| $select:expr,
        |$x:ident| $shift:expr
        $(, $own_method:item)*
    ) => {
        #[derive(Clone, Copy)]
        pub struct $name($register);

        impl super::Lanes<$float> for $name {
            const COUNT: usize = $count;

            $(
                #[inline(always)]
                fn $method(self, other: Self) -> Self {
                    // SAFETY: the CPU has the set.
                    Self(unsafe { $intrinsic(self.0, other.0) })
                }
            )*

            #[inline(always)]
            fn splat(value: $float) -> Self {
                // SAFETY: the CPU has the set.
                Self(unsafe { $splat(value) })
            }

            #[inline(always)]
            fn load(from: &[$float]) -> Self {
                let lanes = &from[..$count];
                // SAFETY: the CPU has the set, `lanes` is one register long, and the load needs no alignment.
                Self(unsafe { $load(lanes.as_ptr()) })
            }

            #[inline(always)]
            fn store(self, to: &mut [$float]) {
                let lanes = &mut to[..$count];
                // SAFETY: the CPU has the set, `lanes` is one register long, and the store needs no alignment.
                unsafe { $store(lanes.as_mut_ptr(), self.0) }
            }

            #[inline(always)]
            fn mul_add(self, factor: Self, term: Self) -> Self {
                // SAFETY: the CPU has the set.
                Self(unsafe { $fma(self.0, factor.0, term.0) })
            }

            #[inline(always)]
            fn if_above(self, other: Self, then: Self, otherwise: Self) -> Self {
                let $a = self.0;
let $b = other.0;
let $then = then.0;
let $otherwise = otherwise.0;
                // SAFETY: the CPU has the set.
                Self(unsafe { $select })
            }

            #[inline(always)]
            fn low_bits_as_exponent(self) -> Self {
                let $x = self.0;
                // SAFETY: the CPU has the set.
                Self(unsafe { $shift })
            }

            $($own_method)*
        }
    };
}

pub(super) use register;
