//! `cargo azure-native`: finds resources, and generates or compares any API version of a service.

mod versions;

use std::io::Write;
use std::process::ExitCode;

use azure_native_codegen::{Catalog, Error, Role, version_module};
use clap::{Parser, Subcommand};

const CATALOG: &str = include_str!("../../../data/catalog.jsonl");

/// Tools for programs that use azure-native
#[derive(Parser)]
#[command(name = "cargo-azure-native", bin_name = "cargo azure-native", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Find a resource's module, cargo feature and API versions
    Search {
        /// Words from its name, its service or its ARM type
        #[arg(required = true)]
        text: Vec<String>,
        /// Show every match, and not only the first ten
        #[arg(long)]
        all: bool,
    },
    /// Generate a service at any API version into this project
    Add(versions::Add),
    /// List what changed between two API versions of a service
    Diff(versions::Diff),
}

fn search(catalog: &Catalog, text: &str, all: bool) -> Result<String, Error> {
    let found = catalog.search(text)?;
    let shown = if all { found.len() } else { found.len().min(10) };
    let mut report = String::new();
    for (module, item) in &found[..shown] {
        let service = catalog.service(module)?;
        let versions = service.versions(item);
        let action = if let Role::Action(action) = &item.role { format!(" ({action})") } else { String::new() };
        let shipped = service.shipped_versions.iter().filter(|version| versions.contains(&version.as_str()));
        let others: String = shipped.map(|version| format!(", {module}-{}", version_module(version))).collect();
        report += &format!(
            "azure_native::{module}::{}\n  type      {}{action}\n  feature   {module}{others}\n  default   {}\n  versions  {}\n\n",
            service.rust_name(item),
            item.arm_type,
            item.version,
            versions.join(" "),
        );
    }
    if shown < found.len() {
        report += &format!("{} more; add words, or pass --all\n", found.len() - shown);
    }
    Ok(report)
}

fn run(command: Command) -> Result<String, Error> {
    let catalog = Catalog::parse(CATALOG)?;
    match command {
        Command::Search { text, all } => search(&catalog, &text.join(" "), all),
        Command::Add(add) => add.run(&catalog),
        Command::Diff(diff) => diff.run(&catalog),
    }
}

fn main() -> ExitCode {
    // Cargo passes the subcommand's own name first.
    let words = std::env::args_os().enumerate().filter(|(at, word)| *at != 1 || word != "azure-native");
    match run(Arguments::parse_from(words.map(|(_, word)| word)).command) {
        Ok(report) => {
            // A reader such as `head` may close the pipe early.
            std::io::stdout().write_all(report.as_bytes()).ok();
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
