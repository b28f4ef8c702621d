//! Regeneration on save, and that it never overwrites what the user has typed.

use serde_json::{Value, json};
use wavecheck_lsp_client::Client;

use crate::fixture::{RUNS, Sandbox, errors, function};
use crate::processes::wait_for;

/// A server that has checked `text`, so that a save need not wait for the compiler.
fn open(sandbox: &Sandbox, settings: Value, text: &str) -> (Client, String) {
    let (mut client, uri) = sandbox.open(settings, text);
    client.diagnostics(&uri);
    (client, uri)
}

fn edit_and_save(client: &mut Client, uri: &str, old: &str, new: &str) {
    client.replace(uri, old, new);
    client.diagnostics(uri);
    client.save_with_checks(uri);
    client.diagnostics(uri);
}

fn was_told(client: &Client) -> bool {
    client
        .inbox
        .iter()
        .any(|message| message["method"] == "window/showMessage")
}

/// A server whose compiler waits until the file `go` exists.
fn slow(sandbox: &Sandbox) -> (Client, String) {
    sandbox.open(
        json!({ "llvmBin": sandbox.gated_llc("bin") }),
        &sandbox.stale(),
    )
}

#[test]
fn a_save_regenerates_quietly_what_the_user_edited() {
    let sandbox = Sandbox::new();
    let (mut client, uri) = open(
        &sandbox,
        json!({}),
        &sandbox.generated(&["first", "second"]),
    );
    edit_and_save(&mut client, &uri, "= fadd", "= fmul");
    assert!(sandbox.passes_real_tools(&client.buffer(&uri).text));
    assert!(!was_told(&client));
}

#[test]
fn a_save_that_changes_other_functions_says_so() {
    let sandbox = Sandbox::new();
    let (mut client, uri) = open(&sandbox, json!({}), &sandbox.stale());
    edit_and_save(&mut client, &uri, "= fadd", "= fmul");
    assert!(
        client.next("window/showMessage")["message"]
            .as_str()
            .unwrap()
            .contains("1 unedited function changed")
    );
}

#[test]
fn edited_leaves_other_functions_alone_and_follows_an_edit_back() {
    let sandbox = Sandbox::new();
    let stale = sandbox.stale();
    let (mut client, uri) = open(&sandbox, json!({ "updateOnSave": "edited" }), &stale);
    edit_and_save(&mut client, &uri, "= fadd", "= fmul");
    assert!(
        client.buffer(&uri).text.contains("v_mul_f32")
            && !client.buffer(&uri).text.contains("v_sub_f32")
    );
    edit_and_save(&mut client, &uri, "= fmul", "= fadd");
    assert_eq!(client.buffer(&uri).text, stale);
}

#[test]
fn nothing_is_regenerated_when_off_automatic_hand_written_or_broken() {
    let sandbox = Sandbox::new();
    let stale = sandbox.stale();
    for (settings, text, reason) in [
        (json!({ "updateOnSave": "off" }), stale.clone(), 1),
        (json!({ "updateOnSave": "misspelt" }), stale.clone(), 1),
        (json!({}), stale.clone(), 2),
        (json!({}), stale.clone(), 3),
        (json!({}), format!("{RUNS}{}", function("f", "fadd")), 1),
        (json!({}), stale.replace("= fadd", "= fad"), 1),
    ] {
        let (mut client, uri) = open(&sandbox, settings, &text);
        assert_eq!(
            client.ask(
                "textDocument/willSaveWaitUntil",
                json!({ "textDocument": { "uri": uri }, "reason": reason })
            ),
            json!([])
        );
    }
}

#[test]
fn a_slow_save_goes_through_and_its_checks_follow() {
    let sandbox = Sandbox::new();
    let (mut client, uri) = slow(&sandbox);
    client.save(&uri);
    assert_eq!(client.buffer(&uri).version, 1);
    assert_eq!(client.next("$/progress")["value"]["kind"], "begin");
    sandbox.write("go", "");
    assert_eq!(client.next("wavecheck/save")["uri"], uri);
    assert!(sandbox.passes_real_tools(&client.buffer(&uri).text));
}

#[test]
fn typing_during_a_regeneration_is_never_overwritten() {
    let sandbox = Sandbox::new();
    let (mut client, uri) = slow(&sandbox);
    client.save(&uri);
    let formatting = client.send("textDocument/formatting", json!({ "textDocument": { "uri": uri }, "options": { "tabSize": 2, "insertSpaces": true } }));
    client.edit(&uri, 0..0, "; typed meanwhile\n");
    let typed = client.buffer(&uri).text.clone();
    // The answer to this shows that the server has the edit.
    client.ask(
        "textDocument/documentSymbol",
        json!({ "textDocument": { "uri": uri } }),
    );
    sandbox.write("go", "");
    assert_eq!(client.wait(formatting).unwrap_err()["code"], -32801);
    assert_eq!(errors(&mut client, &uri).len(), 2);
    assert_eq!(client.buffer(&uri).text, typed);
    assert!(
        client
            .inbox
            .iter()
            .all(|message| message["method"] != "workspace/applyEdit")
    );
}

