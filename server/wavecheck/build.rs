//! Links the binary against the glibc in the directory that `WAVECHECK_SYSROOT` names, so that it runs on older systems.

fn main() {
    println!("cargo::rerun-if-env-changed=WAVECHECK_SYSROOT");
    if let Ok(root) = std::env::var("WAVECHECK_SYSROOT") {
        // Without `-B`, Debian's GCC would still take the system's own libraries and start files first.
        println!("cargo::rustc-link-arg-bins=--sysroot={root}");
        println!("cargo::rustc-link-arg-bins=-B{root}/usr/lib64");
        // The system's libgcc_s needs the system's glibc, but an older system has its own.
        println!("cargo::rustc-link-arg-bins=-Wl,--allow-shlib-undefined");
    }
}
