//! Bounds on a script, far above what any of LLVM's tests needs.

/// `RUN:` commands in one test.
pub const RUNS: usize = 2_000;
/// Lines that hold a lit keyword, continuation lines included.
pub const KEYWORD_LINES: usize = 20_000;
/// `DEFINE:` and `REDEFINE:` directives in one test.
pub const DEFINITIONS: usize = 1_000;
/// Bytes in one command or condition, before and after substitution.
pub const COMMAND_BYTES: usize = 64 << 10;
/// Bytes in all commands and conditions of one test, before and after substitution.
pub const SCRIPT_BYTES: usize = 2 << 20;
/// Depth of `%if` in a command, and of `!` and parentheses in a condition.
pub const NESTING: usize = 64;
/// `{{...}}` patterns in the conditions of one test, or in one `%if`.
pub const PATTERNS: usize = 256;
