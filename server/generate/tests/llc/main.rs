//! The generators for assembly and MIR, and everything that all generators share.

mod assembly;
mod compiled;
mod damaged;
mod edits;
mod fixture;
mod merge;
mod mir;
mod plan;
mod safety;
