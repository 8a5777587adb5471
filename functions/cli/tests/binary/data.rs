//! Imports, backups and the data folder.

use serde_json::json;

use crate::{Machine, finish};

#[tokio::test]
async fn a_list_of_sites_imports_once_and_names_its_bad_rows() {
    let machine = Machine::with_pages(0).await;
    let csv = "\u{feff}Our clients\r\n\r\nClient;URL\r\nA;a.example\r\nB;not a site\r\nC;https://c.example/\r\n";
    machine.write(
        "sites.csv",
        csv.encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect::<Vec<_>>(),
    );
    let first = machine.run("site import sites.csv --json").await;
    assert_eq!(
        (
            first.code,
            &first.json["added"],
            &first.json["errors"][0]["line"]
        ),
        (1, &json!(["a-example", "c-example"]), &json!(5))
    );
    assert_eq!(
        machine.run("site import sites.csv --json").await.json["added"],
        json!([])
    );
}

#[tokio::test]
async fn a_backup_moves_everything_but_secrets_and_a_damaged_one_nothing() {
    let machine = Machine::with_pages(30).await;
    machine.add("").await;
    machine.ok("run").await;
    machine.ok("backup all.jsonl").await;
    let backup = std::fs::read_to_string(machine.home.path().join("all.jsonl")).unwrap();
    assert!(!backup.contains("PRIVATE KEY"));
    assert!(
        machine
            .run("restore all.jsonl")
            .await
            .err
            .contains("exists already")
    );
    let elsewhere = async |line: &str| {
        finish(
            machine
                .command(&format!("{line} --json"))
                .env("INDEXWATCH_DATA", "elsewhere"),
        )
        .await
    };
    let cut = &backup[..backup.trim_end().rfind('\n').unwrap()];
    for (damaged, cause) in [
        (cut, "cut off"),
        (&backup.replace("/p7", "/p77"), "checksum"),
        (&backup.replacen("\"format\":2", "\"format\":3", 1), "newer"),
    ] {
        machine.write("damaged.jsonl", damaged);
        assert!(
            elsewhere("restore damaged.jsonl").await.err.contains(cause),
            "{cause}"
        );
    }
    assert_eq!(elsewhere("site list").await.json["items"], json!([]));
    assert_eq!(
        elsewhere("restore all.jsonl").await.json["missing_credentials"],
        json!(["key"])
    );
    let urls = machine.ok("urls s").await;
    let detail = format!(
        "api GET /v1/sites/s/urls/{}",
        urls["items"][0]["id"].as_str().unwrap()
    );
    assert_eq!(
        (
            elsewhere("urls s").await.json,
            elsewhere(&detail).await.json
        ),
        (urls, machine.ok(&detail).await)
    );
    elsewhere("credential add key key.json").await;
    machine.list(1..31);
    let stats = elsewhere("run").await.json["sites"][0].take();
    assert_eq!(
        [
            &stats["total"],
            &stats["removed"],
            &stats["run"]["inspected"],
            &stats["quota"][0]["used"]
        ],
        [30, 1, 1, 31]
    );

    machine.ok("check ORIGINp3").await;
    machine.ok("site remove s").await;
    machine.ok("restore all.jsonl").await;
    assert_eq!(
        machine.ok("run").await["sites"][0]["quota"][0]["used"],
        32,
        "a restore never lowers a counter"
    );
}

#[tokio::test]
async fn a_newer_data_folder_is_refused_untouched() {
    let machine = Machine::with_pages(0).await;
    std::fs::create_dir(machine.home.path().join("data")).unwrap();
    machine.write("data/format", "3\n");
    let ran = machine.run("status").await;
    assert!(
        ran.code == 1 && ran.err.contains("newer indexwatch"),
        "{}",
        ran.err
    );
    assert_eq!(
        std::fs::read_dir(machine.home.path().join("data"))
            .unwrap()
            .count(),
        1
    );
}

#[tokio::test]
async fn removing_a_site_shrinks_the_file_and_leaves_its_urls_unreadable_there() {
    let machine = Machine::with_pages(3000).await;
    machine.add("inspection.daily_limit=0").await;
    machine.ok("run").await;
    let stored = || {
        let files = std::fs::read_dir(machine.home.path().join("data"))
            .unwrap()
            .map(|entry| entry.unwrap().path());
        files
            .filter(|path| path.is_file())
            .flat_map(|path| std::fs::read(path).unwrap())
            .collect::<Vec<u8>>()
    };
    let holds_urls =
        |bytes: &[u8]| String::from_utf8_lossy(bytes).contains(&format!("{}p", machine.origin));
    let before = stored();
    assert!(holds_urls(&before));
    machine.ok("site remove s").await;
    let after = stored();
    assert!(
        !holds_urls(&after) && after.len() * 5 < before.len(),
        "{} of {} bytes",
        after.len(),
        before.len()
    );
}
