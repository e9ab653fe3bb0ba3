#!/usr/bin/env bash
set -euo pipefail
"${TERZET_TOOLS:-$HOME/.cache/terzet-tools}/octo/node_modules/.bin/jshint" tests/outside/octo/*.js
