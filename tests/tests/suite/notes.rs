//! Dated notes.

use indexwatch_tests::Rig;
use serde_json::{Value, json};

#[tokio::test]
async fn notes_are_listed_by_day_shown_on_the_chart_and_deleted() {
    let rig = Rig::new().await;
    rig.indexed_pages("", 3);
    rig.add(json!({})).await;
    rig.pass().await;
    for (day, text) in [
        ("2026-06-01", "<b>Relaunch"),
        ("2025-01-01", "Long ago"),
        ("2026-06-02", "Core\nupdate"),
    ] {
        rig.ok("POST", "notes", json!({"day": day, "text": text}))
            .await;
    }
    assert_eq!(
        rig.column("notes", "text").await,
        ["Core update", "<b>Relaunch", "Long ago"]
    );
    let cookie = rig.cookie().await;
    let page = rig
        .request("GET", "/sites/s", &[("cookie", &cookie)], String::new())
        .await
        .text;
    assert_eq!(page.matches("<line class=\"note\"").count(), 2);
    assert!(page.contains("1 Jun: &#60;b&#62;Relaunch") && !page.contains("Long ago"));

    let path = format!("notes/{}", rig.column("notes", "id").await[0]);
    assert_eq!(rig.send("DELETE", &path, Value::Null).await.status, 204);
    assert_eq!(rig.send("DELETE", &path, Value::Null).await.status, 404);
    for bad in [
        json!({"day": "2026-06-01", "text": " "}),
        json!({"day": "2026-06-01", "text": "x".repeat(501)}),
        json!({"day": "+262000-01-01", "text": "x"}),
        json!({"day": "yesterday", "text": "x"}),
    ] {
        assert_eq!(rig.send("POST", "notes", bad).await.status, 400);
    }
    assert_eq!(rig.column("notes", "by").await, ["admin", "admin"]);
}

#[tokio::test]
async fn a_note_that_reads_as_an_impossible_date_does_not_spoil_the_backup() {
    let rig = Rig::new().await;
    rig.add(json!({})).await;
    rig.ok(
        "POST",
        "notes",
        json!({"day": "2026-06-01", "text": "-2026-03-02"}),
    )
    .await;
    rig.assert_backup_restores().await;
}
