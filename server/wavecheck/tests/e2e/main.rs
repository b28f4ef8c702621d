//! Drives the real binary, on the command line and over LSP.

mod check;
mod compilers;
mod diagnostics;
mod diff;
mod files;
mod fixture;
mod hover;
mod lifetime;
mod limits;
mod machine;
mod navigation;
mod processes;
mod report;
mod reproduce;
mod review;
mod robustness;
mod safety;
mod save;
mod slowness;
mod soak;
mod statements;
mod triage;
mod update;
mod views;
