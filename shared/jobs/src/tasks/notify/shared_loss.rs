//! When a Google user's sign-in ends, all its sites lose their access at once. Each destination hears that once, and
//! once that it is back.

use anyhow::Result;
use indexwatch_core::event::{Event, EventKind};
use indexwatch_core::problem::ProblemCode;
use indexwatch_store::items::{AlertItem, SharedLoss, Site, Topic};
use indexwatch_store::keys;

use super::destination::Destination;
use crate::Context;

pub async fn without_repeats(
    context: &Context,
    site: &Site,
    destination: Destination,
    items: &[AlertItem],
) -> Result<Vec<AlertItem>> {
    let mut kept = Vec::new();
    for item in items {
        if let Some(event) = item.event()
            && is_known_already(context, site, destination, event).await?
        {
            continue;
        }
        kept.push(item.clone());
    }
    Ok(kept)
}

async fn is_known_already(
    context: &Context,
    site: &Site,
    destination: Destination,
    event: &Event,
) -> Result<bool> {
    let store = &context.store;
    let (Some(name), Some(address)) = (&site.settings.credential, destination.address(site)) else {
        return Ok(false);
    };
    let key = keys::shared_loss(name, &address);
    if event.kind == EventKind::AccessBack {
        let leave = |loss: &mut Option<SharedLoss>| {
            loss.as_mut()
                .is_some_and(|loss| loss.silent.remove(&site.uid))
        };
        return Ok(store.update(&key, leave).await?);
    }
    if event.kind != EventKind::AccessLost {
        return Ok(false);
    }
    let credential = store.get(&keys::credentials().key(name)).await?;
    let Some(sign_in) = credential.filter(|credential| credential.is_sign_in) else {
        return Ok(false);
    };
    let Some(problem) = site.state.problems.get(&Topic::Access) else {
        // Whoever has signed in again since knows of the loss, and of its end.
        if event.at >= sign_in.updated_at {
            return Ok(false);
        }
        let keep_silent = |loss: &mut SharedLoss| loss.silent.insert(site.uid.clone());
        store.modify(&key, keep_silent).await?;
        return Ok(true);
    };
    if problem.code != ProblemCode::CredentialRejected || problem.message != event.detail {
        return Ok(false);
    }
    let join = |loss: &mut SharedLoss| {
        if loss.signed_in_at != Some(sign_in.updated_at) {
            loss.signed_in_at = Some(sign_in.updated_at);
            loss.told_by.clone_from(&site.uid);
        }
        if loss.told_by == site.uid {
            loss.silent.remove(&site.uid);
            return false;
        }
        loss.silent.insert(site.uid.clone());
        true
    };
    Ok(store.modify(&key, join).await?)
}
