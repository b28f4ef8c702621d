//! FileCheck's variables.
//!
//! A name may be defined many times, and each FileCheck command sees only the directives of its own prefixes. One
//! variable is a definition, the uses that it reaches in any command, the other definitions that reach those, and so on.

use std::cell::OnceCell;
use std::ops::Range;

use rustc_hash::FxHashSet;
use wavecheck_script::{Edit, OffsetMap, apply};
use wavecheck_testfile::{Directive, Suffix, TestFile, Variable as Mention};

use crate::error::RenameError;
use crate::invocation::Invocation;
use crate::lossy;
use crate::occurrence::{Occurrence, touches};

pub(crate) struct Variable<'a> {
    file: &'a TestFile,
    /// The occurrence under the cursor.
    pub mention: Mention,
    invocations: Vec<Invocation>,
    /// The directives that may mention the name. A generated test has thousands, so each is parsed only when reached.
    sites: Vec<(Directive, OnceCell<Vec<Mention>>)>,
    /// Empty unless some command forgets the name at a label.
    labels: Vec<Directive>,
}

/// Something that happens to the name, in the order in which one command meets it.
#[derive(Clone, Copy)]
enum Step {
    CommandLine,
    Site(usize),
    Label,
}

impl<'a> Variable<'a> {
    pub fn at(file: &'a TestFile, offset: usize) -> Option<Variable<'a>> {
        let text = file.text();
        let directive = file.directive_on_line(offset);
        if directive.is_none()
            && !file
                .script()
                .lines()
                .iter()
                .any(|line| touches(&line.range, offset))
        {
            return None;
        }
        let invocations = Invocation::all(file, directive.as_ref());
        let mentions = match &directive {
            Some(directive) => directive.variables(text),
            None => invocations
                .iter()
                .flat_map(|invocation| invocation.definitions.clone())
                .collect(),
        };
        let mention = mentions
            .into_iter()
            .find(|mention| touches(&mention.range, offset))?;
        let name = &text[mention.range.clone()];
        let sites = file
            .directives_with(name)
            .map(|directive| (directive, OnceCell::new()))
            .collect();
        let labels = match !name.starts_with(b"$")
            && invocations.iter().any(|invocation| invocation.scoped)
        {
            true => file
                .directives_with(b"-LABEL")
                .filter(|directive| directive.suffix == Suffix::Label)
                .collect(),
            false => Vec::new(),
        };
        Some(Variable {
            file,
            mention,
            invocations,
            sites,
            labels,
        })
    }

    fn name(&self) -> &'a [u8] {
        &self.file.text()[self.mention.range.clone()]
    }

    /// The definitions that reach the occurrence under the cursor.
    pub fn definitions(&self) -> Vec<Range<usize>> {
        let mut found: Vec<_> = (self.invocations.iter())
            .filter(|invocation| self.sees(invocation, &self.mention))
            .filter_map(|invocation| {
                self.lifetime(invocation, &self.steps(invocation), &self.mention)
                    .into_iter()
                    .next()
            })
            .filter(|mention| mention.is_definition)
            .map(|mention| mention.range)
            .collect();
        found.sort_by_key(|range| range.start);
        found.dedup();
        found
    }

    pub fn occurrences(&self) -> Vec<Occurrence> {
        let steps: Vec<OnceCell<_>> = self.invocations.iter().map(|_| OnceCell::new()).collect();
        let mut found = vec![self.mention.clone()];
        let mut known = FxHashSet::from_iter([self.mention.range.start]);
        let mut followed = FxHashSet::default();
        let mut next = 0;
        while let Some(mention) = found.get(next).cloned() {
            next += 1;
            for (index, invocation) in self.invocations.iter().enumerate() {
                if followed.contains(&(index, mention.range.start))
                    || !self.sees(invocation, &mention)
                {
                    continue;
                }
                for other in self.lifetime(
                    invocation,
                    steps[index].get_or_init(|| self.steps(invocation)),
                    &mention,
                ) {
                    followed.insert((index, other.range.start));
                    if known.insert(other.range.start) {
                        found.push(other);
                    }
                }
            }
        }
        found.sort_by_key(|mention| mention.range.start);
        found
            .into_iter()
            .map(|mention| Occurrence {
                range: mention.range,
                is_definition: mention.is_definition,
            })
            .collect()
    }

    fn site_of(&self, mention: &Mention) -> Option<usize> {
        let index = self
            .sites
            .partition_point(|(directive, _)| directive.range.end <= mention.range.start);
        self.sites
            .get(index)
            .is_some_and(|(directive, _)| directive.range.contains(&mention.range.start))
            .then_some(index)
    }

    fn sees(&self, invocation: &Invocation, mention: &Mention) -> bool {
        match self.site_of(mention) {
            Some(site) => invocation.enables(self.file, &self.sites[site].0),
            None => invocation.definitions.contains(mention),
        }
    }

    fn steps(&self, invocation: &Invocation) -> Vec<Step> {
        let sites = self
            .sites
            .iter()
            .enumerate()
            .filter(|(_, (directive, _))| invocation.enables(self.file, directive));
        let mut group_end = 0;
        let mut steps: Vec<_> = sites
            .map(|(index, (directive, _))| {
                if directive.suffix != Suffix::Not {
                    return (directive.range.start, Step::Site(index));
                }
                if group_end <= directive.range.start {
                    group_end = self.exclusion_time(invocation, directive);
                }
                (group_end, Step::Site(index))
            })
            .collect();
        let labels = self
            .labels
            .iter()
            .filter(|label| invocation.scoped && invocation.enables(self.file, label));
        steps.extend(labels.map(|label| (label.range.end, Step::Label)));
        steps.sort_by_key(|(time, _)| *time);
        std::iter::once(Step::CommandLine)
            .chain(steps.into_iter().map(|(_, step)| step))
            .collect()
    }

