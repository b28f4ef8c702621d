//! Tests of the embedded tools. This binary is also the worker that they start.

mod agreement;
mod coverage;
mod faults;
mod rig;

use std::env;

use libtest_mimic::{Arguments, Trial};

macro_rules! trials {
    ($($module:ident :: $test:ident),* $(,)?) => {
        vec![$(Trial::test(concat!(stringify!($module), "::", stringify!($test)), || {
            $module::$test();
            Ok(())
        })),*]
    };
}

fn main() {
    let args: Vec<String> = env::args().collect();
    match args.get(1).map(String::as_str) {
        Some(rig::WORKER) => wavecheck_llvm::worker_main(),
        Some(faults::PARENT) => faults::be_a_parent(&args[2]),
        _ => {}
    }
    let trials = trials![
        agreement::one_worker_gives_the_real_bytes_in_any_order,
        agreement::files_are_written_and_read_as_by_the_real_tools,
        agreement::many_threads_share_a_pool,
        coverage::what_is_not_embedded_is_told_apart_from_failure,
        coverage::every_option_of_the_real_drivers_is_accepted_or_named,
        coverage::an_overlay_stands_in_for_its_file,
        coverage::the_tools_describe_themselves,
        faults::a_crash_names_the_pass_and_the_function,
        faults::each_limit_has_its_error,
        faults::a_job_can_be_cancelled,
        faults::a_worker_killed_while_idle_is_replaced,
        faults::a_worker_dies_with_its_parent,
        faults::a_worker_writes_only_in_the_scratch_directory,
        faults::a_program_that_is_no_worker_is_reported,
    ];
    libtest_mimic::run(&Arguments::from_args(), trials).exit()
}
