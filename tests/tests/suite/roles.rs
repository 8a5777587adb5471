//! What each role may do, on every route.

use std::collections::BTreeSet;

use indexwatch_sandbox::Service;
use indexwatch_tests::{Answer, Rig, url};
use serde_json::{Value, json};

const ROLES: [&str; 3] = ["viewer", "editor", "admin"];

/// Each route under the lowest role that may call it. `…` stands for `/v1/sites/{site}`.
const RULES: [&str; 3] = [
    "GET /v1/sites, GET …, GET …/stats, GET …/sitemaps, GET …/snapshots, GET …/urls, GET …/urls/{id}, GET …/export.csv, \
     GET …/queue, GET …/breakdown, GET …/segments, GET …/causes, GET …/unlisted, GET …/findings, GET …/findings/{id}, \
     GET …/watchlists, GET …/watchlists/{name}, GET …/time-to-index, GET …/runs, GET …/runs/{id}, GET …/events, \
     GET …/submissions, GET …/changes, GET …/notes, GET …/request-queue, GET …/published-pages, GET …/changelog.md, \
     GET …/reports, GET …/reports/{id}, GET …/reports/{id}/report.html, GET …/report.html",
    "PATCH …, PATCH …/urls/{id}, POST …/checks, GET …/checks/{id}, POST …/segments/preview, POST …/unlisted/watch, \
     PATCH …/findings/{id}, POST …/findings/{id}/fix, PUT …/watchlists/{name}, DELETE …/watchlists/{name}, \
     POST …/watchlists/{name}/items, POST …/watchlists/{name}/fetch, POST …/notes, DELETE …/notes/{id}, \
     POST …/request-queue/done, POST …/request-queue/undo, POST …/published-pages/dismiss",
    "GET /v1/credentials, PUT /v1/credentials/{name}, DELETE /v1/credentials/{name}, GET /v1/credentials/{name}/properties, \
     POST /v1/google-sign-ins, POST /v1/google-sign-ins/finish, GET /v1/tokens, POST /v1/tokens, PATCH /v1/tokens/{name}, \
     DELETE /v1/tokens/{name}, POST /v1/sites, POST /v1/site-imports, GET /v1/backup, POST /v1/restore, POST …/doctor, \
     POST …/alerts/test, POST …/runs, GET …/urls/{id}/metadata, POST …/publish, GET …/publish/{id}, GET …/publish-preview, \
     GET …/cadence, PUT …/cadence, POST …/reports, DELETE …/reports/{id}, GET …/shares, POST …/shares, \
     DELETE …/shares/{name}, DELETE …",
];

/// One that has the right shape, so that the answer is about the caller.
fn body_for(route: &str) -> Value {
    match route {
        "PATCH …" => json!({"paused": false}),
        "POST …/checks" => json!({"urls": [url("p0")]}),
        "POST …/segments/preview" => json!({"segments": []}),
        "PUT …/watchlists/{name}" => json!({"expect": "indexed", "items": [{"url": url("p0")}]}),
        "POST …/watchlists/{name}/items" => json!({"items": []}),
        "POST …/notes" => json!({"day": "2026-03-02", "text": "Relaunch"}),
        "POST …/published-pages/dismiss" => json!({"ids": []}),
        "POST /v1/google-sign-ins" => json!({"redirect_uri": "http://127.0.0.1:1/"}),
        "POST /v1/google-sign-ins/finish" => json!({"ticket": "", "state": ""}),
        "POST /v1/tokens" => json!({"name": "made", "sites": ["s"]}),
        "POST …/shares" => json!({"name": "made", "filter": ""}),
        "POST /v1/restore" => json!({"records": []}),
        _ => json!({}),
    }
}

async fn token(rig: &Rig, name: &str, role: &str) -> String {
    let new = json!({"name": name, "role": role, "sites": ["s"]});
    let made = rig.ok("POST", "/v1/tokens", new).await;
    made["token"].as_str().unwrap().to_owned()
}

async fn ask(rig: &Rig, token: &str, method: &str, path: &str, body: Value) -> Answer {
    let bearer = format!("Bearer {token}");
    rig.request(
        method,
        path,
        &[("authorization", &bearer)],
        body.to_string(),
    )
    .await
}

