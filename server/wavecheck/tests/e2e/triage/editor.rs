//! The same features as code actions, over LSP.

use serde_json::{Value, json};

use super::merge::rebase;
use super::{FUNCTIONS, RUN, WITHOUT_DELAYS, build, generated};
use crate::fixture::{Sandbox, diagnostic, errors, take_action};

#[test]
fn a_failing_check_is_explained_against_the_baseline_that_an_action_saved() {
    let sandbox = Sandbox::new();
    let text = generated(&sandbox, "a.ll");
    let settings = json!({ "llvmBin": build(&sandbox, "bin", "") });
    let (mut client, uri) = sandbox.open(settings, &text);
    assert!(errors(&mut client, &uri).is_empty());
    let on_run_line = json!({ "line": 1, "character": 0 });
    let range = json!({ "start": on_run_line, "end": on_run_line });
    take_action(&mut client, &uri, &range, "Save this build as the baseline");
    sandbox.run(&["baseline", "show"]).expect(0, "copied from");

    let settings = json!({ "llvmBin": build(&sandbox, "bin", WITHOUT_DELAYS) });
    let (mut client, uri) = sandbox.open(settings, &text);
    let failure = diagnostic(&mut client, &uri, "check-failed");
    let params = json!({ "textDocument": { "uri": uri }, "range": failure["range"], "context": { "diagnostics": [] } });
    let actions = client.ask("textDocument/codeAction", params);
    let is_it = |action: &&Value| action["title"] == "Explain: which pass changed this?";
    let action = actions.as_array().unwrap().iter().find(is_it).unwrap();
    let view = client.ask("wavecheck/view", action["command"]["arguments"][0].clone());
    let title = view["title"].as_str().unwrap();
    assert!(
        title.starts_with("@chain, gfx1100: amdgpu-insert-delay-alu"),
        "{title}"
    );
    let has_delay = |pane: usize| {
        view["panes"][pane]["text"]
            .as_str()
            .unwrap()
            .contains("S_DELAY_ALU")
    };
    assert!(has_delay(0) && !has_delay(1));
}

#[test]
fn a_repair_is_a_quick_fix_and_no_part_of_a_save() {
    let sandbox = Sandbox::new();
    let text = format!("{RUN}; CHECK: v_add_f32_e32 v{{{{[0-9]+}}}}, v0, v7\n{FUNCTIONS}");
    sandbox.write("a.ll", &text);
    let (mut client, uri) = sandbox.open(json!({ "updateOnSave": "file" }), &text);
    let failure = diagnostic(&mut client, &uri, "check-failed");
    client.save_with_checks(&uri);
    assert_eq!(client.buffer(&uri).text, text);
    let title = "Repair: check for `v_add_f32_e32 v{{[0-9]+}}, v0, v1`";
    take_action(&mut client, &uri, &failure["range"], title);
    assert_eq!(client.buffer(&uri).text, text.replace("v7", "v1"));
    assert!(errors(&mut client, &uri).is_empty());
}

#[test]
fn keeping_both_sides_is_a_quick_fix_and_no_part_of_a_save() {
    let sandbox = Sandbox::new();
    let versions = [&["f"][..], &["f", "ours"], &["f", "theirs"]].map(|it| sandbox.generated(it));
    rebase(
        &sandbox,
        "a.ll",
        "merge",
        versions.each_ref().map(String::as_str),
    );
    let text = sandbox.read("a.ll");
    let (mut client, uri) = sandbox.open(json!({}), &text);
    let conflict = diagnostic(&mut client, &uri, "merge-conflict");
    client.save_with_checks(&uri);
    assert_eq!(client.buffer(&uri).text, text);
    take_action(&mut client, &uri, &conflict["range"], "Keep the functions");
    assert_eq!(
        client.buffer(&uri).text,
        sandbox.generated(&["f", "ours", "theirs"])
    );
}
