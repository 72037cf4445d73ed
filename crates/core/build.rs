//! Finds the built-in data sets.
//!
//! `data` is a link to the repository's folder, which Cargo follows when it packages this crate. Git on Windows checks
//! a link out as a text file, and then the repository's folder is named directly.

fn main() {
    let is_linked = std::path::Path::new("data").is_dir();
    let folder = if is_linked { "data" } else { "../../data" };
    println!("cargo::rustc-env=BUILTIN_DATA={folder}");
    println!("cargo::rerun-if-changed=build.rs");
}
