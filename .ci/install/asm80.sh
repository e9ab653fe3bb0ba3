#!/usr/bin/env bash
# A 6809 assembler that others wrote.
set -euo pipefail
folder="${TERZET_TOOLS:-$HOME/.cache/terzet-tools}/asm80"
[ ! -x "$folder/node_modules/.bin/asm80" ] || exit 0
command -v npm >/dev/null || bash "$(dirname "$0")/../apt.sh" npm
npm install --prefix "$folder" --ignore-scripts --no-audit --no-fund asm80@1.11.14
