//! Links LLVM, the C++ library and the shim into one object that is sealed off from the rest of the program.
//!
//! All its mutable state lies in known sections and in the worker's heap, so the worker can put that state
//! back after each job. Its static constructors run only when a worker asks, so other processes do not pay for them.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use crate::audit::audit;
use crate::llvm::Llvm;
use crate::run;

const SOURCES: [&str; 8] = [
    "aliases", "driver", "entry", "glibc", "llc", "opt", "system", "tables",
];

/// What Rust calls. Code that these do not reach is dropped.
const ENTRY_POINTS: [&str; 7] = [
    "wavecheck_initialize",
    "wavecheck_prepare",
    "wavecheck_run",
    "wavecheck_is_foreign",
    "wavecheck_intrinsic_name",
    "wavecheck_print_tables",
    "wavecheck_thread_locals",
];

/// Calls to `f` go to `__wrap_f`, in `src/worker/heap.rs` or in the shim's `system`, `aliases` or `glibc`.
const WRAPPED: &str = "malloc calloc realloc aligned_alloc posix_memalign free \
    strdup exit __cxa_atexit \
    _ZNK4llvm14MCRegisterInfo18getCachedAliasesOfENS_10MCRegisterE \
    fork posix_spawn dlopen pthread_create \
    compress2 compressBound uncompress crc32 \
    ZSTD_createCCtx ZSTD_freeCCtx ZSTD_CCtx_setParameter ZSTD_compress2 ZSTD_compressBound \
    ZSTD_decompress ZSTD_isError ZSTD_getErrorName \
    __isoc23_strtol __isoc23_strtoll __isoc23_strtoul __isoc23_strtoull __libc_single_threaded mallinfo2 arc4random";

pub fn build(llvm: &Llvm) -> Result<(), String> {
    println!("cargo::rerun-if-changed=shim");
    for archive in &llvm.archives {
        println!("cargo::rerun-if-changed={}", archive.display());
    }
    let out = PathBuf::from(env::var_os("OUT_DIR").ok_or("OUT_DIR is not set")?);

    let mut shim = cc::Build::new();
    shim.cpp(true)
        .std("c++17")
        .opt_level(1)
        .debug(false)
        .flags(["-fno-exceptions"])
        .flags((!llvm.has_rtti).then_some("-fno-rtti"))
        .flags(&llvm.compiler_flags)
        .files(SOURCES.map(|name| format!("shim/{name}.cpp")));
    let objects = shim
        .try_compile_intermediates()
        .map_err(|error| error.to_string())?;

    let mut compiler = shim.get_compiler().to_command();
    let cxx_library = run(compiler.arg("-print-file-name=libstdc++.a"))?;
    if !Path::new(&cxx_library).is_absolute() {
        return Err(
            "the C++ compiler has no libstdc++.a: install `g++` or `libstdc++-static`".into(),
        );
    }

    // One object of Support may need Z3, so only the objects that are referred to are taken from it. That loses no
    // option, as one function refers to all of Support's.
    let (support, rest): (Vec<_>, Vec<_>) =
        (llvm.archives.iter()).partition(|archive| archive.ends_with("libLLVMSupport.a"));
    let sealed = out.join("sealed.o");
    run(Command::new(linker())
        .args(["-r", "--gc-sections", "--force-group-allocation"])
        .args(["--strip-debug", "-T", "shim/sections.ld", "-o"])
        .arg(&sealed)
        .args(ENTRY_POINTS.map(|name| format!("--undefined={name}")))
        .args(WRAPPED.split(' ').map(|name| format!("--wrap={name}")))
        // Whole archives, or an option in an object that nothing refers to would be lost. They come first,
        // so that LLVM's copy of a template wins over the shim's: a pass's name comes from `__PRETTY_FUNCTION__`,
        // which GCC and Clang spell differently.
        .arg("--whole-archive")
        .args(rest)
        .arg("--no-whole-archive")
        .args(objects)
        .args(support)
        .arg(cxx_library))?;
    audit(&fs::read(&sealed).map_err(|error| error.to_string())?)?;

    let mut archiver = shim.try_get_archiver().map_err(|error| error.to_string())?;
    run(archiver
        .arg("rcs")
        .arg(out.join("libsealed.a"))
        .arg(&sealed))?;
    fs::remove_file(sealed).map_err(|error| error.to_string())?;

    println!("cargo::rustc-link-search=native={}", out.display());
    println!("cargo::rustc-link-lib=static:-bundle=sealed");
    println!("cargo::rustc-env=WAVECHECK_EMBEDDED_LLVM={}", llvm.version);
    println!(
        "cargo::rustc-env=WAVECHECK_EMBEDDED_LLVM_BIN={}",
        llvm.programs
    );
    Ok(())
}

/// The lld that comes with Rust, or else the system's linker.
fn linker() -> PathBuf {
    let rustc = env::var_os("RUSTC").unwrap_or("rustc".into());
    run(Command::new(rustc).arg("--print=target-libdir"))
        .map(|libraries| Path::new(&libraries).with_file_name("bin/gcc-ld/ld.lld"))
        .ok()
        .filter(|lld| lld.exists())
        .unwrap_or("ld".into())
}
