//! A buffer that starts on a cache line, so that no vector load straddles two.

use std::ops::{Deref, DerefMut};

use super::{Real, WIDEST};

#[derive(Default)]
pub struct Aligned<T> {
    storage: Vec<T>,
    start: usize,
    len: usize,
}

impl<T: Real> Aligned<T> {
    pub fn filled(value: T, len: usize) -> Self {
        let storage = vec![value; len + WIDEST];
        let start = storage.as_ptr().align_offset(64).min(WIDEST);
        Self {
            storage,
            start,
            len,
        }
    }

    pub fn zeros(len: usize) -> Self {
        Self::filled(T::ZERO, len)
    }
}

impl<T> Deref for Aligned<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        &self.storage[self.start..][..self.len]
    }
}

impl<T> DerefMut for Aligned<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.storage[self.start..][..self.len]
    }
}