#[test]
fn fix_all_and_the_update_command_regenerate() {
    let sandbox = Sandbox::new();
    let (mut client, uri) = open(&sandbox, json!({}), &sandbox.stale());
    let context = json!({ "diagnostics": [], "only": ["source.fixAll"] });
    let actions = client.ask("textDocument/codeAction", json!({ "textDocument": { "uri": uri }, "range": client.buffer(&uri).range(0..0), "context": context }));
    assert_eq!(actions[0]["kind"], "source.fixAll.wavecheck");
    assert!(client.apply_versioned(&actions[0]["edit"]));
    assert!(sandbox.passes_real_tools(&client.buffer(&uri).text));

    client.replace(&uri, "= fadd", "= fmul");
    let update = |version: i64| json!({ "command": "wavecheck.update", "arguments": [{ "uri": uri, "function": "second", "version": version }] });
    assert!(
        client
            .request("workspace/executeCommand", update(1))
            .is_err()
    );
    client.ask(
        "workspace/executeCommand",
        update(client.buffer(&uri).version),
    );
    assert!(sandbox.passes_real_tools(&client.buffer(&uri).text));
}

#[test]
fn tests_that_are_not_open_are_checked_and_updated_on_disk() {
    let sandbox = Sandbox::new();
    sandbox.write("closed.ll", sandbox.stale());
    let (mut client, closed) = (sandbox.server(json!({})), sandbox.uri("closed.ll"));
    let result = client.ask("wavecheck/check", json!({ "uri": closed }));
    assert_eq!(
        (&result["verdict"], &result["failures"][0]["actual"]),
        (&json!("fail"), &json!("v_sub_f32_e32 v0, v0, v1"))
    );
    assert_eq!(
        client.ask("wavecheck/updateFailing", json!({ "uris": [closed] })),
        json!({ "updated": [closed], "left": [] })
    );
    assert!(sandbox.passes_real_tools(sandbox.read("closed.ll")));
}

#[test]
fn a_committed_failure_is_kept_by_a_save_by_formatting_and_by_fix_all_until_the_user_accepts_it() {
    let sandbox = Sandbox::new();
    let stale = sandbox.stale();
    sandbox.write("a.ll", &stale);
    sandbox.commit();
    let (mut client, uri) = open(&sandbox, json!({}), &stale);
    client.answer = Some("Preview".into());
    edit_and_save(&mut client, &uri, "second.sum = fadd", "second.sum = fmul");
    let saved = sandbox.read("a.ll");
    assert!(saved.contains("v_mul_f32") && !saved.contains("v_sub_f32"));
    let notice = client.next("window/showMessageRequest");
    assert!(
        notice["message"]
            .as_str()
            .unwrap()
            .contains("1 function fails"),
        "{notice}"
    );
    assert_eq!(client.next("wavecheck/show")["kind"], "preview");

    assert_eq!(client.format(&uri), json!([]));
    let range = client.buffer(&uri).range(0..0);
    let context = json!({ "diagnostics": [], "only": ["source.fixAll"] });
    assert_eq!(
        client.ask(
            "textDocument/codeAction",
            json!({ "textDocument": { "uri": uri }, "range": range, "context": context })
        ),
        json!([])
    );
    crate::fixture::take_action(&mut client, &uri, &range, "Regenerate all checks");
    assert!(sandbox.passes_real_tools(&client.buffer(&uri).text));
}

#[test]
fn a_save_is_finished_after_the_editor_has_quit_and_the_next_server_tells_of_one_that_could_not_be()
{
    let endings: [fn(Client); 2] = [
        |client| assert!(client.shut_down().success()),
        |client| _ = client.vanish(),
    ];
    for end in endings {
        let sandbox = Sandbox::new();
        let (mut client, uri) = slow(&sandbox);
        let changed = sandbox.uri("changed.ll");
        client.open(&changed, &sandbox.stale());
        client.save(&uri);
        client.save(&changed);
        client.ask(
            "textDocument/documentSymbol",
            json!({ "textDocument": { "uri": uri } }),
        );
        end(client);
        sandbox.write("changed.ll", "; another's\n");
        sandbox.write("go", "");
        wait_for("the new checks", || {
            sandbox.read("a.ll").contains("v_sub_f32").then_some(())
        });
        assert!(sandbox.passes_real_tools(sandbox.read("a.ll")));

        let messages = sandbox.path(".home/.cache/wavecheck/messages");
        wait_for("the message", || {
            std::fs::read(&messages)
                .ok()
                .filter(|text| !text.is_empty())
        });
        let message = sandbox.server(json!({})).next("window/showMessage")["message"].to_string();
        assert!(
            message.contains("changed.ll was saved without its new checks"),
            "{message}"
        );
        assert_eq!(sandbox.read("changed.ll"), "; another's\n");
    }
}
