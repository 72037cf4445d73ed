#!/bin/sh
# Stands in for a C compiler and an archiver where nothing is linked. It leaves each file that is asked for empty.
for word in "$@"; do
    case $word in
    *.o | *.a | *.lib)
        word=${word#-Fo}
        : >>"${word#-out:}"
        ;;
    esac
done
