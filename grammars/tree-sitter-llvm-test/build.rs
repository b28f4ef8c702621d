//! Compiles the generated parser.

fn main() {
    cc::Build::new()
        .std("c11")
        .include("src")
        .file("src/parser.c")
        .warnings(false)
        .compile("tree-sitter-llvm-test");
    println!("cargo::rerun-if-changed=src/parser.c");
}
