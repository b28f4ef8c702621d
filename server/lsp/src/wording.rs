//! Words messages for an editor's user, and hovers for a client that shows no Markdown.

use std::sync::OnceLock;

use pulldown_cmark::{Event, Parser, TagEnd};

/// What the one client of this process calls its way to choose a compiler.
pub(crate) static CHOOSE_COMPILER: OnceLock<String> = OnceLock::new();

/// The command line shares its messages with editors. This puts the editor's action in the place of a flag.
pub(crate) fn for_editor(message: &str) -> String {
    let message = message.replace("`update --fix-prefixes`", "the quick fix");
    match CHOOSE_COMPILER.get() {
        Some(action) => message.replace("`--llvm-bin`", action),
        None => message
            .replace("`--llvm-bin` or ", "")
            .replace("`--llvm-bin`, ", ""),
    }
}

pub(crate) fn without_markdown(markdown: &str) -> String {
    let mut text = String::new();
    for event in Parser::new(markdown) {
        match event {
            Event::Text(words) | Event::Code(words) | Event::InlineHtml(words) => text += &words,
            Event::End(TagEnd::Paragraph | TagEnd::Heading(_)) => text += "\n\n",
            Event::End(TagEnd::CodeBlock | TagEnd::Item | TagEnd::List(_))
            | Event::SoftBreak
            | Event::HardBreak => text += "\n",
            _ => {}
        }
    }
    text.trim_end().to_owned()
}
