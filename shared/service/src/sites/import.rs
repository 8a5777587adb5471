//! Adds many sites at once.

use std::collections::HashMap;

use indexwatch_api::sites::{ImportReport, RowError};
use serde_json::Value;

use super::csv_list::{self, Row};
use super::manage::create;
use crate::{Actor, Error, Result};

/// Adds the sites in a CSV file. A bad row is reported, and the others still count.
pub async fn import(actor: &Actor, csv: &[u8], credential: Option<&str>) -> Result<ImportReport> {
    let mut id_by_url = HashMap::new();
    for site in actor.as_admin()?.sites().await? {
        id_by_url
            .entry(site.settings.url)
            .or_insert(site.settings.id);
    }
    let mut report = ImportReport::default();
    for Row { line, site } in csv_list::read(csv, credential).map_err(Error::invalid)? {
        let outcome = match site {
            Ok(site) => add(actor, site, &mut id_by_url, &mut report).await,
            Err(fault) => Err(Error::invalid(fault)),
        };
        match outcome {
            Ok(()) => {}
            Err(ours @ (Error::Storage(_) | Error::Internal(_))) => return Err(ours),
            Err(error) => report.errors.push(RowError {
                line,
                error: error.to_string(),
            }),
        }
    }
    Ok(report)
}

async fn add(
    actor: &Actor,
    site: Value,
    id_by_url: &mut HashMap<String, String>,
    report: &mut ImportReport,
) -> Result<()> {
    let settings = indexwatch_api::settings::read(site.clone()).map_err(Error::invalid)?;
    if let Some(id) = id_by_url.get(&settings.url) {
        report.existing.push(id.clone());
        return Ok(());
    }
    create(actor, site).await?;
    report.added.push(settings.id.clone());
    id_by_url.insert(settings.url, settings.id);
    Ok(())
}
