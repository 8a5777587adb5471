//! Commands that need no set-up and store nothing.

use std::path::Path;

use anyhow::{Result, bail};
use indexwatch_clients::fetch::Fetcher;
use indexwatch_core::sitemap;
use indexwatch_core::text::{count, plain};
use indexwatch_core::time::rfc3339;
use indexwatch_core::url::normalise;
use indexwatch_jobs::refresh::download::{Download, TIME_LIMIT, Validators, download};

use crate::client::endpoints;
use crate::output::{Output, note};

pub async fn sitemap(source: &str, output: Output) -> Result<bool> {
    let sitemap = match normalise(source) {
        None => sitemap::parse(super::open_input(Path::new(source))?)?,
        Some(url) => match download(&Fetcher::new(&endpoints()?), &url, &Validators::default(), TIME_LIMIT).await {
            Download::Read(sitemap, _) => sitemap,
            Download::Missing(cause) | Download::Blank(cause) | Download::Failed(cause) => bail!("{cause}"),
            Download::Unchanged => bail!("the server answered 304 unasked"),
        },
    };
    let line =
        |entry: &sitemap::Entry| format!("{}  {}\n", plain(&entry.loc), entry.lastmod.map(rfc3339).unwrap_or_default());
    output.show(&sitemap, || sitemap.entries.iter().map(line).collect())?;
    if !output.json {
        note(format_args!("{:?}: {}", sitemap.kind, count(sitemap.entries.len() as u64, "item")));
        sitemap.warnings.iter().for_each(|warning| note(format_args!("warning: {warning}")));
    }
    Ok(true)
}
