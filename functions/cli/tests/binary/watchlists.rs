//! Watchlists through the command.

use serde_json::json;

use crate::Machine;

#[tokio::test]
async fn a_list_past_one_request_arrives_whole_and_a_bad_last_row_changes_nothing() {
    let machine = Machine::with_pages(2).await;
    machine.add("").await;
    let long = "x".repeat(1000);
    let mut file = "Relaunch;\r\nOld URL;New URL\r\n".to_owned();
    for n in 0..600 {
        file += &format!("/old/{long}{n};/new/{long}{n}\r\n");
    }
    machine.write("moves.csv", &file);
    let add = "watchlist add s moves moves.csv --expect redirect --since 2026-01-05";
    let list = machine.ok(add).await;
    assert_eq!([&list["total"], &list["pending"]], [600, 0]);
    assert_eq!(list["since"], "2026-01-05T00:00:00Z");

    machine.write("moves.csv", file + "soon;/new\r\n");
    let refused = machine.run(add).await;
    assert!(
        refused.code == 1 && refused.err.contains("line 603"),
        "{}",
        refused.err
    );
    assert_eq!(machine.ok("watchlist show s moves").await, list);
    assert!(
        machine
            .run("watchlist list")
            .await
            .out
            .contains("0 of 600 pages")
    );
    assert_eq!(
        machine
            .ok("urls s --watchlist moves --outcome unchecked --limit 1")
            .await["total"],
        600
    );

    machine.ok("watchlist remove s moves").await;
    assert_eq!(machine.ok("watchlist list s").await["items"], json!([]));
    assert_eq!(
        machine.ok("time-to-index s --by segment").await["items"],
        json!([])
    );
}
