#!/usr/bin/env bash
# Installs the last commit as a user would, then builds and plays a game outside the checkout.
set -euo pipefail
checkout=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cargo install --locked --git "file://$checkout" --root "$work" --target-dir "$checkout/target/install" terzet
export PATH="$work/bin:$PATH"
cp -r examples/crabs "$work"
cd "$work"

terzet build crabs --out out
ls out/schip/crabs.{8o,ch8,hp} out/vectrex/crabs.{s,o,bin} out/macforth/crabs.{4th,bin,dsk}
terzet test crabs

# Holding Right in the window must move the diver.
play_in_window() {
    timeout 60 terzet run crabs --target "$1" --seed 1 --ticks 90 --trace >trace &
    xdotool search --sync --onlyvisible --name crabs windowfocus --sync keydown Right
    wait $!
    [ "$(grep -o 'diver.x=[0-9]*' trace | sort -u | wc -l)" -gt 5 ]
}
export -f play_in_window
for target in schip vectrex macforth; do
    timeout 90 xvfb-run --auto-servernum bash -ec "play_in_window $target"
    echo "played in a window on $target"
done
