#!/usr/bin/env bash
# Plays ./crabs in a window on the named target. Holding Right must move the diver, the shortest tap
# must count, and the recording must replay to the same trace on the host.
set -euo pipefail
rm -f trace
terzet run crabs --target "$1" --ticks 150 --trace --record played >trace &
window=$(xdotool search --sync --onlyvisible --name crabs)
until [ -s trace ]; do sleep 0.1; done
xdotool windowfocus --sync "$window" key --delay 0 x keydown Right
wait $!
places=$(grep -o 'diver.x=[0-9]*' trace | sort -u | wc -l)
echo "in a window on $1, the diver stood in $places places"
[ "$places" -gt 5 ]
grep ' b$' played
terzet run crabs --target host --headless --input played --trace | cmp - trace

# The mouse drags a chip, and a menu's shortcut saves it, where the machine has those.
[ "$1" = macforth ] || exit 0
rm -f trace
terzet run workshop.terz --target macforth --set CANVAS=Desk --ticks 150 --trace --saves kept >trace &
window=$(xdotool search --sync --onlyvisible --name workshop)
until [ -s trace ]; do sleep 0.1; done
xdotool windowfocus --sync "$window" mousemove --window "$window" 30 140 sleep 0.2 mousedown 1 sleep 0.2 \
    mousemove --window "$window" 290 70 sleep 0.2 mouseup 1 sleep 0.2 key ctrl+r
wait $!
grep -q 'chips=0,2,0' trace
ls kept/*Save*
