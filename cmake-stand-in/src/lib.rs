//! A stand-in for the `cmake` crate, as far as `osqp-sys` 0.6 uses it.
//!
//! `osqp-sys` bundles all of OSQP's C but builds it with cmake, which a machine with only Rust and
//! a C compiler lacks. This crate writes the two headers that cmake would, and compiles the same
//! sources with `cc`. Cargo applies it through `[patch.crates-io]`, so only inside this repository.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

/// A build of the OSQP sources in one folder.
pub struct Config {
    sources: PathBuf,
    defines: HashMap<String, String>,
}

impl Config {
    /// Starts a build of the sources in this folder.
    pub fn new(sources: impl AsRef<Path>) -> Self {
        Self {
            sources: sources.as_ref().into(),
            defines: HashMap::new(),
        }
    }

    /// Records a cmake variable.
    pub fn define(&mut self, key: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> &mut Self {
        let text = |word: &OsStr| word.to_string_lossy().into_owned();
        self.defines
            .insert(text(key.as_ref()), text(value.as_ref()));
        self
    }

    /// There is one target, the static library.
    pub fn build_target(&mut self, _target: &str) -> &mut Self {
        self
    }

    /// Compiles `libosqp.a` into the folder where `osqp-sys` looks for it.
    pub fn build(&mut self) -> PathBuf {
        let output = PathBuf::from(&self.defines["CMAKE_ARCHIVE_OUTPUT_DIRECTORY"]);
        self.write_headers(&output);
        let qdldl = self.sources.join("lin_sys/direct/qdldl");
        let mut build = cc::Build::new();
        build
            .include(&output)
            .include(self.sources.join("include"))
            .include(&qdldl);
        build
            .include(qdldl.join("amd/include"))
            .include(qdldl.join("qdldl_sources/include"));
        for folder in [
            self.sources.join("src"),
            qdldl.join("amd/src"),
            qdldl.join("qdldl_sources/src"),
            qdldl,
        ] {
            build.files(c_files(&folder).filter(|file| !file.ends_with("ctrlc.c")));
        }
        build
            .opt_level(3)
            .warnings(false)
            .cargo_metadata(false)
            .out_dir(&output)
            .compile("osqp");
        output
    }

    /// `PRINTING` stays undefined, which keeps C off the standard output.
    fn write_headers(&self, folder: &Path) {
        let system = match std::env::var("CARGO_CFG_TARGET_OS").as_deref() {
            Ok("macos") => "IS_MAC",
            Ok("windows") => "IS_WINDOWS",
            _ => "IS_LINUX",
        };
        let (width, integer, largest) = match self.defines["DLONG"].as_str() {
            "ON" => ("#define DLONG", "long long", "LLONG_MAX"),
            _ => ("", "int", "INT_MAX"),
        };
        let osqp = format!("#pragma once\n#define {system}\n#define PROFILING\n{width}\n");
        let qdldl = format!(
            "#pragma once\n#include <limits.h>\ntypedef {integer} QDLDL_int;\ntypedef double QDLDL_float;\n\
             typedef unsigned char QDLDL_bool;\n#define QDLDL_INT_MAX {largest}\n"
        );
        fs::write(folder.join("osqp_configure.h"), osqp).expect("the build folder is writable");
        fs::write(folder.join("qdldl_types.h"), qdldl).expect("the build folder is writable");
    }
}

fn c_files(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = fs::read_dir(folder).expect("osqp-sys bundles this folder");
    let mut files: Vec<_> = entries
        .map(|entry| entry.expect("the folder is readable").path())
        .collect();
    files.sort();
    files
        .into_iter()
        .filter(|file| file.extension() == Some(OsStr::new("c")))
}
