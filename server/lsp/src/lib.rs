//! The language server. It converts between LSP and the engine, and is the only asynchronous crate.
//!
//! Every handler takes its [`documents::Open`] before its first `.await`, so that a later edit cannot overtake it.

mod capabilities;
mod client;
mod clock;
mod commands;
mod diff;
mod documents;
mod events;
mod explorer;
mod extensions;
mod handlers;
mod input;
mod navigate;
mod reproduce;
mod server;
mod settings;
mod text;
mod to_proto;
mod tokens;
mod transport;
mod views;
mod wording;

pub use transport::serve;
