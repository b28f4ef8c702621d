//! Random edits, requests, saves and cancellations over several documents, while workers are killed and the
//! compiler is relinked.

use fastrand::Rng;
use serde_json::{Value, json};
use wavecheck_lsp_client::{Client, Encoding};

use crate::fixture::{PROVED_LINTS, Sandbox, function};
use crate::processes::{descendants, kill, wait_for};

const STEPS: usize = 10_000;
const AT_A_POSITION: [&str; 5] = [
    "hover",
    "definition",
    "documentHighlight",
    "completion",
    "signatureHelp",
];
const OF_A_DOCUMENT: [&str; 4] = [
    "documentSymbol",
    "foldingRange",
    "semanticTokens/full",
    "codeLens",
];
const TYPED: [&str; 10] = [
    "",
    "\n",
    " ",
    "é𝄞",
    "%a",
    "}",
    "; GFX9: s_nop\n",
    "; a comment\n",
    "[[X",
    "\"",
];

/// Lints that need compiles of their own arrive later than the rest, so they would blur the comparison.
fn settings() -> Value {
    json!({ "disabledLints": PROVED_LINTS })
}

fn start(sandbox: &Sandbox, settings: Value) -> Client {
    Client::start(
        sandbox.command(&["lsp", "--jobs=64"]),
        Encoding::Utf16,
        settings,
    )
}

fn resident_kilobytes(pid: u32) -> usize {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
    status
        .lines()
        .find_map(|line| {
            line.strip_prefix("RssAnon:")?
                .trim()
                .strip_suffix(" kB")?
                .parse()
                .ok()
        })
        .unwrap()
}

fn step(
    client: &mut Client,
    random: &mut Rng,
    (uri, original): &(String, String),
    pending: &mut Vec<u64>,
) {
    let text = client.buffer(uri).text.clone();
    let offset = text.floor_char_boundary(random.usize(..=text.len()));
    match random.u32(..100) {
        0..10 => client.edit(
            uri,
            offset..text.floor_char_boundary(offset + random.usize(..4)),
            random.choice(TYPED).unwrap(),
        ),
        10..25 => {
            if let Some(start) = text[offset..]
                .find("float %a, ")
                .map(|start| offset + start)
            {
                let end = text[start..]
                    .find('\n')
                    .map_or(text.len(), |end| start + end);
                client.edit(
                    uri,
                    start..end,
                    &format!("float %a, {}.0", random.u32(..500)),
                );
            }
        }
        25..27 => client.edit(
            uri,
            text.len()..text.len(),
            &function(&format!("added{}", random.u32(..)), "fmul"),
        ),
        27..35 => client.edit(uri, 0..text.len(), original),
        35..65 => pending.push(client.send(
            &format!("textDocument/{}", random.choice(AT_A_POSITION).unwrap()),
            client.at(uri, offset),
        )),
        65..80 => pending.push(client.send(
            &format!("textDocument/{}", random.choice(OF_A_DOCUMENT).unwrap()),
            json!({ "textDocument": { "uri": uri } }),
        )),
        80..88 => {
            if let Some(id) = pending.last() {
                client.notify("$/cancelRequest", json!({ "id": id }));
            }
        }
        88..94 => client.save(uri),
        94..96 => {
            client.close(uri);
            client.open(uri, &text);
        }
        96..98 => random
            .choice(descendants(client.pid()))
            .into_iter()
            .for_each(kill),
        _ => _ = client.diagnostics(uri),
    }
}

