//! Lenses and views through the protocol, for clients with and without the extensions.

use serde_json::{Value, json};
use wavecheck_lsp_client::{Client, Encoding};

use crate::fixture::{Sandbox, errors, take_action};
use crate::processes::{kill, wait_for};

fn view(client: &mut Client, uri: &str, mut params: Value) -> Value {
    params["uri"] = uri.into();
    params["position"] = client.on(uri, "%first.sum")["position"].take();
    client.ask("wavecheck/view", params)
}

fn text(view: &Value, pane: usize) -> &str {
    view["panes"][pane]["text"].as_str().unwrap()
}

#[test]
fn every_view_is_served_in_either_encoding() {
    let sandbox = Sandbox::new();
    let test = sandbox
        .stale()
        .replace("ret float %first.sum\n}", "ret float %first.sum ; 𝄞é\n}");
    for encoding in [Encoding::Utf16, Encoding::Utf8] {
        let (mut client, uri) = (
            Client::start(sandbox.command(&["lsp"]), encoding, Value::Null),
            sandbox.uri("a.ll"),
        );
        client.open(&uri, &test);
        let runs = client.ask("wavecheck/runs", json!({ "uri": uri }));
        assert_eq!(
            (&runs[1]["run"], &runs[1]["line"], &runs[1]["label"]),
            (&json!(1), &json!(2), &json!("gfx1100"))
        );

        let assembly = view(&mut client, &uri, json!({ "kind": "assembly", "run": 1 }));
        let link = &assembly["panes"][0]["links"][0];
        assert_eq!(link[0], client.on(&uri, "= fsub")["position"]["line"]);
        assert!(
            text(&assembly, 0)
                .lines()
                .nth(link[1].as_u64().unwrap() as usize)
                .unwrap()
                .contains("v_sub_f32")
        );
        assert!(
            client
                .buffer(&uri)
                .slice(&assembly["range"])
                .ends_with("; 𝄞é\n}\n")
        );
        assert_eq!(
            (&assembly["stale"], &assembly["version"]),
            (&json!(false), &json!(1))
        );

        assert!(text(&view(&mut client, &uri, json!({ "kind": "output" })), 0).contains("second:"));
        assert_eq!(
            view(
                &mut client,
                &uri,
                json!({ "kind": "compare", "otherRun": 1 })
            )["panes"][1]["title"],
            "gfx1100"
        );
        assert!(
            text(&view(&mut client, &uri, json!({ "kind": "preview" })), 1).contains("v_sub_f32")
        );
        assert!(
            !text(&view(&mut client, &uri, json!({ "kind": "reproducer" })), 0).contains("@second")
        );

        let position = client.on(&uri, "%first.sum")["position"].take();
        let passes = client.ask(
            "wavecheck/passes",
            json!({ "uri": uri, "position": position, "run": 0 }),
        );
        let selection = passes
            .as_array()
            .unwrap()
            .iter()
            .find(|pass| pass["name"].as_str().unwrap().contains("amdgpu-isel"));
        let diff = view(
            &mut client,
            &uri,
            json!({ "kind": "pass", "pass": selection.unwrap()["pass"] }),
        );
        assert!(text(&diff, 0).contains("fsub") && text(&diff, 1).contains("V_SUB_F32"));

        let refusal = client
            .request(
                "wavecheck/view",
                json!({ "uri": uri, "kind": "assembly", "run": 9 }),
            )
            .unwrap_err();
        assert!(
            refusal["message"]
                .as_str()
                .unwrap()
                .starts_with("RUN line 10 did not run")
        );

        // The links follow the text, although the output is older.
        client.diagnostics(&uri);
        client.replace(&uri, "  %first.sum =", "  oops\n  %first.sum =");
        let last_good = view(&mut client, &uri, json!({ "kind": "assembly" }));
        assert_eq!(last_good["stale"], true);
        assert_eq!(
            last_good["panes"][0]["links"][0][0],
            client.on(&uri, "= fsub")["position"]["line"]
        );
    }
}

