//! Chooses the names of new variables so that the checks differ little from the old ones.

use std::{hash::Hash, ops::Range};

use bstr::ByteSlice;
use rustc_hash::{FxHashMap, FxHashSet};

use super::align::{Aligner, NEW, OLD, Pair};
use super::values::run;

/// Stands for a variable in a `Shape`'s text; no line holds one.
pub(super) const HOLE: u8 = b'\n';

/// A check line with its variables taken out.
pub(super) struct Shape<V> {
    pub text: Vec<u8>,
    pub variables: Vec<V>,
}

impl<'a> Shape<&'a [u8]> {
    /// Reads an existing check's pattern. With `label_marks`, `label %` before a variable and `:`
    /// after one count as part of it, as they do in new lines.
    pub fn of_pattern(pattern: &'a [u8], label_marks: bool) -> Self {
        let mut shape = Shape {
            text: Vec::new(),
            variables: Vec::new(),
        };
        let (mut copied, mut next) = (0, 0);
        while let Some(offset) = pattern[next..].find("[[") {
            let start = next + offset;
            let Some((name, length)) = variable(&pattern[start..]) else {
                next = start + 1;
                continue;
            };
            let mut before = &pattern[copied..start];
            next = start + length;
            if label_marks {
                if before.is_empty() && pattern.get(next) == Some(&b':') {
                    next += 1;
                }
                before = before.strip_suffix(b"label %").unwrap_or(before);
            }
            shape.text.extend_from_slice(before);
            shape.text.push(HOLE);
            shape.variables.push(name);
            copied = next;
        }
        shape.text.extend_from_slice(&pattern[copied..]);
        shape
    }
}

/// The name and length of the variable that starts `text`. The script does not see a definition
/// whose expression has a bracket, so neither does this.
fn variable(text: &[u8]) -> Option<(&[u8], usize)> {
    let inner = &text[2..];
    let name = run(
        inner,
        |byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_'),
    );
    let expression = match inner[name..].strip_prefix(b":") {
        Some(rest) => 1 + rest.find_byte(b']').filter(|&length| length > 0)?,
        None => 0,
    };
    (name > 0 && inner[name + expression..].starts_with(b"]]"))
        .then(|| (&inner[..name], name + expression + 4))
}

/// A variable of the new checks.
pub(super) struct Wish {
    /// The name that its value suggests.
    pub name: Vec<u8>,
    /// It cannot have that name, which belongs to another variable.
    pub displaced: bool,
}

/// The name for each wish. `new` refers to wishes by index. A `reserved` name is already defined
/// outside these lines: a wish for it is granted, and no other variable may take it.
pub(super) fn choose(
    old: &[Shape<&[u8]>],
    new: &[Shape<usize>],
    wishes: &[Wish],
    reserved: &dyn Fn(&[u8]) -> bool,
) -> Vec<Vec<u8>> {
    let is_unchanged = |(old, new): (&Shape<&[u8]>, &Shape<usize>)| {
        let wished = new.variables.iter().map(|&wish| &wishes[wish].name[..]);
        trimmed(&old.text) == trimmed(&new.text) && old.variables.iter().copied().eq(wished)
    };
    // Each line would be paired with itself, and each variable keep its name.
    if old.len() == new.len()
        && !wishes.iter().any(|wish| wish.displaced)
        && old.iter().zip(new).all(is_unchanged)
    {
        return wishes.iter().map(|wish| wish.name.clone()).collect();
    }
    let granted = |wish: &'_ Wish| !wish.displaced && reserved(&wish.name);
    let mut naming = Naming {
        old,
        new,
        reserved,
        settled: wishes
            .iter()
            .map(|wish| granted(wish).then_some(&wish.name[..]))
            .collect(),
        inherited: FxHashSet::default(),
        history: Vec::new(),
        old_lines: lines_by_variable(old),
        new_lines: lines_by_variable(new),
    };
    let mut gaps = vec![Gap {
        spans: [0..old.len(), 0..new.len()],
        aligner: None,
    }];
    while let Some(gap) = gaps.pop() {
        if gap.spans.iter().all(|span| !span.is_empty()) {
            gaps.extend(naming.inherit(gap).into_iter().rev());
        }
    }

    for (index, wish) in wishes.iter().enumerate() {
        if naming.settled[index].is_none() && !wish.displaced && !naming.is_taken(&wish.name) {
            naming.settle(index, &wish.name);
        }
    }
    let mut invented = FxHashSet::default();
    let mut passed = Passed::default();
    let mut invent = |wanted: &[u8]| {
        let name = renumber(wanted, &mut passed, |name| {
            naming.is_taken(name) || invented.contains(name)
        });
        invented.insert(name.clone());
        name
    };
    (naming.settled.iter().zip(wishes))
        .map(|(settled, wish)| settled.map_or_else(|| invent(&wish.name), <[u8]>::to_vec))
        .collect()
}

/// For a name that counting has passed, a number below which all later ones are taken too.
type Passed = FxHashMap<Vec<u8>, u128>;

