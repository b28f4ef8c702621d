//! Parsing a regex, accepting exactly what LLVM accepts.

use super::{ByteSet, Look, Node, class};
use crate::{limits, options::Rules};

const UNBOUNDED: usize = usize::MAX;
const LARGEST_COUNT: usize = 255;

#[derive(Debug)]
pub(crate) struct Regex {
    /// As written, for patterns that have back-references.
    pub tree: Node,
    /// The simplified top-level sequence, for all others.
    pub elements: Vec<Node>,
    pub groups: usize,
    /// How many nodes were added by writing out counted repetitions.
    pub copies: usize,
    pub has_backrefs: bool,
    /// Whether it ends in an unescaped `{`, which a digit after it would turn into a count.
    pub ends_in_brace: bool,
}

#[derive(Debug)]
pub(crate) enum SyntaxError {
    Invalid(&'static str),
    TooLarge,
}

use SyntaxError::{Invalid, TooLarge};

impl Regex {
    pub fn parse(source: &[u8], rules: &Rules) -> Result<Regex, SyntaxError> {
        let mut parser = Parser {
            rest: source,
            rules,
            open: Vec::new(),
            groups: 0,
            size: 0,
            copies: 0,
            has_backrefs: false,
            ends_in_brace: false,
        };
        let tree = parser.choice()?;
        if !parser.rest.is_empty() {
            return Err(Invalid("a ')' closes nothing"));
        }
        let Parser {
            groups,
            copies,
            has_backrefs,
            ends_in_brace,
            ..
        } = parser;
        Ok(Regex {
            elements: tree.clone().elements(),
            tree,
            groups,
            copies,
            has_backrefs,
            ends_in_brace,
        })
    }
}

struct Parser<'a> {
    rest: &'a [u8],
    rules: &'a Rules,
    /// The numbers of the groups around the current position.
    open: Vec<usize>,
    groups: usize,
    size: usize,
    copies: usize,
    has_backrefs: bool,
    ends_in_brace: bool,
}

