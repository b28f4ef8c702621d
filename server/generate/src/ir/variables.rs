//! Turns lines of IR into FileCheck patterns, with a variable for each value.

use std::ops::Range;

use bstr::ByteSlice;
use rustc_hash::{FxHashMap, FxHashSet};
use wavecheck_script::Keyword;

use super::scope::{Scope, ValueKey, Variable};
use super::stable::{self, HOLE, Shape, Wish};
use super::style::Style;
use super::tbaa::AccessTypes;
use super::values::{Context, Mention, Role, Space, is_word, number};

/// A value that the lines mention.
struct Value<'a> {
    role: Role,
    text: &'a [u8],
    name: Vec<u8>,
    /// The checks so far define its variable, whose name is therefore final.
    defined: bool,
    /// What comes before and after all its mentions, and so goes inside the variable.
    lead: &'a [u8],
    trail: &'a [u8],
}

struct Line<'a> {
    text: &'a [u8],
    /// Each mention, and the index of its value.
    mentions: Vec<(Mention<'a>, usize)>,
}

/// The values of one function, or of one global's definition.
pub(super) struct Variables<'a, 's, 'o> {
    style: &'a Style<'a>,
    access_types: &'a AccessTypes,
    scope: &'s mut Scope<'o>,
    values: Vec<Value<'a>>,
    index_of: FxHashMap<ValueKey, usize>,
}

impl<'a, 's, 'o> Variables<'a, 's, 'o> {
    pub fn new(
        style: &'a Style<'a>,
        access_types: &'a AccessTypes,
        scope: &'s mut Scope<'o>,
    ) -> Self {
        Variables {
            style,
            access_types,
            scope,
            values: Vec::new(),
            index_of: FxHashMap::default(),
        }
    }

