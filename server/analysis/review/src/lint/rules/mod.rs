//! The lints. The comment that opens each one's file is its section of docs/lints.md.

mod dead_prefix;
mod deprecated_triple;
mod duplicate_flag;
mod duplicate_run;
mod explicit_datalayout;
mod implicit_global_isel;
mod march;
mod mergeable_prefixes;
pub(super) mod misspelled_directive;
mod needs_asserts;
mod nothing_checked;
pub(super) mod typed_pointer;
mod unchecked_function;
mod undef;
mod unnamed_value;
mod unneeded_attribute;
mod unneeded_flag;
mod untidy_mir;
mod unused_prefix;
mod verify_machineinstrs;

use super::Lint;

pub(super) const UNCHECKED_FUNCTION: &str = unchecked_function::LINT.code;

pub const LINTS: [Lint; 20] = [
    dead_prefix::LINT,
    deprecated_triple::LINT,
    duplicate_flag::LINT,
    duplicate_run::LINT,
    explicit_datalayout::LINT,
    implicit_global_isel::LINT,
    march::LINT,
    mergeable_prefixes::LINT,
    misspelled_directive::LINT,
    needs_asserts::LINT,
    nothing_checked::LINT,
    typed_pointer::LINT,
    unchecked_function::LINT,
    undef::LINT,
    unnamed_value::LINT,
    unneeded_attribute::LINT,
    unneeded_flag::LINT,
    untidy_mir::LINT,
    unused_prefix::LINT,
    verify_machineinstrs::LINT,
];
