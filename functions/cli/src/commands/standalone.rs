//! Commands that need no set-up and store nothing.

use std::path::Path;

use anyhow::{Result, bail};
use indexwatch_clients::fetch::Fetcher;
use indexwatch_core::sitemap;
use indexwatch_core::text::{count, plain};
use indexwatch_core::time::rfc3339;
use indexwatch_core::url::normalise;
use indexwatch_jobs::audit::Auditor;
use indexwatch_jobs::download::{Download, TIME_LIMIT, Validators, download};
use indexwatch_jobs::{Clock, SystemClock};

use crate::input;
use crate::output::{Output, Usage, note, table};
use crate::wiring::endpoints;

pub async fn sitemap(source: &str, output: Output) -> Result<bool> {
    let sitemap = match normalise(source) {
        None => sitemap::parse(input::open(Path::new(source))?)?,
        Some(url) => match download(
            &Fetcher::new(&endpoints()?),
            &url,
            &Validators::default(),
            TIME_LIMIT,
        )
        .await
        {
            Download::Read(sitemap, _) => sitemap,
            Download::Missing(cause) | Download::Blank(cause) | Download::Failed(cause) => {
                bail!("{cause}")
            }
            Download::Unchanged => {
                bail!("the server answered 304 to a request that was not conditional")
            }
        },
    };
    let line = |entry: &sitemap::Entry| {
        format!(
            "{}  {}\n",
            plain(&entry.loc),
            entry.lastmod.map(rfc3339).unwrap_or_default()
        )
    };
    output.show(&sitemap, || sitemap.entries.iter().map(line).collect())?;
    if !output.json {
        note(format_args!(
            "{:?}: {}",
            sitemap.kind,
            count(sitemap.entries.len() as u64, "item")
        ));
        sitemap
            .warnings
            .iter()
            .for_each(|warning| note(format_args!("warning: {warning}")));
    }
    Ok(true)
}

pub async fn audit(address: &str, output: Output) -> Result<bool> {
    let url = normalise(address).ok_or(Usage(format!(
        "\"{address}\" is not a whole http or https address"
    )))?;
    let fetcher = Fetcher::new(&endpoints()?);
    let mut auditor = Auditor::new(&fetcher);
    let mut evidence = auditor.look(&url).await;
    if evidence.googlebot_copy().is_some() {
        let listed = auditor.search_sitemaps(&evidence).await;
        auditor.look_around(&mut evidence, listed).await;
    }
    let audit = evidence.judge(&Default::default(), SystemClock.now());
    let rows = audit.checks.iter().map(|check| {
        vec![
            check.result.to_string(),
            check.agent.clone(),
            check.id.clone(),
            check.detail.clone(),
        ]
    });
    let indexable = audit.indexable.map_or(
        "cannot tell",
        |indexable| if indexable { "yes" } else { "no" },
    );
    output.show(&audit, || {
        format!(
            "{}\nGoogle can index it: {indexable}",
            table(&["result", "agent", "check", "detail"], rows)
        )
    })?;
    Ok(!audit.has_failure())
}
