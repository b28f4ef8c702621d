//! Builds the library that is preloaded into a resident program. It has no standard library, so cargo cannot build it.

use std::env;
use std::path::PathBuf;
use std::process::Command;

fn main() {
    println!("cargo::rerun-if-changed=preload");
    println!("cargo::rerun-if-changed=src/resident/message.rs");
    let variable = |name| env::var(name).expect("cargo sets it");
    let status = Command::new(variable("RUSTC"))
        .args([
            "preload/lib.rs",
            "--edition=2024",
            "--crate-type=cdylib",
            "-Dwarnings",
        ])
        .args(["-Copt-level=s", "-Cpanic=abort", "-Clto", "-Cstrip=symbols"])
        .args(["--target", &variable("TARGET")])
        .args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")))
        .arg("-o")
        .arg(PathBuf::from(variable("OUT_DIR")).join("preload.so"))
        .status();
    assert!(
        status.is_ok_and(|status| status.success()),
        "cannot build preload/lib.rs"
    );
}
