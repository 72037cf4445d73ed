#!/bin/bash
# Reports in LaTeX: each compiles, no box is overfull, every table fits each usual width, and fonts are embedded.
#
# Needs pdflatex with booktabs, pdffonts, and the program's path in DUALGAP. Given folders of results as arguments, it
# checks those instead of its own.
set -euo pipefail
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Compiles a file from within a folder, and prints what is wrong with it.
faults() {
    (cd "$1" && pdflatex -interaction=nonstopmode -jobname=paper -output-directory="$scratch" "$2" >/dev/null) ||
        echo "pdflatex failed"
    grep -a -A 2 -E '^(!|Overfull|Missing character|LaTeX Warning: Float too large|pdfTeX warning)' "$scratch/paper.log" || true
}

# An article that has only booktabs, and every table of a folder in its running text.
all_tables() {
    printf '%s\n' "\\documentclass[$2]{article}\\usepackage{booktabs}$3\\begin{document}\\centering\\raggedbottom"
    (cd "$1" && printf '\\input{%s}\\par\\bigskip\n' tables/*.tex)
    printf '%s\n' '\end{document}'
}

folders=("$@")
if [ $# = 0 ]; then
    cat >"$scratch/wide.toml" <<'CONFIG'
name = "A_title_without_any_space_that_is_far_wider_than_a_column_of_an_article \\input{x} 5% #1"
solvers = ["smo", "clarabel-dual", "clarabel-primal", "osqp-dual", "subgradient"]
[[solver]]
name = "[τ-MWM] 求解器 at stock settings, whose <name> goes on & on and on, as names in a paper's drafts do"
backend = "smo"
settings = { stock = true }
[[external]]
name = "crashes"
command = ["sh", "-c", "printf %0300d 0 >&2; exit 3"]
[[data]]
name = "moons_under_a_name_without_any_space_that_is_wider_than_a_column"
generator = "moons(dimension=3)"
[problem]
kernel = ["linear", "rbf(gamma=1) + 0.001*poly(degree=2, gamma=0.5, coef0=1)"]
n = 40
scale = ["none", "standard"]
C = 1000
[limits]
iterations = 2000
[report]
details = 1
versus = [["smo", "clarabel-primal"]]
CONFIG
    "${DUALGAP:?set DUALGAP to the built program}" run "$scratch/wide.toml" --out "$scratch/wide" --json >/dev/null
    folders=("$scratch/wide")

    # The check must be able to fail.
    printf '%s\n' '\documentclass{article}\begin{document}\rule{600pt}{1pt}\end{document}' >"$scratch/spoiled.tex"
    grep -q Overfull <<<"$(faults "$scratch" spoiled.tex)" || { echo "paper: an overfull box is missed"; exit 1; }
fi
for folder in "${folders[@]}"; do
    all_tables "$folder" twocolumn '' >"$scratch/column.tex"
    all_tables "$folder" onecolumn '' >"$scratch/text.tex"
    all_tables "$folder" onecolumn '\setlength\textwidth{469pt}' >"$scratch/page.tex"
    for file in "$scratch"/{column,text,page}.tex report.tex; do
        found=$(faults "$folder" "$file")
        [ -z "$found" ] || { echo "paper: $folder, $(basename "$file"):"; echo "$found"; exit 1; }
    done
    for figure in "$folder"/figures/*.pdf; do
        grep -q 'DejaVuSans .* yes yes yes' <<<"$(pdffonts "$figure")" || { echo "paper: $figure lacks its font"; exit 1; }
    done
done
echo "paper: nothing is overfull in ${#folders[@]} reports"
