//! `--replace-value-regex`: writes names that change from build to build as regexes.

use bstr::ByteSlice;
use fancy_regex::{Captures, NoExpand, Regex};

#[derive(Clone, Debug, Default)]
pub(crate) struct Replacements(Vec<Regex>);

impl Replacements {
    /// The caller has reported any source that is not a regex.
    pub fn new(sources: &[String]) -> Replacements {
        Replacements(
            sources
                .iter()
                .filter_map(|source| Regex::new(source).ok())
                .collect(),
        )
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// A function's name and body, with `{{regex}}` in place of each match.
    pub fn apply(&self, name: &[u8], body: &[u8]) -> (Vec<u8>, Vec<u8>) {
        if self.is_empty() {
            return (name.to_vec(), body.to_vec());
        }
        let (mut name, mut body) = (
            name.to_str_lossy().into_owned(),
            body.to_str_lossy().into_owned(),
        );
        for regex in &self.0 {
            let starts_name = |found: &Captures| found.get(0).is_some_and(|all| all.start() == 0);
            let in_name = regex.captures(&name).ok().flatten().filter(starts_name);
            if let Some(source) = in_name.map(|found| specialize(regex, &found)) {
                name = replace(&name, &source);
            }
            let mut sources = Vec::new();
            for found in regex.captures_iter(&body).map_while(Result::ok) {
                let source = specialize(regex, &found);
                if !sources.contains(&source) {
                    sources.push(source);
                }
            }
            body = sources
                .iter()
                .fold(body, |body, source| replace(&body, source));
        }
        (name.into_bytes(), body.into_bytes())
    }
}

/// The regex with each group replaced by what it matched, which keeps similar names apart.
fn specialize(regex: &Regex, found: &Captures) -> String {
    let mut source = regex.as_str().to_owned();
    for group in found.iter().skip(1) {
        let Some(open) = source.find('(') else { break };
        let Some(length) = source[open..].find(')') else {
            break;
        };
        source.replace_range(
            open..=open + length,
            &regex::escape(group.map_or("", |group| group.as_str())),
        );
    }
    source
}

fn replace(text: &str, source: &str) -> String {
    let pattern = format!("{{{{{source}}}}}");
    let regex = Regex::new(source).ok();
    let replaced = regex.and_then(|regex| regex.try_replacen(text, 0, NoExpand(&pattern)).ok());
    replaced.map_or_else(|| text.to_owned(), Into::into)
}
