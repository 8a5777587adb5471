//! `backup` and `restore`.

use std::fs::File;
use std::io::{BufReader, BufWriter};
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail};
use axum::http::Method;
use indexwatch_core::text::{count, thousands};
use indexwatch_service::backup::{self, Writer};
use serde_json::json;

use crate::client::Client;
use crate::output::{Output, text};
use crate::progress::Progress;

/// A batch stays under the API's 1 MB, and takes a few seconds at most.
const BATCH_BYTES: usize = 500_000;
const BATCH_RECORDS: usize = 500;

pub async fn write(client: &Client, path: &Path, output: Output) -> Result<bool> {
    let cannot_write = || format!("cannot write {}", path.display());
    // An earlier backup under the same name is replaced only by a whole one.
    let draft = tempfile::NamedTempFile::new_in(
        std::path::absolute(path)?
            .parent()
            .with_context(cannot_write)?,
    )
    .with_context(cannot_write)?;
    let mut writer = Writer::new(BufWriter::new(draft.as_file()))?;
    let progress = Progress::start();
    let mut written = 0;
    client
        .pages("/v1/backup", usize::MAX, |page| {
            for item in page
                .iter()
                .filter(|record| record["type"] == "unreadable")
                .map(|record| &record["item"])
            {
                progress.warn(&format!(
                    "an unreadable item is in the file only as text, and will not be restored: {}",
                    text(&item["cause"])
                ));
            }
            written += page.len() as u64;
            progress.show(&format!("backing up: {}", count(written, "record")));
            page.iter()
                .try_for_each(|record| writer.add(record))
                .with_context(cannot_write)
        })
        .await?;
    drop(progress);
    let records = writer.finish().with_context(cannot_write)?;
    draft.as_file().sync_all()?;
    draft.persist(path).with_context(cannot_write)?;
    let said = || {
        format!(
            "Wrote {} to {}. Secrets are not in it.",
            count(records, "record"),
            path.display()
        )
    };
    output
        .show(
            &json!({"file": path.to_string_lossy(), "records": records}),
            said,
        )
        .map(|()| true)
}

pub async fn restore(client: &Client, path: &Path, output: Output) -> Result<bool> {
    let open = || {
        File::open(path)
            .map(BufReader::new)
            .with_context(|| format!("cannot read {}", path.display()))
    };
    let contents =
        backup::verify(open()?).map_err(|cause| anyhow!("{cause}. Nothing was restored"))?;
    for site in client
        .all("/v1/sites")
        .await?
        .iter()
        .filter(|site| site["restoring"] != true)
    {
        if contents.sites.iter().any(|id| site["id"] == **id) {
            bail!(
                "the site {} exists already; remove it first, or restore elsewhere. Nothing was restored",
                text(&site["id"])
            );
        }
    }
    let mut lines = backup::records(open()?, &contents).peekable();
    let mut batch = Vec::new();
    let mut bytes = 0;
    let progress = Progress::start();
    let mut restored = 0;
    while let Some(line) = lines.next() {
        let line = line?;
        bytes += line.len();
        batch.push(line);
        if bytes >= BATCH_BYTES || batch.len() == BATCH_RECORDS || lines.peek().is_none() {
            let body = format!("{{\"records\":[{}]}}", batch.join(","));
            let sent = client
                .send(Method::POST, "/v1/restore", body.into())
                .await
                .and_then(|response| response.ok());
            sent.context("the restore stopped part of the way; remove the sites that it finished, and run it again")?;
            restored += batch.len() as u64;
            progress.show(&format!(
                "restoring: {} of {}",
                thousands(restored),
                count(contents.records, "record")
            ));
            batch.clear();
            bytes = 0;
        }
    }
    drop(progress);
    let stored = client.all("/v1/credentials").await?;
    let missing: Vec<&String> = contents
        .credentials
        .iter()
        .filter(|name| stored.iter().all(|it| it["name"] != ***name))
        .collect();
    let steps: String = missing
        .iter()
        .map(|name| format!("\nStore its secret again: indexwatch credential add {name} FILE"))
        .collect();
    let said = || {
        format!(
            "Restored {}.{steps}",
            count(contents.sites.len() as u64, "site")
        )
    };
    output
        .show(&json!({"sites": contents.sites, "records": contents.records, "missing_credentials": missing}), said)
        .map(|()| true)
}
