#![no_main]

use dualgap_check::{Demand, check};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for demand in [Demand::Certified, Demand::gap(1e-6).unwrap()] {
        if let Ok(report) = check(bytes, demand, &|_| true) {
            assert!(report.holds() || !report.passes(), "{report}");
            report.to_string();
        }
    }
});
