//! Finds the LLVM to embed.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::run;

const SUPPORTED: [&str; 3] = ["23", "22", "21"];
const COMPONENTS: [&str; 6] = [
    "amdgpuasmparser",
    "amdgpucodegen",
    "irprinter",
    "irreader",
    "mirparser",
    "passes",
];
const ADVICE: &str = "\
The embedded compiler needs the static libraries of LLVM 23, 22 or 21, with the AMDGPU target. Do one of these:
  - install them: `scripts/demo` does, or `apt install llvm-23-dev`, or conda-forge's `llvmdev`
  - set LLVM_CONFIG to the `llvm-config` of such an LLVM
  - build with `--no-default-features`, and use your own `llc` through `--llvm-bin`";

pub struct Llvm {
    pub version: String,
    /// Where its own `llc` and `opt` are, with which the tests compare the embedded ones.
    pub programs: String,
    pub compiler_flags: Vec<String>,
    pub has_rtti: bool,
    pub archives: Vec<PathBuf>,
}

impl Llvm {
    pub fn find() -> Result<Llvm, String> {
        println!("cargo::rerun-if-env-changed=LLVM_CONFIG");
        let candidates = match env::var_os("LLVM_CONFIG").filter(|path| !path.is_empty()) {
            Some(chosen) => vec![PathBuf::from(chosen)],
            None => (SUPPORTED.iter())
                .flat_map(|major| {
                    let installed = format!("../../.tools/llvm-{major}-bin/llvm-config");
                    [format!("llvm-config-{major}").into(), installed.into()]
                })
                .chain(["llvm-config".into()])
                .collect(),
        };
        let mut tried = String::new();
        for config in &candidates {
            match Llvm::describe(config) {
                Ok(llvm) => return Ok(llvm),
                Err(cause) => tried += &format!("  {}\n", cause.lines().next().unwrap_or_default()),
            }
        }
        Err(format!("found no LLVM to embed:\n{tried}{ADVICE}"))
    }

    fn describe(config: &Path) -> Result<Llvm, String> {
        let ask = |question| run(Command::new(config).arg(question));
        let version = ask("--version")?;
        if !SUPPORTED.contains(&version.split('.').next().unwrap_or_default()) {
            return Err(format!("{} is LLVM {version}", config.display()));
        }
        let names = run(Command::new(config)
            .args(["--link-static", "--libnames"])
            .args(COMPONENTS))?;
        let directory = PathBuf::from(ask("--libdir")?);
        // The include directory is asked for by itself, because it may hold spaces.
        let mut compiler_flags = vec!["-isystem".to_owned(), ask("--includedir")?];
        let flags = ask("--cppflags")?;
        let definitions = flags.split(' ').filter(|flag| flag.starts_with("-D"));
        compiler_flags.extend(definitions.map(String::from));
        if ask("--assertion-mode")? == "OFF" {
            compiler_flags.push("-DNDEBUG".to_owned());
        }
        Ok(Llvm {
            version,
            programs: ask("--bindir")?,
            compiler_flags,
            has_rtti: ask("--has-rtti")? == "YES",
            archives: names.split(' ').map(|name| directory.join(name)).collect(),
        })
    }
}
