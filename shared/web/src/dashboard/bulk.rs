//! What can be done to URLs: one from its page or the queue, those ticked in a list, or the whole list.

use askama::Template;
use axum::response::{IntoResponse, Response};
use indexwatch_api::activity::MAX_CHECKED;
use indexwatch_api::bulk::{BulkAction, BulkCost, BulkOutcome, BulkTarget};
use indexwatch_core::text::{count, thousands};
use indexwatch_core::url::UrlId;
use indexwatch_service::urls::{self, bulk};
use indexwatch_service::{SiteAccess, checks};

use super::form::{Form, go_to, unknown_action};
use super::frame::{Frame, html, with_list_refreshed};
use super::url::progress;
use crate::api::csv_headers;
use crate::auth::OnSite;
use crate::error::{ApiError, Result};
use crate::extract::{from_pairs, pairs};

const MAX_TICKED: usize = 1000;
const PRIORITY_FROM_A_LIST: u8 = 50;

/// A statement, and a form that goes ahead.
#[derive(Template)]
#[template(path = "confirm.html", blocks = ["question"])]
struct Question {
    frame: Frame,
    statement: String,
    button: String,
    fields: Vec<(&'static str, String)>,
}

fn ticked(form: &Form) -> Result<Vec<UrlId>> {
    let ids = form
        .all("id")
        .into_iter()
        .map(|id| id.parse().map_err(ApiError::invalid));
    let ids = ids.collect::<Result<Vec<UrlId>>>()?;
    if !(1..=MAX_TICKED).contains(&ids.len()) {
        return Err(ApiError::invalid("Tick the URLs first."));
    }
    Ok(ids)
}

fn target(form: &Form) -> Result<BulkTarget> {
    if form.get("scope") != Some("list") {
        return Ok(BulkTarget::Ids(ticked(form)?));
    }
    Ok(BulkTarget::Filter {
        query: from_pairs(pairs(form.get("filter").unwrap_or_default().as_bytes()))?,
        after: form
            .get("after")
            .map(str::parse)
            .transpose()
            .map_err(ApiError::invalid)?,
    })
}

fn action(form: &Form) -> Result<BulkAction> {
    Ok(match form.action() {
        "check" | "recheck" => BulkAction::Recheck,
        "prioritise" => BulkAction::Prioritise(PRIORITY_FROM_A_LIST),
        "set" => match form.number("priority")? {
            Some(priority) => BulkAction::Prioritise(priority),
            None => return Err(ApiError::invalid("Type a priority from 1 to 100 first.")),
        },
        "top" => BulkAction::Prioritise(100),
        "clear" => BulkAction::ClearPriority,
        "archive" => BulkAction::Archive,
        "retire" => BulkAction::Retire,
        "revive" => BulkAction::Revive,
        "reset" => BulkAction::Reset,
        _ => return Err(unknown_action()),
    })
}

pub async fn act(OnSite(site): OnSite, frame: Frame, form: Form) -> Result<Response> {
    let target = target(&form)?;
    let action = action(&form)?;
    // Only a list's forms name a scope.
    let is_from_list = form.get("scope").is_some();
    let spends_quota = matches!(action, BulkAction::Recheck | BulkAction::Prioritise(_));
    let is_whole_list = matches!(target, BulkTarget::Filter { .. });
    if is_from_list && (spends_quota || is_whole_list) && form.get("confirmed").is_none() {
        let cost = bulk::cost(&site, &target).await?;
        return ask_first(frame.on(&site, "/urls"), &form, action, cost);
    }
    if form.action() == "check" {
        return check_now(&site, frame, &form, &target).await;
    }
    let outcome = bulk::apply(&site, &target, action).await?;
    if !is_from_list && outcome.unwatched == 0 {
        return Ok(form.reload());
    }
    let said = describe(action, outcome);
    let Some(after) = outcome.stopped_after else {
        return Ok(with_list_refreshed(
            form.say(vec![said], outcome.unwatched == 0),
        ));
    };
    let mut question = Question::new(frame.on(&site, "/urls"), &form, form.action());
    question.statement = format!("{said} That is as many as one request has time for.");
    question.button = "Go on with the rest".into();
    question.fields.push(("after", after.to_string()));
    Ok(with_list_refreshed(question.respond(&form)))
}

async fn check_now(
    site: &SiteAccess,
    frame: Frame,
    form: &Form,
    target: &BulkTarget,
) -> Result<Response> {
    let ids = bulk::ids(site, target).await?;
    if !(1..=MAX_CHECKED).contains(&ids.len()) {
        return Err(ApiError::invalid(
            "The list has changed meanwhile. Reload the page and try again.",
        ));
    }
    let check = checks::start_for_ids(site, &ids).await?;
    if form.htmx {
        return progress(site, frame, &check.id, true).await;
    }
    Ok(go_to(
        false,
        &format!("/sites/{}/checks/{}", site.id(), check.id),
    ))
}

impl Question {
    fn new(frame: Frame, form: &Form, action: &str) -> Question {
        let mut fields = vec![
            ("action", action.to_owned()),
            ("confirmed", "yes".to_owned()),
        ];
        for name in ["scope", "filter", "id"] {
            fields.extend(form.owned(name).into_iter().map(|value| (name, value)));
        }
        Question {
            frame,
            statement: String::new(),
            button: String::new(),
            fields,
        }
    }

