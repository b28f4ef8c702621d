//! What `llvm-mc` made of one statement before and after, read from its checks.

use crate::block::Block;
use crate::{Attention, Concern};

#[derive(PartialEq)]
enum Outcome<'a> {
    /// The RUN line looks only at instructions, or only at messages, and this statement gives the other.
    Unseen,
    Message(&'a str),
    Instruction {
        text: &'a str,
        encoding: &'a str,
    },
}

impl<'a> Outcome<'a> {
    fn of(line: &'a str) -> Outcome<'a> {
        // What comes before a message is its place, which moves with the checks around it.
        let message = ["error: ", "warning: "].iter().find_map(|it| line.find(it));
        let (text, encoding) = line.split_once("; encoding: ").unwrap_or((line, ""));
        match message {
            Some(start) => Outcome::Message(&line[start..]),
            None => Outcome::Instruction {
                text: text.trim_end(),
                encoding,
            },
        }
    }
}

/// `None` if nothing has changed, or the statement had no checks.
pub(crate) fn compare(old: &Block, new: &Block) -> Option<Attention> {
    let [old, new] =
        [old, new].map(|block| Vec::from_iter(block.lines.iter().map(|it| Outcome::of(&it.text))));
    let after = new.iter().chain(std::iter::repeat(&Outcome::Unseen));
    let (concern, detail) = match old.iter().zip(after).find(|(old, new)| old != new)? {
        (Outcome::Instruction { encoding: was, .. }, Outcome::Instruction { encoding: is, .. })
            if was != is =>
        {
            (Concern::Encoding, format!("{was} to {is}"))
        }
        (Outcome::Instruction { .. }, Outcome::Instruction { text, .. }) => {
            (Concern::Printing, text.to_string())
        }
        (Outcome::Instruction { .. }, _) => (Concern::Validity, "now rejected".into()),
        (_, Outcome::Message(message)) => (Concern::Printing, message.to_string()),
        _ => (Concern::Validity, "now accepted".into()),
    };
    Some(Attention { concern, detail })
}
