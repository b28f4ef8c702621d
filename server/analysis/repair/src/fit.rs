//! Fits a pattern to a line of output, by the cheapest change to its literal text.

use bstr::ByteSlice;

use crate::pattern::{Atom, Kind, Pattern, is_word_byte, token_length};

/// Bounds the time and memory for one pattern and one line.
const MOST_CELLS: usize = 16 << 20;
/// Keeps a regex from taking part of a number, where it could take all of it.
const SPLIT_WORD: u32 = 6;

pub(crate) struct Fit {
    pub pattern: Vec<u8>,
    pub cost: u32,
}

/// The cheapest way to a number of atoms and a position in the line, and the cell that it comes from.
#[derive(Clone, Copy)]
struct Cell {
    cost: u32,
    from: u32,
    /// The atom before this cell stays as it is written.
    keeps_atom: bool,
}

/// `None` if the line is not recognisably what the pattern was about, or only a looser pattern would fit it.
/// `line` has single spaces for blanks, as FileCheck sees it.
pub(crate) fn fit(pattern: &Pattern, line: &[u8], is_label: bool) -> Option<Fit> {
    let (atoms, width) = (&pattern.atoms, line.len() + 1);
    let head = atoms[pattern.head?].text;
    let mut words = line.split(|&byte| !is_word_byte(byte));
    let is_akin = |word: &[u8]| is_akin(head, word, is_label);
    if (atoms.len() + 1) * width > MOST_CELLS || !line.contains_str(head) && !words.any(is_akin) {
        return None;
    }
    // At least half of the pattern must remain, unless the one change is a new name for its head.
    let most = (atoms.iter().map(weight).sum::<u32>() / 2).max(weight(&atoms[pattern.head?]));
    let unreached = Cell {
        cost: most + 1,
        from: 0,
        keeps_atom: false,
    };
    let mut cells = vec![unreached; (atoms.len() + 1) * width];
    cells[..width].iter_mut().for_each(|cell| cell.cost = 0);
    let splits_word = |at: usize| {
        at > 0 && is_word_byte(line[at - 1]) && line.get(at).copied().is_some_and(is_word_byte)
    };

    for (index, atom) in atoms.iter().enumerate() {
        let follows_hole = index > 0 && atoms[index - 1].is_hole();
        let precedes_hole = atoms.get(index + 1).is_some_and(Atom::is_hole);
        let (is_head, is_last) = (pattern.head == Some(index), index + 1 == atoms.len());
        let may_go = !atom.is_hole() && !is_head && !pattern.borders_on_wildcard(index);
        for at in 0..width {
            let (here, rest) = (index * width + at, &line[at..]);
            let cost = cells[here].cost;
            if cost > most {
                continue;
            }
            let mut step = |atoms: usize, length: usize, price: u32, keeps_atom| {
                let cell = &mut cells[here + atoms * width + length];
                if cost + price < cell.cost {
                    (cell.cost, cell.from, cell.keeps_atom) =
                        (cost + price, here as u32, keeps_atom);
                }
            };
            let literal = match atom.kind {
                Kind::Regex(ref regex) => {
                    (regex.ends(line, at).into_iter()).for_each(|end| step(1, end - at, 0, true));
                    None
                }
                Kind::Value(value) => Some(value),
                Kind::Blank => Some(&b" "[..]),
                Kind::Word | Kind::Mark => Some(atom.text),
            };
            if let Some(literal) = literal.filter(|literal| rest.starts_with(literal))
                && (is_last || precedes_hole || atom.is_hole() || !splits_word(at + literal.len()))
            {
                step(1, literal.len(), 0, true);
            }
            let token = &rest[..token_length(rest).min(rest.len())];
            let is_word = token.first().copied().is_some_and(is_word_byte);
            if matches!(atom.kind, Kind::Word) && is_word && (follows_hole || !splits_word(at)) {
                // Before a regex, a word may end anywhere, as the `v` of `v12` does.
                let shortest = if precedes_hole { 1 } else { token.len() };
                for word in (shortest..=token.len()).map(|length| &token[..length]) {
                    if !is_head || is_akin(word) {
                        step(1, word.len(), replacing(atom.text, word), false);
                    }
                }
            }
            // Without its first atom, or without its last where the line goes on, a pattern would be looser.
            let is_pinned = rest.is_empty() && !pattern.is_literal;
            if may_go && index > 0 && (!is_last || is_pinned) {
                step(1, 0, weight(atom), false);
            }
            if index > 0 && !token.is_empty() {
                let shortest = if atom.is_hole() && is_word {
                    1
                } else {
                    token.len()
                };
                for length in shortest..=token.len() {
                    let is_split = splits_word(at) || splits_word(at + length);
                    let price = 1 + length as u32 / 3 + u32::from(is_split) * SPLIT_WORD;
                    step(0, length, price, false);
                }
            }
        }
    }

    let last_row = atoms.len() * width;
    let end = (0..width).min_by_key(|at| cells[last_row + at].cost)?;
    let (cost, mut parts, mut at) = (cells[last_row + end].cost, Vec::new(), last_row + end);
    if cost > most {
        return None;
    }
    while at >= width {
        let from = cells[at].from as usize;
        parts.push(match cells[at].keeps_atom {
            true => (atoms[from / width].text, false),
            false => (&line[from % width..at % width], true),
        });
        at = from;
    }
    let has_lost_its_end = parts.first().is_some_and(|(part, _)| part.is_empty());
    let added: Vec<u8> = (parts.iter().rev())
        .flat_map(|&(part, is_new)| if is_new { part } else { b" " })
        .copied()
        .collect();
    let mut new: Vec<u8> = parts.iter().rev().flat_map(|it| it.0).copied().collect();
    new.truncate(new.trim_ascii_end().len());
    if new == pattern.text || !pattern.is_literal && has_syntax(&added) {
        return None;
    }
    if has_lost_its_end || pattern.text.contains_str(&new) {
        let can_pin = end == line.len() && !pattern.is_literal;
        if !can_pin || !has_lost_its_end && !pattern.text.starts_with(&new) {
            return None;
        }
        new.extend(b"{{$}}");
    }
    Some(Fit { pattern: new, cost })
}

pub(crate) fn has_syntax(text: &[u8]) -> bool {
    text.contains_str("{{") || text.contains_str("[[")
}

fn weight(atom: &Atom) -> u32 {
    match atom.kind {
        Kind::Word => 2 + atom.text.len() as u32,
        Kind::Blank | Kind::Mark => 1,
        Kind::Regex(_) | Kind::Value(_) => 4,
    }
}

fn replacing(old: &[u8], new: &[u8]) -> u32 {
    let front = old.iter().zip(new).take_while(|(a, b)| a == b).count();
    let (old, new) = (&old[front..], &new[front..]);
    let back = (old.iter().rev().zip(new.iter().rev())).take_while(|(a, b)| a == b);
    let back = back.count();
    2 + (old.len() - back).max((new.len() - back).div_ceil(3)) as u32
}

/// Whether `new` may stand for the same thing as `old`: `s_load_b32` for `s_load_dword`, and `Lname` for `name`, but
/// not `v_sub_f32` for `v_add_f32`. Another operation, or another function's label, would be another claim.
fn is_akin(old: &[u8], new: &[u8], is_label: bool) -> bool {
    let is_private = |name: &[u8], other| name.strip_prefix(b"L") == Some(other);
    if is_private(old, new) || is_private(new, old) {
        return true;
    }
    let operation = |name: &[u8]| name.find_iter("_").nth(1).unwrap_or(name.len());
    !is_label && old.contains(&b'_') && old[..operation(old)] == new[..operation(new)]
}
