//! How long work tells of itself.

/// Told of each stage of a run, and of each of its steps.
pub(crate) trait Progress: Sync {
    fn stage(&self, doing: &str, steps: usize);
    fn starting(&self, step: &str);
    fn stepped(&self);
}
