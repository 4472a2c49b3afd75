//! The report of `-junit-xml`, with the elements and attributes of Terraform's.

use std::io;
use std::path::Path;

use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};
use terrane_syntax::{Diagnostic, Diagnostics};
use terrane_testing::{FileResult, RunResult, Status};

use crate::context::failed;
use crate::ui::Ui;

type Xml = Writer<Vec<u8>>;

pub fn write(path: &Path, results: &[FileResult], ui: &Ui) -> Result<(), Diagnostic> {
    let write = || {
        let mut xml = Writer::new_with_indent(Vec::new(), ' ', 2);
        xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
        let suites = xml.create_element("testsuites");
        suites.write_inner_content(|xml| results.iter().try_for_each(|file| suite(xml, file, ui)))?;
        path.parent().map_or(Ok(()), fs_err::create_dir_all)?;
        fs_err::write(path, xml.into_inner())
    };
    write().map_err(failed("cannot write the JUnit report"))
}

fn suite(xml: &mut Xml, file: &FileResult, ui: &Ui) -> io::Result<()> {
    let count = |status| file.runs.iter().filter(|run| run.status == status).count().to_string();
    let element = xml.create_element("testsuite").with_attributes([
        ("name", &*file.name),
        ("tests", &*file.runs.len().to_string()),
        ("skipped", &*count(Status::Skip)),
        ("failures", &*count(Status::Fail)),
        ("errors", &*count(Status::Error)),
    ]);
    element.write_inner_content(|xml| {
        file.runs.iter().try_for_each(|run| case(xml, file, run, ui))?;
        diagnostics(xml, "system-err", None, &ui.presentable(file.diagnostics.clone()))
    })?;
    Ok(())
}

fn case(xml: &mut Xml, file: &FileResult, run: &RunResult, ui: &Ui) -> io::Result<()> {
    let (time, timestamp) = (format!("{:.3}", run.elapsed.as_secs_f64()), format!("{:.0}", run.started));
    let timing = [("time", &*time), ("timestamp", &*timestamp)].into_iter().filter(|_| run.status != Status::Skip);
    let element = xml.create_element("testcase").with_attributes([("name", &*run.name), ("classname", &*file.name)]);
    let shown = ui.presentable(run.diagnostics.clone());
    let errors = shown.iter().filter(|diagnostic| diagnostic.is_error());
    element.with_attributes(timing).write_inner_content(|xml| match run.status {
        Status::Pass => diagnostics(xml, "system-err", None, &shown),
        Status::Fail => {
            let messages: Vec<_> =
                errors.map(|it| if it.detail.is_empty() { &*it.summary } else { &it.detail }).collect();
            diagnostics(xml, "failure", Some(&messages.join("; ")), &shown)
        }
        Status::Error => diagnostics(xml, "error", errors.map(|error| &*error.summary).next(), &shown),
        Status::Skip => {
            let reason = match file.runs.iter().find(|run| run.status == Status::Error) {
                Some(cause) => format!("Skipped, since the run \"{}\" ended in an error", cause.name),
                None => "Skipped, since the tests were interrupted".to_owned(),
            };
            xml.create_element("skipped").with_attribute(("message", &*reason)).write_empty().map(drop)
        }
    })?;
    Ok(())
}

fn diagnostics(xml: &mut Xml, element: &str, message: Option<&str>, diagnostics: &Diagnostics) -> io::Result<()> {
    if diagnostics.is_empty() {
        return Ok(());
    }
    let text: Vec<_> = diagnostics.iter().map(|diagnostic| diagnostic.render(false)).collect();
    let message = message.map(printable);
    let element = xml.create_element(element).with_attributes(message.as_deref().map(|message| ("message", message)));
    element.write_text_content(BytesText::new(&printable(&text.join("\n\n")))).map(drop)
}

/// XML has no way to write most control characters.
fn printable(text: &str) -> String {
    text.replace(|character: char| character.is_control() && !matches!(character, '\n' | '\t'), "\u{fffd}")
}
