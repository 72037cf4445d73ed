//! The model files of LIBSVM and LIBLINEAR, as answers to be judged.

mod answer;
mod classes;
mod header;
mod liblinear;
mod read;
mod rows;
mod weights;

pub use classes::match_classes;
pub use liblinear::LiblinearModel;
pub use read::LibsvmModel;
pub use rows::TrainingRows;

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const MODEL: &str = include_str!("../../../../../tests/fixtures/libsvm/poly.model");

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn a_damaged_model_is_read_or_refused_by_name(from in 0..MODEL.len(), len in 0..20_usize, patch in "[ -~\n\ré]{0,8}") {
            let damaged = [&MODEL[..from], &patch, &MODEL[MODEL.len().min(from + len)..]].concat();
            match LibsvmModel::parse("some.model".as_ref(), &damaged) {
                Ok(model) => prop_assert!(model.function(0, 1).0.iter().all(|term| term.1.is_finite())),
                Err(error) => prop_assert!(error.to_string().starts_with("some.model")),
            }
        }
    }
}
