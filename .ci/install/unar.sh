#!/usr/bin/env bash
# A reader of MacBinary files.
bash "$(dirname "$0")/../apt.sh" unar
