#!/usr/bin/env bash
# A Forth that others wrote, which runs our MacForth source through a shim.
bash "$(dirname "$0")/../apt.sh" gforth
