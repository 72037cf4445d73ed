//! The trusted part is small, stands alone, and cannot be misled by those who run it.

use std::path::Path;

use crate::shell::file::Proof;
use crate::trusted::check::bounds;
use crate::trusted::vectors::Workers;

/// Each file may use only those before it.
const ORDER: [&str; 9] = [
    "rows", "interval", "double", "big", "kernel", "problem", "vectors", "duality", "check",
];

#[test]
fn the_trusted_part_is_short_and_uses_nothing_else() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/trusted");
    assert_eq!(folder.read_dir().unwrap().count(), ORDER.len() + 1);
    let mut lines = ORDER.len() + 1;
    for (place, name) in ORDER.iter().enumerate() {
        let text = std::fs::read_to_string(folder.join(format!("{name}.rs"))).unwrap();
        for line in text.lines().filter(|line| !line.trim().starts_with("//")) {
            lines += 1;
            let is_later = |other: &&str| line.contains(&format!("super::{other}"));
            assert!(!ORDER[place..].iter().any(is_later), "{name}: {line}");
            for word in [
                "crate::",
                "super::super",
                "super::{",
                "thread",
                "static mut",
                "Cell",
                "Mutex",
                "Atomic",
            ] {
                assert!(!line.contains(word), "{name}: {line}");
            }
        }
    }
    assert!(lines <= 1200, "{lines}");
}

/// Calls the function at these rows, whatever it is asked.
struct At(&'static [usize]);

impl Workers for At {
    fn map<R: Send>(&self, _: usize, at: impl Fn(usize) -> R + Sync) -> Vec<R> {
        self.0.iter().copied().map(at).collect()
    }
}

#[test]
fn workers_that_lose_or_mix_up_rows_get_no_bounds() {
    for kernel in [r#""linear""#, r#"{"rbf": {"gamma": 1}}"#] {
        let file = format!(
            r#"{{"format": "dualgap-proof", "version": 1, "kernel": {kernel},
            "samples": {{"width": 1, "dense": [[1], [3]]}}, "solution": {{"coefficients": [1, 0]}},
            "problem": {{"loss": "hinge", "C": 1, "bias": true, "targets": [-1, 1]}}}}"#
        );
        let proof = Proof::parse(file.as_bytes()).unwrap();
        let has_bounds =
            |rows| bounds::<f64>(&proof.setting, &[&proof.parts[0]], &At(rows)).is_some();
        assert!(has_bounds(&[0, 1]));
        for rows in [&[0][..], &[1, 0], &[0, 0], &[0, 1, 1], &[]] {
            assert!(!has_bounds(rows), "{rows:?}");
        }
    }
}

#[test]
fn the_trusted_part_gives_no_bounds_for_a_kernel_that_may_be_indefinite() {
    let file = br#"{"format": "dualgap-proof", "version": 1, "kernel": {"sigmoid": {"gamma": 1, "coef0": 0}},
        "samples": {"width": 1, "dense": [[1], [3]]}, "problem": {"loss": "hinge", "C": 1, "bias": true, "targets": [-1, 1]}}"#;
    let proof = Proof::parse(file).unwrap();
    assert!(bounds::<f64>(&proof.setting, &[&proof.parts[0]], &At(&[0, 1])).is_none());
}
