//! Any test is regenerated from any output, or refused. A memo does not change the result, and
//! without `force` a second update changes nothing.
//!
//! The parts are the test and two outputs, which its commands get in turn.
#![no_main]

use bstr::{BString, ByteSlice};
use bytes::Bytes;
use wavecheck_fuzz::{assert_within, language_of, parts};
use wavecheck_generate::{Memo, Options, Output, Plan};
use wavecheck_testfile::TestFile;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let [test, first, second] = parts(data);
    let outputs = [first, if second.is_empty() { first } else { second }];
    let language = language_of(test);
    for force in [true, false] {
        let options = Options {
            force,
            llvm_major: Some(21 + data.len() as u32 % 4),
            ..Options::default()
        };
        let update = |text: &[u8], memo: &Memo| {
            let plan = Plan::new(
                &TestFile::parse(Bytes::copy_from_slice(text), language),
                &options,
            )
            .ok()?;
            let output = |index: usize| Ok(Bytes::copy_from_slice(outputs[index % 2]));
            let outputs: Vec<Output> = plan
                .requests()
                .iter()
                .map(|request| output(request.run.0))
                .collect();
            plan.bodies(&outputs);
            let generated = plan.generate(&outputs, memo);
            generated
                .left
                .iter()
                .for_each(|left| assert_within(&left.range, text));
            Some(BString::from(generated.apply(text)))
        };
        let memo = Memo::default();
        let Some(once) = update(test, &memo) else {
            continue;
        };
        let twice = update(&once, &memo);
        assert_eq!(twice, update(&once, &Memo::default()));
        if !force {
            assert_eq!(
                twice.as_ref().map(|text| text.as_bstr()),
                Some(once.as_bstr())
            );
        }
    }
});
