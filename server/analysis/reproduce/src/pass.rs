//! A MIR test in which one pass does to a function what it did in the pipeline.

use bstr::ByteSlice;
use wavecheck_check::{Test, describe_failure};
use wavecheck_runner::{Output, Ticket};
use wavecheck_script::{Edit, apply};
use wavecheck_testfile::{ItemKind, Language, TestFile};

use crate::draft::Reproducer;
use crate::recipe::{self, Command, Recipe, slice};
use crate::symptom::Symptom;
use crate::{Error, Result};

const STOPS: [&str; 5] = [
    "stop-before",
    "stop-after",
    "run-pass",
    "filetype",
    "simplify-mir",
];
const ONLY_FOR_A_PIPELINE: [&str; 3] = ["start-before", "start-after", "global-isel"];

/// What a pass made of a function.
#[derive(PartialEq)]
enum Effect {
    /// The words of its body.
    Code(Vec<Vec<u8>>),
    Fails(Symptom),
}

impl Effect {
    fn of(output: &Output, function: &[u8]) -> Effect {
        if let Some(symptom) = Symptom::of(output) {
            return Effect::Fails(symptom);
        }
        let all = TestFile::parse(output.stdout.clone(), Language::Mir);
        let own = recipe::function(&all, function)
            .ok()
            .and_then(|own| own.body_range());
        // The fields name registers too, and would decide their numbers.
        let bare = [
            b"---\nname: f\nbody: |\n",
            &all.text()[own.unwrap_or_default()],
        ]
        .concat();
        let code = wavecheck_tidy::machine_code(&bare);
        let body = code
            .functions()
            .find_map(|own| own.body_range())
            .unwrap_or_default();
        // The analyses that a pass asks for set liveness flags, and in a pipeline they may have run long before.
        let words = code.text()[body]
            .fields()
            .filter(|word| !matches!(*word, b"killed" | b"dead"));
        Effect::Code(words.map(Vec::from).collect())
    }
}

pub(crate) fn test_of(
    test: &Test,
    pipeline: &Recipe,
    input: &TestFile,
    function: &[u8],
    pass: &str,
    ticket: &Ticket,
) -> Result<Reproducer> {
    let refusal = |cause: &str| Error::NotBefore {
        pass: pass.to_owned(),
        cause: cause.to_owned(),
    };
    let name = pass.split(',').next().unwrap_or_default();
    let [up_to, through] = stops(pipeline.last(), pass).map_err(refusal)?;
    let up_to = pipeline.replacing(&STOPS, &[up_to, "-simplify-mir".into()]);
    let through = pipeline.replacing(&STOPS, &[through]);

    // A function's code can depend on the rest of its module. If that fails, another function may be the cause.
    let (own, mut text) = (slice(input, function)?, input.text());
    let mut after = through.run(text, ticket)?;
    if !after.status.is_success() {
        text = own.text();
        after = through.run(text, ticket)?;
    }
    let before = up_to.run(text, ticket)?;
    if !before.status.is_success() {
        return Err(refusal(&format!(
            "`llc` fails on the way there: {}",
            describe_failure(&before)
        )));
    }
    let file = machine_function(&before, function).map_err(refusal)?;

    let wanted = Effect::of(&after, function);
    let holds = |recipe: &Recipe, text: &[u8]| {
        Ok(Effect::of(&recipe.run(text, ticket)?, function) == wanted)
    };
    let llc = Recipe {
        language: Language::Mir,
        commands: vec![pipeline.last().clone()],
        runner: pipeline.runner.clone(),
    };
    let llc = llc.replacing(&STOPS, &[]);
    let alone = llc.replacing(&ONLY_FOR_A_PIPELINE, &[format!("-run-pass={name}")]);
    // A pipeline gives some passes arguments, such as the registers that an allocator is to assign.
    let span = [
        format!("-start-before={pass}"),
        format!("-stop-after={pass}"),
    ];
    let in_place = llc.replacing(&["start-before", "start-after"], &span);
    for recipe in [alone.clone(), in_place] {
        let mut draft = Reproducer {
            recipe,
            file: file.clone(),
        };
        if draft.holds(&holds)? {
            draft.name_target(test, &holds, ticket)?;
            draft.tidy(&holds)?;
            return Ok(draft);
        }
    }
    let output = alone.run(file.text(), ticket)?;
    Err(refusal(&match output.status.is_success() {
        true => "the pass does something else when it runs alone: it relies on state that MIR does not record".into(),
        false => format!("the pass cannot run alone on the printed MIR: {}", describe_failure(&output)),
    }))
}

/// The flags that end the command before and after `pass`.
fn stops(command: &Command, pass: &str) -> std::result::Result<[String; 2], &'static str> {
    let listed = command.typed().passes.listed;
    if command.tool != "llc"
        || command
            .flags
            .iter()
            .any(|flag| recipe::name_of(flag) == "passes")
    {
        return Err("the RUN line does not run `llc` with its own pipeline or with -run-pass");
    }
    if listed.is_empty() {
        return Ok([
            format!("-stop-before={pass}"),
            format!("-stop-after={pass}"),
        ]);
    }
    let listed: Vec<&str> = listed.iter().flat_map(|list| list.split(',')).collect();
    let (name, instance) = pass.split_once(',').unwrap_or((pass, "0"));
    let mut places = (0..listed.len()).filter(|&index| listed[index] == name);
    let place = instance
        .parse()
        .ok()
        .and_then(|instance| places.nth(instance));
    let place = place.ok_or("the RUN line does not run that pass")?;
    Ok([place, place + 1].map(|count| match count {
        0 => "-run-pass=none".to_owned(),
        _ => format!("-run-pass={}", listed[..count].join(",")),
    }))
}

/// The machine function in `output`, with the IR that it refers to.
fn machine_function(output: &Output, name: &[u8]) -> std::result::Result<TestFile, &'static str> {
    let all = TestFile::parse(output.stdout.clone(), Language::Mir);
    let function =
        recipe::function(&all, name).map_err(|_| "an earlier pass removes the function")?;
    if function.is_ir() || function.instructions().is_empty() {
        return Err(
            "the function has no machine code yet; choose a pass after instruction selection",
        );
    }
    let own = slice(&all, name).map_err(|_| "an earlier pass removes the function")?;
    let callees = own
        .functions()
        .filter(|it| it.kind() == ItemKind::MachineFunction && *it.name() != *name);
    let edits: Vec<Edit> = callees.map(|callee| Edit::delete(callee.range())).collect();
    Ok(TestFile::parse(
        apply(own.text(), &edits).into(),
        Language::Mir,
    ))
}
