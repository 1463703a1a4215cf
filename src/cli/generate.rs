//! `xmlstep generate`: the files that make an installation whole, for those who have only the binary.

use std::io::{self, Write};

use clap::{Args, CommandFactory, ValueEnum};
use clap_complete::Shell;
use clap_mangen::Man;

use super::{CommandLine, Outcome};

const EXAMPLES: &str = "\
Examples:
  xmlstep generate bash > xmlstep.bash
  xmlstep generate man > xmlstep.1";

/// Print a shell's completions, the man page, or the desktop entry or its icon
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Generate {
    /// What to print
    what: Generated,
}

#[derive(Clone, Copy, ValueEnum)]
enum Generated {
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
            Generated::Bash => completions(Shell::Bash),
            Generated::Zsh => completions(Shell::Zsh),
            Generated::Fish => completions(Shell::Fish),
            Generated::Powershell => completions(Shell::PowerShell),
            Generated::Man => man_page()?.into(),
            Generated::Desktop => include_bytes!("../../assets/xmlstep.desktop").into(),
            Generated::Icon => include_bytes!("../../assets/icon.svg").into(),
        };
        Ok(io::stdout().write_all(&text)?)
    }
}

fn completions(shell: Shell) -> Vec<u8> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut CommandLine::command(), "xmlstep", &mut script);
    script
}

/// One page, so that there is one file to install. Each command's own page becomes a section of it.
fn man_page() -> io::Result<String> {
    let mut program = CommandLine::command().disable_help_subcommand(true);
    program.build();
    let mut page = render(&program, &[Man::render_title, Man::render_name_section])?;
    for command in program.get_subcommands() {
        let own = render(command, &[Man::render_description_section])?;
        let heading = format!(".SH \"XMLSTEP {}\"", command.get_name().to_uppercase());
        page += &own.replace(".SH DESCRIPTION", &heading).replace(".SH SYNOPSIS", ".PP").replace(".SH OPTIONS\n", "");
    }
    Ok(page)
}

type ManSection = fn(&Man, &mut dyn Write) -> io::Result<()>;

/// The `opening` sections of a command's page, and then its synopsis, options and examples.
fn render(command: &clap::Command, opening: &[ManSection]) -> io::Result<String> {
    let man = Man::new(command.clone());
    let mut roff = Vec::new();
    for section in opening {
        section(&man, &mut roff)?;
    }
    man.render_synopsis_section(&mut roff)?;
    man.render_options_section(&mut roff)?;
    man.render_extra_section(&mut roff)?;
    // The last section has the examples, whose lines must not be joined.
    Ok(String::from_utf8_lossy(&roff).replace(".SH EXTRA", ".PP\n.nf") + ".fi\n")
}
