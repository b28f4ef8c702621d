//! A document's text as a rope, and the conversion between LSP's positions and byte offsets.

use std::ops::Range;

use bytes::Bytes;
use ropey::Rope;
use tower_lsp::lsp_types::{self as lsp, Position, TextDocumentContentChangeEvent};

/// What a position's `character` counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Encoding {
    Utf8,
    #[default]
    Utf16,
}

impl Encoding {
    /// The number of units in `text`, which is whole UTF-8 characters.
    pub fn width(self, text: &[u8]) -> u32 {
        let units = |byte: &u8| match byte {
            0x80..0xc0 => 0,
            0xf0.. => 2,
            _ => 1,
        };
        match self {
            Encoding::Utf8 => text.len() as u32,
            Encoding::Utf16 => text.iter().map(units).sum(),
        }
    }
}

/// Puts a `?` for each byte that is not UTF-8, which keeps every offset.
pub(crate) fn with_stray_bytes_masked(text: &[u8]) -> String {
    let chunks = text.utf8_chunks();
    chunks
        .map(|chunk| chunk.valid().to_owned() + &"?".repeat(chunk.invalid().len()))
        .collect()
}

/// Cheap to clone.
#[derive(Clone)]
pub(crate) struct Text {
    rope: Rope,
    pub encoding: Encoding,
}

impl Text {
    pub fn new(text: &str, encoding: Encoding) -> Text {
        Text {
            rope: Rope::from_str(text),
            encoding,
        }
    }

    pub fn apply(&mut self, change: &TextDocumentContentChangeEvent) {
        let Some(range) = change.range else {
            self.rope = Rope::from_str(&change.text);
            return;
        };
        let span = self.span(range);
        let start = self.rope.byte_to_char(span.start);
        self.rope.remove(start..self.rope.byte_to_char(span.end));
        self.rope.insert(start, &change.text);
    }

    pub fn to_bytes(&self) -> Bytes {
        let mut bytes = Vec::with_capacity(self.rope.len_bytes());
        self.rope
            .chunks()
            .for_each(|chunk| bytes.extend_from_slice(chunk.as_bytes()));
        bytes.into()
    }

    /// A position past the end of its line, or of the text, means that end.
    pub fn offset(&self, position: Position) -> usize {
        let Some(line) = self.rope.get_line(position.line as usize) else {
            return self.rope.len_bytes();
        };
        let ending = line
            .bytes_at(line.len_bytes())
            .reversed()
            .take_while(|byte| b"\r\n".contains(byte))
            .count();
        let line = line.byte_slice(..line.len_bytes() - ending);
        let column = position.character as usize;
        let characters = match self.encoding {
            Encoding::Utf8 => line.byte_to_char(column.min(line.len_bytes())),
            Encoding::Utf16 => line.utf16_cu_to_char(column.min(line.len_utf16_cu())),
        };
        self.rope.line_to_byte(position.line as usize) + line.char_to_byte(characters)
    }

    pub fn span(&self, range: lsp::Range) -> Range<usize> {
        let (start, end) = (self.offset(range.start), self.offset(range.end));
        start.min(end)..start.max(end)
    }

    pub fn line(&self, offset: usize) -> u32 {
        self.rope.byte_to_line(offset.min(self.rope.len_bytes())) as u32
    }

    pub fn position(&self, offset: usize) -> Position {
        let line = self.line(offset);
        let end = self.rope.byte_to_char(offset.min(self.rope.len_bytes()));
        let before = self.rope.slice(self.rope.line_to_char(line as usize)..end);
        let character = match self.encoding {
            Encoding::Utf8 => before.len_bytes(),
            Encoding::Utf16 => before.len_utf16_cu(),
        };
        Position::new(line, character as u32)
    }

    pub fn range(&self, span: &Range<usize>) -> lsp::Range {
        lsp::Range::new(self.position(span.start), self.position(span.end))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = "é𝄞x\r\n\u{2028}\u{c}y\nz";

    #[test]
    fn positions_count_the_negotiated_units() {
        for (encoding, x, y) in [(Encoding::Utf16, 3, 2), (Encoding::Utf8, 6, 4)] {
            let text = Text::new(TEXT, encoding);
            for (letter, position) in [('x', Position::new(0, x)), ('y', Position::new(1, y))] {
                assert_eq!(text.position(TEXT.find(letter).unwrap()), position);
                assert_eq!(text.offset(position), TEXT.find(letter).unwrap());
            }
            assert_eq!(encoding.width("é𝄞".as_bytes()), x);
        }
    }

    #[test]
    fn positions_out_of_bounds_are_clamped() {
        let text = Text::new(TEXT, Encoding::Utf16);
        assert_eq!(text.offset(Position::new(0, 99)), TEXT.find('\r').unwrap());
        assert_eq!(text.offset(Position::new(0, 2)), TEXT.find('𝄞').unwrap());
        assert_eq!(text.offset(Position::new(99, 0)), TEXT.len());
    }
}
