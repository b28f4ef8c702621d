//! Navigation through the protocol, in both encodings of positions.

use serde_json::{Value, json};
use wavecheck_lsp_client::{Client, Encoding};

use crate::fixture::{Sandbox, errors};

const TEST: &str = r#"; RUN: llc -mtriple=amdgcn -mcpu=gfx900 < %s | FileCheck -check-prefix=GCN %s
; 𝄞é GCN-LABEL: f:
; 𝄞é GCN: v_add_u32_e32 [[SUM:v[0-9]+]]
; 𝄞é GCN: global_store_dword v[0:1], [[SUM]]
define void @f(ptr addrspace(1) %"𝄞é", i32 %value) {
  %"𝄞 sum" = add i32 %value, 1
  store i32 %"𝄞 sum", ptr addrspace(1) %"𝄞é" ; 𝄞
  ret void
}

define i32 @g(i32 %other) {
  ret i32 %other
}
"#;

fn in_both_encodings(test: fn(&mut Client, &str)) {
    let sandbox = Sandbox::new();
    for encoding in [Encoding::Utf16, Encoding::Utf8] {
        let (mut client, uri) = (
            Client::start(sandbox.command(&["lsp"]), encoding, Value::Null),
            sandbox.uri("a.ll"),
        );
        client.open(&uri, TEST);
        test(&mut client, &uri);
    }
}

fn texts(client: &Client, uri: &str, list: &Value) -> Vec<String> {
    list.as_array()
        .unwrap()
        .iter()
        .map(|item| client.buffer(uri).slice(&item["range"]).to_owned())
        .collect()
}

fn with(mut params: Value, name: &str, value: Value) -> Value {
    params[name] = value;
    params
}

#[test]
fn definitions_references_and_highlights() {
    in_both_encodings(|client, uri| {
        let definition = client.ask("textDocument/definition", client.on(uri, "value, 1"));
        assert_eq!(
            (
                texts(client, uri, &definition),
                &definition[0]["range"]["start"]["line"]
            ),
            (vec!["%value".to_owned()], &json!(4))
        );
        let references = client.ask(
            "textDocument/references",
            with(
                client.on(uri, "SUM:"),
                "context",
                json!({ "includeDeclaration": false }),
            ),
        );
        assert_eq!(texts(client, uri, &references), ["SUM"]);
        let highlights = client.ask(
            "textDocument/documentHighlight",
            client.on(uri, "GCN-LABEL"),
        );
        assert_eq!(texts(client, uri, &highlights), ["GCN"; 4]);
        let hover = client.ask("textDocument/hover", client.on(uri, "1) %\"𝄞é\" ;"));
        assert!(
            hover["contents"]["value"]
                .as_str()
                .unwrap()
                .to_lowercase()
                .contains("global"),
            "{hover}"
        );
    });
}

#[test]
fn renames_keep_the_test_passing() {
    in_both_encodings(|client, uri| {
        for (old, new) in [
            ("value, 1", "input"),
            ("SUM:", "TOTAL"),
            ("GCN-LABEL", "GFX9"),
        ] {
            assert!(
                client
                    .ask("textDocument/prepareRename", client.on(uri, old))
                    .is_object()
            );
            let edit = client.ask(
                "textDocument/rename",
                with(client.on(uri, old), "newName", json!(new)),
            );
            assert!(client.apply_versioned(&edit));
            assert!(client.buffer(uri).text.matches(new).count() > 1);
        }
        assert_eq!(errors(client, uri), [""; 0]);
        let error = client
            .request(
                "textDocument/rename",
                with(client.on(uri, "g(i32"), "newName", json!("f")),
            )
            .unwrap_err();
        assert!(
            error["message"]
                .as_str()
                .unwrap()
                .contains("already in use")
        );
    });
}

#[test]
fn symbols_folds_and_completion() {
    in_both_encodings(|client, uri| {
        let document = json!({ "textDocument": { "uri": uri } });
        let symbols = client.ask("textDocument/documentSymbol", document.clone());
        assert!(texts(client, uri, &symbols)[1].starts_with("define i32 @g"));
        assert!(
            client
                .ask("textDocument/foldingRange", document)
                .as_array()
                .unwrap()
                .iter()
                .any(|fold| fold["startLine"] == 4)
        );
        assert_eq!(
            client.ask("wavecheck/checkRanges", json!({ "uri": uri })),
            json!([{ "startLine": 1, "endLine": 3 }])
        );

        let completions = client.ask("textDocument/completion", client.on(uri, "M]]"));
        let sum = completions
            .as_array()
            .unwrap()
            .iter()
            .find(|item| item["label"] == "SUM")
            .unwrap();
        assert!("SUM".starts_with(client.buffer(uri).slice(&sum["textEdit"]["range"])));
    });
}

#[test]
fn token_deltas_add_up_to_the_full_tokens() {
    in_both_encodings(|client, uri| {
        let document = json!({ "textDocument": { "uri": uri } });
        let mut tokens = client.ask("textDocument/semanticTokens/full", document.clone());
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..300 {
            let text = &client.buffer(uri).text;
            let start = text.floor_char_boundary(random.usize(..=text.len()));
            let end = text.floor_char_boundary(start + random.usize(..6));
            client.edit(
                uri,
                start..end,
                random
                    .choice([
                        "",
                        "\n",
                        "𝄞",
                        "}",
                        "\"",
                        "; GCN: x\n",
                        "%a ",
                        "define void @h() {\n",
                    ])
                    .unwrap(),
            );

            let delta = client.ask(
                "textDocument/semanticTokens/full/delta",
                with(
                    document.clone(),
                    "previousResultId",
                    tokens["resultId"].take(),
                ),
            );
            let mut data = delta
                .get("data")
                .unwrap_or(&tokens["data"])
                .as_array()
                .unwrap()
                .clone();
            for edit in delta["edits"].as_array().into_iter().flatten() {
                let start = edit["start"].as_u64().unwrap() as usize;
                data.splice(
                    start..start + edit["deleteCount"].as_u64().unwrap() as usize,
                    edit["data"].as_array().unwrap().clone(),
                );
            }
            let whole = client.buffer(uri).range(0..client.buffer(uri).text.len());
            let expected = client.ask(
                "textDocument/semanticTokens/range",
                with(document.clone(), "range", whole),
            );
            assert_eq!(
                json!(data),
                expected["data"],
                "in:\n{}",
                client.buffer(uri).text
            );
            tokens = json!({ "resultId": delta["resultId"], "data": data });
        }
    });
}
