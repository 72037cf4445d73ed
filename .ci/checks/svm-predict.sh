#!/bin/bash
# LIBSVM's own svm-predict gives our predictions from our exported models. The program is in $DUALGAP.
set -euo pipefail
data=$(cd "$(dirname "$0")/../../data" && pwd)
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT

# A table as LIBSVM's training and test files. Its classes are numbered so that their order is not that of the rows,
# and the test rows have a feature that training never saw.
divide() {
    awk -F, -v to="$scratch/$1" -v numbered="$2" 'NR > 1 {
        if (!($NF in class)) class[$NF] = 5 - classes++
        row = numbered ? class[$NF] : $NF
        for (j = 1; j < NF; j++) if ($j != 0) row = row " " j ":" $j
        if (NR % 2) print row > (to ".train"); else print row " 99:0.5" > (to ".test")
    }' "$data/$1.csv"
}

check() {
    local set=$scratch/$1
    shift
    "$DUALGAP" train "$set.train" --model "$set.json" --export-libsvm "$set.model" "$@" > /dev/null
    "$DUALGAP" predict "$set.json" "$set.test" --to "$set.ours" > /dev/null
    svm-predict -q "$set.test" "$set.model" "$set.theirs"
    tail -n +2 "$set.ours" | cut -d, -f1 | paste - "$set.theirs" | awk -v case="${set##*/} $*" '
        NF != 2 || ($1 - $2) ^ 2 > 1e-12 { differ++ }
        END { print case ": " differ + 0 " of " NR " predictions differ"; exit (differ > 0 || NR == 0) }'
}

# It couples the pairs by an iteration, which it stops at about 0.005.
check_probabilities() {
    local set=$scratch/$1 within=$2
    shift 2
    "$DUALGAP" train "$set.train" --probabilities --model "$set.json" --export-libsvm "$set.model" "$@" > /dev/null
    "$DUALGAP" predict "$set.json" "$set.test" --to "$set.ours" > /dev/null 2>&1
    svm-predict -q -b 1 "$set.test" "$set.model" "$set.theirs"
    tr , ' ' < "$set.ours" | paste - "$set.theirs" | awk -v case="${set##*/} $*" -v within="$within" '
        NR == 1 { for (j = 1; j <= NF; j++) classes += $j == "probability"; next }
        { for (j = NF - classes + 1; j <= NF; j++) differ += ($j - $(j - classes - 1)) ^ 2 > within ^ 2 }
        END { print case ": " differ + 0 " of " (NR - 1) * classes " probabilities differ"; exit (differ > 0 || classes < 2) }'
}

divide ionosphere 1
divide iris 1
divide wine 1
divide diabetes 0
check ionosphere --kernel 'rbf(gamma=0.1)' -C 10
check ionosphere --kernel linear --solver clarabel-primal
check iris --kernel 'poly(degree=2, gamma=0.5)' --loss squared-hinge
check iris --kernel linear
check iris --kernel linear --solver smo
check wine --kernel 'rbf(gamma=0.0001)' -C 10
check wine --kernel 'rbf(gamma=1)' -C 0.1
check diabetes --kernel 'rbf(gamma=0.001)' -C 10 --loss epsilon-insensitive --epsilon 5
check diabetes --kernel linear --loss squared --lambda 0
check_probabilities ionosphere 1e-5 --kernel 'rbf(gamma=0.1)' -C 10
check_probabilities iris 0.01 --kernel linear
check_probabilities wine 0.01 --kernel 'rbf(gamma=0.0001)' -C 10
check iris --kernel 'rbf(gamma=0.5)' --nu 0.3
check ionosphere --kernel linear --nu 0.4
check diabetes --kernel 'rbf(gamma=0.001)' -C 10 --loss epsilon-insensitive --nu 0.4
check ionosphere --kernel 'rbf(gamma=0.1)' --task one-class --nu 0.2
check ionosphere --kernel 'rbf(gamma=0.1)' --task svdd --nu 0.2
