//! Spots command lines that the real tools accept and the embedded ones do not.
//!
//! LLVM would reject them as unknown options, and a good test would seem to fail.

use std::ffi::CStr;

use wavecheck_script::{CompilerCommand, Triple};

use crate::EmbeddedTool;

/// Options of both tools. A final `*` matches any ending.
const BOTH: &str = "load load-pass-plugin time-trace* save-stats pgo-kind mtune=help* \
    print-changed=diff* print-changed=cdiff* print-changed=dot-cfg*";
const LLC: &str =
    "M binutils-version compile-twice output-asm-variant time-compilations print-mir2vec*";
const OPT: &str = "passes-ep-* run-twice strip-named-metadata disable-builtin enable-builtin enable-loopfusion \
    disable-upgrade-debug-info disable-debug-info-type-map \
    enable-debugify debugify-each debugify-export verify-debuginfo-preserve verify-each-debuginfo-preserve \
    verify-di-preserve-export \
    module-summary module-hash thinlto-bc thinlto-split-lto-unit thin-link-bitcode-file unified-lto \
    cspgo-kind cs-profilegen-file profile-file profile-remapping-file memory-profile-file pgo-cold-func-opt \
    debug-info-for-profiling pseudo-probe-for-profiling enable-profcheck polly*";

/// What the command line needs that is not embedded, if anything.
pub(super) fn missing(
    tool: EmbeddedTool,
    args: &[&CStr],
    is_foreign: impl Fn(&[u8]) -> bool,
) -> Option<String> {
    let own = match tool {
        EmbeddedTool::Llc => LLC,
        EmbeddedTool::Opt => OPT,
    };
    let args: Vec<_> = args.iter().map(|arg| arg.to_string_lossy()).collect();
    for arg in &args {
        if arg.starts_with('@') {
            return Some(format!("response files, such as `{arg}`"));
        }
        let Some(option) = arg.strip_prefix("--").or(arg.strip_prefix('-')) else {
            continue;
        };
        let matches = |pattern: &str| match pattern.strip_suffix('*') {
            Some(start) => option.starts_with(start),
            None => option.split('=').next() == Some(pattern),
        };
        if BOTH.split(' ').chain(own.split(' ')).any(matches) {
            return Some(format!("the option `{arg}`"));
        }
    }
    // The shim finds this out too, but only after it has parsed the options, and another target's are unknown.
    let Triple(target) = CompilerCommand::new(tool.name(), &args).target.named()?;
    is_foreign(target.as_bytes()).then(|| format!("the target `{target}`"))
}
