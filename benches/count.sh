#!/usr/bin/env bash
# Prints the instructions, in millions, that the release build takes with these arguments. It needs valgrind.
set -euo pipefail
valgrind --tool=callgrind --callgrind-out-file=/dev/null "$(dirname "$0")/../target/release/shapewright" "$@" 2>&1 >/dev/null |
    awk '/Collected/ { print $NF / 1e6 }'