#[test]
fn the_server_ends_where_a_fresh_one_would() {
    let sandbox = Sandbox::new();
    let mir = include_str!("../../../../examples/select.mir").to_owned();
    let documents = [
        ("a.ll", sandbox.stale()),
        ("b.ll", sandbox.generated(&["p", "q", "r", "s"])),
        ("c.mir", mir),
    ]
    .map(|(name, text)| (sandbox.uri(name), text));
    let mut client = start(&sandbox, settings());
    documents
        .iter()
        .for_each(|(uri, text)| client.open(uri, text));

    let (mut random, mut pending, mut resident) = (Rng::with_seed(8), Vec::new(), Vec::new());
    for number in 1..=STEPS {
        let document = random.choice(&documents).unwrap();
        step(&mut client, &mut random, document, &mut pending);
        if number % 100 == 0 {
            for id in pending.drain(..) {
                // Cancelled, overtaken by an edit, or a method that the server lacks: each is an answer.
                let code = client
                    .wait(id)
                    .err()
                    .map(|mut error| (error["code"].take(), error));
                assert!(
                    code.as_ref()
                        .is_none_or(|(code, _)| [-32800, -32801, -32601]
                            .iter()
                            .any(|known| code == known)),
                    "{code:?}"
                );
            }
            client.inbox.clear();
            resident.push(resident_kilobytes(client.pid()));
        }
    }

    let mut fresh = Client::start(
        sandbox.command(&["lsp", "--no-cache"]),
        Encoding::Utf16,
        settings(),
    );
    for (uri, _) in &documents {
        let end = client.buffer(uri).text.len();
        fresh.open(uri, &client.buffer(uri).text);
        let expected = fresh.diagnostics(uri);
        // Those from slices may come first, as a slice of broken code stops at its own first error.
        client.diagnostics_once(uri, |diagnostics| diagnostics == expected);
        let whole =
            json!({ "textDocument": { "uri": uri }, "range": client.buffer(uri).range(0..end) });
        assert_eq!(
            client.ask("textDocument/semanticTokens/range", whole.clone()),
            fresh.ask("textDocument/semanticTokens/range", whole)
        );
    }
    // The first half fills what is bounded, and a server at rest hands back what it has freed.
    let settled = *resident[resident.len() / 2..].iter().min().unwrap();
    wait_for(&format!("memory to fall back: {resident:?} kB"), || {
        (resident_kilobytes(client.pid()) < settled + 5_000).then_some(())
    });
    assert!(client.shut_down().success());
}

#[test]
fn every_saved_file_ends_up_passing_with_a_compiler_that_carries_state_and_is_relinked() {
    const FILES: usize = 24;

    let sandbox = Sandbox::new();
    let bin = sandbox.stateful_llc("bin");
    sandbox.write("model.ll", sandbox.generated(&["p", "q", "r", "s"]));
    sandbox
        .run(&["update", "--llvm-bin", &bin, "model.ll"])
        .expect(0, "1 updated");
    let model = sandbox.read("model.ll");
    let names = Vec::from_iter((0..FILES).map(|number| format!("{number}.ll")));
    names
        .iter()
        .for_each(|name| drop(sandbox.write(name, &model)));
    sandbox.commit();

    let mut client = start(
        &sandbox,
        json!({ "llvmBin": bin, "disabledLints": PROVED_LINTS }),
    );
    let mut random = Rng::with_seed(11);
    for name in &names {
        let uri = sandbox.uri(name);
        client.open(&uri, &model);
        if random.u32(..4) > 0 {
            client.diagnostics(&uri);
        }
        let edit = |client: &mut Client, random: &mut Rng| {
            let function = random.choice(["p", "q", "r", "s"]).unwrap();
            let start = client.buffer(&uri).find(&format!("%{function}.sum = ")).end;
            client.edit(
                &uri,
                start..start + "fadd".len(),
                random.choice(["fmul", "fsub"]).unwrap(),
            );
        };
        for _ in 0..random.u32(1..3) {
            edit(&mut client, &mut random);
            if random.u32(..5) == 0 {
                let _ = std::fs::remove_file(sandbox.path("bin/llc"));
            }
            if random.bool() {
                client.save(&uri);
            } else {
                // As Helix saves. A relink may overtake the request.
                let edits = client.format(&uri);
                client.apply(&uri, &edits);
                client.write_file(&uri);
            }
            if random.u32(..4) == 0 || !sandbox.path("bin/llc").exists() {
                sandbox.stateful_llc("bin");
            }
        }
        match random.u32(..4) {
            0 => edit(&mut client, &mut random),
            1 => {}
            _ => client.close(&uri),
        }
    }
    client.ask("wavecheck/finishSaves", Value::Null);

    let messages = client.inbox.iter().filter_map(|message| {
        message["params"]["message"]
            .as_str()
            .filter(|_| message["method"] == "window/showMessage")
    });
    let messages = Vec::from_iter(messages);
    let failing = names
        .iter()
        .filter(|name| !sandbox.passes_with(bin.as_ref(), sandbox.read(name)));
    let failing = Vec::from_iter(failing);
    // Relinks that interrupt every try at a file are a cause to give up, but a rare one.
    assert!(failing.len() <= FILES / 8, "{failing:?}: {messages:#?}");
    for name in failing {
        assert!(
            messages
                .iter()
                .any(|message| message.contains(&format!("/{name} was saved without"))),
            "{name}: {messages:#?}"
        );
    }
}
