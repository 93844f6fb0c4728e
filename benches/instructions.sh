#!/usr/bin/env bash
# Counts the instructions of whole runs of `check`, `sizes` and `cost` on each model, in millions. It needs valgrind.
set -euo pipefail
root=$(dirname "$0")/..
cargo build --release --quiet --manifest-path "$root/Cargo.toml"

count() { "$root/benches/count.sh" "$@"; }

printf '%-36s %8s %14s %13s\n' model check 'sizes / check' 'cost / check'
for model in "$@"; do
    echo "$(basename "$model") $(count check "$model") $(count sizes "$model") $(count cost "$model")"
done | awk '{ printf "%-36s %8.2f %14.1f %13.1f\n", $1, $2, $3 / $2, $4 / $2 }'
