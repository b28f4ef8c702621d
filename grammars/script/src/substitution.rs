//! The substitutions that lit and LLVM's test configuration define: `%s`, `%t` and the rest.

use std::borrow::Cow;
use std::path::Path;

use crate::error::{ErrorKind, ScriptError, within};
use crate::{Release, Text, limits};

/// The absolute paths that substitutions stand for.
#[derive(Clone, Copy)]
pub struct Paths<'a> {
    /// The test: `%s`.
    pub source: &'a str,
    /// The directory for the test's temporary files.
    pub temporary: &'a str,
    /// Resolves symbolic links, for `%{s:real}` and its kin.
    pub resolve: &'a dyn Fn(&str) -> String,
    /// What lit's configuration files add, in order.
    pub configured: &'a [Substitution],
    /// Asked only for a substitution that some releases lack, since the answer may need a run of the compiler.
    pub release: &'a dyn Fn() -> Release,
}

/// An entry of `config.substitutions`.
#[derive(Clone, Debug)]
pub struct Substitution {
    pub name: String,
    /// `None` if only running the configuration would tell.
    pub value: Option<String>,
}

/// Replaces the configured substitutions. As in lit, a value can use those that come after it.
pub(crate) fn expand_configured(
    mut text: Text,
    paths: Option<&Paths>,
) -> Result<Text, ScriptError> {
    for Substitution { name, value } in paths.into_iter().flat_map(|paths| paths.configured) {
        let Some(start) = text.find_syntax(0, name) else {
            continue;
        };
        let range = text.source_range(start..start + name.len());
        let value = match value {
            Some(value) => value,
            None if is_builtin(name) => continue,
            None => return Err(ErrorKind::UnknownSubstitution(name.clone()).at(range)),
        };
        let size = text.len() + text.matches(name).count() * value.len();
        within(size, limits::COMMAND_BYTES, "bytes in one command", range)?;
        let replaced = text.rewrite(|index, result| {
            text.has_syntax(index, name).then(|| {
                result.push_replacement(value, text.source_range(index..index + name.len()), false);
                name.len()
            })
        });
        text = replaced.with_percents_escaped();
    }
    Ok(text)
}

/// These come before the path substitutions, some of which are their prefixes. The values are shell text.
const FIXED: [(&str, &str); 17] = [
    ("%shlibext", ".so"),
    ("%pluginext", ".so"),
    ("%exeext", ""),
    ("%llc_dwarf", "llc"),
    ("%lli", "lli"),
    ("%llvm-objcopy", "llvm-objcopy"),
    ("%llvm-strip", "llvm-strip"),
    ("%split-file", "split-file"),
    ("%python", "python3"),
    ("%errc_ENOENT", "'No such file or directory'"),
    ("%errc_EISDIR", "'Is a directory'"),
    ("%errc_EINVAL", "'Invalid argument'"),
    ("%errc_EACCES", "'Permission denied'"),
    ("%{pathsep}", ":"),
    ("%{fs-src-root}", "/"),
    ("%{fs-tmp-root}", "/"),
    ("%{fs-sep}", "/"),
];

const FILE_NAME: [&str; 3] = ["%basename_t", "%{s:basename}", "%{t:stem}"];

#[derive(Clone, Copy)]
enum Form {
    Plain,
    Real,
    SedReplacement,
    Relative,
}

/// What stands before and after the letter that names a path.
const FORMS: [(&str, &str, Form); 6] = [
    ("%", "", Form::Plain),
    ("%/", "", Form::Plain),
    ("%{", ":real}", Form::Real),
    ("%{/", ":real}", Form::Real),
    ("%{/", ":regex_replacement}", Form::SedReplacement),
    ("%:", "", Form::Relative),
];

enum Builtin {
    Fixed(&'static str),
    FileName,
    Stem,
    Path(char, Form),
}

/// The substitution at the start of `text`, and its length.
fn recognize(text: &str) -> Option<(Builtin, usize)> {
    if let Some((name, value)) = FIXED.iter().find(|(name, _)| text.starts_with(name)) {
        return Some((Builtin::Fixed(value), name.len()));
    }
    if let Some(name) = FILE_NAME.iter().find(|name| text.starts_with(**name)) {
        return Some((Builtin::FileName, name.len()));
    }
    if text.starts_with("%{s:stem}") {
        return Some((Builtin::Stem, "%{s:stem}".len()));
    }
    if text.starts_with("%/et") {
        return Some((Builtin::Path('t', Form::Plain), "%/et".len()));
    }
    FORMS.iter().find_map(|&(before, after, form)| {
        let rest = text.strip_prefix(before)?;
        let letter = rest
            .chars()
            .next()
            .filter(|&letter| "sSptT".contains(letter))?;
        rest[1..]
            .starts_with(after)
            .then_some((Builtin::Path(letter, form), before.len() + 1 + after.len()))
    })
}

pub(crate) fn is_builtin(name: &str) -> bool {
    recognize(name).is_some_and(|(_, len)| len == name.len())
}

impl<'a> Paths<'a> {
    fn directory_and_name(&self) -> (&'a str, &'a str) {
        match self.source.rsplit_once('/') {
            Some(("", name)) => ("/", name),
            Some(parts) => parts,
            None => (".", self.source),
        }
    }

    fn path(&self, letter: char, form: Form) -> Cow<'a, str> {
        let (directory, name) = self.directory_and_name();
        let path: Cow<str> = match letter {
            's' => self.source.into(),
            't' => format!("{}/{name}.tmp", self.temporary).into(),
            'T' => self.temporary.into(),
            _ => directory.into(),
        };
        match form {
            Form::Plain => path,
            Form::Real => (self.resolve)(&path).into(),
            Form::SedReplacement => path.replace('@', "\\@").replace('&', "\\&").into(),
            Form::Relative => path.trim_start_matches('/').to_owned().into(),
        }
    }
}

/// Replaces the built-in substitutions; those for paths only if `paths` is given.
///
/// lit pastes a path in as shell text, so one with a space or a `;` breaks the command.
/// Here a path stays data, whatever it contains.
pub(crate) fn expand(text: &Text, paths: Option<&Paths>) -> Text {
    text.rewrite(|index, result| {
        let (builtin, len) = recognize(&text[index..])?;
        let range = text.source_range(index..index + len);
        match builtin {
            Builtin::Fixed(value) => result.push_replacement(value, range, false),
            Builtin::FileName => {
                result.push_replacement(paths?.directory_and_name().1, range, true)
            }
            Builtin::Stem if !(paths?.release)().substitutes_stem => return None,
            Builtin::Stem => {
                let stem = Path::new(paths?.source).file_stem()?.to_str()?;
                result.push_replacement(stem, range, true)
            }
            Builtin::Path('T', _) if !(paths?.release)().substitutes_directory => return None,
            Builtin::Path(letter, form) => {
                result.push_replacement(&paths?.path(letter, form), range, true)
            }
        }
        Some(len)
    })
}
