#!/bin/bash
# The notebooks of examples/ run from top to bottom in a fresh kernel, and the paper's page is made.
#
# Needs pdflatex, and on PATH a python3 with the package and .ci/requirements.txt.
set -euo pipefail
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp "$(dirname "$0")"/../../examples/*.{ipynb,py} "$scratch"
cd "$scratch"
python3 -c 'from nbclient.cli import main; main()' --timeout=200 ./*.ipynb
[ -s paper.pdf ] || { echo "notebooks: there is no paper.pdf"; exit 1; }
! grep -a Overfull paper.log || exit 1
echo "notebooks: both ran"
