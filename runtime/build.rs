//! Cargo would otherwise miss a file that is added to an embedded folder.

fn main() {
    println!("cargo::rerun-if-changed=library");
    println!("cargo::rerun-if-changed=machines");
}