async fn two_sites() -> Rig {
    let rig = Rig::new().await;
    rig.indexed_pages("", 3);
    rig.add(json!({})).await;
    rig.add(json!({"id": "other", "url": "http://other.test/"}))
        .await;
    rig.pass().await;
    rig
}

#[tokio::test]
async fn every_route_has_a_rule_and_every_role_keeps_it() {
    let rig = two_sites().await;
    let mut described = BTreeSet::new();
    for (path, item) in rig.get("/openapi.json").await["paths"].as_object().unwrap() {
        for method in item.as_object().unwrap().keys() {
            described.insert(format!(
                "{} {}",
                method.to_uppercase(),
                path.replace("/v1/sites/{site}", "…")
            ));
        }
    }
    let ruled = RULES.iter().flat_map(|routes| routes.split(", "));
    assert_eq!(described, ruled.map(str::to_owned).collect());

    for (rank, role) in ROLES.iter().enumerate() {
        let token = token(&rig, &format!("the-{role}"), role).await;
        for (lowest, routes) in RULES.iter().enumerate() {
            for route in routes.split(", ") {
                let (method, path) = route.split_once(' ').unwrap();
                let path = path.replace("{id}", "x").replace("{name}", "x");
                let on = |site: &str| path.replace('…', &format!("/v1/sites/{site}"));
                let calls = rig.world().calls.len();
                if path.contains('…') && *role != "admin" {
                    let other = ask(&rig, &token, method, &on("other"), body_for(route)).await;
                    let absent = ask(&rig, &token, method, &on("absent"), body_for(route)).await;
                    assert!([403, 404].contains(&other.status), "{role}: {route}");
                    assert_eq!(other.text, absent.text, "{role}: {route}");
                }
                let own = ask(&rig, &token, method, &on("s"), body_for(route)).await;
                assert_eq!(
                    own.status == 403,
                    rank < lowest,
                    "{role}: {route}: {}",
                    own.text
                );
                if rank < lowest {
                    assert_eq!(rig.world().calls.len(), calls, "{role}: {route}");
                }
            }
        }
    }
}

#[tokio::test]
async fn an_editor_sets_only_pausing_and_segments_and_sees_no_other_setting() {
    let rig = two_sites().await;
    let editor = token(&rig, "ed", "editor").await;
    let before = rig.get("").await;
    let read_only = ["created_at", "warnings", "restoring"];
    for (name, value) in before.as_object().unwrap() {
        let patch = json!({name: value, "paused": true});
        let answer = ask(&rig, &editor, "PATCH", "/v1/sites/s", patch).await;
        let is_allowed =
            ["paused", "segments"].contains(&name.as_str()) || read_only.contains(&name.as_str());
        assert_eq!(answer.status, if is_allowed { 200 } else { 403 }, "{name}");
        assert!(!answer.text.contains("credential"), "{}", answer.text);
    }
    assert_eq!(rig.get("").await["paused"], true);
}

#[tokio::test]
async fn an_editors_failed_check_names_no_account_and_no_other_property() {
    let rig = Rig::new().await;
    rig.world().properties.clear();
    rig.world()
        .grant(&rig.key, "sc-domain:secret-client.test", "siteOwner");
    rig.add(json!({})).await;
    let editor = token(&rig, "ed", "editor").await;
    let check = rig.ok("POST", "checks", body_for("POST …/checks")).await;
    rig.host.drain().await.unwrap();
    let path = format!("/v1/sites/s/checks/{}", check["id"].as_str().unwrap());
    assert!(rig.get(&path).await.to_string().contains("secret-client"));
    let seen = ask(&rig, &editor, "GET", &path, Value::Null).await;
    assert!(seen.json["items"][0]["error"].is_string(), "{}", seen.text);
    assert!(
        !seen.text.contains("secret-client") && !seen.text.contains("monitor@"),
        "{}",
        seen.text
    );
    assert!(rig.asked(Service::Inspect).is_empty());
}

