//! The command line.

use std::net::SocketAddr;
use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};
use indexwatch_api::breakdown::BreakdownOptions;
use indexwatch_api::log_query::LogQuery;
use indexwatch_api::reports::ReportPeriod;
use indexwatch_api::url_query::UrlQuery;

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
    Request(Box<Request>),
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
        /// A service account's JSON key, or a Google user's file from gcloud
        #[arg(long, value_name = "FILE")]
        key: Option<PathBuf>,
        #[command(flatten)]
        gate: FailOn,
    },
    /// Manage sites
    #[command(subcommand)]
    Site(SiteCommand),
    /// Manage credentials
    #[command(subcommand)]
    Credential(CredentialCommand),
    /// Sign in as a Google user, and store that as a credential
    Login(LoginArguments),
    /// Try a site's alerts
    #[command(subcommand)]
    Alert(AlertCommand),
    /// Show health, totals, quota and problems
    Status {
        site: Option<String>,
        #[command(flatten)]
        gate: FailOn,
    },
    /// List what is wrong with the pages of one site or all, costliest first
    Findings(FindingsArguments),
    /// List a site's URLs
    Urls {
        site: String,
        #[command(flatten)]
        filter: UrlQuery,
        #[command(flatten)]
        limit: Limit,
    },
    /// Count a site's URLs by segment, cause, status or sitemap
    Breakdown {
        site: String,
        #[command(flatten)]
        options: BreakdownOptions,
        #[command(flatten)]
        filter: UrlQuery,
    },
    /// List a site's segments, with their totals
    Segments { site: String },
    /// List the pages that Google shows and that are not watched, most clicks first
    Unlisted {
        site: String,
        /// Watch them all instead
        #[arg(long, conflicts_with = "limit")]
        watch: bool,
        #[command(flatten)]
        limit: Limit,
    },
    /// Follow a migration, a clean-up or a fix to its end
    #[command(subcommand)]
    Watchlist(WatchlistCommand),
    /// Show how many hours new pages take to be indexed
    TimeToIndex {
        site: String,
        #[arg(long, value_parser = ["week", "segment", "submitted"], default_value = "week")]
        by: String,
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
        filter: LogQuery,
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
        /// Only show which pages the settings make of the last five merged pull requests
        #[arg(long, conflicts_with = "dry_run")]
        preview: bool,
    },
    /// Print a site's URLs as CSV
    Export {
        site: String,
        #[command(flatten)]
        filter: UrlQuery,
        /// Start with the byte-order mark by which Excel knows UTF-8
        #[arg(long)]
        bom: bool,
        /// Stop after this many
        #[arg(long, value_parser = clap::value_parser!(u32).range(1..))]
        limit: Option<u32>,
    },
    /// Write a report for a client as one HTML file, by default on the last whole month
    Report {
        site: String,
        #[command(flatten)]
        period: ReportPeriod,
        /// Write it here, and not to standard output
        #[arg(long, short, value_name = "FILE")]
        output: Option<PathBuf>,
    },
    /// Serve the Model Context Protocol on standard input and output
    Mcp,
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
    /// Store a Google key or user's file, or any credential in the API's JSON form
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

#[derive(Args)]
pub struct LoginArguments {
    /// The JSON file of your own OAuth client, from Google Cloud
    pub client_file: PathBuf,
    /// The credential's name; by default it is made from your address
    #[arg(long)]
    pub name: Option<String>,
    /// Only print the address to open
    #[arg(long)]
    pub no_browser: bool,
    /// Also ask to resubmit sitemaps, as publishing does
    #[arg(long)]
    pub sitemaps: bool,
    /// Also ask to use the Indexing API
    #[arg(long)]
    pub indexing: bool,
}

#[derive(Subcommand)]
pub enum AlertCommand {
    /// Send a marked test message to each destination
    Test { site: String },
}

#[derive(Subcommand)]
pub enum WatchlistCommand {
    /// Make a list from a file, or replace the one of that name
    Add(NewWatchlist),
    /// List the watchlists of one site or all
    List { site: Option<String> },
    /// Show how a list stands; `urls SITE --watchlist NAME` lists its URLs
    Show { site: String, name: String },
    /// Remove a list
    Remove { site: String, name: String },
}

#[derive(Args)]
pub struct NewWatchlist {
    pub site: String,
    pub name: String,
    /// A CSV file (`url`, and `target` for redirects), a plain list or a sitemap; `-` for standard input
    pub file: PathBuf,
    #[arg(long, value_parser = ["indexed", "gone", "redirect"])]
    pub expect: String,
    /// When the change was made on the site, as 2026-03-02 or an RFC 3339 time; now by default
    #[arg(long, value_name = "DATE")]
    pub since: Option<String>,
    /// Where a redirect has no target, any will do
    #[arg(long)]
    pub any_target: bool,
}

#[derive(Args, Clone, Copy)]
pub struct Limit {
    /// Stop after this many; by default 100 in a table, and all with --json
    #[arg(long, value_parser = clap::value_parser!(u32).range(1..))]
    pub limit: Option<u32>,
}

#[derive(Args, Clone)]
pub struct FailOn {
    /// Exit with 1 if an open finding is this grave, or more so
    #[arg(long, value_name = "SEVERITY", value_parser = ["critical", "warning"])]
    pub fail_on: Option<String>,
}

#[derive(Args)]
pub struct FindingsArguments {
    pub site: Option<String>,
    #[arg(long, value_parser = ["open", "accepted", "resolved"], default_value = "open")]
    pub state: String,
    /// Accept this finding as intended, instead of listing them
    #[arg(
        long,
        value_name = "ID",
        requires = "site",
        group = "change",
        conflicts_with = "fail_on"
    )]
    pub accept: Option<String>,
    /// Open an accepted finding again
    #[arg(
        long,
        value_name = "ID",
        requires = "site",
        group = "change",
        conflicts_with = "fail_on"
    )]
    pub reopen: Option<String>,
    /// Say that this finding is fixed: its pages go on a watchlist, and are fetched at once
    #[arg(long, value_name = "ID", requires = "site", conflicts_with_all = ["change", "fail_on"])]
    pub fixed: Option<String>,
    /// Why, for the next person who sees it
    #[arg(long, value_name = "TEXT", requires = "change")]
    pub note: Option<String>,
    #[command(flatten)]
    pub gate: FailOn,
}
