//! `wavecheck man`: one manual page for all the subcommands.

use std::io;

use clap::CommandFactory;

use crate::arguments::Arguments;

pub fn page() -> io::Result<Vec<u8>> {
    let mut command = Arguments::command().disable_help_subcommand(true);
    command.build();
    let mut page = Vec::new();
    let whole = clap_mangen::Man::new(command.clone());
    whole.render_title(&mut page)?;
    whole.render_name_section(&mut page)?;
    whole.render_synopsis_section(&mut page)?;
    whole.render_description_section(&mut page)?;
    for subcommand in command.get_subcommands() {
        let (mut section, part) = (Vec::new(), clap_mangen::Man::new(subcommand.clone()));
        part.render_synopsis_section(&mut section)?;
        part.render_description_section(&mut section)?;
        part.render_options_section(&mut section)?;
        page.extend(
            format!(
                ".SH \"WAVECHECK {}\"\n",
                subcommand.get_name().to_uppercase()
            )
            .bytes(),
        );
        page.extend(bstr::ByteSlice::replace(&section[..], "\n.SH ", "\n.SS "));
    }
    Ok(page)
}
