//! "Registers renumbered only" means that every instruction takes the values that it took.

use wavecheck_changes::{Concern, Trend};

use crate::{change_of, versions};

#[derive(Debug, PartialEq)]
enum Verdict {
    Renumbered,
    Miscompiled,
    Neither,
}
use Verdict::*;

#[track_caller]
fn check(head: &str, text: &str, expected: Verdict) {
    let [old, new] = versions(text);
    let row = change_of(head, "f", &[("A", &old, &new)]).remove(0);
    let verdict = match row.attention.first() {
        Some(first) if first.concern == Concern::Dataflow => Miscompiled,
        _ if row.trend == Trend::Renumbered => Renumbered,
        _ => Neither,
    };
    assert_eq!(verdict, expected, "{text}");
}

const RETURN: &str = " / s_setpc_b64 s[30:31]";

#[test]
fn temporaries_may_move_but_arguments_and_results_may_not() {
    for (head, text, verdict) in [
        (
            "i32",
            "v_not_b32 v<2|3>, v0 / v_sub_u32 v0, v<2|3>, v1",
            Renumbered,
        ),
        ("i32", "v_sub_u32 v0, v<0|1>, v<1|0>", Miscompiled),
        (
            "i32",
            "v_not_b32 v<2|3>, v0 / v_not_b32 v<3|2>, v1 / v_sub_u32 v0, v2, v3",
            Miscompiled,
        ),
        ("i32", "v_not_b32 v<0|1>, v0", Miscompiled),
        (
            "i32",
            "v_not_b32 v<1|2>, v0 / v_not_b32 v0, v<1|2>",
            Renumbered,
        ),
        (
            "{ i32, float }",
            "v_not_b32 v<1|2>, v0 / v_not_b32 v0, v<1|2>",
            Miscompiled,
        ),
        (
            "<2 x ptr addrspace(3)>",
            "v_not_b32 v<2|3>, v0 / v_not_b32 v0, v<2|3>",
            Renumbered,
        ),
        (
            "<2 x ptr>",
            "v_not_b32 v<2|3>, v0 / v_not_b32 v0, v<2|3>",
            Miscompiled,
        ),
        // The new temporary overwrites an argument that is still needed, or a register of the caller's.
        (
            "i32",
            "v_not_b32 v<2|1>, v0 / v_sub_u32 v0, v<2|1>, v1",
            Miscompiled,
        ),
        (
            "i32",
            "v_not_b32 v<2|40>, v0 / v_not_b32 v0, v<2|40>",
            Neither,
        ),
        (
            "i64",
            "v_not_b32 v<0|1>, v<2|3> / v_not_b32 v<1|0>, v<3|2>",
            Neither,
        ),
        (
            "i64",
            "v_not_b32 v<0|1>, v<2|0> / v_not_b32 v<1|0>, v<0|2>",
            Miscompiled,
        ),
        ("i32", "v_add_u32 v0, v<0|1>, v<1|0>", Neither),
        (
            "void",
            "v_not_b32 v<2|3>, v0 / s_swappc_b64 s[30:31], s[16:17]",
            Neither,
        ),
    ] {
        check(head, &(text.to_owned() + RETURN), verdict);
    }
}

#[test]
fn first_operands_are_not_always_plain_definitions() {
    for (text, verdict) in [
        ("global_store_dword v[<0:1|2:3>], v4, off", Miscompiled),
        ("s_cmp_eq_u32 s<0|1>, 0", Miscompiled),
        (
            "v_fmac_f32 v<2|3>, v0, v1 / ds_write_b32 v0, v<2|3>",
            Neither,
        ),
        (
            "v_mov_b16 v<2|3>.l, v0.l / ds_write_b32 v0, v<2|3>",
            Neither,
        ),
        (
            "v_mov_b16 v<2|3>.l, v0.l / v_mov_b16 v<2|3>.h, 0 / ds_write_b32 v0, v<2|3>",
            Renumbered,
        ),
        (
            "v_add_co_u32 v2, s[<0:1|2:3>], v0, v1 / v_cndmask_b32 v0, 0, 1, s[<0:1|2:3>]",
            Renumbered,
        ),
        (
            "v_dual_mov_b32 v<2|1>, v0 :: v_dual_mov_b32 v3, v1 / ds_write_b32 v<2|1>, v3",
            Renumbered,
        ),
        (
            "s_load_dwordx2 s[<0:1|2:3>], s[4:5], 0 / v_mov_b32 v0, s<1|3>",
            Renumbered,
        ),
        (
            "s_load_dwordx2 s[<0:1|2:3>], s[4:5], 0 / v_mov_b32 v0, s<1|2>",
            Miscompiled,
        ),
        ("v_mov_b32 v<2|3>, 0 / v_movrels_b32 v0, v<2|3>", Neither),
    ] {
        check("amdgpu_kernel void", &format!("{text} / s_endpgm"), verdict);
    }
}

#[test]
fn values_are_followed_round_loops_and_past_masked_blocks() {
    let looping = "v_mov_b32 v<1|2>, 0 / .LBB<0|1>_1: / ds_write_b32 v0, v<1|2> / v_not_b32 v<1|NEW>, v0 / s_cbranch_scc1 .LBB<0|1>_1 / s_endpgm";
    check("void", &looping.replace("NEW", "2"), Renumbered);
    check("void", &looping.replace("NEW", "3"), Miscompiled);

    let masked = "v_mov_b32 v<1|NEW>, 0 / s_and_saveexec_b64 s[0:1], vcc / ; %bb.1: / v_mov_b32 v<1|2>, 1 / ; %bb.2: / s_or_b64 exec, exec, s[0:1] / ds_write_b32 v0, v<1|2> / s_endpgm";
    check("void", &masked.replace("NEW", "2"), Renumbered);
    check("void", &masked.replace("NEW", "3"), Miscompiled);
}

#[test]
fn mir_and_ir_are_followed_through_registers_and_variables() {
    let copies =
        "name: f / [[<A|X>:%[0-9]+]]:_(i32) = COPY $vgpr0 / [[B:%[0-9]+]]:_(i32) = COPY $vgpr1";
    for (text, verdict) in [
        (format!("{copies} / $vgpr0 = G_SUB [[<A|X>]], [[B]]"), Renumbered),
        (format!("{copies} / $vgpr0 = G_SUB [[<A|B>]], [[<B|X>]]"), Miscompiled),
        ("name: f / $vgpr<1|2> = COPY $vgpr0 / S_ENDPGM 0, implicit $vgpr<1|2>".to_owned(), Renumbered),
        ("name: f / $vgpr<0|2> = COPY $vgpr1 / SI_RETURN implicit $vgpr<0|2>".to_owned(), Miscompiled),
        ("name: f / $vgpr<0|2> = COPY $vgpr1".to_owned(), Neither),
        ("define i32 @f( / i32 [[A:%.*]], i32 [[B:%.*]]) { / [[R:%.*]] = sub i32 [[<A|B>]], [[<B|A>]]".to_owned(), Miscompiled),
    ] {
        check("i32", &text, verdict);
    }
}
