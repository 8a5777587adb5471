//! The real binary, a real data folder and the real clock, against the sandbox.

#![expect(
    clippy::disallowed_methods,
    reason = "the binary runs on the real clock, so its sandbox must"
)]

mod audit;
mod crashes;
mod data;
mod main_job;
mod released;
mod tls;
mod watchlists;

use std::process::Stdio;

use indexwatch_sandbox::{Coverage, Sandbox, Service, site};
use serde_json::Value;
use tempfile::TempDir;
use tokio::process::Command;

struct Machine {
    sandbox: Sandbox,
    origin: String,
    home: TempDir,
    key: Value,
}

struct Ran {
    code: i32,
    out: String,
    err: String,
    json: Value,
}

impl Machine {
    /// A site with so many indexed pages, and its key in key.json.
    async fn with_pages(pages: usize) -> Machine {
        let sandbox = Sandbox::start(chrono::Utc::now).await.unwrap();
        let origin = format!("http://{}/", sandbox.web_server().await.unwrap());
        let home = tempfile::tempdir().unwrap();
        let key = sandbox.world().add_account("monitor", "project");
        sandbox.world().grant(&key, &origin, "siteFullUser");
        sandbox.world().inspections_a_minute = usize::MAX;
        std::fs::write(home.path().join("key.json"), key.to_string()).unwrap();
        let machine = Machine {
            sandbox,
            origin,
            home,
            key,
        };
        machine.list(0..pages);
        machine
    }

    fn list(&self, pages: std::ops::Range<usize>) {
        let mut world = self.sandbox.world();
        let urls = pages.map(|n| format!("{}p{n}", self.origin));
        urls.clone()
            .for_each(|url| world.crawl(&url, Coverage::Indexed));
        world.serve(
            &format!("{}sitemap.xml", self.origin),
            site::urlset(urls.map(|url| (url, "2026-01-01"))),
        );
    }

    /// `line` is split at spaces, and `ORIGIN` in it stands for the site's address.
    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_indexwatch"));
        command
            .args(line.replace("ORIGIN", &self.origin).split(' '))
            .current_dir(self.home.path())
            .kill_on_drop(true);
        command
            .env_clear()
            .envs(self.sandbox.variables())
            .env("INDEXWATCH_DATA", "data")
            .env("INDEXWATCH_ALLOW_PRIVATE_HOSTS", "1");
        command
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    async fn run(&self, line: &str) -> Ran {
        finish(&mut self.command(line)).await
    }

    async fn ok(&self, line: &str) -> Value {
        let ran = self.run(&format!("{line} --json")).await;
        assert_eq!(ran.code, 0, "{line}: {}{}", ran.out, ran.err);
        ran.json
    }

    /// Adds the site as "s", without the per-minute limit.
    async fn add(&self, settings: &str) {
        self.ok("credential add key key.json").await;
        self.ok(format!(
            "site add ORIGIN --id s --credential key inspection.per_minute=100000 {settings}"
        )
        .trim_end())
            .await;
    }

    fn inspected(&self) -> Vec<String> {
        self.sandbox
            .world()
            .calls_to(Service::Inspect)
            .into_iter()
            .map(|call| call.url)
            .collect()
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::write(self.home.path().join(name), content).unwrap();
    }
}

async fn finish(command: &mut Command) -> Ran {
    let output = command.output().await.unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Ran {
        code: output.status.code().unwrap(),
        json: serde_json::from_str(&out).unwrap_or_default(),
        out,
        err,
    }
}
