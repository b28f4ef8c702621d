//! `wavecheck --help`, with the commands grouped by job, which clap cannot do by itself.

use clap::{Command, CommandFactory};

use crate::arguments::Arguments;

const JOBS: [(&str, &[&str]); 3] = [
    ("Write a test", &["check", "update", "lint", "runs", "show"]),
    ("Land a compiler change", &["baseline", "explain", "diff"]),
    ("Turn a bug into a test", &["reduce", "extract", "debug"]),
];
const OTHERS: &str = "Set up and integrate";

pub fn command() -> Command {
    let command = Arguments::command();
    let (heading, literal) = (
        *command.get_styles().get_header(),
        *command.get_styles().get_literal(),
    );
    let has_job = |name: &str| JOBS.iter().any(|(_, names)| names.contains(&name));
    let others = Vec::from_iter(
        command
            .get_subcommands()
            .map(Command::get_name)
            .filter(|name| !has_job(name)),
    );
    let mut groups = String::new();
    for (job, names) in JOBS.into_iter().chain([(OTHERS, &others[..])]) {
        groups += &format!("{heading}{job}:{heading:#}\n");
        for subcommand in names
            .iter()
            .filter_map(|name| command.find_subcommand(name))
        {
            let (name, about) = (
                subcommand.get_name(),
                subcommand.get_about().cloned().unwrap_or_default(),
            );
            groups += &format!("  {literal}{name:12}{literal:#} {about}\n");
        }
        groups += "\n";
    }
    let options = format!("{heading}Options:{heading:#}\n{{options}}");
    command.help_template(format!(
        "{{about-with-newline}}\n{{usage-heading}} {{usage}}\n\n{groups}{options}"
    ))
}
