//! Reads an address that a person typed as one of the site's.

use indexwatch_core::text::clip;
use indexwatch_core::url::normalise;
use indexwatch_store::items::Site;
use url::Url;

use crate::{Error, Result};

pub(crate) fn own_url(site: &Site, text: &str) -> Result<Url> {
    let url = normalise(text).ok_or_else(|| {
        Error::Invalid(format!(
            "\"{}\" is not a whole http or https address",
            clip(text, 80)
        ))
    })?;
    if !site.settings.scope().contains(&url) {
        return Err(Error::Invalid(format!(
            "{} is not on a host of {}; add its host to `hosts`",
            clip(url.as_str(), 120),
            site.id()
        )));
    }
    Ok(url)
}
