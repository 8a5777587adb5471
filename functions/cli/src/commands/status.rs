//! `status`, and the summary that `run` and `demo` end with.

use anyhow::Result;
use indexwatch_core::text::count;
use serde_json::{Value, json};

use crate::client::Client;
use crate::output::{Output, cell, items, table, text};

const SITEMAP_NOTES: usize = 10;

pub async fn perform(client: &Client, site: Option<&str>, output: Output) -> Result<bool> {
    let mut sites = Vec::new();
    for id in client.site_ids(site).await? {
        sites.push(load(client, &id).await?);
    }
    sites.sort_by_key(|stats| std::cmp::Reverse(stats["clicks_at_risk"].as_u64()));
    match (site, sites.as_slice()) {
        (Some(_), [one]) => output.show(one, || describe(one))?,
        (_, []) => output.show(&json!({"sites": []}), || {
            "There is no site yet. Add one: indexwatch run https://example.com --key key.json"
                .into()
        })?,
        _ => output.show(&json!({"sites": sites}), || {
            sites.iter().map(describe).collect::<Vec<_>>().join("\n")
        })?,
    }
    Ok(sites.iter().all(is_sound))
}

/// A site's stats, with the errors and warnings of its sitemaps.
pub async fn load(client: &Client, id: &str) -> Result<Value> {
    let mut stats = client.get(&format!("/v1/sites/{id}/stats")).await?;
    let files = client.all(&format!("/v1/sites/{id}/sitemaps")).await?;
    let notes = |field: &str, file: &Value| {
        let all = file[field]
            .as_array()
            .cloned()
            .unwrap_or(vec![file[field].clone()]);
        all.iter()
            .filter_map(Value::as_str)
            .map(|note| format!("{}: {note}", text(&file["url"])))
            .collect::<Vec<_>>()
    };
    stats["sitemap_notes"] = ["error", "warnings"]
        .iter()
        .flat_map(|field| files.iter().flat_map(|file| notes(field, file)))
        .collect();
    Ok(stats)
}

pub fn is_sound(stats: &Value) -> bool {
    items(&stats["problems"])
        .iter()
        .all(|problem| problem["needs_person"] == false)
}

pub fn describe(stats: &Value) -> String {
    let number = |value: &Value| value.as_u64().unwrap_or(0);
    let total = number(&stats["total"]);
    let share =
        |pages: &Value| format!("{:.1}%", 100.0 * number(pages) as f64 / total.max(1) as f64);
    let statuses = stats["by_status"]
        .as_object()
        .into_iter()
        .flatten()
        .map(|(status, pages)| vec![status.clone(), cell(pages), share(pages)]);
    let mut out = format!(
        "{}{}: {}\n\n",
        text(&stats["site"]),
        if stats["paused"] == true {
            " (paused)"
        } else {
            ""
        },
        count(total, "URL")
    );
    out += &table(
        &["status", "pages", "share"],
        statuses.chain([vec!["total".into(), cell(&stats["total"]), String::new()]]),
    );
    let quota = items(&stats["quota"]).iter().map(|quota| {
        let left = number(&quota["limit"]).saturating_sub(number(&quota["used"]));
        [
            &quota["kind"],
            &quota["scope"],
            &quota["used"],
            &left.into(),
            &quota["limit"],
            &quota["resets_at"],
        ]
        .map(cell)
        .to_vec()
    });
    if quota.len() > 0 {
        out += &format!(
            "\n{}",
            table(&["quota", "for", "used", "left", "limit", "resets"], quota)
        );
    }
    out + "\n" + &facts(stats).join("\n") + "\n"
}

fn facts(stats: &Value) -> Vec<String> {
    let some = |value: &Value| value.as_u64().filter(|number| *number > 0);
    let percent = |share: &Value| format!("{:.1}%", 100.0 * share.as_f64().unwrap_or(0.0));
    let (run, estimate, views) = (&stats["run"], &stats["estimate"], &stats["views"]);
    let cycle = some(&stats["cycle_days"]).map_or(String::new(), |days| {
        format!(" A full cycle takes {}.", count(days, "day"))
    });
    let lines = [
        run.is_object().then(|| {
            format!(
                "This run: {} inspected, {} failed, {} submitted.",
                cell(&run["inspected"]),
                cell(&run["failed"]),
                cell(&run["submitted"])
            )
        }),
        Some(format!("Still due: {}.{cycle}", cell(&stats["due"]))),
        estimate.is_object().then(|| {
            let [share, low, high] = ["indexed_share", "low", "high"].map(|field| percent(&estimate[field]));
            format!(
                "Estimated share indexed: {share} (95%: {low} to {high}, from a random sample of {}).",
                cell(&estimate["sample"])
            )
        }),
        some(&stats["pending_confirmations"])
            .map(|drops| format!("Pending confirmation: {}. Run again in 30 minutes or more.", count(drops, "drop"))),
        some(&views["recently_dropped"]).map(|pages| {
            format!(
                "Dropped in the last week: {}, with {} clicks at risk.",
                count(pages, "page"),
                cell(&stats["clicks_at_risk"])
            )
        }),
        some(&views["crawl_risk"]).map(|pages| {
            format!(
                "At risk: {} not crawled for 100 days or more (`urls --view crawl_risk`).",
                count(pages, "indexed page")
            )
        }),
        some(&stats["removed"]).or(some(&stats["retired"])).map(|_| {
            format!("No longer watched: {} removed, {} retired.", cell(&stats["removed"]), cell(&stats["retired"]))
        }),
    ];
    let suggestions = items(&stats["suggestions"]).iter().map(|it| {
        format!(
            "Suggestion: add {} as a Search Console property, and a full cycle takes {}.",
            cell(&it["property"]),
            count(it["cycle_days"].as_u64().unwrap_or_default(), "day")
        )
    });
    let sitemap_notes = items(&stats["sitemap_notes"]);
    let more = (sitemap_notes.len() > SITEMAP_NOTES).then(|| {
        format!(
            "…and {} more; --json has them all.",
            sitemap_notes.len() - SITEMAP_NOTES
        )
    });
    let sitemap_notes = sitemap_notes
        .iter()
        .take(SITEMAP_NOTES)
        .map(|note| format!("Sitemap {}", cell(note)))
        .chain(more);
    let problems = items(&stats["problems"]).iter().rev().map(|problem| {
        format!(
            "{} {}: {}",
            if problem["needs_person"] == true {
                "PROBLEM"
            } else {
                "Notice"
            },
            cell(&problem["code"]),
            cell(&problem["message"])
        )
    });
    lines
        .into_iter()
        .flatten()
        .chain(suggestions)
        .chain(items(&stats["notes"]).iter().map(cell))
        .chain(sitemap_notes)
        .chain(problems)
        .collect()
}
