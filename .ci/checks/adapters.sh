#!/bin/bash
# Needs the program in $DUALGAP, and on PATH svm-train and a python3 with .ci/requirements.txt.
# oneDAL is tried too where scikit-learn-intelex is installed.
exec python3 "$(dirname "$0")/adapters.py"
