//! The demo's migration: Ledgerly has moved its articles to the blog, and one redirect is wrong.

use indexwatch_api::watchlists::{WatchlistItem, WatchlistRequest};
use indexwatch_core::watchlist::Expectation;
use indexwatch_sandbox::{Coverage, Reply, World};

pub const DAY: i64 = 12;
const HOME: &str = "http://ledgerly.example/";
const SENT_HOME: usize = 2;
const DAYS_TO_RECRAWL: usize = 11;

fn old_address(new: &str) -> String {
    new.replace("/blog/", "/articles/")
}

/// `posts` are the new addresses.
pub fn happen(day: i64, posts: &[String], world: &mut World) {
    for (n, new) in posts.iter().enumerate() {
        let old = old_address(new);
        let target = if n == SENT_HOME { HOME } else { new };
        if day == DAY - 1 {
            world.crawl(&old, Coverage::Indexed);
            world.index.entry(old).or_default().daily_clicks = 12 / (n as u32 + 1);
        } else if day == DAY {
            world.answer(&old, Reply::html(301).with("location", target));
        } else if day == DAY + 1 + (n % DAYS_TO_RECRAWL) as i64 {
            world.crawl(&old, Coverage::Redirect);
            world.index.entry(old).or_default().canonical = Some(target.to_owned());
        }
    }
}

pub fn watchlist(posts: &[String]) -> WatchlistRequest {
    let item = |new: &String| WatchlistItem {
        url: old_address(new),
        target: Some(new.clone()),
    };
    WatchlistRequest {
        expect: Expectation::Redirect,
        items: Some(posts.iter().map(item).collect()),
        ..WatchlistRequest::default()
    }
}