    /// When a `-NOT` is tried: after the directive or `-DAG` group that follows it has matched and bound its variables.
    fn exclusion_time(&self, invocation: &Invocation, exclusion: &Directive) -> usize {
        let later = self
            .file
            .directives(exclusion.range.start..self.file.text().len());
        let mut later = later
            .filter(|directive| invocation.enables(self.file, directive))
            .skip_while(|directive| directive.suffix == Suffix::Not);
        match later.next() {
            Some(first) if first.suffix == Suffix::Dag => {
                later
                    .take_while(|directive| directive.suffix == Suffix::Dag)
                    .last()
                    .unwrap_or(first)
                    .range
                    .start
                    + 1
            }
            Some(first) => first.range.start + 1,
            None => self.file.text().len(),
        }
    }

    /// What a step does with the name; `None` if it forgets it.
    fn mentions(&self, invocation: &Invocation, step: Step) -> Option<Vec<Mention>> {
        let text = self.file.text();
        let all = match step {
            Step::Label => return None,
            Step::CommandLine => &invocation.definitions,
            Step::Site(index) => self.sites[index].1.get_or_init(|| {
                let directive = &self.sites[index].0;
                if has_word(&text[directive.pattern.clone()], self.name()) {
                    directive.variables(text)
                } else {
                    Vec::new()
                }
            }),
        };
        Some(
            all.iter()
                .filter(|mention| text[mention.range.clone()] == *self.name())
                .cloned()
                .collect(),
        )
    }

    /// The definition that `mention` has in one command, if any, and then all its uses there.
    fn lifetime(&self, invocation: &Invocation, steps: &[Step], mention: &Mention) -> Vec<Mention> {
        let site = self.site_of(mention);
        let at = steps
            .iter()
            .position(|step| matches!(step, Step::Site(index) if Some(*index) == site))
            .unwrap_or(0);
        let mentions = |step: &Step| self.mentions(invocation, *step);
        let mut lifetime = Vec::new();
        let earlier = steps[..=at]
            .iter()
            .rev()
            .map_while(mentions)
            .flat_map(|mentions| mentions.into_iter().rev());
        for other in earlier.skip_while(|other| other != mention) {
            let is_definition = other.is_definition;
            lifetime.push(other);
            if is_definition {
                break;
            }
        }
        lifetime.reverse();
        let later = steps[at..]
            .iter()
            .map_while(mentions)
            .flatten()
            .skip_while(|other| other != mention)
            .skip(1);
        lifetime.extend(later.take_while(|other| !other.is_definition));
        lifetime
    }

    pub fn rename(&self, new: &str) -> Result<Vec<Edit>, RenameError> {
        let stem = new.strip_prefix('$').unwrap_or(new);
        if !stem.starts_with(|first: char| !first.is_ascii_digit())
            || !stem.bytes().all(is_variable_byte)
        {
            let rule = "a variable has only letters, digits and `_`, after an optional `$`, and does not start with a digit";
            return Err(RenameError::Invalid {
                name: new.to_owned(),
                rule,
            });
        }
        let in_pattern = |flag: wavecheck_script::Flag| {
            flag.name == "implicit-check-not"
                && has_word(flag.value.unwrap_or("").as_bytes(), self.name())
        };
        if self
            .file
            .script()
            .runs()
            .iter()
            .flat_map(|run| run.commands())
            .flat_map(|command| command.flags())
            .any(in_pattern)
        {
            return Err(RenameError::Fixed {
                name: lossy(self.name()),
                reason: "a RUN line may use it in `--implicit-check-not`",
            });
        }
        let edits: Vec<_> = self
            .occurrences()
            .into_iter()
            .map(|occurrence| Edit::replace(occurrence.range, new))
            .collect();
        if self.binds_alike(&edits) && !self.is_other_kind(new) {
            Ok(edits)
        } else {
            Err(RenameError::Taken {
                name: new.to_owned(),
                place: "where this variable is used",
            })
        }
    }

    /// Whether the renamed occurrences would be one variable again, with no other occurrence.
    fn binds_alike(&self, edits: &[Edit]) -> bool {
        let renamed = self.file.edited(apply(self.file.text(), edits).into());
        let offsets = OffsetMap::new(edits);
        let starts = edits.iter().map(|edit| offsets.forward(edit.range.start));
        Variable::at(&renamed, edits[0].range.start).is_some_and(|variable| {
            variable
                .occurrences()
                .iter()
                .map(|occurrence| occurrence.range.start)
                .eq(starts)
        })
    }

    /// FileCheck rejects a string variable and a numeric one of one name, however far apart they are.
    fn is_other_kind(&self, name: &str) -> bool {
        let text = self.file.text();
        let may_differ = |directive: &Directive| {
            self.mention.is_numeric
                || memchr::memmem::find(&text[directive.pattern.clone()], b"[[#").is_some()
        };
        let in_directives = self
            .file
            .directives_with(name.as_bytes())
            .filter(may_differ)
            .flat_map(|directive| directive.variables(text));
        let in_commands = self
            .invocations
            .iter()
            .flat_map(|invocation| invocation.definitions.clone());
        in_directives.chain(in_commands).any(|other| {
            text[other.range] == *name.as_bytes() && other.is_numeric != self.mention.is_numeric
        })
    }
}

pub(crate) fn is_variable_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

/// Whether `name` stands in `pattern` as a whole word, after something that opens a substitution.
fn has_word(pattern: &[u8], name: &[u8]) -> bool {
    let Some(open) = memchr::memmem::find(pattern, b"[[") else {
        return false;
    };
    pattern[open..]
        .split(|&byte| !is_variable_byte(byte) && byte != b'$')
        .any(|word| word == name)
}
