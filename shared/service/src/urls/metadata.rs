//! What the Indexing API remembers of a URL. Its quota is the one thing that a read may write.

use indexwatch_api::urls::UrlMetadata;
use indexwatch_clients::google::Account;
use indexwatch_clients::google::{GoogleError, Scope};
use indexwatch_core::quota::{Limits, QuotaKind, QuotaPart};
use indexwatch_jobs::Context;
use indexwatch_jobs::quota::{GRANT_LIFE, Permits};
use serde_json::Value;

use super::read::record;
use crate::actor::Scoped;
use crate::{Error, Result, SiteAccess};

/// Nothing is stored, so no answer can cause a resubmission.
pub async fn metadata(access: &SiteAccess, id: &str) -> Result<UrlMetadata> {
    let Scoped { context, site } = access.as_admin()?;
    let record = record(context, site, id).await?;
    let account = context.account(site).await?.map_err(Error::conflict)?;
    match ask_metadata(context, &account, record.address()).await? {
        Ok(metadata) => Ok(UrlMetadata {
            url: record.url,
            metadata,
        }),
        Err(error) => Err(Error::Upstream(format!(
            "the Indexing API answered {error}"
        ))),
    }
}

pub(crate) async fn ask_metadata(
    context: &Context,
    account: &Account,
    url: &str,
) -> Result<Result<Option<Value>, GoogleError>> {
    let token = match context
        .clients
        .google
        .token(account, Scope::Indexing, context.now())
        .await
    {
        Ok(token) => token,
        Err(error) => return Ok(Err(error)),
    };
    let mut permits = Permits::new(
        QuotaKind::Metadata,
        &account.project,
        QuotaPart::Manual,
        GRANT_LIFE,
    );
    if permits.ensure(context, Limits::METADATA, 1).await?.is_err() {
        return Ok(Err(GoogleError::Quota {
            per_minute: true,
            message: "180 metadata calls have been made this minute".into(),
        }));
    }
    Ok(context.clients.google.metadata(&token, url).await)
}
