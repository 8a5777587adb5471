//! Moves sites from one Google credential to another.

use serde_json::json;

use super::properties::properties;
use super::stored::check_sites_again;
use super::trial::sites_cut_off;
use crate::{Actor, Error, Result, sites};

/// It moves none if any would lose its access. Returns how many are left, for lack of time.
pub async fn move_sites(actor: &Actor, from: &str, to: &str) -> Result<usize> {
    let context = actor.as_admin()?;
    let mut users = context.sites().await?;
    users.retain(|site| site.settings.credential.as_deref() == Some(from));
    if let Some(cause) = sites_cut_off(&users, &properties(actor, to).await?) {
        return Err(Error::at("to", cause));
    }
    for (done, site) in users.iter().enumerate() {
        if done > 0 && context.out_of_time() {
            return Ok(users.len() - done);
        }
        sites::patch(&actor.site(site.id()).await?, json!({"credential": to})).await?;
    }
    check_sites_again(actor, to).await?;
    Ok(0)
}
