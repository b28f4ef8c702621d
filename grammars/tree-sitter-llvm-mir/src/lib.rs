//! A tree-sitter grammar for LLVM's machine IR (MIR).
//!
//! `src/parser.c` is generated: after a change to `grammar.js`, run `tree-sitter generate` in this directory.

use tree_sitter_language::LanguageFn;

unsafe extern "C" {
    fn tree_sitter_llvm_mir() -> *const ();
}

// SAFETY: tree-sitter generated this function, and it returns a static language.
pub const LANGUAGE: LanguageFn = unsafe { LanguageFn::from_raw(tree_sitter_llvm_mir) };