    fn respond(&self, form: &Form) -> Response {
        if form.htmx {
            html(&self.as_question())
        } else {
            html(self)
        }
    }
}

fn ask_first(frame: Frame, form: &Form, action: BulkAction, cost: BulkCost) -> Result<Response> {
    if cost.urls == 0 {
        return Err(ApiError::invalid("The list is empty now. Reload the page."));
    }
    let urls = count(cost.urls, "URL");
    let inspections = count(cost.urls, "inspection");
    let budget = thousands(cost.daily_budget);
    let can_check_now = cost.urls <= cost.quota_left.min(MAX_CHECKED as u64);
    let mut name = form.action();
    let (statement, button) = match action {
        BulkAction::Recheck if can_check_now => (
            format!(
                "This spends {inspections} of the {} left today.",
                thousands(cost.quota_left)
            ),
            format!("Check {urls}"),
        ),
        BulkAction::Recheck => {
            name = "recheck";
            let days = count(cost.urls.div_ceil(cost.daily_budget.max(1)), "day");
            let statement = format!(
                "That is more than can be checked at once, so they would go ahead of routine work in the queue. \
                 This spends {inspections} from the daily budget of {budget}, over about {days}."
            );
            (statement, format!("Queue {urls}"))
        }
        BulkAction::Prioritise(_) => (
            format!(
                "A URL with a priority is inspected every day until you clear it. This spends up to {inspections} a day, of a daily budget of {budget}."
            ),
            format!("Prioritise {urls}"),
        ),
        BulkAction::Archive => (
            "They would be inspected fortnightly at most. This spends no quota.".into(),
            format!("Archive {urls}"),
        ),
        BulkAction::Retire => (
            "They would leave the totals, and not be inspected again. This spends no quota.".into(),
            format!("Retire {urls}"),
        ),
        BulkAction::Revive => (
            format!("They would be watched again, which spends up to {inspections} soon."),
            format!("Revive {urls}"),
        ),
        BulkAction::ClearPriority | BulkAction::Reset => (
            "This clears what was set by hand for them.".into(),
            format!("Reset {urls}"),
        ),
    };
    Ok(Question {
        statement,
        button,
        ..Question::new(frame, form, name)
    }
    .respond(form))
}

fn describe(action: BulkAction, outcome: BulkOutcome) -> String {
    let urls = count(outcome.changed, "URL");
    let mut said = match action {
        BulkAction::Recheck => format!("Queued {urls} for inspection."),
        BulkAction::Prioritise(priority) => format!("Gave {urls} priority {priority}."),
        BulkAction::ClearPriority => format!("Cleared the priority of {urls}."),
        BulkAction::Archive => format!("Archived {urls}."),
        BulkAction::Retire => format!("Retired {urls}."),
        BulkAction::Revive => format!("Revived {urls}."),
        BulkAction::Reset => format!("Set {urls} back to automatic."),
    };
    if outcome.unchanged > 0 {
        said += &format!(" {} needed no change.", count(outcome.unchanged, "URL"));
    }
    if outcome.unwatched > 0 {
        said += &format!(
            " Passed over {} that we do not watch: use Revive first, unless a watchlist expects them to go.",
            count(outcome.unwatched, "URL")
        );
    }
    said
}

pub async fn export(OnSite(site): OnSite, form: Form) -> Result<Response> {
    let text = urls::export_ids(&site, &ticked(&form)?).await?;
    Ok((csv_headers(site.id()), text).into_response())
}