#[tokio::test]
async fn each_change_names_who_made_it_and_a_backup_keeps_that() {
    let rig = two_sites().await;
    let editor = token(&rig, "ed", "editor").await;
    let id = rig.page("p0").await["id"].take();
    let page = format!("/v1/sites/s/urls/{}", id.as_str().unwrap());
    let changes = [
        ("PATCH", page.as_str(), json!({"priority": 90})),
        (
            "PUT",
            "/v1/sites/s/watchlists/launch",
            body_for("PUT …/watchlists/{name}"),
        ),
        ("POST", "/v1/sites/s/notes", body_for("POST …/notes")),
        ("POST", "/v1/sites/s/checks", body_for("POST …/checks")),
        ("PATCH", "/v1/sites/s", json!({"paused": true})),
    ];
    for (method, path, body) in changes {
        rig.host.clock.advance(chrono::TimeDelta::seconds(1));
        let answer = ask(&rig, &editor, method, path, body).await;
        assert!(answer.status < 300, "{}", answer.text);
    }
    let log = rig.all("changes").await;
    let kinds: Vec<&Value> = log
        .iter()
        .filter(|it| it["by"] == "ed")
        .map(|it| &it["kind"])
        .collect();
    assert_eq!(kinds, ["settings", "checks", "notes", "watchlists", "urls"]);
    assert_eq!(log.last().unwrap()["by"], "admin");
    let history = rig.get(&page).await["history"].take();
    let edited = history
        .as_array()
        .unwrap()
        .iter()
        .find(|it| it["kind"] == "edited");
    assert_eq!(edited.unwrap()["by"], "ed");

    let copy = Rig::new().await;
    let records = rig.all("/v1/backup").await;
    copy.ok("POST", "/v1/restore", json!({"records": records}))
        .await;
    assert_eq!(copy.all("changes").await, log);
    assert_eq!(copy.all("notes").await, rig.all("notes").await);
    assert_eq!(copy.column("/v1/tokens", "role").await, ["editor"]);
}

#[tokio::test]
async fn a_token_follows_its_changes_and_forgets_a_deleted_site() {
    let rig = two_sites().await;
    let made = rig
        .ok(
            "POST",
            "/v1/tokens",
            json!({"name": "client", "sites": ["s"]}),
        )
        .await;
    assert_eq!(made["role"], "viewer");
    let secret = made["token"].as_str().unwrap();
    let pause = async |site: &str| {
        let path = format!("/v1/sites/{site}");
        ask(&rig, secret, "PATCH", &path, json!({"paused": true}))
            .await
            .status
    };
    assert_eq!(pause("s").await, 403);
    rig.ok("PATCH", "/v1/tokens/client", json!({"role": "editor"}))
        .await;
    assert_eq!([pause("s").await, pause("other").await], [200, 404]);
    rig.ok("PATCH", "/v1/tokens/client", json!({"sites": ["other"]}))
        .await;
    assert_eq!([pause("s").await, pause("other").await], [404, 200]);
    for patch in [
        json!({"sites": []}),
        json!({"sites": ["absent"]}),
        json!({"role": "owner"}),
    ] {
        assert_eq!(
            rig.send("PATCH", "/v1/tokens/client", patch).await.status,
            400
        );
    }
    rig.ok("DELETE", "/v1/sites/other", Value::Null).await;
    assert_eq!(rig.all("/v1/tokens").await[0]["sites"], json!([]));
}

#[tokio::test]
async fn keeping_a_page_that_is_watched_already_leaves_a_name_in_its_history() {
    let rig = two_sites().await;
    rig.edit("p0", json!({"monitoring": "active"})).await;
    let history = rig.page("p0").await["history"].take();
    let entries = history.as_array().unwrap();
    let edited = entries.iter().find(|entry| entry["kind"] == "edited");
    assert_eq!(edited.unwrap()["by"], "admin");
}

#[tokio::test]
async fn a_restored_token_gets_no_site_that_only_shares_a_name_with_one_left_out_of_the_backup() {
    let rig = two_sites().await;
    let secret = token(&rig, "client", "viewer").await;
    rig.rewrite_item("site", "s", |text| {
        text.replace(r#""restoring":false"#, r#""restoring":true"#)
    });
    let records = rig.all("/v1/backup").await;

    let copy = Rig::new().await;
    copy.add(json!({"url": "http://namesake.test/"})).await;
    copy.ok("POST", "/v1/restore", json!({"records": records}))
        .await;
    let answer = ask(&copy, &secret, "GET", "/v1/sites/s", Value::Null).await;
    assert_eq!(answer.status, 404, "{}", answer.text);
}
