//! No process or scratch file outlives the work that it was for.

use serde_json::json;
use wavecheck_lsp_client::Client;

use crate::fixture::{
    Sandbox, descendants, errors, function, kill, parent_of, sleeper, wait_until,
};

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

        let hanging = json!({ "settings": { "wavecheck": { "llvmBin": sandbox.wrap_llc("bin", "exec sleep 600") } } });
        client.notify("workspace/didChangeConfiguration", hanging);
        sleeper(client.pid());
        processes.extend(descendants(client.pid()));
        end(client);
        wait_until("every process has ended", || {
            processes.iter().all(|&pid| parent_of(pid).is_none())
        });
        wait_until("the scratch files are gone", || {
            std::fs::read_dir(sandbox.path(".tmp")).unwrap().count() == 0
        });
    }
}

#[test]
fn a_newer_edit_cancels_the_compile_of_an_older_one() {
    let sandbox = Sandbox::new();
    let hangs_on_request = sandbox.wrap_llc("bin", "case \"$*\" in *-O1*) exec sleep 600;; esac");
    let (mut client, uri) = (
        sandbox.server(json!({ "llvmBin": hangs_on_request })),
        sandbox.uri("a.ll"),
    );
    client.open(
        &uri,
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
    wait_until("the old compile has ended", || parent_of(hanging).is_none());
}
