# Builds the wheels and the sdist, and tests each as installed. Only a tag such as v1.2.3 publishes them.
name: Release

on:
  push:
    tags: ["v*"]
  pull_request:
    paths: [.github/workflows/release.yml, .ci/try_wheel.py, pyproject.toml]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  checks:
    if: github.event_name == 'push'
    uses: ./.github/workflows/ci.yml

  wheel:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { system: ubuntu-24.04, target: x86_64-unknown-linux-gnu }
          - { system: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { system: macos-15-intel, target: x86_64-apple-darwin }
          - { system: macos-15, target: aarch64-apple-darwin }
          - { system: windows-2025, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.system }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with: { python-version: "3.11" }
      - uses: PyO3/maturin-action@v1
        with:
          maturin-version: v1.17.0
          target: ${{ matrix.target }}
          manylinux: "2_28"
          args: --release --out dist
      - name: Try it on the oldest Python
        run: python .ci/try_wheel.py dist/*-abi3-*.whl
      - uses: actions/setup-python@v5
        with: { python-version: "3.x" }
      - name: Try it on the newest Python
        run: python .ci/try_wheel.py dist/*-abi3-*.whl
      - uses: actions/upload-artifact@v4
        with:
          name: dist-${{ matrix.target }}
          path: dist
          if-no-files-found: error

  sdist:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with: { python-version: "3.11" }
      - run: pip install --constraint .ci/requirements.txt maturin
      - run: maturin sdist --out dist
      - name: Build it as a user would, and try that
        run: |
          pip wheel --no-deps --wheel-dir built dist/*.tar.gz
          python .ci/try_wheel.py built/*.whl
      - uses: actions/upload-artifact@v4
        with:
          name: dist-source
          path: dist
          if-no-files-found: error

  publish:
    if: github.event_name == 'push' && github.ref_type == 'tag'
    needs: [checks, wheel, sdist]
    runs-on: ubuntu-24.04
    environment: pypi
    permissions:
      # PyPI trusts this workflow by name, so no token is stored.
      id-token: write
    steps:
      - uses: actions/download-artifact@v4
        with: { pattern: dist-*, merge-multiple: true, path: dist }
      - name: The tag must name the version
        run: test -f "dist/dualgap-${GITHUB_REF_NAME#v}.tar.gz"
      - uses: pypa/gh-action-pypi-publish@release/v1
