//! A function as one RUN line prints it, reduced to what its checks cover.

use std::sync::Arc;

use bstr::{BString, ByteSlice};
use rustc_hash::FxHashSet;
use wavecheck_memo::Digest;

use super::{
    output::Printed,
    scrub,
    style::Style,
    values::{Context, Scanner, Space},
};
use crate::args::UtcArgs;

/// Parts that the flags leave unchecked are empty.
#[derive(Clone, Debug)]
pub(super) struct Body {
    /// Stands for the contents.
    pub key: Digest,
    /// As the label spells it.
    pub name: BString,
    pub attributes: BString,
    pub prelude: BString,
    pub signature: BString,
    /// The lines to check.
    pub text: BString,
    /// The same before the script's last steps, on which it falls back when argument names differ.
    plain: BString,
}

impl Body {
    pub fn key_of(printed: &Printed) -> Digest {
        let Printed {
            attributes,
            prelude,
            name,
            signature,
            body,
        } = *printed;
        Digest::of_bytes(&[attributes, prelude, name, signature].join(&b'\n'))
            .and(Digest::of_bytes(body))
    }

    pub fn new(printed: &Printed, args: &UtcArgs, style: &Style) -> Body {
        let plain = scrubbed(&style.dialect.literal(printed.body), args);
        // The script checks only the last line of the functions of stress tests.
        let last_line = plain
            .lines()
            .next_back()
            .filter(|_| printed.name.starts_with(b"stress"));
        let (name, text) = args
            .replacements
            .apply(printed.name, last_line.unwrap_or(&plain));
        let (prelude, signature) = match args.function_signature {
            true => (
                printed.prelude,
                scrub::spacing(&style.dialect.literal(printed.signature), false),
            ),
            false => (&b""[..], b"(".to_vec()),
        };
        Body {
            key: Body::key_of(printed),
            name: name.into(),
            attributes: if args.check_attributes {
                printed.attributes.into()
            } else {
                BString::default()
            },
            prelude: prelude.into(),
            signature: signature.into(),
            text: text.into(),
            plain: plain.into(),
        }
    }

    /// Whether one block of checks serves both, as it does if only arguments' names or comments differ.
    pub fn merge(agreed: &mut Arc<Body>, other: &Body, scanner: Scanner) -> bool {
        if (&agreed.attributes, &agreed.prelude) != (&other.attributes, &other.prelude) {
            return false;
        }
        if (&agreed.signature, &agreed.text) == (&other.signature, &other.text) {
            return true;
        }
        let arguments: FxHashSet<&[u8]> = [&agreed.signature, &other.signature]
            .into_iter()
            .flat_map(|signature| scanner.mentions(signature, Context::Text))
            .filter(|mention| mention.role.space() == Space::Local)
            .map(|mention| mention.name)
            .collect();
        let anonymous = |text| without_values(text, &arguments, scanner);
        if anonymous(&agreed.signature) != anonymous(&other.signature)
            || !code(&anonymous(&agreed.plain)).eq(code(&anonymous(&other.plain)))
        {
            return false;
        }
        *agreed = Arc::new(Body {
            key: agreed.key.and(other.key),
            signature: other.signature.clone(),
            text: other.plain.clone(),
            ..Body::clone(agreed)
        });
        true
    }
}

/// The lines of a printed body that pass the filters, evenly spaced.
pub(super) fn scrubbed(body: &[u8], args: &UtcArgs) -> Vec<u8> {
    scrub::spacing(&args.filters.apply(body), args.scrub_attributes)
}

fn without_values(text: &[u8], names: &FxHashSet<&[u8]>, scanner: Scanner) -> Vec<u8> {
    let mut result = Vec::with_capacity(text.len());
    let mut copied = 0;
    for mention in scanner.mentions(text, Context::Text) {
        if mention.role.space() == Space::Local && names.contains(mention.name) {
            result.extend_from_slice(&text[copied..mention.range.start]);
            copied = mention.range.end;
        }
    }
    result.extend_from_slice(&text[copied..]);
    result
}

/// The lines without their comments; lines that are only a comment go altogether.
fn code(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let lines = text
        .lines()
        .filter(|line| !line.trim_ascii_start().starts_with(b";"));
    lines.map(|line| scrub::before(line, ";"))
}