#[test]
fn lenses_open_views_and_regenerate() {
    let sandbox = Sandbox::new();
    let (mut client, uri) = sandbox.open(Value::Null, &sandbox.stale());
    let lenses = client.ask(
        "textDocument/codeLens",
        json!({ "textDocument": { "uri": uri } }),
    );
    let command = |title: &str| {
        let mut commands = lenses
            .as_array()
            .unwrap()
            .iter()
            .map(|lens| &lens["command"]);
        commands
            .find(|command| command["title"].as_str().unwrap().starts_with(title))
            .unwrap_or_else(|| panic!("no `{title}` in {lenses:#}"))
            .clone()
    };
    for (title, kind) in [("Fails", "output"), ("Show assembly", "assembly")] {
        client.ask("workspace/executeCommand", command(title));
        let shown = client.next("wavecheck/show");
        assert_eq!(shown["kind"], kind);
        assert!(text(&client.ask("wavecheck/view", shown), 0).contains("v_sub_f32"));
    }
    client.ask(
        "workspace/executeCommand",
        command("Regenerate stale checks"),
    );
    assert_eq!(errors(&mut client, &uri), [""; 0]);
}

#[test]
fn a_plain_client_gets_files_that_end_with_the_server() {
    let sandbox = Sandbox::new();
    let test = sandbox.stale();
    for is_killed in [false, true] {
        let (mut client, uri) = (
            Client::start_as(
                sandbox.command(&["lsp"]),
                Encoding::Utf16,
                Value::Null,
                false,
            ),
            sandbox.uri("a.ll"),
        );
        client.open(&uri, &test);
        let range = client
            .buffer(&uri)
            .range(client.buffer(&uri).find("= fsub"));
        let views = [
            ("Show assembly: gfx1100", "  v_sub_f32"),
            ("Show passes", "+++ after "),
            ("Preview regeneration", "\n+; GFX9-NEXT:    v_sub_f32"),
        ];
        let paths = views.map(|(title, wanted)| {
            take_action(&mut client, &uri, &range, title);
            let shown = client.next("window/showDocument");
            let path = sandbox.path(&shown["uri"].as_str().unwrap()[sandbox.uri("").len()..]);
            let text = std::fs::read_to_string(&path).unwrap();
            assert!(text.contains(wanted), "{text}");
            path
        });
        if is_killed {
            kill(client.pid());
        } else {
            assert!(client.shut_down().success());
        }
        wait_for("the views to go", || {
            (!paths[0].parent().unwrap().exists()).then_some(())
        });
    }
}

#[test]
fn a_preview_is_accepted_only_while_it_is_true() {
    let sandbox = Sandbox::new();
    let (mut client, uri) = sandbox.open(Value::Null, &sandbox.stale());
    let preview = view(&mut client, &uri, json!({ "kind": "preview" }));
    let accept = json!({ "command": "wavecheck.update", "arguments": [{ "uri": uri, "anchor": preview["anchor"] }] });

    // A document that is opened again has its first version number again.
    client.close(&uri);
    client.open(&uri, &sandbox.stale().replace("fsub", "fdiv"));
    let refusal = client
        .request("workspace/executeCommand", accept.clone())
        .unwrap_err();
    assert!(
        refusal["message"]
            .as_str()
            .unwrap()
            .contains("since that preview")
    );

    client.close(&uri);
    client.open(&uri, &sandbox.stale());
    client.ask("workspace/executeCommand", accept);
    assert_eq!(client.buffer(&uri).text, text(&preview, 1));
}

#[test]
fn a_client_without_capabilities_gets_only_what_all_understand() {
    let (sandbox, nothing) = (Sandbox::new(), json!({}));
    let mut client = Client::declaring(
        nothing,
        sandbox.command(&["lsp"]),
        Encoding::Utf16,
        Value::Null,
    );
    let uri = sandbox.uri("a.ll");
    client.open(
        &uri,
        &sandbox
            .stale()
            .replace("-mtriple=amdgcn -mcpu=gfx1100", "-mtriple=x86_64"),
    );
    let diagnostics = json!(client.diagnostics(&uri)).to_string();
    assert!(
        diagnostics.contains("build with the setting `llvmBin`"),
        "{diagnostics}"
    );

    client.close(&uri);
    client.open(&uri, &sandbox.stale());
    let mut at = client.on(&uri, "%first.sum");
    let hover = client.ask("textDocument/hover", at.clone())["contents"].take();
    let words = hover["value"].as_str().unwrap();
    assert_eq!(hover["kind"], "plaintext");
    assert!(
        words.contains("v_sub_f32") && !words.contains(['`', '*']),
        "{words}"
    );

    let symbols = client.ask("textDocument/documentSymbol", at.clone());
    assert_eq!(symbols[0]["location"]["uri"], uri);
    at["newName"] = "renamed".into();
    let edit = client.ask("textDocument/rename", at);
    assert!(edit["changes"][&uri].is_array() && edit.get("documentChanges").is_none());
}
