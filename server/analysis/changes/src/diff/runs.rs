//! Finds each RUN line of a test's new version in the old one.

use wavecheck_script::{Command, Run, Triple};
use wavecheck_testfile::TestFile;

pub(super) struct Pair<'a> {
    pub old: &'a Run,
    pub new: &'a Run,
    /// It asks something else of the compiler. New prefixes, or a new spelling of the target, are no change.
    pub is_changed: bool,
}

/// In the order of the new lines. One that is in no pair is new, or was removed.
pub(super) fn pair<'a>(old: &'a TestFile, new: &'a TestFile) -> Vec<Pair<'a>> {
    let [mut before, mut after] = [old, new].map(|file| {
        let runs = file.script().runs().iter();
        Vec::from_iter(runs.map(|run| (run, Vec::from_iter(run.commands().filter_map(request)))))
    });
    let prefixes = |run: &'a Run| run.prefixes.iter().map(|prefix| &prefix.name);
    let mut pairs = Vec::new();
    // The closest likeness goes first. A line that changed may also have gained prefixes.
    for (needs_request, needs_prefixes) in
        [(true, true), (true, false), (false, true), (false, false)]
    {
        after.retain(|(new, wanted)| {
            let found =
                before
                    .iter()
                    .position(|(old, request)| match (needs_request, needs_prefixes) {
                        (_, true) if !prefixes(old).eq(prefixes(new)) => false,
                        (true, _) => request == wanted,
                        (false, _) => {
                            prefixes(old).all(|prefix| prefixes(new).any(|it| it == prefix))
                        }
                    });
            pairs.extend(found.map(|index| Pair {
                old: before.remove(index).0,
                new,
                is_changed: !needs_request,
            }));
            found.is_none()
        });
    }
    pairs.sort_by_key(|pair| pair.new.index);
    pairs
}

/// All about a command that bears on the output, in one spelling. `None` for FileCheck.
fn request(command: &Command) -> Option<String> {
    let Some(compiler) = command.compiler() else {
        let words = command.words.iter().map(|word| word.as_str());
        return (!command.runs("FileCheck")).then(|| Vec::from_iter(words).join(" "));
    };
    let flags = command.flags().filter(|flag| flag.is_distinctive());
    let mut flags: Vec<_> = flags.map(|flag| (flag.name, flag.value)).collect();
    flags.sort_unstable();
    let target = &compiler.target;
    let system = target.triple.map_or("", Triple::rest).trim_end_matches('-');
    let target = (
        target.architecture(),
        system,
        target.gpu(),
        &target.features,
    );
    Some(format!(
        "{:?}",
        (compiler.tool, compiler.uses_global_isel(), target, flags)
    ))
}
