#!/bin/bash
# Installs the committed project as a stranger would, and uses it outside the checkout. .ci/run calls this.
#
# Each build includes a target with the dev-dependencies, so that it reuses the dependencies that the tests compiled.
set -euo pipefail
project=$(realpath "$(dirname "$0")/..")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# These compile the core again, which is far quicker without optimisation. So they get a small experiment.
unoptimised=profile.dev.package.dualgap-core.opt-level=0

try_program() {
    "$1/bin/dualgap" run "$project/experiments/circle-lift.toml" --out "$1/lift" >/dev/null
    grep -q '<svg' "$1/lift/report.html"
    "$1/bin/dualgap" solve builtin:promoters --kernel spectrum --solver osqp-dual >/dev/null
}

install_by_cargo() {
    cargo install --debug --config "$unoptimised" --locked --bins --examples --root "$scratch/$1" "${@:2}"
    try_program "$scratch/$1"
}

install_by_pip() {
    pip install --quiet --disable-pip-version-check --no-deps --target "$scratch/$1" "$2"
    PYTHONPATH=$scratch/$1 try_program "$scratch/$1"
    PYTHONPATH=$scratch/$1 python3 -c "import dualgap
assert dualgap.__file__.startswith('$scratch')
assert dualgap.SVC().fit([[0], [1]], [0, 1]).certificate_.verdict == 'certified'"
}

# Cargo and pip fetch a repository's HEAD, and a checkout in CI may be detached or shallow.
commit() {
    [ ! -d repository ] || return 0
    git init --quiet repository
    git -C "$project" archive HEAD | tar -x -C repository
    git -C repository add --all --force
    git -C repository -c user.name=ci -c user.email=ci@localhost commit --quiet --message "The project"
}

from_git() {
    commit
    install_by_cargo by-git --git "file://$scratch/repository" dualgap
}

# In the next two, the files are dated long ago. So cargo sees that all are there, and reuses what the tests compiled.
by_pip_from_git() {
    commit
    mkdir -p template/hooks
    printf '#!/bin/sh\ngit ls-files -z | xargs -0 touch --no-dereference --date 2001-01-01\n' >template/hooks/post-checkout
    chmod +x template/hooks/post-checkout
    GIT_TEMPLATE_DIR=$scratch/template install_by_pip by-pip "git+file://$scratch/repository"
}

# maturin gives the wheel the manylinux tag that its symbols allow, and refuses one that needs any other library.
from_sdist() {
    (cd "$project" && maturin sdist --out "$scratch/dist")
    MATURIN_PEP517_ARGS="$MATURIN_PEP517_ARGS --compatibility pypi --auditwheel check" \
        pip wheel --quiet --disable-pip-version-check --no-deps --wheel-dir dist dist/dualgap-*.tar.gz
    PIP_CONSTRAINT=$project/.ci/requirements.txt python3 "$project/.ci/try_wheel.py" dist/dualgap-*-abi3-manylinux*.whl
}

# Until the core and the checker are published, their own archives stand in for the registry.
unpack() {
    (cd "$project" && cargo package --workspace --exclude dualgap-python --no-verify --allow-dirty)
    mkdir -p .cargo
    echo '[patch.crates-io]' >.cargo/config.toml
    for crate in $(cd "$project" && cargo tree --workspace --exclude dualgap-python --depth 0 --prefix none | awk 'NF { print $1 "-" substr($2, 2) }'); do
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
    install_by_cargo by-package --path dualgap
}

as_library() {
    [ -d dualgap ] || unpack
    cp -r "$project/.ci/outside" outside
    cp dualgap/Cargo.lock outside/
    cp "$project/tests/models/library.rs" outside/tests/names.rs
    cat >outside/Cargo.toml <<MANIFEST
[package]
name = "outside"
edition = "2024"

[features]
osqp = ["dualgap/osqp"]

[dependencies]
dualgap = { path = "../dualgap", default-features = false }
tempfile = "3"

$(awk '/^\[/ { is_kept = /^\[(dev-dependencies|profile\.dev)/ } is_kept' dualgap/Cargo.toml)
MANIFEST
    (cd outside && cargo test --config "$unoptimised" --features osqp && cargo test --config "$unoptimised")
}

for step in "$@"; do
    echo "-- $step, at $SECONDS s"
    "$step"
done
