//! A marked test message, which a person asks for. It goes at once, and is not kept or tried again.

use anyhow::Result;
use indexwatch_core::problem::{Problem, ProblemCode};
use indexwatch_core::work::TaskKind;
use indexwatch_store::items::{Delivery, Site};

use super::content::Content;
use super::destination::Destination;
use super::outbox;
use crate::{Context, lease};

/// Returns why it did not arrive.
pub async fn send(
    context: &Context,
    site: &Site,
    destination: Destination,
    other_sites: u64,
) -> Result<Option<String>> {
    let mut delivery = Delivery {
        id: format!("test_{:032x}", fastrand::u128(..)),
        closed_at: context.now(),
        ..Delivery::default()
    };
    let sent = destination
        .send(context, site, &mut delivery, Content::Test { other_sites })
        .await?;
    let Err(failure) = sent else {
        note_arrival(context, site, destination).await?;
        return Ok(None);
    };
    if failure.is_routine() {
        outbox::note_delay(context, site, destination).await?;
    } else {
        let (_, carrier) = destination.words();
        let message = format!(
            "A test message could not be delivered by {carrier} ({failure}). Check the receiver and its credential, and send another."
        );
        let problem = Problem::new(ProblemCode::AlertFailed, message);
        context
            .set_problem(site, destination.topic(), Some(problem))
            .await?;
    }
    Ok(Some(failure.to_string()))
}

/// It speaks for every site that has this very destination.
async fn note_arrival(context: &Context, tested: &Site, destination: Destination) -> Result<()> {
    let topic = destination.topic();
    let address = destination.address(tested);
    for site in context.sites().await? {
        let is_known = site.state.tried_destinations.contains(&topic)
            && !site.state.problems.contains_key(&topic);
        if is_known || destination.address(&site) != address {
            continue;
        }
        if context.out_of_time() {
            break;
        }
        // While alerts are waiting, their own delivery ends the problem.
        let has_waiting = outbox::retry_now(context, &site, destination).await?;
        let note = context.update_state(&site, |state| {
            state.tried_destinations.insert(topic);
            if !has_waiting {
                state.set_problem(topic, None);
            }
        });
        note.await?;
        if has_waiting {
            lease::offer(context, &site, TaskKind::Notify, None).await?;
        }
    }
    Ok(())
}
