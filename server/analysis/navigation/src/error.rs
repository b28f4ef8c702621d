//! Why a rename is refused, in words fit for the user.

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum RenameError {
    #[error(
        "nothing here can be renamed: put the cursor on a name in code, a check prefix or a FileCheck variable"
    )]
    NoName,
    #[error("`{name}` cannot be renamed: {reason}")]
    Fixed { name: String, reason: &'static str },
    #[error("`{name}` cannot be the new name: {rule}")]
    Invalid { name: String, rule: &'static str },
    #[error("`{name}` is already in use {place}; choose another name")]
    Taken { name: String, place: &'static str },
}
