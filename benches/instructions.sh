#!/usr/bin/env bash
# Counts the instructions of whole runs of `check`, `sizes` and `cost` on each model, in millions. It needs valgrind.
set -euo pipefail
root=$(dirname "$0")/..
cargo build --release --quiet --manifest-path "$root/Cargo.toml"

count() {
    valgrind --tool=callgrind --callgrind-out-file=/dev/null "$root/target/release/shapewright" "$@" 2>&1 >/dev/null |
        awk '/Collected/ { print $NF / 1e6 }'
}

printf '%-36s %8s %14s %13s\n' model check 'sizes / check' 'cost / check'
for model in "$@"; do
    echo "$(basename "$model") $(count check "$model") $(count sizes "$model") $(count cost "$model")"
done | awk '{ printf "%-36s %8.2f %14.1f %13.1f\n", $1, $2, $3 / $2, $4 / $2 }'
