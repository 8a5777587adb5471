//! `/mcp`: each caller's role and sites, and replies of a bounded size. The official client is in `tests/month`.

use indexwatch_sandbox::Service;
use indexwatch_tests::{Answer, Rig, TOKEN, url};
use serde_json::{Value, json};

async fn post(
    rig: &Rig,
    token: &str,
    more: &[(&str, &str)],
    method: &str,
    params: Value,
) -> Answer {
    let bearer = format!("Bearer {token}");
    let usual = [
        ("authorization", bearer.as_str()),
        ("host", "watch.test"),
        ("content-type", "application/json"),
        ("accept", "application/json, text/event-stream"),
    ];
    let request = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
    rig.request(
        "POST",
        "/mcp",
        &[&usual, more].concat(),
        request.to_string(),
    )
    .await
}

/// Its structured content or, after an error, its text.
async fn call(rig: &Rig, token: &str, tool: &str, arguments: Value) -> Value {
    let params = json!({"name": tool, "arguments": arguments});
    let mut result = post(rig, token, &[], "tools/call", params).await.json["result"].take();
    if result["isError"] == true {
        return result["content"][0]["text"].take();
    }
    result["structuredContent"].take()
}

#[tokio::test]
async fn a_foreign_origin_and_a_wrong_token_are_refused() {
    let rig = Rig::new().await;
    for (token, origin, status) in [
        (TOKEN, "https://watch.test", 200),
        (TOKEN, "https://watch.test.evil.test", 403),
        (TOKEN, "https://watch.test:8443", 403),
        (TOKEN, "null", 403),
        ("wrong", "https://watch.test", 401),
    ] {
        let answer = post(&rig, token, &[("origin", origin)], "tools/list", json!({})).await;
        assert_eq!(answer.status, status, "{origin}");
    }
    for method in ["GET", "DELETE"] {
        assert_eq!(rig.send(method, "/mcp", Value::Null).await.status, 405);
    }
}

#[tokio::test]
async fn a_viewer_sees_its_own_site_through_every_tool_and_spends_nothing() {
    let rig = Rig::new().await;
    rig.indexed_pages("", 3);
    rig.add(json!({})).await;
    rig.add(json!({"id": "other", "url": "http://other.test/"}))
        .await;
    rig.pass().await;
    let made = rig
        .ok(
            "POST",
            "/v1/tokens",
            json!({"name": "client", "sites": ["s"]}),
        )
        .await;
    let viewer = made["token"].as_str().unwrap();
    let tools = async |token| {
        post(&rig, token, &[], "tools/list", json!({})).await.json["result"]["tools"].take()
    };
    assert!(!tools(viewer).await.to_string().contains("\"check_urls\""));
    let sites = call(&rig, viewer, "list_sites", json!({})).await;
    assert_eq!(
        json!([sites["total"], sites["items"][0]["id"]]),
        json!([1, "s"])
    );

    rig.asked(Service::Inspect);
    for tool in &tools(TOKEN).await.as_array().unwrap()[1..] {
        let name = tool["name"].as_str().unwrap();
        assert_eq!(tool["annotations"]["readOnlyHint"], name != "check_urls");
        let mut arguments = match name {
            "get_url" => json!({"url": url("p0")}),
            "check_urls" => json!({"urls": [url("p0")]}),
            "get_check" => json!({"id": "x"}),
            _ => json!({}),
        };
        arguments["site"] = "other".into();
        let refusal = call(&rig, viewer, name, arguments.clone()).await;
        assert!(
            refusal.as_str().unwrap().starts_with("no site has that id"),
            "{name}"
        );
        arguments["site"] = "s".into();
        let own = call(&rig, viewer, name, arguments).await;
        if name.contains("check") {
            assert!(own.as_str().unwrap().contains("read-only"), "{name}");
        } else {
            assert!(
                own["warning"].as_str().unwrap().contains("untrusted data"),
                "{name}"
            );
        }
    }
    assert_eq!(rig.asked(Service::Inspect).len(), 0);
}

#[tokio::test]
async fn long_lists_come_in_bounded_pages_that_lose_nothing() {
    let rig = Rig::new().await;
    rig.indexed_pages(&format!("{}/", "long".repeat(200)), 130);
    rig.add(json!({"credential": null})).await;
    rig.pass().await;
    let mut arguments = json!({"site": "s", "limit": 5000, "sort": "url", "q": ""});
    let mut listed = Vec::new();
    loop {
        let page = call(&rig, TOKEN, "list_urls", arguments.clone()).await;
        assert!(page.to_string().len() <= 50_000);
        assert_eq!(page["total"], 130);
        listed.extend(
            page["items"]
                .as_array()
                .unwrap()
                .iter()
                .map(|item| item["id"].clone()),
        );
        if page["next_cursor"].is_null() {
            break;
        }
        arguments["cursor"] = page["next_cursor"].clone();
    }
    let all = rig.all("urls?sort=url").await;
    assert_eq!(
        listed,
        all.iter()
            .map(|item| item["id"].clone())
            .collect::<Vec<_>>()
    );

    arguments["sort"] = "-url".into();
    for (tool, arguments, cause) in [
        ("list_urls", arguments, "`cursor`"),
        (
            "list_urls",
            json!({"site": "s", "stauts": "indexed"}),
            "stauts",
        ),
        ("list_urls", json!({"site": "s", "limit": -1}), "`limit`"),
        ("get_findings", json!({}), "`site`"),
        (
            "get_url",
            json!({"site": "s", "url": "nowhere"}),
            "give it whole",
        ),
        (
            "check_urls",
            json!({"site": "s", "urls": vec![url("p0"); 11]}),
            "1 to 10",
        ),
    ] {
        let refusal = call(&rig, TOKEN, tool, arguments).await;
        assert!(refusal.as_str().unwrap().contains(cause), "{refusal}");
    }
    for tool in ["get_findings", "get_breakdown", "list_urls", "get_events"] {
        let reply = call(&rig, TOKEN, tool, json!({"site": "s"})).await;
        assert_eq!(reply["health"], "unknown", "{tool}");
    }
}

#[tokio::test]
async fn a_page_that_a_watchlist_expects_to_go_is_found_by_its_address() {
    let rig = Rig::new().await;
    rig.indexed_pages("", 1);
    rig.add(json!({})).await;
    let list = json!({"expect": "gone", "items": [{"url": url("old")}]});
    rig.ok("PUT", "watchlists/clean-up", list).await;
    rig.pass().await;
    let page = call(
        &rig,
        TOKEN,
        "get_url",
        json!({"site": "s", "url": url("old")}),
    )
    .await;
    assert_eq!(page["monitoring"], "watchlist");
}

#[tokio::test]
async fn a_site_has_an_estimate_only_until_its_pages_are_checked() {
    let rig = Rig::new().await;
    rig.indexed_pages("", 100);
    rig.add(json!({"inspection": {"daily_limit": 60, "manual_reserve": 0}}))
        .await;
    rig.pass().await;
    let sites = call(&rig, TOKEN, "list_sites", json!({})).await;
    assert!(sites["items"][0]["estimate"].is_object(), "{sites}");

    rig.daily_passes(2).await;
    assert!(rig.get("stats").await["estimate"].is_object());
    let sites = call(&rig, TOKEN, "list_sites", json!({})).await;
    assert_eq!(sites["items"][0]["estimate"], Value::Null);
}
