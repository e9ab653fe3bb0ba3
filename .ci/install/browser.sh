#!/usr/bin/env bash
# A browser for the page that `terzet inspect --html` writes, its driver, and the page's linters.
set -euo pipefail
bash "$(dirname "$0")/../apt.sh" chromium
command -v npm >/dev/null || bash "$(dirname "$0")/../apt.sh" nodejs npm
folder="${TERZET_TOOLS:-$HOME/.cache/terzet-tools}/browser"
[[ -d $folder/node_modules/playwright-core && -x $folder/node_modules/.bin/stylelint ]] ||
    npm install --silent --ignore-scripts --prefix "$folder" playwright-core@1.64.1 jshint@2.13.6 \
        stylelint@16.25.0 stylelint-config-recommended@17.0.0
