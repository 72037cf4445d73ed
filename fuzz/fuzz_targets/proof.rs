#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(report) = dualgap_check::check_bytes(bytes, &|_| {}) {
        report.to_string();
    }
});
