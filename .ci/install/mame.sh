#!/usr/bin/env bash
# A Vectrex that others wrote.
bash "$(dirname "$0")/../apt.sh" mame
