//! Lists of URLs: their filters, their order, their totals and their export.

use indexwatch_sandbox::Coverage;
use indexwatch_tests::{Rig, encoded, url};
use serde_json::{Value, json};

use crate::{numbered, sorted};

/// 90 products and 30 guides in each of two languages. The nth German guide has n + 1 clicks a day.
pub async fn shop() -> Rig {
    let rig = Rig::new().await;
    let paths = [
        ("en/products/p", 45),
        ("de/products/p", 45),
        ("en/guides/g", 30),
        ("de/guides/g", 30),
    ];
    let paths = paths
        .map(|(prefix, count)| numbered(prefix, count))
        .concat();
    rig.list("sitemap.xml", &paths);
    rig.crawl(&paths, Coverage::Indexed);
    rig.crawl(&numbered("en/products/p", 5), Coverage::Crawled);
    rig.crawl(&numbered("de/products/p", 3), Coverage::Discovered);
    for (n, path) in numbered("de/guides/g", 30).iter().enumerate() {
        rig.give_clicks(path, n as u32 + 1);
    }
    rig.add(json!({})).await;
    rig.pass().await;
    rig
}

pub async fn drop_the_german_guides(rig: &Rig) {
    rig.crawl(&numbered("de/guides/g", 30), Coverage::Noindex);
    rig.daily_passes(1).await;
    rig.pass_after(31).await;
}

#[tokio::test]
async fn the_worst_template_its_cause_and_its_costliest_pages_can_be_found_and_exported() {
    let rig = shop().await;
    drop_the_german_guides(&rig).await;

    let cells = rig
        .all("breakdown?status=blocked,not_indexed&sort=-clicks_at_stake")
        .await;
    let worst = json!({
        "segment": "/*/guides/", "cause": "noindex", "urls": 30, "clicks": 13_020, "impressions": 390_600, "clicks_at_stake": 13_020,
    });
    assert_eq!((&cells[0], cells.len()), (&worst, 3));
    assert_eq!(rig.get("stats").await["clicks_at_risk"], 13_020);

    let filter = "segment=/*/guides/&cause=noindex&sort=-clicks";
    let costliest: Vec<String> = numbered("de/guides/g", 30).into_iter().rev().collect();
    assert_eq!(
        rig.column(&format!("urls?{filter}"), "url").await,
        costliest
    );
    let file = rig
        .send(
            "GET",
            &format!("export.csv?{filter}&top=10&bom=true"),
            Value::Null,
        )
        .await;
    let lines: Vec<&str> = file.text.lines().collect();
    assert!(
        lines[0].starts_with("\u{feff}id,url,status,")
            && lines[0].contains(",clicks,cause,segment,impressions"),
        "{}",
        lines[0]
    );
    let exported: Vec<String> = lines[1..]
        .iter()
        .map(|line| line.split(',').nth(1).unwrap().replace(&url(""), ""))
        .collect();
    assert_eq!(exported, costliest[..10]);
    assert!(!file.headers.contains_key("link"));
    assert!(
        rig.page("de/guides/g0").await["next_step"]
            .as_str()
            .unwrap()
            .contains("noindex")
    );
    rig.assert_totals("s").await;
}

#[tokio::test]
async fn filters_combine_and_each_cell_of_a_breakdown_is_the_length_of_its_list() {
    let rig = shop().await;
    for (filter, total) in [
        ("cause=crawled_not_indexed,discovered_not_indexed", 8),
        (
            "cause=crawled_not_indexed&cause=discovered_not_indexed&folder=/de/products",
            3,
        ),
        ("status=indexed&segment=/*/products/&q=EN/", 40),
        ("cause=soft_404", 0),
        ("sitemap=0123456789ab", 0),
        (
            &format!(
                "segment=/*/products/&url={}&cause=crawled_not_indexed",
                url("en/products/p0")
            ),
            1,
        ),
        (&format!("url={}&cause=indexed", url("en/products/p0")), 0),
    ] {
        assert_eq!(
            rig.get(&format!("urls?{filter}")).await["total"],
            total,
            "{filter}"
        );
        assert_eq!(
            rig.all(&format!("urls?{filter}")).await.len(),
            total,
            "{filter}"
        );
    }
    for by in ["segment,cause", "status,sitemap", "cause"] {
        let cells = rig.all(&format!("breakdown?by={by}")).await;
        assert_eq!(
            cells
                .iter()
                .map(|cell| cell["urls"].as_u64().unwrap())
                .sum::<u64>(),
            150
        );
        for cell in cells {
            let filter: Vec<String> = by
                .split(',')
                .map(|key| format!("{key}={}", encoded(cell[key].as_str().unwrap())))
                .collect();
            let urls = rig.all(&format!("urls?{}", filter.join("&"))).await;
            let clicks: u64 = urls.iter().map(|url| url["clicks"].as_u64().unwrap()).sum();
            assert_eq!(
                (&cell["urls"], &cell["clicks"]),
                (&json!(urls.len()), &json!(clicks)),
                "{cell}"
            );
        }
    }
    let causes = json!({"indexed": 142, "crawled_not_indexed": 5, "discovered_not_indexed": 3});
    assert_eq!(rig.all("sitemaps").await[0]["by_cause"], causes);
}

