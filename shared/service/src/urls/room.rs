//! Keeps what people add to a site under its `max_urls`.

use indexwatch_jobs::{Context, admission};
use indexwatch_store::items::Site;

use crate::{Error, Result};

pub fn busy_importing() -> Error {
    Error::Conflict("the site is busy importing URLs; try again in a moment".into())
}

pub async fn check_room(context: &Context, site: &Site, joining: usize) -> Result<()> {
    if joining as u64 > admission::room(context, site).await? {
        return Err(Error::Conflict(
            "the site has reached its `max_urls`; raise it to add URLs".into(),
        ));
    }
    Ok(())
}