    /// The patterns for `lines`, which follow those of earlier calls. `old` holds the patterns that
    /// they replace, whose names they take where they can.
    pub fn patterns(
        &mut self,
        lines: &[&'a [u8]],
        context: Context,
        old: &[&[u8]],
    ) -> Vec<Vec<u8>> {
        let lines: Vec<Line> = lines.iter().map(|line| self.read(line, context)).collect();
        self.name(&lines, old);
        lines.iter().map(|line| self.write(line)).collect()
    }

    fn read(&mut self, text: &'a [u8], context: Context) -> Line<'a> {
        let scanned = if self.style.preserve_names { &[] } else { text };
        let mentions = (self.style.scanner().mentions(scanned, context))
            .map(|mention| {
                let index = self.value(&mention);
                (mention, index)
            })
            .collect();
        Line { text, mentions }
    }

    fn value(&mut self, mention: &Mention<'a>) -> usize {
        let space = mention.role.space();
        // Older scripts respell a leading dot after `%` only, so that a block's label and the
        // branches to it become two values.
        let respelled = space == Space::Local
            && (self.style.dialect.keeps_dotted_text || !mention.lead.is_empty());
        let key = match mention.name.strip_prefix(b".").filter(|_| respelled) {
            Some(rest) => (space, [b"dot", rest].concat()),
            None => (space, mention.name.to_vec()),
        };
        let (lead, trail): (&[u8], &[u8]) = match space {
            Space::Local => (mention.lead, mention.trail),
            _ => (b"", b""),
        };
        if let Some(&index) = self.index_of.get(&key) {
            let value = &mut self.values[index];
            value.lead = if value.lead == lead { lead } else { b"" };
            value.trail = if value.trail == trail { trail } else { b"" };
            return index;
        }
        let known = self.scope.get(&key).cloned();
        let defined = known.is_some();
        let variable = known.unwrap_or_else(|| Variable {
            role: mention.role,
            name: suggested_name(mention.role, &key.1, self.style),
        });
        if space != Space::Local && !defined {
            self.scope.own.insert(key.clone(), variable.clone());
        }
        let Variable { role, name } = variable;
        self.values.push(Value {
            role,
            text: mention.name,
            name,
            defined,
            lead,
            trail,
        });
        self.index_of.insert(key, self.values.len() - 1);
        self.values.len() - 1
    }

    /// Gives the values that `lines` define their final names.
    fn name(&mut self, lines: &[Line], old: &[&[u8]]) {
        let contested = if self.style.dialect.repairs_checks {
            self.contested_names(lines)
        } else {
            Default::default()
        };
        if old.is_empty() && contested.is_empty() {
            return;
        }
        // Values that suggest one name share a variable, as in the script, unless that cannot pass.
        let mut wishes = Vec::new();
        let mut shared: FxHashMap<&[u8], usize> = FxHashMap::default();
        let wish_of: Vec<usize> = (self.values.iter())
            .map(|value| {
                let displaced = value.is_open() && contested.contains(&value.name[..]);
                let mut add = || {
                    wishes.push(Wish {
                        name: value.name.clone(),
                        displaced,
                    });
                    wishes.len() - 1
                };
                if displaced {
                    add()
                } else {
                    *shared.entry(&value.name).or_insert_with(add)
                }
            })
            .collect();

        let old: Vec<_> = old
            .iter()
            .map(|line| Shape::of_pattern(line, self.style.dialect.keeps_label_names))
            .collect();
        let new: Vec<_> = lines
            .iter()
            .map(|line| self.shape(line, &wish_of))
            .collect();
        let closed: FxHashSet<&[u8]> = self
            .values
            .iter()
            .filter(|value| !value.is_open())
            .map(|value| &value.name[..])
            .collect();
        let reserved = |name: &[u8]| closed.contains(name) || self.scope.has_name(name);
        let names = stable::choose(&old, &new, &wishes, &reserved);
        for (value, wish) in self.values.iter_mut().zip(wish_of) {
            value.name.clone_from(&names[wish]);
        }
    }

    /// The names that would be used while they hold another value, as with `%2` and `%tmp2`.
    fn contested_names(&self, lines: &[Line]) -> FxHashSet<Vec<u8>> {
        let mut holder: FxHashMap<&[u8], usize> = FxHashMap::default();
        let mut defined: Vec<bool> = self.values.iter().map(|value| value.defined).collect();
        holder.extend(
            (self.values.iter().enumerate())
                .filter(|(_, v)| v.defined)
                .map(|(i, v)| (&v.name[..], i)),
        );
        let mut contested = FxHashSet::default();
        for &(_, index) in lines.iter().flat_map(|line| &line.mentions) {
            let name = &self.values[index].name[..];
            if !std::mem::replace(&mut defined[index], true) {
                let rival = holder.insert(name, index);
                // A signature is named before the uses of its arguments are known.
                if rival.is_some() && lines.len() == 1 {
                    contested.insert(name.to_vec());
                }
            } else if holder[name] != index {
                contested.insert(name.to_vec());
            }
        }
        contested
    }

    fn shape(&self, line: &Line, wish_of: &[usize]) -> Shape<usize> {
        let text = self.splice(line, |text, _, _| text.push(HOLE));
        Shape {
            text,
            variables: line
                .mentions
                .iter()
                .map(|&(_, value)| wish_of[value])
                .collect(),
        }
    }

    fn write(&mut self, line: &Line) -> Vec<u8> {
        let mut defined_here = Vec::new();
        let pattern = self.splice(line, |pattern, mention, index| {
            let value = &self.values[index];
            let defines = !value.defined && !defined_here.contains(&index);
            if defines {
                defined_here.push(index);
            }
            pattern.extend_from_slice(&mention.lead[value.lead.len()..]);
            pattern.extend_from_slice(b"[[");
            if value.role == Role::Metadata("TBAA") {
                pattern.extend_from_slice(self.access_types.prefix(value.text));
            }
            pattern.extend_from_slice(&value.name);
            if defines {
                pattern.extend(
                    [
                        b":",
                        value.lead,
                        value.role.pattern().as_bytes(),
                        value.trail,
                    ]
                    .concat(),
                );
            }
            pattern.extend_from_slice(b"]]");
            pattern.extend_from_slice(&mention.trail[value.trail.len()..]);
        });
        for index in defined_here {
            self.values[index].defined = true;
        }
        pattern
    }

    /// A line's text, with what `fill` writes in place of each mention.
    fn splice(&self, line: &Line, mut fill: impl FnMut(&mut Vec<u8>, &Mention, usize)) -> Vec<u8> {
        let mut result = Vec::with_capacity(line.text.len() + 16 * line.mentions.len());
        let copy = |result: &mut Vec<u8>, range: Range<usize>| {
            let text = &line.text[range];
            // Older scripts respell `%.` even in strings and preserved names, which then match nothing.
            if self.style.dialect.repairs_checks || self.style.dialect.keeps_dotted_text {
                result.extend_from_slice(text);
            } else {
                text.replace_into("%.", "%dot", result);
            }
        };
        let mut copied = 0;
        for (mention, index) in &line.mentions {
            copy(&mut result, copied..mention.range.start);
            fill(&mut result, mention, *index);
            copied = mention.range.end;
        }
        copy(&mut result, copied..line.text.len());
        result
    }
}

impl Value<'_> {
    /// Only a local that is not yet defined can still change its name.
    fn is_open(&self) -> bool {
        !self.defined && self.role.space() == Space::Local
    }
}

/// The name that a value's variable has unless the old checks call it something else.
fn suggested_name(role: Role, text: &[u8], style: &Style) -> Vec<u8> {
    let text = text.strip_prefix(b"!").unwrap_or(text);
    let stem = role.stem().as_bytes();
    let is_number = |text: &[u8]| !text.is_empty() && number(text) == text.len();
    let mut name = match text.split_at_checked(stem.len()) {
        _ if is_number(text) => [stem, text].concat(),
        Some((head, tail)) if head.eq_ignore_ascii_case(stem) && is_number(tail) => {
            [style.clash_prefix, text].concat()
        }
        _ if style.dialect.keeps_dotted_text && text.starts_with(b".") => {
            [b"dot", &text[1..]].concat()
        }
        _ => text.to_vec(),
    };
    for byte in &mut name {
        let replaced = if style.dialect.repairs_checks {
            !is_word(*byte)
        } else {
            b".-".contains(byte)
        };
        *byte = if replaced {
            b'_'
        } else {
            byte.to_ascii_uppercase()
        };
    }
    // The colon of `[[NAME:...]]` would make a directive of such a name.
    let is_foreign = style
        .foreign_prefixes
        .iter()
        .any(|prefix| prefix.as_bytes() == name);
    if style.dialect.repairs_checks && (is_foreign || Keyword::ends(&name)) {
        name.push(b'_');
    }
    name
}
