#!/usr/bin/env bash
# Runs the checks in tests/outside, which `cargo test` leaves out.
set -euo pipefail
checks=()
for file in tests/outside/*.rs; do checks+=(--test "$(basename "$file" .rs)"); done
cargo test --no-fail-fast --workspace --features terzet-tests/outside-tools "${checks[@]}"
