//! Random edits, requests, saves and cancellations over several documents, while workers are killed.

use fastrand::Rng;
use serde_json::{Value, json};
use wavecheck_lsp_client::Client;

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
    let mut client = sandbox.server(settings());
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
        wavecheck_lsp_client::Encoding::Utf16,
        settings(),
    );
    for (uri, _) in &documents {
        // A killed worker may have cost the last version its result, which the next would share if it came too soon.
        client.diagnostics(uri);
        let end = client.buffer(uri).text.len();
        client.edit(uri, end..end, "\n");
        let diagnostics = client.diagnostics(uri);
        fresh.open(uri, &client.buffer(uri).text);
        assert_eq!(diagnostics, fresh.diagnostics(uri));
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