#[tokio::test]
async fn a_new_verdict_counts_at_once_and_moves_no_other_url_across_a_cursor() {
    let rig = shop().await;
    let list = "urls?status=indexed&folder=/de/guides/&sort=-clicks&limit=10";
    let first = rig.get(list).await;
    rig.crawl(&["de/guides/g29", "de/guides/g20"], Coverage::Forbidden);
    rig.world()
        .index
        .get_mut(&url("de/guides/g0"))
        .unwrap()
        .has_broken_markup = true;
    rig.check(&["de/guides/g29", "de/guides/g20", "de/guides/g0"])
        .await;

    let second = rig
        .get(&format!(
            "{list}&cursor={}",
            first["next_cursor"].as_str().unwrap()
        ))
        .await;
    assert_eq!(
        (&second["total"], &second["items"][0]["url"]),
        (&json!(28), &json!(url("de/guides/g19")))
    );
    assert_eq!(
        sorted(
            rig.column("urls?cause=forbidden&view=pending_confirmation", "url")
                .await
        ),
        ["de/guides/g20", "de/guides/g29"]
    );
    assert_eq!(
        rig.column("urls?view=rich_results_failing", "url").await,
        ["de/guides/g0"]
    );
    let export = rig
        .send("GET", "export.csv?view=rich_results_failing", json!(null))
        .await
        .text;
    let last_column: Vec<_> = export
        .lines()
        .filter_map(|row| row.rsplit(',').next())
        .collect();
    assert_eq!(last_column, ["rich_results_verdict", "FAIL"]);
    rig.assert_totals("s").await;
}

#[tokio::test]
async fn a_wrong_filter_or_sort_is_told_what_is_accepted() {
    let rig = shop().await;
    for (path, accepted) in [
        ("urls?cause=noindex,thin", "`soft_404`"),
        ("urls?status=gone", "`not_found`"),
        ("urls?segment=products", "\"/*/products/\""),
        ("urls?sort=-size", "last_crawled_at"),
        ("urls?sitemap=sitemap.xml", "a file's id"),
        ("urls?colour=red", "`segment`"),
        ("export.csv?bom=yes", "`true`"),
        ("export.csv?top=0", "from 1"),
        ("breakdown?by=tier", "`sitemap`"),
        ("breakdown?by=cause,cause", "two different"),
        ("breakdown?by=segment,cause,status", "two different"),
        ("snapshots?segment=products", "\"/*/products/\""),
        ("events?kind=fell", "`dropped`"),
        ("events?from=yesterday", "2026-03-02"),
        ("events?from=2026-06-03&to=2026-06-02", "swap"),
        (&format!("urls?q={}", "a".repeat(3000)), "too long"),
    ] {
        let answer = rig.send("GET", path, Value::Null).await;
        assert_eq!(answer.status, 400, "{path}");
        assert!(
            answer.json["detail"].as_str().unwrap().contains(accepted),
            "{path}: {}",
            answer.text
        );
    }
}

#[tokio::test]
async fn logs_are_listed_by_kind_and_day() {
    let rig = shop().await;
    drop_the_german_guides(&rig).await;
    rig.crawl(&["de/guides/g0"], Coverage::Indexed);
    rig.daily_passes(1).await;
    for (path, length) in [
        ("events", 31),
        ("events?kind=recovered", 1),
        ("events?kind=dropped,recovered&from=2026-06-03", 31),
        ("events?from=2026-06-03&to=2026-06-03", 30),
        ("events?kind=dropped&from=2026-06-04", 0),
        ("events?to=2026-06-03T17:00:00Z", 0),
        ("runs?from=2026-06-03&to=2026-06-03", 2),
        ("runs?kind=timer", 0),
    ] {
        assert_eq!(rig.all(path).await.len(), length, "{path}");
    }
    let page = rig.get("events?kind=dropped&limit=20").await;
    let rest = rig
        .get(&format!(
            "events?kind=dropped&cursor={}",
            page["next_cursor"].as_str().unwrap()
        ))
        .await;
    assert_eq!(
        (
            rest["items"].as_array().unwrap().len(),
            &rest["items"][0]["cause"]
        ),
        (10, &json!("noindex"))
    );
}

#[tokio::test]
async fn the_costliest_drops_are_confirmed_first() {
    let rig = shop().await;
    rig.crawl(&numbered("de/guides/g", 30), Coverage::Noindex);
    rig.daily_passes(1).await;
    let costliest: Vec<String> = numbered("de/guides/g", 30).into_iter().rev().collect();
    assert_eq!(rig.column("queue", "url").await, costliest);
}
