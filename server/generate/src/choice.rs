//! Chooses a test's generators, and the flags that each runs with.

use wavecheck_testfile::{Language, TestFile};

use crate::{
    args::UtcArgs,
    flags::{Flag, Flags},
    frame::Mode,
    generator::Generator,
    note::{self, Note},
    options::Options,
    outcome::Refusal,
    piped::Piped,
    run::Format,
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
            // Where the llc script can write all of a test's MIR checks too, its note stands alone.
            let natural = |generator| {
                lines
                    .iter()
                    .filter(move |line| line.natural_generator() == generator)
            };
            let llc_script_suffices = natural(Generator::Asm).next().is_some()
                && file.language() == Language::Ir
                && natural(Generator::Mir)
                    .all(|line| line.format(Generator::Asm, options.dialect()) == Format::Mir);
            for line in lines {
                let generator = match line.natural_generator() {
                    Generator::Mir if llc_script_suffices => Generator::Asm,
                    generator => generator,
                };
                let args = UtcArgs::new(
                    &options.flags.known_to(generator.row().flags),
                    generator.script(),
                )?;
                if line.belongs_to(generator, &args, options.dialect(), file.text()) {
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
            // The MIR generator writes below all other checks, and so would move its own on the next update if it ran first.
            if options.dialect().reads_every_note {
                generators.sort_by_key(|&generator| generator == Generator::Mir);
            }
            generators
        }
    };
    if !options.dialect().reads_every_note {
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
    let dialect = options.dialect();
    let given = options.flags.known_to(generator.row().flags);
    // The scripts see a note only on the first line.
    let is_own = |note: &&Note| {
        note.generator() == Ok(generator) && (note.line.start == 0 || dialect.reads_every_note)
    };
    let flags = match notes.iter().find(is_own) {
        Some(note) => given.then(&note::flags_on(note.line.text, generator)?),
        None if notes.first().is_some_and(|note| note.line.start == 0)
            && !dialect.reads_every_note =>
        {
            given.clone()
        }
        None => Flags::version(dialect.default_version).then(&given),
    };
    // The scripts record --function in the note, which would then overrule a later choice.
    let flags = match dialect.keeps_other_text {
        true => flags.then(&given.among(&[Flag::Function])),
        false => flags,
    };
    let args = UtcArgs::new(&flags, generator.script())?;
    Ok(Mode {
        generator,
        flags,
        args,
        language: file.language(),
        dialect,
        is_guarded: options.is_guarded(),
    })
}
