//! Completion in a RUN line: options of `llc`, and the values of the options that have known ones.

use rustc_hash::FxHashSet;
use wavecheck_script::{Triple, split_flag};
use wavecheck_testfile::TestFile;

use super::{Completion, CompletionKind, Found, LazyVocabulary, word_start};

pub(super) fn complete(file: &TestFile, offset: usize, vocabulary: &LazyVocabulary) -> Found {
    let text = file.text();
    let word_before = |end: usize| {
        let start = word_start(text, end, |byte| !byte.is_ascii_whitespace());
        Some((start, str::from_utf8(&text[start..end]).ok()?))
    };
    // The line is read as typed, since half a command seldom parses.
    let (start, word) = word_before(offset)?;
    let (option, value) = match split_flag(word) {
        Some((option, Some(value))) => (option, value),
        _ if word.starts_with('-') => {
            let flags = vocabulary
                .llc_flags
                .iter()
                .map(|flag| Completion::new(flag.trim_start_matches('-'), CompletionKind::Flag));
            return is_in_llc(file, offset)
                .then(|| (offset - word.trim_start_matches('-').len(), flags.collect()));
        }
        _ => match split_flag(word_before(word_start(text, start, |byte| byte == b' '))?.1)? {
            (option, None) => (option, word),
            _ => return None,
        },
    };
    let item = value.rsplit([',', '(', '\'', '"']).next()?;
    let list = |words: &[String], kind| {
        words
            .iter()
            .map(|word| Completion::new(word, kind))
            .collect()
    };
    let items = match option {
        "mtriple" => triples(item, &vocabulary.archs),
        "mcpu" => list(&vocabulary.cpus, CompletionKind::Cpu),
        "mattr" => match item.strip_prefix(['+', '-']) {
            Some(name) => {
                return Some((
                    offset - name.len(),
                    list(&vocabulary.features, CompletionKind::Feature),
                ));
            }
            None => vocabulary
                .features
                .iter()
                .map(|name| Completion::new(format!("+{name}"), CompletionKind::Feature))
                .collect(),
        },
        "check-prefix" | "check-prefixes" => prefixes(file, offset),
        "run-pass" | "passes" | "start-before" | "start-after" | "stop-before" | "stop-after"
        | "print-before" | "print-after" => list(&vocabulary.passes, CompletionKind::Pass),
        _ => return None,
    };
    Some((offset - item.len(), items))
}

/// First the architectures, each with its GPU; after a hyphen, the systems for the one that was typed.
fn triples(typed: &str, archs: &[String]) -> Vec<Completion> {
    let completion = |triple: &str| Completion {
        detail: Triple(triple).gpu(),
        ..Completion::new(triple, CompletionKind::Cpu)
    };
    match typed.split_once('-') {
        None => archs.iter().map(|arch| completion(arch)).collect(),
        Some((arch, _)) => (Triple::SYSTEMS.iter())
            .map(|(vendor, system)| completion(&format!("{arch}-{vendor}-{system}")))
            .collect(),
    }
}

fn is_in_llc(file: &TestFile, offset: usize) -> bool {
    let Some(run) = file
        .script()
        .runs()
        .iter()
        .rev()
        .find(|run| run.range.start <= offset)
    else {
        return false;
    };
    let command = run
        .commands()
        .filter(|command| command.range.start <= offset)
        .last();
    command.is_some_and(|command| command.runs("llc"))
}

/// The prefixes of the directives, and those that other RUN lines name.
fn prefixes(file: &TestFile, offset: usize) -> Vec<Completion> {
    let text = file.text();
    let in_run_lines = file.script().runs().iter().flat_map(|run| &run.prefixes);
    let named = in_run_lines
        .filter(|prefix| !prefix.is_default && !crate::occurrence::touches(&prefix.range, offset));
    let used = file
        .directives(0..text.len())
        .filter(|directive| directive.looks_like_check(text));
    let mut seen = FxHashSet::default();
    (used.map(|directive| &text[directive.prefix]))
        .chain(named.map(|prefix| prefix.name.as_bytes()))
        .filter(|&prefix| seen.insert(prefix))
        .map(|prefix| Completion::new(prefix, CompletionKind::Prefix))
        .collect()
}
