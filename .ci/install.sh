#!/bin/bash
# Installs the committed project as a stranger would, and uses it outside the checkout. .ci/run calls this.
#
# Each build includes a target with the dev-dependencies, so that it reuses the dependencies that the tests compiled.
set -euo pipefail
project=$(realpath "$(dirname "$0")/..")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

install_and_tour() {
    local root=$scratch/$1
    shift
    cargo install --debug --locked --bins --examples --root "$root" "$@"
    (cd "$root" && bin/dualgap run --out tour >tour.txt)
    grep -q '<svg' "$root/tour/report.html"
    "$root/bin/dualgap" solve builtin:wdbc --scale standard --solver osqp-primal >/dev/null
}

from_git() {
    # Cargo fetches a repository's HEAD, and a checkout in CI may be detached or shallow.
    git init --quiet repository
    git -C "$project" archive HEAD | tar -x -C repository
    git -C repository add --all --force
    git -C repository -c user.name=ci -c user.email=ci@localhost commit --quiet --message "The project"
    install_and_tour by-git --git "file://$scratch/repository" dualgap
}

# Until the core and the checker are published, their own archives stand in for the registry.
unpack() {
    (cd "$project" && cargo package --workspace --no-verify --allow-dirty)
    mkdir -p .cargo
    echo '[patch.crates-io]' >.cargo/config.toml
    for crate in $(cd "$project" && cargo tree --workspace --depth 0 --prefix none | awk 'NF { print $1 "-" substr($2, 2) }'); do
        local name=${crate%-*}
        mkdir "$name"
        tar -xzf "$CARGO_TARGET_DIR/package/$crate.crate" -C "$name" --strip-components 1
        [ "$name" = dualgap ] || echo "$name.path = '$scratch/$name'" >>.cargo/config.toml
    done
    # Moves those two in the lock file to their folders, and keeps every other version.
    (cd dualgap && cargo update --workspace)
}

# The archive has no stand-in for cmake, and cmake 4 takes OSQP's build files only with this.
export CMAKE_POLICY_VERSION_MINIMUM=3.5

from_package() {
    unpack
    install_and_tour by-package --path dualgap --config profile.dev.package.dualgap-core.opt-level=1
}

as_library() {
    [ -d dualgap ] || unpack
    cp -r "$project/.ci/outside" outside
    cp dualgap/Cargo.lock outside/
    cp "$project/tests/release_1.rs" outside/tests/
    cat >outside/Cargo.toml <<MANIFEST
[package]
name = "outside"
edition = "2024"

[features]
osqp = ["dualgap/osqp"]

[dependencies]
dualgap = { path = "../dualgap", default-features = false }
clap = "4"
schemars = "1"
serde = "1"
tempfile = "3"

[profile.dev.package.dualgap-core]
opt-level = 0

$(awk '/^\[/ { is_kept = /^\[(dev-dependencies|profile\.dev)/ } is_kept' dualgap/Cargo.toml)
MANIFEST
    (cd outside && cargo test --features osqp && cargo test)
}

for step in "$@"; do
    echo "-- $step, at $SECONDS s"
    "$step"
done
