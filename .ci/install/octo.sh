#!/usr/bin/env bash
# Octo's own assembler and emulator, and a linter for the script that drives them.
set -euo pipefail
command -v npm >/dev/null || bash "$(dirname "$0")/../apt.sh" nodejs npm
folder="${TERZET_TOOLS:-$HOME/.cache/terzet-tools}/octo"
[[ -d $folder/node_modules/octo-assembler && -x $folder/node_modules/.bin/jshint ]] ||
    npm install --silent --ignore-scripts --prefix "$folder" octo-assembler@0.1.4 jshint@2.13.6
