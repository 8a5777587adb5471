use indexwatch_sandbox::site;
use serde_json::json;

use crate::Machine;

#[tokio::test]
async fn each_fault_of_a_page_is_found_and_only_what_stops_indexing_fails() {
    let machine = Machine::with_pages(1).await;
    let at = |path: &str| format!("{}{path}", machine.origin);
    let sound = site::page(&at("p0"), "A page", "Article");
    ["", "cover.png"].into_iter().for_each(|path| machine.sandbox.world().serve(&at(path), "x").etag = false);
    let audit = async || {
        let ran = machine.run("audit ORIGINp0 --json").await;
        let faults = ran.json["checks"].as_array().unwrap().iter().filter(|check| check["result"] != "pass");
        let mut faults: Vec<_> = faults
            .map(|check| format!("{} {}", check["id"].as_str().unwrap(), check["result"].as_str().unwrap()))
            .collect();
        faults.dedup();
        (faults.join(", "), ran.code, ran.json["indexable"].clone())
    };
    for (old, new, fault) in [
        ("", "", ""),
        ("<head>", "<head><meta name=googlebot content='NoIndex'>", "noindex fail"),
        ("p0\">", "other\">", "canonical fail"),
        ("</title>", &format!("{}</title>", " long".repeat(20)), "title warn"),
        ("\"description\"", "\"summary\"", "description warn"),
        ("</h1>", "</h1><h1>Two</h1>", "h1 warn"),
        ("\"Article\"", "Article", "json_ld warn"),
        ("</h1>", "</h1><h2>FAQ</h2>", "json_ld warn"),
        ("datetime=\"2026", "datetime=\"2024", "json_ld warn"),
        ("cover.png", "missing.png", "og_image warn"),
        ("<p>", "<p hidden><script>", "text warn"),
        ("Home</a>", "</a><a href=/cdn-cgi/x></a><a href=gone></a>", "links warn"),
    ] {
        machine.sandbox.world().serve(&at("p0"), sound.replacen(old, new, 1));
        let fails = fault.ends_with("fail");
        assert_eq!(audit().await, (fault.into(), i32::from(fails), json!(!fails)), "{new}");
    }
    machine.sandbox.world().serve(&at("p0"), sound).refuses = Some("Googlebot".into());
    assert_eq!(audit().await, ("status inconclusive".into(), 0, json!(null)));
    machine.sandbox.world().resources.get_mut(&at("p0")).unwrap().refuses = None;
    machine.sandbox.world().serve(&at("robots.txt"), "User-agent: OAI-SearchBot\nDisallow: /p");
    machine.sandbox.world().serve(&at("llms.txt"), "# Site\n- [Another](/p00.md)");
    machine.list(1..2);
    assert_eq!(audit().await, ("robots fail, sitemap warn, llms_txt warn".into(), 1, json!(true)));
}
