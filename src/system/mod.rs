//! What the program needs of the operating system: Ctrl-C, families of processes, and their use of time and memory.
//!
//! `unix.rs` and `windows.rs` have the same names, and so have `procfs.rs` and `elsewhere.rs`.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod control;
#[cfg_attr(target_os = "linux", path = "procfs.rs")]
#[cfg_attr(not(target_os = "linux"), path = "elsewhere.rs")]
mod table;

pub(crate) use control::{
    Descendants, Family, Interrupts, PYTHON, cpu_seconds, ending_of, os_string, own_peak_mb,
    peak_of_ended_children_mb, running_image, split_words,
};
pub(crate) use table::{
    LOOK_EVERY, cpu_name, host_name, largest_peak_mb, load, reset_peak, resident_mb,
};

#[cfg(test)]
mod tests {
    use std::hint::black_box;

    use super::*;

    #[test]
    fn memory_that_is_written_is_seen() {
        let block = black_box(vec![1_u8; 200 << 20]);
        assert!(resident_mb(&[std::process::id()]) >= 200.0);
        assert!(own_peak_mb() >= 200.0);
        drop(block);
    }

    #[test]
    fn a_command_keeps_the_paths_of_its_system() {
        let path = std::path::Path::new("my solvers").join("new.py");
        let path = path.to_str().unwrap();
        for quote in ['"', '\''] {
            let words = split_words(&format!("python {quote}{path}{quote} -x")).unwrap();
            assert_eq!(words, ["python", path, "-x"]);
        }
        let bare = path.replace(' ', "_");
        assert_eq!(split_words(&bare), Some(vec![bare]));
        assert_eq!(split_words("python 'open"), None);
    }
}
