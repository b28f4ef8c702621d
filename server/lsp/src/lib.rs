//! The language server. This is the only crate that knows LSP, and the only asynchronous one.
//!
//! Every handler takes its [`revision::Revision`], an immutable snapshot, before its first `.await`, so that a
//! later edit cannot overtake it. The work itself runs on blocking threads, where a panic ends one request.

mod actions;
mod capabilities;
mod client;
mod commands;
mod compilers;
mod document;
mod extensions;
mod handlers;
mod hover;
mod input;
mod lenses;
mod live;
mod memory;
mod navigate;
mod outputs;
mod review;
mod revision;
mod save;
mod server;
mod settings;
mod suite;
mod text;
mod to_proto;
mod tokens;
mod transport;
mod views;

pub use transport::serve;
