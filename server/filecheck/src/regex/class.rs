//! Sets of bytes, and the bracket expressions that denote them.

use bstr::ByteSlice;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct ByteSet([u64; 4]);

impl ByteSet {
    pub const NOT_NEWLINE: ByteSet = ByteSet([!(1 << b'\n'), !0, !0, !0]);

    pub fn of(bytes: impl IntoIterator<Item = u8>) -> ByteSet {
        let mut set = ByteSet::default();
        for byte in bytes {
            set.0[usize::from(byte >> 6)] |= 1 << (byte & 63);
        }
        set
    }

    #[inline]
    pub fn contains(&self, byte: u8) -> bool {
        self.0[usize::from(byte >> 6)] >> (byte & 63) & 1 == 1
    }

    pub fn union(self, other: ByteSet) -> ByteSet {
        ByteSet(std::array::from_fn(|word| self.0[word] | other.0[word]))
    }

    /// How many bytes at the start of `text`, up to `limit`, are in the set.
    pub fn span(&self, text: &[u8], limit: usize) -> usize {
        let text = &text[..text.len().min(limit)];
        text.iter()
            .position(|&byte| !self.contains(byte))
            .unwrap_or(text.len())
    }

    pub fn with_both_cases(self) -> ByteSet {
        let letters = (b'a'..=b'z')
            .filter(|&lower| self.contains(lower) || self.contains(lower.to_ascii_uppercase()));
        self.union(ByteSet::of(
            letters.flat_map(|lower| [lower, lower.to_ascii_uppercase()]),
        ))
    }
}

const UNCLOSED: &str = "a '[' is not closed";
const BAD_RANGE: &str = "a range in brackets is backwards or incomplete";

/// Reads a bracket expression from after its `[` through its `]`.
pub(super) fn parse_bracket(rest: &mut &[u8], ignore_case: bool) -> Result<ByteSet, &'static str> {
    let negated = rest.starts_with(b"^");
    *rest = &rest[usize::from(negated)..];
    let mut set = ByteSet::default();
    if let [first @ (b']' | b'-'), after @ ..] = *rest {
        (set, *rest) = (ByteSet::of([*first]), after);
    }
    loop {
        let members = match *rest {
            [b']', after @ ..] => {
                *rest = after;
                break;
            }
            [b'-', b']', ..] => {
                *rest = &rest[1..];
                ByteSet::of([b'-'])
            }
            [b'-', ..] => return Err(BAD_RANGE),
            [b'[', b':', ..] => named_class(enclosed(rest, b":]")?)?,
            [b'[', b'=', b'-' | b']', ..] => return Err("an equivalence class is malformed"),
            [b'[', b'=', ..] => ByteSet::of([named_byte(enclosed(rest, b"=]")?)?]),
            _ => range(rest)?,
        };
        set = set.union(members);
    }
    if ignore_case {
        set = set.with_both_cases();
    }
    if negated {
        set = ByteSet(std::array::from_fn(|word| {
            !set.0[word] & ByteSet::NOT_NEWLINE.0[word]
        }));
    }
    Ok(set)
}

fn range(rest: &mut &[u8]) -> Result<ByteSet, &'static str> {
    let low = endpoint(rest)?;
    let mut high = low;
    if matches!(*rest, [b'-', next, ..] if *next != b']') {
        *rest = &rest[1..];
        high = endpoint(rest)?;
    }
    // LLVM orders the ends as signed characters.
    let (low, high) = (low.cast_signed(), high.cast_signed());
    if low > high {
        return Err(BAD_RANGE);
    }
    Ok(ByteSet::of((low..=high).map(i8::cast_unsigned)))
}

fn endpoint(rest: &mut &[u8]) -> Result<u8, &'static str> {
    if rest.starts_with(b"[.") {
        return named_byte(enclosed(rest, b".]")?);
    }
    rest.split_off_first().copied().ok_or(UNCLOSED)
}

/// Takes a two-byte opener, a name and `closer`, and gives the name.
fn enclosed<'a>(rest: &mut &'a [u8], closer: &[u8]) -> Result<&'a [u8], &'static str> {
    let (name, after) = rest[2..].split_once_str(closer).ok_or(UNCLOSED)?;
    *rest = after;
    Ok(name)
}

fn named_class(name: &[u8]) -> Result<ByteSet, &'static str> {
    let member: fn(&u8) -> bool = match name {
        b"alnum" => u8::is_ascii_alphanumeric,
        b"alpha" => u8::is_ascii_alphabetic,
        b"blank" => |byte| b" \t".contains(byte),
        b"cntrl" => |byte| byte.is_ascii_control() && *byte != 0,
        b"digit" => u8::is_ascii_digit,
        b"graph" => u8::is_ascii_graphic,
        b"lower" => u8::is_ascii_lowercase,
        b"print" => |byte| byte.is_ascii_graphic() || *byte == b' ',
        b"punct" => u8::is_ascii_punctuation,
        b"space" => |byte| byte.is_ascii_whitespace() || *byte == 0x0b,
        b"upper" => u8::is_ascii_uppercase,
        b"xdigit" => u8::is_ascii_hexdigit,
        _ => return Err("a character class has an unknown name"),
    };
    Ok(ByteSet::of((0..128).filter(member)))
}

/// POSIX's names of the ASCII characters other than letters, in order; `/` separates synonyms.
const CHARACTER_NAMES: &str = "NUL SOH STX ETX EOT ENQ ACK BEL/alert BS/backspace HT/tab \
    LF/newline VT/vertical-tab FF/form-feed CR/carriage-return SO SI DLE DC1 DC2 DC3 DC4 NAK SYN \
    ETB CAN EM SUB ESC IS4/FS IS3/GS IS2/RS IS1/US space exclamation-mark quotation-mark \
    number-sign dollar-sign percent-sign ampersand apostrophe left-parenthesis right-parenthesis \
    asterisk plus-sign comma hyphen/hyphen-minus period/full-stop slash/solidus zero one two \
    three four five six seven eight nine colon semicolon less-than-sign equals-sign \
    greater-than-sign question-mark commercial-at left-square-bracket backslash/reverse-solidus \
    right-square-bracket circumflex/circumflex-accent underscore/low-line grave-accent \
    left-brace/left-curly-bracket vertical-line right-brace/right-curly-bracket tilde DEL";

fn named_byte(name: &[u8]) -> Result<u8, &'static str> {
    if let [byte] = name {
        return Ok(*byte);
    }
    (0..128u8)
        .filter(|byte| !byte.is_ascii_alphabetic())
        .zip(CHARACTER_NAMES.split(' '))
        .find(|(_, names)| names.split('/').any(|known| known.as_bytes() == name))
        .map(|(byte, _)| byte)
        .ok_or("a collating element has an unknown name")
}
