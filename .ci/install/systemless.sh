#!/usr/bin/env bash
# A Macintosh emulator that others wrote, behind a small driver that is no part of the workspace.
set -euo pipefail
tools="${TERZET_TOOLS:-$HOME/.cache/terzet-tools}"
cargo build --locked --examples --manifest-path "$(dirname "$0")/../../tests/outside/systemless/Cargo.toml" \
    --target-dir "$tools/systemless-build"
