//! When a run has stalled: its gap has not fallen by a set factor over some looks in a row.

pub(in crate::solver) struct Progress {
    factor: f64,
    /// The gap when it last fell by the factor.
    milestone: f64,
    idle_looks: u32,
}

impl Progress {
    pub fn new(factor: f64) -> Self {
        Self {
            factor,
            milestone: f64::INFINITY,
            idle_looks: 0,
        }
    }

    pub fn is_gain(&self, gap: f64) -> bool {
        gap < self.factor * self.milestone
    }

    /// Takes one look, and returns whether it found a gain.
    pub fn note(&mut self, gap: f64) -> bool {
        let is_gain = self.is_gain(gap);
        if is_gain {
            self.milestone = gap;
            self.idle_looks = 0;
        } else {
            self.idle_looks += 1;
        }
        is_gain
    }

    /// Counts a gain that the gap does not show.
    pub fn note_other_gain(&mut self) {
        self.idle_looks = 0;
    }

    pub fn idle_looks(&self) -> u32 {
        self.idle_looks
    }

    pub fn milestone(&self) -> f64 {
        self.milestone
    }
}
