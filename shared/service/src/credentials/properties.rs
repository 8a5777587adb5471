//! The Search Console properties that a Google credential can see, and which of them are worth adding.

use indexwatch_api::access::{Offer, Property};
use indexwatch_clients::credential::Credential;
use indexwatch_clients::google::{Account, GoogleError};
use indexwatch_core::property::Permission;
use indexwatch_core::settings::{Scope, site_url};
use indexwatch_jobs::{Context, access};
use url::Url;

use super::stored;
use crate::{Actor, Error, Result};

pub async fn properties(actor: &Actor, name: &str) -> Result<Vec<Property>> {
    let context = actor.as_admin()?;
    stored::get(context, name).await?;
    let Credential::Google(account) = context.credential(name).await?.map_err(Error::conflict)?
    else {
        return Err(Error::Invalid("only a Google key has properties".into()));
    };
    of_account(context, &account).await
}

pub(super) async fn of_account(context: &Context, account: &Account) -> Result<Vec<Property>> {
    match context
        .clients
        .google
        .properties(account, context.now())
        .await
    {
        Ok(found) => Ok(found
            .into_iter()
            .filter(|property| property.permission != Permission::Unverified)
            .map(Into::into)
            .collect()),
        Err(GoogleError::Key(fault)) => Err(Error::Upstream(fault.explain(account))),
        Err(GoogleError::ApiDisabled) => Err(Error::Upstream(access::api_disabled(
            "Search Console API",
            account,
        ))),
        Err(error) => Err(Error::Upstream(format!(
            "Search Console did not answer ({error}); try again"
        ))),
    }
}

/// Every property, by its address. One site often has several, and adding each would tell every drop several times.
pub async fn offers(actor: &Actor, name: &str) -> Result<Vec<Offer>> {
    let properties = properties(actor, name).await?;
    let sites = actor.as_admin()?.sites().await?;
    let added: Vec<Url> = sites
        .iter()
        .filter_map(|site| Url::parse(&site.settings.url).ok())
        .collect();
    Ok(choose(properties, &added))
}

fn takes_in(site: &Url, other: &Url) -> bool {
    Scope::new(site.as_str(), &[]).contains(other) && other.path().starts_with(site.path())
}

fn choose(properties: Vec<Property>, added: &[Url]) -> Vec<Offer> {
    let mut candidates: Vec<(Property, Option<Url>)> = properties
        .into_iter()
        .map(|property| {
            let address = site_url(&property.name).ok();
            (property, address)
        })
        .collect();
    // The whole site before a folder, HTTPS before HTTP, and a prefix before a domain, since it says whether the host has www.
    candidates.sort_by_key(|(property, address)| {
        (
            address
                .as_ref()
                .map(|address| (address.path().len(), address.scheme() == "http")),
            property.name.starts_with("sc-domain:"),
            std::cmp::Reverse(property.permission),
        )
    });
    let mut chosen: Vec<Url> = Vec::new();
    let mut offers = Vec::new();
    for (property, address) in candidates {
        let is_added = address
            .as_ref()
            .is_some_and(|address| added.contains(address));
        let objection = match address {
            None => Some("This is not a web site".to_owned()),
            Some(_) if is_added => None,
            Some(address) => match added
                .iter()
                .chain(&chosen)
                .find(|site| takes_in(site, &address))
            {
                Some(site) => Some(format!(
                    "Its pages are watched with {site}, which uses this property too"
                )),
                None if property.permission == Permission::Restricted => Some(
                    "Restricted permission is too low to inspect; ask its owner for Full"
                        .to_owned(),
                ),
                None => {
                    chosen.push(address);
                    None
                }
            },
        };
        offers.push(Offer {
            property,
            objection,
            is_added,
        });
    }
    offers.sort_by_cached_key(|offer| {
        let name = &offer.property.name;
        let bare = name
            .rsplit_once("://")
            .or(name.split_once(':'))
            .map_or(name.as_str(), |(_, rest)| rest);
        bare.trim_start_matches("www.").to_owned()
    });
    offers
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_site_is_offered_once() {
        let property = |name: &str, permission| Property {
            name: name.into(),
            permission,
        };
        let properties = vec![
            property("sc-domain:a.test", Permission::Owner),
            property("http://a.test/", Permission::Owner),
            property("https://www.a.test/blog/", Permission::Owner),
            property("https://www.a.test/", Permission::Full),
            property("https://shop.a.test/", Permission::Full),
            property("sc-domain:b.test", Permission::Full),
            property("https://c.test/", Permission::Restricted),
            property("https://d.test/", Permission::Full),
            property("sc-domain:d.test", Permission::Full),
            property("android-app://com.example/", Permission::Owner),
        ];
        let offers = choose(properties, &["https://d.test/".parse().unwrap()]);
        assert_eq!(offers.len(), 10);
        let ticked: Vec<&str> = offers
            .iter()
            .filter(|offer| offer.objection.is_none() && !offer.is_added)
            .map(|offer| offer.property.name.as_str())
            .collect();
        assert_eq!(
            ticked,
            [
                "https://www.a.test/",
                "sc-domain:b.test",
                "https://shop.a.test/"
            ]
        );
    }
}