impl Parser<'_> {
    fn eat(&mut self, token: &[u8]) -> bool {
        self.rest
            .strip_prefix(token)
            .map(|rest| self.rest = rest)
            .is_some()
    }

    fn grow(&mut self, nodes: usize) -> Result<(), SyntaxError> {
        self.size += nodes;
        if self.size > limits::REGEX_SIZE || self.open.len() > limits::NESTING {
            return Err(TooLarge);
        }
        Ok(())
    }

    fn choice(&mut self) -> Result<Node, SyntaxError> {
        let mut branches = vec![self.sequence()?];
        while self.eat(b"|") {
            branches.push(self.sequence()?);
        }
        Ok(if branches.len() == 1 {
            branches.remove(0)
        } else {
            Node::Choice(branches)
        })
    }

    fn sequence(&mut self) -> Result<Node, SyntaxError> {
        let mut nodes = Vec::new();
        while !matches!(self.rest, [] | [b'|' | b')', ..]) {
            let atom = self.atom()?;
            if !self.at_repetition() {
                nodes.push(atom);
            } else if matches!(atom, Node::Look(Look::LineStart)) {
                return Err(Invalid("'^' cannot be repeated"));
            } else {
                let (min, max) = self.repetition()?;
                self.repeat(atom, min, max, &mut nodes)?;
            }
        }
        if nodes.is_empty() {
            return Err(Invalid("it, or one of its alternatives, is empty"));
        }
        Ok(Node::Sequence(nodes))
    }

    fn at_repetition(&self) -> bool {
        matches!(
            self.rest,
            [b'*' | b'+' | b'?', ..] | [b'{', b'0'..=b'9', ..]
        )
    }

    fn atom(&mut self) -> Result<Node, SyntaxError> {
        self.grow(1)?;
        if self.at_repetition() {
            return Err(Invalid("a repetition has nothing to repeat"));
        }
        self.ends_in_brace = self.rest == b"{";
        let first = self.rest[0];
        self.rest = &self.rest[1..];
        Ok(match first {
            b'(' => self.group()?,
            b'^' => Node::Look(Look::LineStart),
            b'$' => Node::Look(Look::LineEnd),
            b'.' => Node::one_of(ByteSet::NOT_NEWLINE),
            b'[' if self.eat(b"[:<:]]") => Node::Look(Look::WordStart),
            b'[' if self.eat(b"[:>:]]") => Node::Look(Look::WordEnd),
            b'[' => Node::one_of(
                class::parse_bracket(&mut self.rest, self.rules.ignore_case).map_err(Invalid)?,
            ),
            b'\\' => match self.rest.split_off_first() {
                None => return Err(Invalid("it ends in a backslash")),
                Some(digit @ b'1'..=b'9') => self.backref(usize::from(digit - b'0'))?,
                Some(b'g') if self.rules.release.has_braced_backrefs => self.braced_backref()?,
                Some(&byte) => self.byte(byte),
            },
            byte => self.byte(byte),
        })
    }

    fn byte(&self, byte: u8) -> Node {
        if self.rules.ignore_case && byte.is_ascii_alphabetic() {
            Node::one_of(ByteSet::of([byte]).with_both_cases())
        } else {
            Node::Text(vec![byte])
        }
    }

    fn group(&mut self) -> Result<Node, SyntaxError> {
        self.groups += 1;
        let number = self.groups;
        self.open.push(number);
        let inner = if matches!(self.rest, [] | [b')', ..]) {
            Node::EMPTY
        } else {
            self.choice()?
        };
        self.open.pop();
        if !self.eat(b")") {
            return Err(Invalid("a '(' is not closed"));
        }
        Ok(Node::Group(number, Box::new(inner)))
    }

    fn braced_backref(&mut self) -> Result<Node, SyntaxError> {
        let referable = 1..=self.rules.release.last_referable_group;
        match self.eat(b"{").then(|| self.count()) {
            Some(Ok(number)) if referable.contains(&number) && self.eat(b"}") => {
                self.backref(number)
            }
            _ => Err(Invalid("'\\g' needs the number of a group in braces")),
        }
    }

    fn backref(&mut self, number: usize) -> Result<Node, SyntaxError> {
        if number > self.groups || self.open.contains(&number) {
            return Err(Invalid("a back-reference names no finished group"));
        }
        self.has_backrefs = true;
        Ok(Node::Backref(number))
    }

    fn repetition(&mut self) -> Result<(usize, usize), SyntaxError> {
        match self.rest.split_off_first() {
            Some(b'*') => return Ok((0, UNBOUNDED)),
            Some(b'+') => return Ok((1, UNBOUNDED)),
            Some(b'?') => return Ok((0, 1)),
            _ => {}
        }
        let min = self.count()?;
        let max = match self.eat(b",") {
            false => min,
            true if self.rest.first().is_some_and(u8::is_ascii_digit) => self.count()?,
            true => UNBOUNDED,
        };
        if min > max || !self.eat(b"}") {
            return Err(Invalid("a count in braces is malformed"));
        }
        Ok((min, max))
    }

    fn count(&mut self) -> Result<usize, SyntaxError> {
        let mut count = 0;
        while let [digit @ b'0'..=b'9', rest @ ..] = self.rest {
            (count, self.rest) = (count * 10 + usize::from(digit - b'0'), rest);
            if count > LARGEST_COUNT {
                return Err(Invalid("a count in braces is above 255"));
            }
        }
        Ok(count)
    }

    /// Writes out a repetition. The order of the copies decides captures: `x{2,4}` is `x x? x? x`.
    fn repeat(
        &mut self,
        atom: Node,
        min: usize,
        max: usize,
        out: &mut Vec<Node>,
    ) -> Result<(), SyntaxError> {
        if max == 0 {
            return Ok(());
        }
        if let Some(set) = atom.single_byte() {
            out.push(Node::Run { set, min, max });
        } else if min == 0 {
            let mut at_least_once = Vec::new();
            self.repeat(atom, 1, max, &mut at_least_once)?;
            out.push(Node::Sequence(at_least_once).optional());
        } else {
            let optional = if max == UNBOUNDED { 0 } else { max - min };
            let copies = (min - 1 + optional) * atom.size();
            self.grow(copies)?;
            self.copies += copies;
            out.extend((1..min).map(|_| atom.clone()));
            out.extend((0..optional).map(|_| atom.clone().optional()));
            out.push(if max == UNBOUNDED {
                Node::OneOrMore(Box::new(atom))
            } else {
                atom
            });
        }
        Ok(())
    }
}
