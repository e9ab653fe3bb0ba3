#!/usr/bin/env bash
# Installs the last commit as a user would, from git and from packages, and uses each binary outside
# the checkout.
set -euo pipefail
checkout=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
# This checks what the packages hold, and optimising them twice would take ten minutes.
export CARGO_PROFILE_RELEASE_OPT_LEVEL=0 CARGO_PROFILE_RELEASE_LTO=off CARGO_PROFILE_RELEASE_CODEGEN_UNITS=16
# A folder that is kept would serve crates that an earlier commit built.
install=(cargo install --target-dir "$work/target")

"${install[@]}" --locked --git "file://$checkout" --root "$work/git"

# The packages depend on each other, and no registry has them.
cargo package --locked --workspace --exclude terzet-tests --no-verify --target-dir "$work"
patches=()
for package in "$work"/package/*.crate; do
    tar -xzf "$package" -C "$work"
    folder=$(basename "$package" .crate)
    if [[ ${folder%-*} == terzet ]]; then
        command=$work/$folder
    else
        patches+=(--config "patch.crates-io.${folder%-*}.path='$work/$folder'")
    fi
done
cp Cargo.lock "$command"
"${install[@]}" "${patches[@]}" --path "$command" --root "$work/packages"

cp -r examples/crabs tests/hands/workshop.terz "$work"
cd "$work"
for route in git packages; do
    [[ $(ls "$route/bin") == terzet ]]
    # With an empty PATH, it can lean on no other program.
    terzet=(env PATH= "$work/$route/bin/terzet")
    "${terzet[@]}" new "$route/stars"
    "${terzet[@]}" build "$route/stars"
    ls "$route"/stars/build/{schip/stars.{8o,ch8,hp},vectrex/stars.{s,o,bin},macforth/stars.{4th,bin,dsk}}
    "${terzet[@]}" test "$route/stars"
    "${terzet[@]}" run "$route/stars" --target vectrex --headless --ticks 60 --screenshot "$route.png"
done
cmp git.png packages.png

# A window must keep time, so this is the binary that the tests used.
export PATH="$checkout/target/debug:$PATH"
for target in schip vectrex macforth; do
    timeout 90 xvfb-run --auto-servernum bash "$checkout/.ci/window.sh" "$target"
done
