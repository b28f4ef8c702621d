//! The build script of each `tree-sitter-*` crate, which compiles its generated parser.

fn main() {
    cc::Build::new()
        .std("c11")
        .include("src")
        .file("src/parser.c")
        .warnings(false)
        .compile(env!("CARGO_PKG_NAME"));
    println!("cargo::rerun-if-changed=src/parser.c");
}
