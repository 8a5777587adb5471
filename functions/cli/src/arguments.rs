//! The command line.

use std::net::SocketAddr;
use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};
use serde::Serialize;

const ENVIRONMENT: &str = "Environment:
  INDEXWATCH_DATA    The data folder
  INDEXWATCH_URL     Talk to this server or stack instead of the data folder
  INDEXWATCH_TOKEN   The admin token: the one to send or, for `serve`, to require

Exit status: 0 sound, 1 something failed or needs a person, 2 wrong usage.";

/// Tells which of your pages Google has indexed, which it dropped and why.
#[derive(Parser)]
#[command(name = "indexwatch", version, after_help = ENVIRONMENT)]
pub struct Arguments {
    /// Print one JSON document on standard output
    #[arg(long, global = true)]
    pub json: bool,
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run the real jobs against simulated sites and a simulated Google, then serve the dashboard
    Demo {
        /// Exit instead of serving
        #[arg(long)]
        no_serve: bool,
        /// By default 127.0.0.1:8080, or a free port if that is taken
        #[arg(long, value_name = "ADDR")]
        listen: Option<SocketAddr>,
    },
    /// Serve the API and the dashboard, and do the hourly work
    Serve {
        #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8080")]
        listen: String,
        /// Do only what is asked for
        #[arg(long)]
        no_schedule: bool,
    },
    #[command(flatten)]
    Request(Request),
    /// Parse one sitemap; needs no set-up and stores nothing
    Sitemap {
        #[arg(value_name = "FILE|URL")]
        source: String,
    },
    /// Check one live page as crawlers see it; needs no set-up
    Audit { url: String },
    /// Print completions for a shell
    Completions { shell: clap_complete::Shell },
}

/// The commands that talk to the API.
#[derive(Subcommand)]
pub enum Request {
    /// Read the sitemaps and inspect all that is due, for one site or all
    Run {
        /// A site's address, which is added if it is new, or its id
        #[arg(value_name = "SITE_URL")]
        site: Option<String>,
        /// A service account's JSON key
        #[arg(long, value_name = "FILE")]
        key: Option<PathBuf>,
    },
    /// Manage sites
    #[command(subcommand)]
    Site(SiteCommand),
    /// Manage credentials
    #[command(subcommand)]
    Credential(CredentialCommand),
    /// Show totals, quota and problems
    Status { site: Option<String> },
    /// List a site's URLs
    Urls {
        site: String,
        #[command(flatten)]
        filter: Filter,
        #[command(flatten)]
        limit: Limit,
    },
    /// List what is due, in order, with the reasons
    Queue {
        site: String,
        #[arg(long, value_parser = ["inspect", "submit"], default_value = "inspect")]
        kind: String,
        #[command(flatten)]
        limit: Limit,
    },
    /// List drops, recoveries and other events, newest first
    Events {
        site: String,
        #[command(flatten)]
        limit: Limit,
    },
    /// Inspect URLs now, from the manual reserve
    Check {
        #[arg(required = true, value_name = "URL")]
        urls: Vec<String>,
    },
    /// Try every credential, permission, sitemap and key file
    Doctor { site: Option<String> },
    /// Run the publish-to-index pipeline now, whatever the day
    Publish {
        site: String,
        /// Write and send nothing
        #[arg(long)]
        dry_run: bool,
    },
    /// Print a site's URLs as CSV
    Export {
        site: String,
        #[command(flatten)]
        filter: Filter,
    },
    /// Write everything but secrets to a file
    Backup { file: PathBuf },
    /// Read a backup in
    Restore { file: PathBuf },
    /// Make any REST call and print the body
    Api {
        method: String,
        path: String,
        #[arg(long, value_name = "JSON|@FILE")]
        data: Option<String>,
    },
}

#[derive(Subcommand)]
pub enum SiteCommand {
    /// Store a site; nothing is fetched until the next run
    Add {
        url: String,
        #[arg(long)]
        id: Option<String>,
        /// The name of a stored Google key
        #[arg(long)]
        credential: Option<String>,
        /// May be repeated; without it, sitemaps are found
        #[arg(long = "sitemap", value_name = "URL")]
        sitemaps: Vec<String>,
        /// May be repeated; without it, properties are found
        #[arg(long = "property", value_name = "PROPERTY")]
        properties: Vec<String>,
        /// Further settings, as for `site set`
        #[arg(value_name = "NAME=VALUE")]
        settings: Vec<String>,
    },
    /// List the sites
    List,
    /// Show a site's settings
    Show { site: String },
    /// Change settings, as in `inspection.daily_limit=500 paused=true`; an empty value restores the default
    Set {
        site: String,
        /// Or a JSON merge patch
        #[arg(required = true, value_name = "NAME=VALUE")]
        settings: Vec<String>,
    },
    /// Delete a site and its data
    Remove { site: String },
    /// Add the sites in a CSV file with a `url` column
    Import {
        file: PathBuf,
        /// For rows that name none
        #[arg(long)]
        credential: Option<String>,
    },
}

#[derive(Subcommand)]
pub enum CredentialCommand {
    /// Store a service account's JSON key, or any credential in the API's JSON form
    Add {
        name: String,
        /// Standard input by default
        #[arg(default_value = "-")]
        file: PathBuf,
    },
    /// List credentials, without their secrets
    List,
    /// Delete a credential that no site uses
    Remove { name: String },
}

#[derive(Args, Serialize)]
pub struct Filter {
    /// indexed, not_indexed, unknown, redirected, blocked, duplicate, not_found, error or unchecked
    #[arg(long)]
    status: Option<String>,
    /// new, hot, stable or archive
    #[arg(long)]
    tier: Option<String>,
    /// active (the default), removed or retired
    #[arg(long)]
    monitoring: Option<String>,
    /// recently_dropped, canonical_overruled, never_crawled, crawl_risk, checked_today, checked_this_week,
    /// checked_this_month or stale
    #[arg(long)]
    view: Option<String>,
    /// Text that the URL contains
    #[arg(long, short, visible_alias = "search")]
    q: Option<String>,
    /// One whole URL
    #[arg(long)]
    url: Option<String>,
}

#[derive(Args, Clone, Copy)]
pub struct Limit {
    /// Stop after this many; by default 100 in a table, and all with --json
    #[arg(long, value_parser = clap::value_parser!(u32).range(1..))]
    pub limit: Option<u32>,
}
