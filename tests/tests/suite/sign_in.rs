//! Signing in as a Google user, and what happens when that ends.

use chrono::TimeDelta;
use indexwatch_core::work::TaskKind;
use indexwatch_jobs::schedule::{self, Duty};
use indexwatch_jobs::{Job, Message, handle};
use indexwatch_sandbox::{Service, site};
use indexwatch_tests::{Answer, Rig};
use serde_json::{Value, json};

use crate::NONE;
use crate::alerts::{told, with_slack};

const USER: &str = "ann@agency.test";
const BACK: &str = "http://127.0.0.1:8080/back";
const ALLOW: &str = "answer=allow&user=ann@agency.test&webmasters.readonly=on&webmasters=on";

/// The user sees the site's property, and has a desktop client.
async fn agency() -> (Rig, Value) {
    let rig = Rig::new().await;
    rig.indexed_pages("", 3);
    let user = rig.world().add_user(USER);
    rig.world()
        .grant(&user, "sc-domain:example.test", "siteOwner");
    let client = rig.world().add_oauth_client("agency", None);
    (rig, client)
}

async fn begin(rig: &Rig, mut request: Value) -> Value {
    request["redirect_uri"] = BACK.into();
    rig.ok("POST", "/v1/google-sign-ins", request).await
}

fn answer(rig: &Rig, start: &Value, form: &str) -> Value {
    let back = rig
        .world()
        .submit_consent(start["address"].as_str().unwrap(), form)
        .unwrap();
    json!({"ticket": start["ticket"], "state": back["state"], "code": back.get("code"), "error": back.get("error")})
}

async fn finish(rig: &Rig, answer: Value) -> Answer {
    rig.send("POST", "/v1/google-sign-ins/finish", answer).await
}

async fn sign_in(rig: &Rig, request: Value, form: &str) -> Answer {
    let start = begin(rig, request).await;
    finish(rig, answer(rig, &start, form)).await
}

#[tokio::test]
async fn a_user_signs_in_with_the_least_scope_and_no_secret_is_shown() {
    let (rig, client) = agency().await;
    let start = begin(&rig, json!({"client": client})).await;
    let address = start["address"].as_str().unwrap();
    assert!(
        address.contains("webmasters.readonly&") && !address.contains("indexing"),
        "{address}"
    );
    let signed_in = finish(&rig, answer(&rig, &start, ALLOW)).await.json;
    assert_eq!(
        [
            &signed_in["name"],
            &signed_in["client_email"],
            &signed_in["project_id"]
        ],
        ["ann", USER, "agency"]
    );
    assert!(signed_in["warnings"].to_string().contains("7 days"));

    rig.add(json!({"credential": "ann"})).await;
    rig.pass().await;
    assert_eq!(rig.get("stats").await["by_status"]["indexed"], 3);
    let shown = json!([start, signed_in, rig.all("/v1/backup").await]).to_string();
    assert!(
        !shown.contains("GOCSPX") && !shown.contains("1//"),
        "{shown}"
    );
}

#[tokio::test]
async fn each_refusal_stores_nothing_and_says_why() {
    let (rig, client) = agency().await;
    let refused = |answer: Answer, words: &str| {
        assert!(
            answer.status == 400 && answer.text.contains(words),
            "{words}: {}",
            answer.text
        );
    };
    let request = json!({"client": client});
    refused(
        sign_in(&rig, request.clone(), "answer=deny").await,
        "access was not given",
    );
    refused(
        sign_in(&rig, request.clone(), "answer=allow&user=ann@agency.test").await,
        "not ticked",
    );

    let start = begin(&rig, request.clone()).await;
    let mut forged = answer(&rig, &start, ALLOW);
    forged["state"] = "another".into();
    refused(finish(&rig, forged).await, "not started here");
    let mut swapped = answer(&rig, &begin(&rig, request.clone()).await, ALLOW);
    swapped["code"] = answer(&rig, &start, ALLOW)["code"].take();
    refused(finish(&rig, swapped).await, "invalid_grant");
    let late = answer(&rig, &start, ALLOW);
    rig.host.clock.advance(TimeDelta::minutes(31));
    refused(finish(&rig, late).await, "half an hour");

    let mut wrong_secret = request;
    wrong_secret["client"]["installed"]["client_secret"] = "old".into();
    refused(sign_in(&rig, wrong_secret, ALLOW).await, "or its secret");
    let web = rig
        .world()
        .add_oauth_client("agency", Some(vec!["https://elsewhere.test/".into()]));
    for (client, redirect_uri, words) in [
        (&web, BACK, "authorised redirect URIs"),
        (&client, "https://stack.test/back", "Web application"),
        (&rig.key, BACK, "this is a key"),
    ] {
        let request = json!({"client": client, "redirect_uri": redirect_uri});
        refused(
            rig.send("POST", "/v1/google-sign-ins", request).await,
            words,
        );
    }
    assert_eq!(rig.column("/v1/credentials", "name").await, ["key"]);
}

