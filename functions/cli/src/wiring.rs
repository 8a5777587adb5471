//! Reads the environment, opens the data folder and builds the router on it.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};
use axum::Router;
use chrono::TimeDelta;
use indexwatch_clients::Endpoints;
use indexwatch_local::{Folder, Host};
use indexwatch_service::Service;

use crate::output::{Usage, note};

#[expect(
    clippy::disallowed_methods,
    reason = "the command's settings come from its environment"
)]
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name)
        .ok()
        .map(|value| value.trim().to_owned())
        .filter(|value| !value.is_empty())
}

pub fn endpoints() -> Result<Endpoints> {
    Ok(Endpoints::read(variable).map_err(Usage::of)?)
}

#[expect(
    clippy::disallowed_methods,
    reason = "a path need not be text, so `variable` will not do"
)]
pub async fn open_host() -> Result<Host> {
    let chosen = std::env::var_os("INDEXWATCH_DATA")
        .filter(|path| !path.is_empty())
        .map(PathBuf::from);
    let path = chosen
        .or(dirs::data_local_dir().map(|folder| folder.join("indexwatch")))
        .context("there is no home folder; set INDEXWATCH_DATA")?;
    let endpoints = endpoints()?;
    let host = Host::start(Folder::open(&path)?, endpoints)?;
    if let Some(copy) = &host.folder.copy_of_older_format {
        note(format_args!(
            "Upgrading the data folder. A copy of its table, without secrets, is in {}; the earlier release can open that. Delete it once all is well.",
            copy.display()
        ));
        host.upgrade_sites().await?;
    }
    Ok(host)
}

pub fn router(services: Arc<indexwatch_jobs::Services>, token: &str) -> Router {
    indexwatch_web::router(Service::new(
        services,
        Arc::new(token.to_owned()),
        TimeDelta::minutes(15),
    ))
}
