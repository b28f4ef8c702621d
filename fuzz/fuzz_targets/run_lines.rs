//! Any test's RUN lines parse and expand, and all that is found in them points into the test.
#![no_main]

use wavecheck_fuzz::assert_within;
use wavecheck_script::{Features, List, Paths, Script, parse_shell};

libfuzzer_sys::fuzz_target!(|test: &[u8]| {
    let script = Script::parse(test);
    let features = Features::from(["asserts".to_owned()]);
    let paths = Paths {
        configured: &[],
        release: &Default::default,
        source: "/tests/a é.ll",
        temporary: "/out",
        resolve: &str::to_owned,
    };
    let _ = script.expectation(&features);
    script
        .errors()
        .iter()
        .for_each(|error| assert_within(&error.range, test));
    for run in script.runs() {
        assert_within(&run.range, test);
        run.prefixes
            .iter()
            .for_each(|prefix| assert_within(&prefix.range, test));
        visit(&run.list, test);
        match script
            .expand(&run.text, run.range.start, &features, &paths)
            .and_then(|text| parse_shell(&text))
        {
            Ok(list) => visit(&list, test),
            Err(error) => assert_within(&error.range, test),
        }
    }
});

fn visit(list: &List, test: &[u8]) {
    for command in list.commands() {
        assert_within(&command.range, test);
        command
            .args()
            .iter()
            .for_each(|word| assert_within(&word.range, test));
        command
            .flags()
            .flat_map(|flag| flag.items())
            .for_each(|(_, range)| assert_within(&range, test));
    }
}
