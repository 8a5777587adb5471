//! The tools, as a model is told of them.

use indexwatch_api::url_query::UrlQuery;
use indexwatch_core::cause::Cause;
use indexwatch_core::event::EventKind;
use indexwatch_core::finding::FindingState;
use indexwatch_core::people::Role;
use indexwatch_core::status::Status;
use indexwatch_core::watchlist::Outcome;
use rmcp::model::{JsonObject, ToolAnnotations};
use serde_json::{Value, json};
use strum::{EnumString, IntoStaticStr, VariantArray};
use utoipa::IntoParams;

use super::arguments::{MAX_CHECKED, MAX_ITEMS, USUAL_ITEMS};

#[derive(Clone, Copy, PartialEq, EnumString, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case", const_into_str)]
pub enum Tool {
    ListSites,
    GetFindings,
    GetBreakdown,
    ListUrls,
    GetUrl,
    GetEvents,
    CheckUrls,
    GetCheck,
}

fn text(description: &str) -> Value {
    json!({"type": "string", "description": description})
}

fn several_of<T: VariantArray + ToString>() -> Value {
    let names: Vec<String> = T::VARIANTS.iter().map(T::to_string).collect();
    text(&format!("One or more, with commas: {}.", names.join(", ")))
}

/// The filters of the REST API, from its own description.
fn url_filters() -> JsonObject {
    let mut filters = JsonObject::new();
    for parameter in UrlQuery::into_params(|| None) {
        let mut filter = text(parameter.description.as_deref().unwrap_or(&parameter.name));
        let schema = json!(parameter.schema);
        let names = schema
            .get("enum")
            .or(schema.pointer("/oneOf/0/enum"))
            .or(schema.pointer("/oneOf/1/enum"));
        if let Some(names) = names {
            filter["enum"] = names.clone();
        }
        filters.insert(parameter.name, filter);
    }
    filters.insert("cause".into(), several_of::<Cause>());
    filters.insert("status".into(), several_of::<Status>());
    filters.insert("outcome".into(), several_of::<Outcome>());
    filters
}

impl Tool {
    /// It only decides what is offered. The service refuses the others.
    pub fn lowest_role(self) -> Role {
        match self {
            Tool::CheckUrls | Tool::GetCheck => Role::Editor,
            _ => Role::Viewer,
        }
    }

    pub fn is_paged(self) -> bool {
        matches!(
            self,
            Tool::ListSites
                | Tool::GetFindings
                | Tool::GetBreakdown
                | Tool::ListUrls
                | Tool::GetEvents
        )
    }

    fn purpose(self) -> &'static str {
        match self {
            Tool::ListSites => {
                "List the watched sites, those that need attention first, each with its id, health, pages by status and problems. Spends no quota."
            }
            Tool::GetFindings => {
                "What is wrong with a site's pages, costliest first: each finding with its segment, cause, pages, the clicks at stake in 28 days, and the next step. Pass a finding's id as `finding` to list_urls for all its pages. Spends no quota."
            }
            Tool::GetBreakdown => {
                "Count a site's pages, clicks and impressions by segment (a kind of page, such as products), cause, status or sitemap. Use it for totals, instead of paging through list_urls; by segment,status gives each segment's indexed pages. `clicks_at_stake` is what the pages earn in 28 days or, if they have dropped, earned before. Spends no quota."
            }
            Tool::ListUrls => {
                "List a site's pages with Google's last verdict on each, filtered and sorted. `total` is the length of the whole list. Spends no quota."
            }
            Tool::GetUrl => {
                "One page: Google's last verdict, what that means, the next step, and its recent history. Spends no quota."
            }
            Tool::GetEvents => {
                "What happened to a site and when, newest first: confirmed drops, recoveries, first indexings and lost access. Each page has its own event, without its segment, so for \"what broke this week\" start with get_findings, which has the totals. Spends no quota."
            }
            Tool::CheckUrls => {
                "Ask Google about some pages now. Each spends one inspection of the site's small daily quota for manual checks, so use get_url unless a fresh answer is needed. An address that is not yet watched is added to the site. It does not ask Google to index anything. If `state` is \"running\", get_check gives the rest."
            }
            Tool::GetCheck => "The results of an earlier check_urls. Spends no quota.",
        }
    }

    /// Its parameters besides the site and the paging.
    fn own_parameters(self) -> Value {
        match self {
            Tool::ListSites => {
                json!({"search": text("Text that a site's id, name or address contains.")})
            }
            Tool::GetFindings => {
                json!({"state": {"type": "string", "enum": FindingState::VARIANTS, "default": "open"}})
            }
            Tool::GetBreakdown => {
                let mut parameters = url_filters();
                let by = text(
                    "One or two of segment, cause, status and sitemap, with a comma; by default segment,cause.",
                );
                parameters.insert("by".into(), by);
                parameters.into()
            }
            Tool::ListUrls => url_filters().into(),
            Tool::GetUrl => json!({"url": text("The page's whole address, or its id.")}),
            Tool::CheckUrls => json!({"urls": {
                "type": "array", "items": {"type": "string"}, "minItems": 1, "maxItems": MAX_CHECKED, "description": "Whole addresses on the site.",
            }}),
            Tool::GetEvents => json!({
                "kind": several_of::<EventKind>(), "from": text("The first day, such as 2026-03-02. Days are in UTC; a client report's are in Pacific time."), "to": text("The last day."),
            }),
            Tool::GetCheck => json!({"id": text("The id that check_urls gave.")}),
        }
    }

    fn required(self) -> &'static [&'static str] {
        match self {
            Tool::ListSites => &[],
            Tool::GetFindings | Tool::GetBreakdown | Tool::ListUrls | Tool::GetEvents => &["site"],
            Tool::GetUrl => &["site", "url"],
            Tool::CheckUrls => &["site", "urls"],
            Tool::GetCheck => &["site", "id"],
        }
    }

    pub fn describe(self) -> rmcp::model::Tool {
        let mut parameters = self.own_parameters();
        if self != Tool::ListSites {
            parameters["site"] = text("The site's id, from list_sites.");
        }
        if self.is_paged() {
            parameters["limit"] = json!({"type": "integer", "minimum": 1, "maximum": MAX_ITEMS, "default": USUAL_ITEMS});
            parameters["cursor"] =
                text("The `next_cursor` of the last reply, with the same other arguments.");
        }
        let schema = json!({"type": "object", "properties": parameters, "required": self.required(), "additionalProperties": false});
        let spends_quota = self == Tool::CheckUrls;
        let annotations = ToolAnnotations::new()
            .read_only(!spends_quota)
            .idempotent(!spends_quota)
            .open_world(spends_quota)
            .destructive(false);
        rmcp::model::Tool::new(self.into_str(), self.purpose(), rmcp::model::object(schema))
            .with_annotations(annotations)
    }
}
