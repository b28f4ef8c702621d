//! Files as people have them give the result of a clean file.

use serde_json::json;

use crate::fixture::{Sandbox, codes, diagnostic, errors, function, take_action};

type Variant = fn(&str) -> Vec<u8>;

const VARIANTS: [(&str, Variant); 4] = [
    ("crlf.ll", |text| text.replace('\n', "\r\n").into()),
    ("any script.ll", |text| {
        text.replace("\n  ret ", " ; 结果 𝄞 \u{2028}ñ\n  ret ")
            .into()
    }),
    ("dossier été/latin 1.ll", |text| {
        [text.as_bytes(), b"; caf\xe9\n"].concat()
    }),
    ("tabs.ll", |text| {
        text.replace("\n  ret ", "\n\tret\t").into()
    }),
];

fn stale_and_fresh(sandbox: &Sandbox) -> (String, String) {
    let stale = sandbox.stale();
    sandbox.write("clean.ll", &stale);
    sandbox.run(&["update", "clean.ll"]);
    (stale, sandbox.read("clean.ll"))
}

#[test]
fn on_the_command_line() {
    let sandbox = Sandbox::new();
    let (stale, fresh) = stale_and_fresh(&sandbox);
    for (name, variant) in VARIANTS {
        let path = sandbox.write(name, variant(&stale));
        sandbox
            .run(&["check", name])
            .expect(1, &format!("{name}:9: @first"));
        sandbox.run(&["update", name]).expect(0, "1 updated");
        assert_eq!(std::fs::read(path).unwrap(), variant(&fresh), "{name}");
        sandbox.run(&["check", name]).expect(0, "1 passed");
    }
    sandbox.write("unfinished.ll", stale.trim_end());
    sandbox
        .run(&["update", "unfinished.ll"])
        .expect(0, "1 updated");
    assert_eq!(sandbox.read("unfinished.ll"), fresh);
}

#[test]
fn in_an_editor() {
    let sandbox = Sandbox::new();
    let (stale, fresh) = stale_and_fresh(&sandbox);
    let mut client = sandbox.server(json!({}));
    let untitled: (String, Variant) = ("untitled:Untitled-1".to_owned(), |text| text.into());
    for (uri, variant) in VARIANTS
        .map(|(name, variant)| (sandbox.uri(name), variant))
        .into_iter()
        .chain([untitled])
    {
        let decoded = |text: &str| String::from_utf8_lossy(&variant(text)).into_owned();
        client.open(&uri, &decoded(&stale));
        assert_eq!(
            errors(&mut client, &uri)[0],
            "check-failed: GFX9-NEXT:    v_add_f32_e32 v0, v0, v1",
            "{uri}"
        );
        let edits = client.format(&uri);
        client.apply(&uri, &edits);
        assert_eq!(client.buffer(&uri).text, decoded(&fresh), "{uri}");
    }
    let unfinished = sandbox.uri("unfinished.ll");
    client.open(&unfinished, stale.trim_end());
    let edits = client.format(&unfinished);
    client.apply(&unfinished, &edits);
    assert_eq!(client.buffer(&unfinished).text, fresh);
}

#[test]
fn a_byte_order_mark_is_named_and_has_a_fix() {
    let sandbox = Sandbox::new();
    let marked = format!("\u{feff}{}", sandbox.generated(&["f"]));
    sandbox.write("a.ll", &marked);
    sandbox.run(&["check", "a.ll"]).expect(1, "byte-order mark");
    sandbox
        .run(&["update", "a.ll"])
        .expect(1, "byte-order mark");
    assert_eq!(sandbox.read("a.ll"), marked);

    let (mut client, uri) = sandbox.open(json!({}), &marked);
    let range = diagnostic(&mut client, &uri, "byte-order-mark")["range"].take();
    take_action(&mut client, &uri, &range, "Remove the byte-order mark");
    assert_eq!(errors(&mut client, &uri), [""; 0]);
}

/// Editors hide the mark, so only the file on disk has it.
#[test]
fn a_byte_order_mark_that_the_editor_hides_is_named() {
    let sandbox = Sandbox::new();
    let text = sandbox.generated(&["f"]);
    sandbox.write("a.ll", format!("\u{feff}{text}"));
    let (mut client, uri) = sandbox.open(json!({}), &text);
    assert!(
        diagnostic(&mut client, &uri, "byte-order-mark")["message"]
            .as_str()
            .unwrap()
            .contains("save it as UTF-8 without")
    );
    sandbox.write("a.ll", &text);
    client.save(&uri);
    client.diagnostics_once(&uri, |diagnostics| {
        !codes(diagnostics).contains(&"byte-order-mark")
    });
}

#[test]
fn an_automatic_save_that_drops_the_mark_regenerates_nothing() {
    let sandbox = Sandbox::new();
    let text = sandbox.stale();
    sandbox.write("a.ll", format!("\u{feff}{text}"));
    let (mut client, uri) = sandbox.open(json!({}), &text);
    diagnostic(&mut client, &uri, "byte-order-mark");
    sandbox.write("a.ll", &text);
    client.notify(
        "textDocument/didSave",
        json!({ "textDocument": { "uri": uri } }),
    );
    client.diagnostics_once(&uri, |diagnostics| {
        !codes(diagnostics).contains(&"byte-order-mark")
    });
    // An edit that was on its way would have arrived before this answer.
    assert_ne!(client.format(&uri), json!([]));
    assert_eq!(client.buffer(&uri).text, text);
}

#[test]
fn files_that_are_no_amdgpu_test_say_what_is_missing_and_can_be_navigated() {
    let sandbox = Sandbox::new();
    let mut client = sandbox.server(json!({}));
    let other_target = format!(
        "{}; RUN: llc -mtriple=x86_64 < %s | FileCheck %s\n; CHECK: addss\n{}",
        crate::fixture::NOTE,
        function("f", "fadd")
    );
    for (name, text, missing) in [
        ("empty.ll", String::new(), "no RUN line"),
        ("plain.ll", function("f", "fadd"), "no RUN line"),
        ("x86.ll", other_target, "x86_64"),
    ] {
        let uri = sandbox.uri(name);
        client.open(&uri, &text);
        let diagnostics = client.diagnostics(&uri);
        assert!(
            diagnostics
                .iter()
                .any(|diagnostic| diagnostic["message"].as_str().unwrap().contains(missing)),
            "{diagnostics:?}"
        );
        assert_eq!(client.format(&uri), json!([]));
        let symbols = client.ask(
            "textDocument/documentSymbol",
            json!({ "textDocument": { "uri": uri } }),
        );
        assert_eq!(
            symbols.as_array().unwrap().len(),
            usize::from(!text.is_empty())
        );
    }
}

#[test]
fn a_latin_1_comment_in_mir_is_kept_and_named_as_llc_rejects_it() {
    let sandbox = Sandbox::new();
    let stale = include_bytes!("../../../../examples/select.mir");
    let clean = sandbox.write("clean.mir", stale);
    let latin = sandbox.write("latin.mir", [&stale[..], b"# caf\xe9\n"].concat());
    sandbox
        .run(&["update", "clean.mir", "latin.mir"])
        .expect(0, "2 updated");
    let fresh = std::fs::read(clean).unwrap();
    assert_eq!(
        std::fs::read(latin).unwrap(),
        [&fresh[..], b"# caf\xe9\n"].concat()
    );
    sandbox.run(&["check", "clean.mir"]).expect(0, "1 passed");
    sandbox
        .run(&["check", "latin.mir"])
        .expect(1, "rejects the byte 0xe9");
}
