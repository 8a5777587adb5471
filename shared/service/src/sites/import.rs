//! Adds many sites at once, or says what that would come to.

use std::collections::HashMap;

use indexwatch_api::sites::{ImportReport, PlannedOutcome, PlannedSite, RowError};
use indexwatch_core::settings::Settings;
use serde_json::Value;

use super::csv_list::{self, Row};
use super::manage::create;
use super::pasted_list;
use crate::{Actor, Error, Result};

/// Adds the sites in a CSV file. A bad row is reported, and the others still count.
pub async fn import(actor: &Actor, csv: &[u8], credential: Option<&str>) -> Result<ImportReport> {
    actor.as_admin()?;
    add_rows(
        actor,
        csv_list::read(csv, credential).map_err(Error::invalid)?,
    )
    .await
}

/// Like [`import`], for sites as JSON. An error's `line` is its site's place among them.
pub async fn add_all(actor: &Actor, sites: Vec<Value>) -> Result<ImportReport> {
    let row = |(line, site)| Row {
        line,
        site: Ok(site),
    };
    add_rows(actor, (1..).zip(sites).map(row).collect()).await
}

async fn add_rows(actor: &Actor, rows: Vec<Row>) -> Result<ImportReport> {
    let mut id_by_url = HashMap::new();
    for site in actor.as_admin()?.sites().await? {
        id_by_url
            .entry(site.settings.url)
            .or_insert(site.settings.id);
    }
    let mut report = ImportReport::default();
    for Row { line, site } in rows {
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
    let settings = indexwatch_api::settings::read(site.clone())?;
    if let Some(id) = id_by_url.get(&settings.url) {
        report.existing.push(id.clone());
        return Ok(());
    }
    create(actor, site).await?;
    report.added.push(settings.id.clone());
    id_by_url.insert(settings.url, settings.id);
    Ok(())
}

/// With and without www, or by HTTP and HTTPS, it is one site, and adding both would tell every drop twice.
fn is_twin(one: &Settings, other: &Settings) -> bool {
    let bare = |settings: &Settings| {
        let (_, address) = settings.url.split_once("://").unwrap_or_default();
        address.trim_start_matches("www.").to_owned()
    };
    bare(one) == bare(other)
}

/// What each row of a pasted or uploaded list would become. It stores nothing.
pub async fn preview(
    actor: &Actor,
    list: &[u8],
    credential: Option<&str>,
) -> Result<Vec<PlannedSite>> {
    let sites = actor.as_admin()?.sites().await?;
    let mut known: Vec<Settings> = sites.into_iter().map(|site| site.settings).collect();
    let stored = known.len();
    let mut planned = Vec::new();
    for Row { line, site } in
        pasted_list::read(list, credential).map_err(|error| Error::at("list", error))?
    {
        let settings = site
            .map_err(Error::invalid)
            .and_then(|site| Ok(indexwatch_api::settings::read(site)?));
        let outcome = match settings {
            Err(error) => PlannedOutcome::Refused(error.to_string()),
            Ok(settings) => match known
                .iter()
                .position(|other| is_twin(other, &settings) || other.id == settings.id)
            {
                Some(place) if !is_twin(&known[place], &settings) => {
                    PlannedOutcome::Refused(format!(
                        "{} has the id {} already; add this one from a CSV file with an `id` column",
                        known[place].url, settings.id
                    ))
                }
                Some(place) if place >= stored => PlannedOutcome::Refused(format!(
                    "it is the same site as {}, on an earlier line",
                    known[place].url
                )),
                Some(place) => PlannedOutcome::Existing(known[place].display_name()),
                None => {
                    known.push(settings.clone());
                    PlannedOutcome::New(Box::new(settings.into()))
                }
            },
        };
        planned.push(PlannedSite { line, outcome });
    }
    Ok(planned)
}