/// `wanted`, or the first free name that counts up from its trailing number, or from 1.
fn renumber(wanted: &[u8], passed: &mut Passed, is_taken: impl Fn(&[u8]) -> bool) -> Vec<u8> {
    if !is_taken(wanted) {
        return wanted.to_vec();
    }
    let digits = wanted
        .iter()
        .rev()
        .take_while(|byte| byte.is_ascii_digit())
        .count();
    let (stem, number) = wanted.split_at(wanted.len() - digits);
    let mut number: u128 = number.to_str_lossy().parse::<u64>().map_or(1, u128::from);
    let mut taken = Vec::new();
    loop {
        let name = [stem, number.to_string().as_bytes()].concat();
        if !is_taken(&name) {
            passed.extend(taken.into_iter().map(|name| (name, number)));
            return name;
        }
        number = passed.get(&name).copied().unwrap_or(number + 1);
        taken.push(name);
    }
}

struct Naming<'a> {
    old: &'a [Shape<&'a [u8]>],
    new: &'a [Shape<usize>],
    reserved: &'a dyn Fn(&[u8]) -> bool,
    settled: Vec<Option<&'a [u8]>>,
    inherited: FxHashSet<&'a [u8]>,
    /// The variables in the order in which they were settled.
    history: Vec<Claim<'a>>,
    old_lines: FxHashMap<&'a [u8], Vec<usize>>,
    new_lines: FxHashMap<usize, Vec<usize>>,
}

/// A line's text and variables, with the names that are still open left blank.
type Content<'a> = (&'a [u8], Vec<Option<&'a [u8]>>);

/// Old and new lines that are yet to be aligned.
struct Gap<'a> {
    spans: [Range<usize>; 2],
    /// That of the span that it was cut from, with the length of `Naming::history` that it reflects.
    aligner: Option<(Aligner<Content<'a>>, usize)>,
}

fn trimmed(text: &[u8]) -> &[u8] {
    text.trim_with(|letter| letter == ' ' || letter == '\t')
}

/// The lines that mention each variable, in order.
fn lines_by_variable<V: Copy + Eq + Hash>(lines: &[Shape<V>]) -> FxHashMap<V, Vec<usize>> {
    let mut found: FxHashMap<V, Vec<usize>> = FxHashMap::default();
    for (index, line) in lines.iter().enumerate() {
        line.variables
            .iter()
            .for_each(|&variable| found.entry(variable).or_default().push(index));
    }
    found
}

/// A new variable and the old name that it would take.
type Claim<'a> = (usize, &'a [u8]);

/// Paired lines whose claims can all be met together.
#[derive(Default)]
struct Agreement<'a> {
    pairs: Vec<Pair>,
    name_of: FxHashMap<usize, &'a [u8]>,
    names: FxHashSet<&'a [u8]>,
}

impl<'a> Agreement<'a> {
    fn admits(&self, &(variable, name): &Claim<'a>) -> bool {
        self.name_of
            .get(&variable)
            .map_or(!self.names.contains(name), |&held| held == name)
    }

    fn join(&mut self, pair: Pair, claims: Vec<Claim<'a>>) {
        self.pairs.push(pair);
        self.names.extend(claims.iter().map(|claim| claim.1));
        self.name_of.extend(claims);
    }
}

/// The index of the first of the largest.
fn largest<'a, 'b: 'a>(among: impl Iterator<Item = (usize, &'a Agreement<'b>)>) -> Option<usize> {
    among
        .min_by_key(|(_, agreement)| std::cmp::Reverse(agreement.pairs.len()))
        .map(|found| found.0)
}

impl<'a> Naming<'a> {
    fn is_taken(&self, name: &[u8]) -> bool {
        self.inherited.contains(name) || (self.reserved)(name)
    }

    fn settle(&mut self, variable: usize, name: &'a [u8]) {
        self.settled[variable] = Some(name);
        self.inherited.insert(name);
        self.history.push((variable, name));
    }

