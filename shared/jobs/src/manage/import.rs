//! Adds many sites at once.

use indexwatch_core::settings::Settings;
use indexwatch_core::site_list;
use serde::Serialize;
use utoipa::ToSchema;

use super::sites::create;
use super::{Outcome, Refusal};
use crate::Context;

#[derive(Debug, Default, Serialize, ToSchema)]
pub struct ImportReport {
    pub added: Vec<String>,
    /// Ids of the sites that were there already.
    pub existing: Vec<String>,
    pub errors: Vec<RowError>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct RowError {
    pub line: u64,
    pub error: String,
}

/// Adds the sites in a CSV file. A bad row is reported, and the others still count.
pub async fn import(
    context: &Context,
    csv: &[u8],
    credential: Option<&str>,
) -> Outcome<ImportReport> {
    let (mut report, mut sites) = (ImportReport::default(), context.sites().await?);
    for (line, row) in site_list::read(csv, credential).map_err(Refusal::Invalid)? {
        let url = row
            .clone()
            .and_then(Settings::read)
            .map(|settings| settings.url);
        if let Some(site) = sites
            .iter()
            .find(|site| Ok(&site.settings.url) == url.as_ref())
        {
            report.existing.push(site.id().to_owned());
            continue;
        }
        match async { create(context, row.map_err(Refusal::Invalid)?).await }.await {
            Ok(site) => {
                report.added.push(site.id().to_owned());
                sites.push(site);
            }
            Err(Refusal::Internal(error)) => return Err(error.into()),
            Err(error) => report.errors.push(RowError {
                line,
                error: error.to_string(),
            }),
        }
    }
    Ok(report)
}
