//! When a Google user's sign-in ends, all its sites lose their access at once. Each destination hears that once, and
//! once that it is back.

use anyhow::Result;
use indexwatch_core::event::{Event, EventKind};
use indexwatch_core::problem::ProblemCode;
use indexwatch_store::items::{AlertItem, SharedLoss, Site, Topic};
use indexwatch_store::keys;

use super::destination::Destination;
use crate::Context;

/// What a site's event is to one channel or person.
#[derive(PartialEq)]
enum Standing {
    News,
    Known,
    /// The end of a loss that this site told for all.
    EndForAll,
}

pub async fn without_repeats(
    context: &Context,
    site: &Site,
    destination: Destination,
    items: &[AlertItem],
) -> Result<Vec<AlertItem>> {
    let mut kept = Vec::new();
    for item in items {
        match item.event() {
            Some(event) if matches!(event.kind, EventKind::AccessLost | EventKind::AccessBack) => {
                let news = as_news(context, site, destination, event.clone()).await?;
                kept.extend(news.map(AlertItem::Event));
            }
            _ => kept.push(item.clone()),
        }
    }
    Ok(kept)
}

/// `None` if all know of it. Sites' lists of recipients overlap, so each person counts alone.
async fn as_news(
    context: &Context,
    site: &Site,
    destination: Destination,
    mut event: Event,
) -> Result<Option<Event>> {
    let hearers = match (destination, &site.settings.alerts.email) {
        (Destination::Email, Some(email)) => email.to.clone(),
        _ => Vec::from_iter(destination.address(site)),
    };
    let mut known_to = Vec::new();
    for hearer in &hearers {
        match standing(context, site, &hearer.to_lowercase(), &event).await? {
            Standing::News => {}
            Standing::Known => known_to.push(hearer.clone()),
            Standing::EndForAll => {
                event.detail = "The sign-in works again, for every site that uses it".into()
            }
        }
    }
    if known_to == hearers {
        return Ok(None);
    }
    Ok(Some(Event { known_to, ..event }))
}

async fn standing(context: &Context, site: &Site, hearer: &str, event: &Event) -> Result<Standing> {
    let store = &context.store;
    let Some(name) = &site.settings.credential else {
        return Ok(Standing::News);
    };
    let key = keys::shared_loss(name, hearer);
    if event.kind == EventKind::AccessBack {
        let leave = |loss: &mut Option<SharedLoss>| {
            let Some(loss) = loss else {
                return Standing::News;
            };
            if loss.silent.remove(&site.uid) {
                return Standing::Known;
            }
            if loss.told_by == site.uid && loss.signed_in_at.take().is_some() {
                return Standing::EndForAll;
            }
            Standing::News
        };
        return Ok(store.update(&key, leave).await?);
    }
    let credential = store.get(&keys::credentials().key(name)).await?;
    let Some(sign_in) = credential.filter(|credential| credential.is_sign_in) else {
        return Ok(Standing::News);
    };
    let problem = site.state.problems.get(&Topic::Access);
    let is_of_the_sign_in = problem.is_some_and(|problem| {
        problem.code == ProblemCode::CredentialRejected && problem.message == event.detail
    });
    // A site without a property had no access to lose, and would never say that it is back.
    if is_of_the_sign_in && site.state.alerted.contains(&ProblemCode::NoProperty) {
        return Ok(Standing::Known);
    }
    // Whoever has signed in again since knows of the loss, and of its end.
    if event.at < sign_in.updated_at && (problem.is_none() || is_of_the_sign_in) {
        let keep_silent = |loss: &mut SharedLoss| loss.silent.insert(site.uid.clone());
        store.modify(&key, keep_silent).await?;
        return Ok(Standing::Known);
    }
    if !is_of_the_sign_in {
        return Ok(Standing::News);
    }
    let join = |loss: &mut SharedLoss| {
        if loss.signed_in_at != Some(sign_in.updated_at) {
            loss.signed_in_at = Some(sign_in.updated_at);
            loss.told_by.clone_from(&site.uid);
        }
        if loss.told_by == site.uid {
            loss.silent.remove(&site.uid);
            return Standing::News;
        }
        loss.silent.insert(site.uid.clone());
        Standing::Known
    };
    Ok(store.modify(&key, join).await?)
}
