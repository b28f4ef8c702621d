//! The changes that are listed first, whatever their figures.

use serde_json::json;
use wavecheck_changes::Summary;

use crate::{change, versions};

#[test]
fn each_kind_is_named_and_a_new_spelling_or_schedule_is_none() {
    for (text, expected) in [
        (
            "ds_write_b32 v0, v1 / <s_wait_dscnt 0x0|> / s_barrier_signal -1",
            "barriers waits",
        ),
        ("<s_barrier / v_nop|v_nop>", "barriers"),
        ("s_waitcnt vmcnt(<0|1>) / v_nop", "waits"),
        ("v_nop / <buffer_wbinvl1_vol|>", "cache"),
        (
            "<s_waitcnt vmcnt(0) / buffer_gl0_inv|buffer_gl0_inv / s_waitcnt vmcnt(0)>",
            "cache",
        ),
        (
            "global_load_b32 v0, v0, s[0:1] scope:SCOPE_<SYS|DEV>",
            "scope",
        ),
        ("flat_load_dword v0, v[0:1]< glc|>", "scope"),
        ("s_<and|or>_saveexec_b64 s[0:1], vcc", "exec"),
        ("v_nop / <s_or_b64 exec, exec, s[0:1]|>", "exec"),
        (
            "<s_lshl_b32 s0, s0, 4|v_lshlrev_b32_e32 v0, 4, v0>",
            "scalar-vector",
        ),
        (
            "<s_load_dword s0, s[0:1], 0x0|global_load_dword v0, v0, s[0:1]>",
            "scalar-vector",
        ),
        (
            "name: f / <S_WAITCNT 0|> / $exec = <S_OR_B64|S_AND_B64> $exec, -1",
            "exec waits",
        ),
        ("s_wait_alu <0xfffe|depctr_sa_sdst(0)>", ""),
        ("s_waitcnt_depctr <0xfff|depctr_va_vdst(0)>", ""),
        ("s_wait_alu <0xfffe|depctr_va_vcc(0)>", "waits"),
        (
            "<v_nop / s_waitcnt vmcnt(0)|s_waitcnt vmcnt(0) / v_nop>",
            "",
        ),
        ("<s_mov_b32 s0, 0|v_mov_b32 v0, 0>", ""),
    ] {
        let [old, new] = versions(text);
        let row = change("f", &[("A", &old, &new)]).remove(0);
        let names: Vec<_> = row.attention.iter().map(|it| it.concern.name()).collect();
        assert_eq!(names.join(" "), expected, "{text}");
    }
}

#[test]
fn an_improvement_that_loses_a_wait_comes_before_any_regression() {
    let rows = [
        change("slower", &[("A", "v_nop", &"v_nop\n".repeat(50))]),
        change(
            "racy",
            &[("A", "s_waitcnt lgkmcnt(0)\ns_barrier", "s_barrier")],
        ),
    ];
    let summary = Summary::new(
        rows.concat()
            .into_iter()
            .map(|row| ("a.ll".into(), row))
            .collect(),
    )
    .unwrap();
    let rows = &summary.json()["summary"];
    assert_eq!(
        [&rows[0]["trend"], &rows[0]["attention"]],
        [&json!("better"), &json!(["barriers", "waits"])]
    );
    assert_eq!(rows[1]["attention"], json!([]));
    assert!(summary.text().find("racy").unwrap() < summary.text().find("slower").unwrap());
}
