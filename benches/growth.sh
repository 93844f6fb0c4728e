#!/usr/bin/env bash
# Counts how many times as many instructions `check` takes for ten times the operations. It needs valgrind.
set -euo pipefail
cd "$(dirname "$0")/.."
cargo build --release --quiet
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT

count() {
    cargo bench --quiet --bench speed -- write "$1" "$2" >"$folder/model.$1"
    benches/count.sh check "$folder/model.$1"
}

printf '%-8s %14s %14s\n' format '10^4 to 10^5' '10^5 to 10^6'
for format in onnx nnef relay swir; do
    echo "$format $(count $format 10000) $(count $format 100000) $(count $format 1000000)"
done | awk '{ printf "%-8s %14.1f %14.1f\n", $1, $3 / $2, $4 / $3 }'
