//! What memos are made of: a [`Digest`] of all that a result depends on, and a map that forgets, [`Generations`].

mod digest;
mod generations;

pub use digest::Digest;
pub use generations::Generations;