#[tokio::test]
async fn a_scope_that_was_not_ticked_is_warned_of_and_then_a_problem_with_its_cause() {
    let (rig, client) = agency().await;
    let signed_in = sign_in(&rig, json!({"client": client, "indexing": true}), ALLOW).await;
    assert!(
        signed_in
            .text
            .contains("not allowed to use the Indexing API"),
        "{}",
        signed_in.text
    );
    rig.add(
        json!({"credential": "ann", "indexing_api": {"mode": "all", "acknowledge_risk": true}}),
    )
    .await;
    rig.pass().await;
    rig.list("sitemap.xml", &["p0", "p1", "p2", "new"]);
    rig.pass_after(61).await;
    let problem = rig.problem("indexing_failed").await.to_string();
    assert!(problem.contains("Reconnect"), "{problem}");

    sign_in(
        &rig,
        json!({"name": "ann"}),
        &format!("{ALLOW}&indexing=on"),
    )
    .await;
    rig.pass_after(61).await;
    assert_eq!(rig.problems().await, NONE);
}

async fn three_sites_on_a_sign_in_that_will_end() -> Rig {
    let (rig, client) = agency().await;
    rig.world().oauth.is_testing = true;
    sign_in(&rig, json!({"client": client}), ALLOW).await;
    with_slack(&rig, json!({"credential": "ann"})).await;
    let alerts = rig.get("").await["alerts"].take();
    for id in ["second", "third"] {
        rig.add(json!({"id": id, "credential": "ann", "alerts": alerts}))
            .await;
    }
    rig.tick_for(2).await;
    told(&rig);
    rig
}

#[tokio::test]
async fn a_loss_that_is_mended_before_it_is_told_is_not_told() {
    let rig = three_sites_on_a_sign_in_that_will_end().await;
    rig.host.clock.advance(TimeDelta::days(8));
    schedule::tick(&rig.host.context(), Duty::Ingest)
        .await
        .unwrap();
    let mut waiting = Vec::new();
    let next_message = || rig.host.queue.messages().pop_front();
    while let Some(message) = next_message() {
        match message.job {
            Job::Task {
                kind: TaskKind::Notify,
                ..
            } => waiting.push(message),
            _ => handle(&rig.host.context(), message).await.unwrap(),
        }
    }
    assert_eq!(rig.problems().await, ["credential_rejected"]);

    rig.host.clock.advance(TimeDelta::minutes(1));
    sign_in(&rig, json!({"name": "ann"}), ALLOW).await;
    // One site comes to its alerts before it has tried the new sign-in, and the others after.
    schedule::tick(&rig.host.context(), Duty::Dispatch)
        .await
        .unwrap();
    let is_notify = |message: &Message| {
        matches!(
            message.job,
            Job::Task {
                kind: TaskKind::Notify,
                ..
            }
        )
    };
    waiting.extend(rig.host.queue.messages().drain(..));
    let first = waiting.remove(waiting.iter().position(is_notify).unwrap());
    handle(&rig.host.context(), first).await.unwrap();
    schedule::tick(&rig.host.context(), Duty::Ingest)
        .await
        .unwrap();
    rig.host.drain().await.unwrap();
    rig.host.queue.messages().extend(waiting);
    rig.tick_for(3).await;
    assert_eq!(rig.problems().await, NONE);
    assert_eq!(told(&rig), NONE);
}

