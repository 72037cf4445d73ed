#!/bin/bash
# Builds for Windows with MinGW, and runs tests under Wine. .ci/run calls this.
set -euo pipefail
target=x86_64-pc-windows-gnu
support=$CARGO_TARGET_DIR/wine
mkdir -p "$support"
export WINEPREFIX=$support/prefix WINEDEBUG=-all WINEPATH=$support LC_ALL=C.UTF-8
export CARGO_TARGET_X86_64_PC_WINDOWS_GNU_RUNNER=wine
trap 'wineserver --kill || true' EXIT

# conda-forge has no standard library for this target, so it is built from its source.
libraries=$(rustc --print target-libdir --target $target)
compgen -G "$libraries/libstd-*.rlib" >/dev/null || (
    export RUSTC_BOOTSTRAP=1
    mkdir -p "$libraries" "$support/empty/src"
    cd "$support/empty"
    for object in rsbegin rsend; do
        rustc --target $target --emit obj -o "$libraries/$object.o" \
            "$(rustc --print sysroot)/lib/rustlib/src/rust/library/rtstartup/$object.rs"
    done
    printf '[package]\nname = "empty"\nedition = "2024"\n[workspace]\n' >Cargo.toml
    : >src/lib.rs
    cargo build -Z build-std=std,panic_unwind,test --release --config profile.release.opt-level=0 --target $target --target-dir .
    cp $target/release/deps/*.rlib "$libraries"
)

# Wine 8 lacks the library from which Rust takes random numbers.
x86_64-w64-mingw32-gcc -shared -o "$support/bcryptprimitives.dll" -x c - -ladvapi32 <<'C'
#include <windows.h>
#include <ntsecapi.h>
__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE bytes, SIZE_T count) { return RtlGenRandom(bytes, count); }
C
wineboot --init
wineserver --wait
# Each start of a program would else start Wine's services too.
wineserver --persistent

# Little is solved here, so optimising would take longer than it saves.
tests() {
    cargo test --locked --target $target --workspace --no-fail-fast --config profile.dev.opt-level=0 \
        --config profile.dev.package.dualgap-core.opt-level=0 --config profile.dev.package.dualgap-check.opt-level=0 "$@"
}

tests --lib -- system::
# This one takes minutes without optimisation.
tests --test files -- --skip many_scaled_categories
tests --test harness -- families:: names:: formats::a_folder_of_schema outputs::a_hard_link