    /// Hands down the names that make the most lines of a gap equal, and returns the gaps between those lines.
    fn inherit(&mut self, mut gap: Gap<'a>) -> Vec<Gap<'a>> {
        let (mut aligner, seen) = (self.aligner(&mut gap), self.history.len());
        let mut agreements: Vec<Agreement<'a>> = Vec::new();
        for pair in aligner.align() {
            let Some(claims) = self.claims(pair) else {
                continue;
            };
            let open = (agreements.iter().enumerate())
                .filter(|(_, agreement)| claims.iter().all(|claim| agreement.admits(claim)));
            let index = largest(open).unwrap_or_else(|| {
                agreements.push(Agreement::default());
                agreements.len() - 1
            });
            agreements[index].join(pair, claims);
        }
        let Some(winner) = largest(agreements.iter().enumerate()) else {
            return Vec::new();
        };
        let Agreement { pairs, name_of, .. } = agreements.swap_remove(winner);
        for (variable, name) in name_of {
            self.settle(variable, name);
        }
        let [old, new] = &gap.spans;
        let mut from = (old.start, new.start);
        let mut gaps: Vec<Gap> = (pairs.into_iter().chain([(old.end, new.end)]))
            .map(|to| {
                let spans = [from.0..to.0, from.1..to.1];
                from = (to.0 + 1, to.1 + 1);
                Gap {
                    spans,
                    aligner: None,
                }
            })
            .collect();
        // A gap with most of the lines takes the aligner over. Any other is at most half as long, and starts afresh.
        let length = |gap: &Gap| gap.spans[OLD].len() + gap.spans[NEW].len();
        if let Some(heir) = gaps
            .iter_mut()
            .find(|inner| 2 * length(inner) > length(&gap))
        {
            for side in [OLD, NEW] {
                let (outer, inner) = (&gap.spans[side], &heir.spans[side]);
                (outer.start..inner.start)
                    .chain(inner.end..outer.end)
                    .for_each(|line| aligner.remove(side, line));
            }
            heir.aligner = Some((aligner, seen));
        }
        gaps
    }

    /// The gap's lines, with all names that are settled by now.
    fn aligner(&self, gap: &mut Gap<'a>) -> Aligner<Content<'a>> {
        let Some((mut aligner, seen)) = gap.aligner.take() else {
            let mut aligner = Aligner::new();
            for side in [OLD, NEW] {
                gap.spans[side]
                    .clone()
                    .for_each(|line| aligner.set(side, line, self.content(side, line)));
            }
            return aligner;
        };
        for (variable, name) in &self.history[seen..] {
            for (side, lines) in [
                (OLD, &self.old_lines[name]),
                (NEW, &self.new_lines[variable]),
            ] {
                let span = &gap.spans[side];
                let within = lines[lines.partition_point(|&line| line < span.start)..].iter();
                for &line in within.take_while(|&&line| line < span.end) {
                    aligner.set(side, line, self.content(side, line));
                }
            }
        }
        aligner
    }

    fn content(&self, side: usize, line: usize) -> Content<'a> {
        if side == OLD {
            let Shape { text, variables } = &self.old[line];
            (
                trimmed(text),
                variables
                    .iter()
                    .map(|&name| self.is_taken(name).then_some(name))
                    .collect(),
            )
        } else {
            let Shape { text, variables } = &self.new[line];
            (
                trimmed(text),
                variables
                    .iter()
                    .map(|&variable| self.settled[variable])
                    .collect(),
            )
        }
    }

    /// What it takes to make two paired lines equal, unless that contradicts itself.
    fn claims(&self, (old, new): Pair) -> Option<Vec<Claim<'a>>> {
        let mut claims: Vec<Claim<'a>> = Vec::new();
        for (&variable, &name) in self.new[new].variables.iter().zip(&self.old[old].variables) {
            if self.settled[variable].is_some() {
                continue;
            }
            match claims
                .iter()
                .find(|claim| claim.0 == variable || claim.1 == name)
            {
                None => claims.push((variable, name)),
                Some(&claim) if claim == (variable, name) => {}
                Some(_) => return None,
            }
        }
        Some(claims)
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    #[test]
    fn a_chain_of_like_instructions_is_not_read_again_for_each_link() {
        const COUNT: usize = 2_000;
        let names = |stem: &str| {
            (0..=COUNT)
                .map(|number| format!("{stem}{number}").into_bytes())
                .collect::<Vec<_>>()
        };
        let (old_names, new_names) = (names("OLD"), names("NEW"));
        let text = |line: usize| {
            if line == 0 {
                b"\n = load".to_vec()
            } else {
                b"\n = add \n, 1".to_vec()
            }
        };
        let variables = |line: usize| [line].into_iter().chain(line.checked_sub(1));
        let old: Vec<_> = (0..=COUNT)
            .map(|line| Shape {
                text: text(line),
                variables: variables(line).map(|index| &old_names[index][..]).collect(),
            })
            .collect();
        let new: Vec<_> = (0..=COUNT)
            .map(|line| Shape {
                text: text(line),
                variables: variables(line).collect(),
            })
            .collect();
        let wishes: Vec<_> = new_names
            .into_iter()
            .map(|name| Wish {
                name,
                displaced: false,
            })
            .collect();
        let questions = Cell::new(0);
        let reserved = |_: &[u8]| {
            questions.set(questions.get() + 1);
            false
        };
        assert_eq!(choose(&old, &new, &wishes, &reserved), old_names);
        assert!(
            questions.get() < 20 * COUNT,
            "{} questions",
            questions.get()
        );
    }

    #[test]
    fn counting_up_does_not_try_the_taken_names_again_and_again() {
        const COUNT: usize = 2_000;
        let name = |number: usize| format!("TMP{number}").into_bytes();
        let mut taken: FxHashSet<Vec<u8>> = (0..COUNT).map(name).collect();
        let (mut passed, tries) = (Passed::default(), Cell::new(0));
        for number in 0..COUNT {
            let free = renumber(&name(number), &mut passed, |name| {
                tries.set(tries.get() + 1);
                taken.contains(name)
            });
            assert_eq!(free, name(COUNT + number));
            taken.insert(free);
        }
        assert!(tries.get() < 50 * COUNT, "{} tries", tries.get());
    }
}
