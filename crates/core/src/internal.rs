//! What the program and the Python package need of the core beyond its public names. It changes freely.
//!
//! Each module here shows the `pub` items of the core's module of that name. What is `pub(crate)` stays inside.

macro_rules! open {
    ($($module:ident),*) => {
        $(pub mod $module {
            pub use crate::$module::*;
        })*
    };
}

open!(
    analysis,
    atomic_file,
    certify,
    cluster,
    data,
    error,
    gram,
    inside,
    kernel,
    model,
    parallel,
    path,
    problem,
    remedy,
    report,
    solver,
    stop,
    system,
    train,
    vectors
);
#[cfg(feature = "files")]
open!(read);

pub use crate::numeric::WatchedAllocator;
