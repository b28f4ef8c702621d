//! No process or scratch file outlives the work that it was for.

use serde_json::json;
use wavecheck_lsp_client::Client;

use crate::fixture::{PROVED_LINTS, Sandbox, errors, function, llvm_bin};
use crate::processes::{descendants, kill, sleeper, wait_for, wait_until_ended};

#[test]
fn nothing_outlives_the_server() {
    let endings: [fn(Client); 3] = [
        |client| assert!(client.shut_down().success()),
        |client| _ = client.vanish(),
        |client| kill(client.pid()),
    ];
    for end in endings {
        let sandbox = Sandbox::new();
        let (mut client, uri) = (sandbox.server(json!({})), sandbox.uri("a.ll"));
        let through_a_file =
            "; RUN: llc -mtriple=amdgcn %s -o %t\n; RUN: FileCheck %s < %t\n; CHECK: v_add_f32\n";
        client.open(&uri, &format!("{through_a_file}{}", function("f", "fadd")));
        assert_eq!(errors(&mut client, &uri), [""; 0]);
        let mut processes = descendants(client.pid());
        assert!(!processes.is_empty());

        let hanging = json!({ "settings": { "wavecheck": { "llvmBin": sandbox.script_llc("bin", "exec sleep 600") } } });
        client.notify("workspace/didChangeConfiguration", hanging);
        sleeper(client.pid());
        processes.extend(descendants(client.pid()));
        end(client);
        wait_until_ended(&processes);
        wait_for("the scratch files to go", || {
            (std::fs::read_dir(sandbox.path(".tmp")).unwrap().count() == 0).then_some(())
        });
    }
}

#[test]
fn a_newer_edit_cancels_the_compile_of_an_older_one() {
    let sandbox = Sandbox::new();
    let hangs_on_request = sandbox.wrap_llc("bin", "case \"$*\" in *-O1*) exec sleep 600;; esac");
    let (mut client, uri) = sandbox.open(
        json!({ "llvmBin": hangs_on_request }),
        &sandbox
            .generated(&["f"])
            .replace("-mcpu=gfx900", "-mcpu=gfx900 -O1"),
    );
    let hanging = sleeper(client.pid());
    assert_eq!(
        client
            .ask("textDocument/definition", client.on(&uri, "%a, %b"))
            .as_array()
            .unwrap()
            .len(),
        1
    );
    client.replace(&uri, " -O1", "");
    assert_eq!(errors(&mut client, &uri), [""; 0]);
    wait_until_ended(&[hanging]);
}

#[test]
fn the_users_compiler_stays_loaded_between_edits_and_one_that_died_is_replaced() {
    let sandbox = Sandbox::new();
    let settings = json!({ "llvmBin": llvm_bin(), "disabledLints": PROVED_LINTS });
    let (mut client, uri) = sandbox.open(settings, &sandbox.generated(&["f", "g"]));
    let server = client.pid();
    let mut edit = |old, new| {
        client.replace(&uri, old, new);
        let edits = client.format(&uri);
        client.apply(&uri, &edits);
        assert_eq!(errors(&mut client, &uri), [""; 0]);
        assert!(sandbox.passes_real_tools(&client.buffer(&uri).text));
        // A parent comes before its children, so this is the process that the others are forked from.
        let is_held = |pid: &u32| {
            let line = std::fs::read_to_string(format!("/proc/{pid}/cmdline"));
            line.is_ok_and(|line| line.contains("ld-linux") && line.contains("/llc"))
        };
        descendants(server).into_iter().find(is_held).unwrap()
    };
    let held = edit("= fadd", "= fsub");
    assert_eq!(edit("= fsub", "= fmul"), held);
    let family = [vec![held], descendants(held)].concat();
    family.iter().copied().for_each(kill);
    wait_until_ended(&family);
    assert_ne!(edit("= fmul", "= fdiv"), held);
}
