//! What each released format stored must open whole. Never change a fixture: add one for each new format.

use std::path::Path;

use serde_json::Value;

use crate::Machine;

struct Fixture {
    format: &'static str,
    table: &'static str,
    backup: &'static str,
    /// Replies of the release that wrote them, by route.
    replies: &'static str,
}

const FORMAT_1: Fixture = Fixture {
    format: "1\n",
    table: include_str!("../format-1/table.sql"),
    backup: include_str!("../format-1/backup.jsonl"),
    replies: include_str!("../format-1/replies.json"),
};

const FORMAT_2: Fixture = Fixture {
    format: "2\n",
    table: include_str!("../format-2/table.sql"),
    backup: include_str!("../format-2/backup.jsonl"),
    replies: include_str!("../format-2/replies.json"),
};

fn lay_out_folder(machine: &Machine, fixture: &Fixture) {
    std::fs::create_dir(machine.home.path().join("data")).unwrap();
    machine.write("data/format", fixture.format);
    rusqlite::Connection::open(machine.home.path().join("data/table.sqlite"))
        .unwrap()
        .execute_batch(fixture.table)
        .unwrap();
}

fn rows(table: &Path) -> Vec<String> {
    let table = rusqlite::Connection::open(table).unwrap();
    let mut query = table
        .prepare("SELECT item_json FROM indexwatch ORDER BY pk, sk")
        .unwrap();
    query
        .query_map([], |row| row.get(0))
        .unwrap()
        .map(Result::unwrap)
        .collect()
}

/// A later release may add fields and reword its advice, and nothing else.
fn keeps(new: &Value, old: &Value) -> bool {
    match (new, old) {
        (Value::Object(_), Value::Object(fields)) => {
            fields.iter().all(|(name, old)| match name.as_str() {
                "meaning" | "next_step" => new[name].is_string(),
                _ => keeps(&new[name], old),
            })
        }
        (Value::Array(new), Value::Array(old)) => {
            new.len() == old.len() && new.iter().zip(old).all(|(new, old)| keeps(new, old))
        }
        _ => new == old,
    }
}

async fn assert_whole(machine: &Machine, fixture: &Fixture) {
    let replies: serde_json::Map<String, Value> = serde_json::from_str(fixture.replies).unwrap();
    assert!(replies.len() > 10);
    for (route, old) in replies {
        let new = machine.ok(&format!("api GET {route}")).await;
        assert!(
            keeps(&new, &old),
            "{route}: {new} has lost something of {old}"
        );
    }
}

#[tokio::test]
async fn a_data_folder_of_each_format_opens_whole() {
    for fixture in [FORMAT_1, FORMAT_2] {
        let machine = Machine::with_pages(0).await;
        lay_out_folder(&machine, &fixture);
        assert_whole(&machine, &fixture).await;
    }
}

#[tokio::test]
async fn the_table_is_copied_once_without_secrets_before_it_is_upgraded() {
    let machine = Machine::with_pages(0).await;
    lay_out_folder(&machine, &FORMAT_1);
    let data = machine.home.path().join("data");
    std::fs::create_dir(data.join("secrets")).unwrap();
    machine.write("data/secrets/key.json", machine.key.to_string());
    let released = rows(&data.join("table.sqlite"));
    let said = machine.run("site list").await.err;
    assert!(said.contains("data/format-1-copy"), "{said}");
    assert_eq!(machine.run("site list").await.err, "");

    let copy = data.join("format-1-copy");
    let mut names: Vec<_> = std::fs::read_dir(&copy)
        .unwrap()
        .map(|entry| entry.unwrap().file_name())
        .collect();
    names.sort();
    assert_eq!(names, ["format", "table.sqlite"]);
    assert_eq!(std::fs::read_to_string(copy.join("format")).unwrap(), "1\n");
    assert_eq!(rows(&copy.join("table.sqlite")), released);
    assert_ne!(rows(&data.join("table.sqlite")), released);
}

#[tokio::test]
async fn a_backup_of_each_format_restores_whole() {
    for fixture in [FORMAT_1, FORMAT_2] {
        let machine = Machine::with_pages(0).await;
        machine.write("backup.jsonl", fixture.backup);
        machine.ok("restore backup.jsonl").await;
        assert_whole(&machine, &fixture).await;
    }
}

#[tokio::test]
async fn a_page_that_format_1_had_listed_is_followed_with_its_request() {
    let machine = Machine::with_pages(0).await;
    lay_out_folder(&machine, &FORMAT_1);
    let pages = machine.ok("api GET /v1/sites/s/published-pages").await;
    let [page] = &pages["items"].as_array().unwrap()[..] else {
        panic!("{pages}")
    };
    assert_eq!(page["stage"], "requested");
    assert_eq!(page["requested"]["by"], "the owner");
    assert_eq!(page["live_at"], "2026-12-25T11:12:59Z");
}
