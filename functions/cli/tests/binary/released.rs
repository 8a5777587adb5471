//! What each released format stored must open whole. Never change a fixture: add one for each new format.

use serde_json::Value;

use crate::Machine;

const FOLDER: &str = include_str!("../format-1/table.sql");
const BACKUP: &str = include_str!("../format-1/backup.jsonl");
/// Replies of the release that wrote them, by route.
const REPLIES: &str = include_str!("../format-1/replies.json");

/// A later release may add fields, and nothing else.
fn keeps(new: &Value, old: &Value) -> bool {
    match (new, old) {
        (Value::Object(_), Value::Object(fields)) => fields.iter().all(|(name, old)| keeps(&new[name], old)),
        (Value::Array(new), Value::Array(old)) => {
            new.len() == old.len() && new.iter().zip(old).all(|(new, old)| keeps(new, old))
        }
        _ => new == old,
    }
}

async fn assert_whole(machine: &Machine) {
    let replies: serde_json::Map<String, Value> = serde_json::from_str(REPLIES).unwrap();
    assert!(replies.len() > 10);
    for (route, old) in replies {
        let new = machine.ok(&format!("api GET {route}")).await;
        assert!(keeps(&new, &old), "{route}: {new} has lost something of {old}");
    }
}

#[tokio::test]
async fn a_data_folder_of_format_1_opens_whole() {
    let machine = Machine::with_pages(0).await;
    std::fs::create_dir(machine.home.path().join("data")).unwrap();
    machine.write("data/format", "1\n");
    rusqlite::Connection::open(machine.home.path().join("data/table.sqlite")).unwrap().execute_batch(FOLDER).unwrap();
    assert_whole(&machine).await;
}

#[tokio::test]
async fn a_backup_of_format_1_restores_whole() {
    let machine = Machine::with_pages(0).await;
    machine.write("backup.jsonl", BACKUP);
    machine.ok("restore backup.jsonl").await;
    assert_whole(&machine).await;
}
