#!/usr/bin/env bash
# Plays ./crabs in a window on the named target. Holding Right must move the diver.
set -euo pipefail
terzet run crabs --target "$1" --seed 1 --ticks 90 --trace >trace &
xdotool search --sync --onlyvisible --name crabs windowfocus --sync keydown Right
wait $!
places=$(grep -o 'diver.x=[0-9]*' trace | sort -u | wc -l)
echo "in a window on $1, the diver stood in $places places"
[ "$places" -gt 5 ]
