#!/usr/bin/env bash
# Installs the last commit as a user would, then builds and plays a game outside the checkout.
set -euo pipefail
checkout=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cargo install --locked --git "file://$checkout" --root "$work" --target-dir "$checkout/target/install"
export PATH="$work/bin:$PATH"
cp -r examples/crabs "$work"
cd "$work"

terzet build crabs --out out
ls out/schip/crabs.{8o,ch8,hp} out/vectrex/crabs.{s,o,bin} out/macforth/crabs.{4th,bin,dsk}
terzet test crabs

for target in schip vectrex macforth; do
    timeout 90 xvfb-run --auto-servernum bash "$checkout/.ci/window.sh" "$target"
done
