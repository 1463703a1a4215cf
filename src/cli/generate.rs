//! `xmlstep generate`: the files that make an installation whole, for those who have only the binary.

use std::io::{self, Write};

use clap::{Args, CommandFactory, ValueEnum};
use clap_complete::Shell;
use clap_mangen::Man;

use super::{Call, Outcome};

const EXAMPLES: &str = "\
Examples:
  xmlstep generate bash > xmlstep.bash
  xmlstep generate man > xmlstep.1";

/// Print a shell's completions, the man page, or the desktop entry or its icon
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Generate {
    /// What to print
    what: What,
}

#[derive(Clone, Copy, ValueEnum)]
enum What {
    Bash,
    Zsh,
    Fish,
    Powershell,
    Man,
    Desktop,
    Icon,
}

impl Generate {
    pub fn run(self) -> Outcome {
        let text = match self.what {
            What::Bash => completions(Shell::Bash),
            What::Zsh => completions(Shell::Zsh),
            What::Fish => completions(Shell::Fish),
            What::Powershell => completions(Shell::PowerShell),
            What::Man => man_page()?.into(),
            What::Desktop => include_bytes!("../../assets/xmlstep.desktop").into(),
            What::Icon => include_bytes!("../../assets/icon.svg").into(),
        };
        Ok(io::stdout().write_all(&text)?)
    }
}

fn completions(shell: Shell) -> Vec<u8> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Call::command(), "xmlstep", &mut script);
    script
}

/// One page, so that there is one file to install. Each command's own page becomes a section of it.
fn man_page() -> io::Result<String> {
    type Section = fn(&Man, &mut dyn Write) -> io::Result<()>;
    let render = |command: &clap::Command, sections: &[Section]| {
        let (man, mut roff) = (Man::new(command.clone()), Vec::new());
        sections.iter().chain([&(Man::render_extra_section as Section)]).try_for_each(|it| it(&man, &mut roff))?;
        // The last section has the examples, whose lines must not be joined.
        io::Result::Ok(String::from_utf8_lossy(&roff).replace(".SH EXTRA", ".PP\n.nf") + ".fi\n")
    };
    let mut call = Call::command().disable_help_subcommand(true);
    call.build();
    let usage: [Section; 2] = [Man::render_synopsis_section, Man::render_options_section];
    let mut page = render(&call, &[&[Man::render_title as Section, Man::render_name_section], &usage[..]].concat())?;
    for command in call.get_subcommands() {
        let own = render(command, &[&[Man::render_description_section as Section], &usage[..]].concat())?;
        let heading = format!(".SH \"XMLSTEP {}\"", command.get_name().to_uppercase());
        page += &own.replace(".SH DESCRIPTION", &heading).replace(".SH SYNOPSIS", ".PP").replace(".SH OPTIONS\n", "");
    }
    Ok(page)
}
