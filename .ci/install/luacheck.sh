#!/usr/bin/env bash
# The linter for the scripts that drive MAME.
bash "$(dirname "$0")/../apt.sh" lua-check
