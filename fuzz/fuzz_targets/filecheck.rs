//! Any checks run on any input, and a memo of other texts does not change the report.
//!
//! The parts are flags, checks, the input, and lines that an edit adds to both.
#![no_main]

use std::{io, path::Path};

use bstr::ByteSlice;
use bytes::Bytes;
use wavecheck_filecheck::{MatchMemo, Options, check, command_line, matches};
use wavecheck_fuzz::{assert_within, parts};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let [flags, checks, input, added] = parts(data);
    let args: Vec<&[u8]> = std::iter::once(&b"checks"[..])
        .chain(flags.fields())
        .collect();
    let (checks, input) = (
        Bytes::copy_from_slice(checks),
        Bytes::copy_from_slice(input),
    );
    let read = |path: &Path| {
        io::Result::Ok(if path == "checks" {
            checks.clone()
        } else {
            input.clone()
        })
    };
    let memo = MatchMemo::default();
    command_line(&args, None, None, &read, &memo);

    let Ok(options) = Options::parse(&args, None, None) else {
        return;
    };
    let edited = |text: &Bytes| Bytes::from([added, text].concat());
    for (checks, input) in [
        (edited(&checks), input.clone()),
        (checks.clone(), edited(&input)),
    ] {
        let report = check(&options, &checks, &input, &memo);
        assert_eq!(
            report,
            check(&options, &checks, &input, &MatchMemo::default())
        );
        report
            .errors
            .iter()
            .flat_map(|error| &error.range)
            .for_each(|range| assert_within(range, &checks));
        for failure in &report.failures {
            assert_within(&failure.directive.range, &checks);
            let ranges = failure
                .found
                .iter()
                .chain(&failure.actual)
                .chain([&failure.searched]);
            ranges.for_each(|range| assert_within(range, &input));
        }
        for found in matches(&options, &checks, &input, 0..checks.len(), &memo) {
            assert_within(&found.input, &input);
        }
    }
});
