//! Regenerating one function of a test whose functions share variables for attribute groups.

use crate::fixture::case;

const FLAGS: &str = "--check-globals all --version 5";

/// Each function has a name, the number of its attribute group, and a value that it returns.
fn module(functions: &[(&str, usize, u32)], groups: &[&str]) -> String {
    let functions = functions.iter().map(|(name, group, value)| {
        format!("define i32 @{name}() #{group} {{\n  ret i32 {value}\n}}\n")
    });
    let groups = groups
        .iter()
        .enumerate()
        .map(|(number, group)| format!("attributes #{number} = {{ {group} }}\n"));
    functions.chain(groups).collect()
}

fn generated(output: &str) -> String {
    let source = module(&[("f", 0, 0), ("g", 0, 0), ("h", 0, 0)], &["cold"]);
    case(FLAGS, &source, output).updated()
}

fn before() -> String {
    generated(&module(
        &[("f", 0, 1), ("g", 0, 2), ("h", 1, 3)],
        &["cold", "hot"],
    ))
}

#[test]
fn the_attributes_of_the_function_follow_it_and_the_others_are_renumbered() {
    let output = module(
        &[("f", 0, 9), ("g", 1, 2), ("h", 2, 3)],
        &["naked", "cold", "hot"],
    );
    assert_eq!(
        case(FLAGS, &before(), &output).only("f").updated(),
        generated(&output)
    );
}

#[test]
fn the_attributes_of_another_function_stay() {
    let output = module(
        &[("f", 0, 9), ("g", 0, 2), ("h", 1, 3)],
        &["cold", "regressed"],
    );
    let expected = before().replace("NEXT:    ret i32 1", "NEXT:    ret i32 9");
    assert_eq!(
        case(FLAGS, &before(), &output).only("f").updated(),
        expected
    );
    assert_eq!(
        case(FLAGS, &before(), &output).only("h").updated(),
        before().replace("hot", "regressed")
    );
}

#[test]
fn a_function_that_moves_to_another_group_is_not_taken_for_renumbered() {
    let output = module(&[("f", 0, 9), ("g", 1, 2), ("h", 1, 3)], &["cold", "hot"]);
    let new = case(FLAGS, &before(), &output).only("f").updated();
    assert_eq!(
        new,
        before().replace("NEXT:    ret i32 1", "NEXT:    ret i32 9")
    );
}

#[test]
fn a_failing_function_that_defines_the_variable_does_not_hold_back_the_chosen_one() {
    let output = module(&[("f", 0, 1), ("g", 0, 9), ("h", 1, 3)], &["cold", "hot"])
        .replace("@f()", "@f(i8 %x)");
    let new = case(FLAGS, &before(), &output).only("g").updated();
    assert_eq!(
        new,
        before().replace("NEXT:    ret i32 2", "NEXT:    ret i32 9")
    );
}