#[tokio::test]
async fn an_ended_sign_in_is_one_problem_and_one_alert_for_all_its_sites_each_time() {
    let rig = three_sites_on_a_sign_in_that_will_end().await;
    for _ in 0..2 {
        rig.host.clock.advance(TimeDelta::days(7));
        rig.tick_for(4).await;
        assert_eq!(rig.problems().await, ["credential_rejected"]);
        let messages = told(&rig);
        assert!(
            messages.len() == 1 && messages[0].contains("in Testing"),
            "{messages:#?}"
        );

        assert_eq!(
            sign_in(&rig, json!({"name": "ann"}), ALLOW).await.json["name"],
            "ann"
        );
        rig.tick_for(3).await;
        assert_eq!(rig.problems().await, NONE);
        let messages = told(&rig);
        assert!(
            messages.len() == 1 && messages[0].contains("is back"),
            "{messages:#?}"
        );
    }
}

#[tokio::test]
async fn sites_that_never_had_access_name_no_other_and_say_nothing_false_at_a_reconnect() {
    let (rig, client) = agency().await;
    let user = rig.world().add_user(USER);
    rig.world()
        .grant(&user, "http://weak.test/", "siteRestrictedUser");
    let pages = (0..8).map(|n| (format!("http://weak.test/{n}"), "2026-01-01"));
    rig.world()
        .serve("http://weak.test/sitemap.xml", site::urlset(pages));
    rig.world().oauth.is_testing = true;
    sign_in(&rig, json!({"client": client}), ALLOW).await;
    with_slack(&rig, json!({"credential": "ann"})).await;
    let alerts = rig.get("").await["alerts"].take();
    for id in ["stranger", "weak"] {
        let site = json!({"id": id, "url": format!("http://{id}.test/"), "credential": "ann", "alerts": alerts});
        rig.add(site).await;
    }
    rig.tick_for(4).await;
    let said = told(&rig).concat();
    assert!(
        said.contains("No property found") && said.contains("too low"),
        "{said}"
    );
    assert!(!said.contains("sc-domain:example.test"), "{said}");

    rig.host.clock.advance(TimeDelta::days(8));
    rig.host.pass("stranger").await.unwrap();
    rig.tick_for(3).await;
    sign_in(&rig, json!({"name": "ann"}), ALLOW).await;
    rig.tick_for(4).await;
    let messages = told(&rig);
    assert_eq!(messages.len(), 2, "{messages:#?}");
    assert!(
        messages[1].contains("works again, for every site"),
        "{messages:#?}"
    );
}

#[tokio::test]
async fn a_reauthentication_policy_and_a_deleted_client_are_named() {
    let (rig, client) = agency().await;
    sign_in(&rig, json!({"client": client}), ALLOW).await;
    rig.add(json!({"credential": "ann"})).await;
    rig.world().oauth.asks_for_reauthentication = true;
    rig.pass().await;
    assert!(
        rig.problem("credential_rejected")
            .await
            .to_string()
            .contains("organisation")
    );
    rig.world().delete_oauth_clients();
    rig.pass_after(61).await;
    assert!(
        rig.problem("credential_rejected")
            .await
            .to_string()
            .contains("OAuth client")
    );
}

#[tokio::test]
async fn reconnecting_as_someone_else_replaces_nothing() {
    let (rig, client) = agency().await;
    sign_in(&rig, json!({"client": client}), ALLOW).await;
    let as_bob = sign_in(&rig, json!({"name": "ann"}), &ALLOW.replace("ann@", "bob@")).await;
    assert_eq!(as_bob.json["name"], "bob");
    let stored = rig.column("/v1/credentials", "client_email").await;
    assert_eq!(stored[..2], [USER, "bob@agency.test"]);
}

#[tokio::test]
async fn a_file_from_gcloud_works_with_its_quota_project() {
    let (rig, _) = agency().await;
    let mut file = rig.world().gcloud_file(USER, &["webmasters.readonly"]);
    let store = async |file: &Value| {
        rig.ok(
            "PUT",
            "/v1/credentials/gcloud",
            json!({"kind": "google", "key": file}),
        )
        .await
    };
    assert_eq!(store(&file).await["client_email"], Value::Null);
    rig.add(json!({"credential": "gcloud"})).await;
    rig.pass().await;
    assert!(
        rig.problem("api_disabled")
            .await
            .to_string()
            .contains("quota_project_id")
    );

    file["quota_project_id"] = "mine".into();
    file.as_object_mut().unwrap().remove("type");
    assert_eq!(store(&file).await["project_id"], "mine");
    rig.pass().await;
    let calls = rig.world().calls_to(Service::Inspect);
    assert_eq!(calls.len(), 3);
    assert!(
        calls
            .iter()
            .all(|call| call.headers["x-goog-user-project"] == "mine")
    );
}
