//! Tells whether a function's outputs from two builds differ.

use wavecheck_check::printable;
use wavecheck_incremental::without_label_numbers;
use wavecheck_output::Listing;

use super::form::{Detail, Form};
use crate::Syntax;
use crate::view::shown;

/// A function's output in each build.
#[derive(Clone)]
pub(super) struct Outputs {
    pub syntax: Syntax,
    pub texts: [String; 2],
    /// They have the comments and directives around the code too.
    pub is_whole: bool,
}

impl Outputs {
    pub fn whole(syntax: Syntax, texts: [String; 2]) -> Outputs {
        Outputs {
            syntax,
            texts,
            is_whole: true,
        }
    }

    /// `None` if they differ in numbering at most. Unless `is_whole`, only the code counts.
    pub fn if_different(parts: [Option<(&[u8], Syntax)>; 2], is_whole: bool) -> Option<Outputs> {
        let syntax = parts[1].or(parts[0]).filter(|_| parts[0] != parts[1])?.1;
        let [old, new] = parts.map(|part| {
            let text = match part {
                Some((text, _)) if is_whole => printable(text),
                Some((text, syntax)) => {
                    let lines = Listing::read(text, syntax).lines;
                    lines.iter().map(|line| shown(line) + "\n").collect()
                }
                None => String::new(),
            };
            printable(&without_label_numbers(text.as_bytes()))
        });
        let forms = [&old, &new].map(|text| Form::of(text, syntax, Detail::All));
        // A check may well ask for a liveness flag, which the form leaves out.
        let is_same = old == new || !is_whole && forms[0].agrees_with(&forms[1]);
        let texts = [old, new];
        (!is_same).then_some(Outputs {
            syntax,
            texts,
            is_whole,
        })
    }
}
