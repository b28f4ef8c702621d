//! The XUnit report of `check`, with the elements that lit writes.

use std::io;
use std::path::Path;
use std::time::Duration;

use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};
use wavecheck_engine::{Error, Found, Result, Verdict, printable};

use crate::check::Judged;
use crate::terminal::shown;

type Xml = Writer<Vec<u8>>;

pub fn write(
    path: &Path,
    tests: &[Found],
    results: &[Result<Judged>],
    time: Duration,
) -> io::Result<()> {
    let fails =
        |result: &&Result<Judged>| !result.as_ref().is_ok_and(|it| !it.verdict.is_failure());
    let ran = results.iter().filter(|result| skipped(result).is_none());
    let (failures, skipped) = (
        ran.clone().filter(fails).count(),
        results.len() - ran.count(),
    );
    let counts = [
        ("tests", tests.len()),
        ("failures", failures),
        ("skipped", skipped),
    ]
    .map(|(name, count)| (name, count.to_string()));
    let time = seconds(time);

    let mut xml = Writer::new_with_indent(Vec::new(), b' ', 2);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    xml.create_element("testsuites")
        .with_attribute(("time", time.as_str()))
        .write_inner_content(|xml| {
            let suite = xml
                .create_element("testsuite")
                .with_attributes([("name", "wavecheck"), ("time", &time)]);
            suite
                .with_attributes(counts.iter().map(|(name, count)| (*name, count.as_str())))
                .write_inner_content(|xml| {
                    tests
                        .iter()
                        .zip(results)
                        .try_for_each(|(test, result)| write_case(xml, &test.path, result))
                })?;
            Ok(())
        })?;
    std::fs::write(path, xml.into_inner())
}

fn write_case(xml: &mut Xml, path: &Path, result: &Result<Judged>) -> io::Result<()> {
    let directory = valid(&shown(path.parent().unwrap_or(path))).replace('.', "_");
    let name = valid(&shown(Path::new(path.file_name().unwrap_or_default())));
    let time = seconds(result.as_ref().map_or(Duration::ZERO, |judged| judged.time));
    let class = format!(
        "wavecheck.{}",
        if directory.is_empty() {
            "wavecheck"
        } else {
            &directory
        }
    );
    let case = xml.create_element("testcase").with_attributes([
        ("classname", &*class),
        ("name", &name),
        ("time", &time),
    ]);
    let failure = match result {
        _ if let Some(reason) = skipped(result) => {
            let skipped = |xml: &mut Xml| {
                xml.create_element("skipped")
                    .with_attribute(("message", reason))
                    .write_empty()
                    .map(drop)
            };
            return case.write_inner_content(skipped).map(drop);
        }
        Ok(judged) if !judged.verdict.is_failure() => return case.write_empty().map(drop),
        Ok(judged) => anstream::adapter::strip_str(&judged.explanation).to_string(),
        Err(cause) => printable(cause.to_string().as_bytes()),
    };
    case.write_inner_content(|xml| {
        xml.create_element("failure")
            .write_text_content(BytesText::new(&valid(&failure)))
            .map(drop)
    })
    .map(drop)
}

/// Why the test did not run, in lit's words.
fn skipped(result: &Result<Judged>) -> Option<&'static str> {
    match result {
        Ok(judged) if judged.verdict == Verdict::Unsupported => Some("Unsupported configuration"),
        Err(Error::Outdated) => Some("User interrupt"),
        _ => None,
    }
}

/// XML has no way to write these two, even escaped.
fn valid(text: &str) -> String {
    text.replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

fn seconds(time: Duration) -> String {
    format!("{:.2}", time.as_secs_f64())
}
