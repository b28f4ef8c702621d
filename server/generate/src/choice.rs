//! Chooses a test's generators, and the flags that each runs with.

use wavecheck_testfile::{Language, TestFile};

use crate::{
    flags::{Flag, Flags},
    frame::Mode,
    note::{self, Generator, Note},
    outcome::Refusal,
    plan::Options,
    release::Release,
    runs::Piped,
    settings::Settings,
};

/// Those that the notes name, or for a test without one, those that suit its RUN lines.
pub(crate) fn generators(
    file: &TestFile,
    notes: &[Note],
    lines: &[Piped],
    options: &Options,
) -> Result<Vec<Generator>, Refusal> {
    let mut generators = match options.generator {
        Some(generator) => vec![generator],
        None if !notes.is_empty() && !options.flags.has(Flag::ForceUpdate) => {
            note::generators(notes)?
        }
        None => {
            // Two generators cannot share a prefix, so the first to use one has it.
            let mut claims: Vec<(String, Generator)> = Vec::new();
            let mut generators = Vec::new();
            for line in lines {
                let generator = line.natural_generator();
                let settings = Settings::new(&options.flags.known_to(generator), generator)?;
                if line.belongs_to(generator, &settings, file.text()) {
                    let is_taken = |prefix: String| {
                        claims
                            .iter()
                            .any(|claim| claim.0 == prefix && claim.1 != generator)
                    };
                    if !generators.contains(&generator) && !line.prefixes().any(is_taken) {
                        generators.push(generator);
                    }
                    claims.extend(line.prefixes().map(|prefix| (prefix, generator)));
                }
            }
            generators
        }
    };
    if options.force {
        // Of a test's two scripts, only the one on the first line agrees to run.
        generators.truncate(1);
    }
    Ok(generators)
}

/// Combines the command line's flags with those in the generator's note.
pub(crate) fn mode(
    file: &TestFile,
    notes: &[Note],
    generator: Generator,
    options: &Options,
) -> Result<Mode, Refusal> {
    let release = Release::of(options.llvm_major);
    let given = options.flags.known_to(generator);
    // The scripts see a note only on the first line.
    let is_own = |note: &&Note| {
        note.generator() == Ok(generator) && (note.line.start == 0 || !options.force)
    };
    let flags = match notes.iter().find(is_own) {
        Some(note) => given.then(&note::flags_on(note.line.text, generator)?),
        None if notes.first().is_some_and(|note| note.line.start == 0) && options.force => {
            given.clone()
        }
        None => Flags::version(release.default_version).then(&given),
    };
    // The scripts record --function in the note, which would then overrule a later choice.
    let flags = if options.force {
        flags
    } else {
        flags.then(&given.only(Flag::Function))
    };
    let settings = Settings::new(&flags, generator)?;
    Ok(Mode {
        generator,
        flags,
        settings,
        is_mir: file.language() == Language::Mir,
        force: options.force,
        release,
    })
}
