//! A backup is someone's file, so whatever it lets in must be safe for the rules that later read it.

use indexwatch_api::urls::UrlView;
use indexwatch_core::plan::{self, Budget, Candidate, Reason};
use indexwatch_core::quota::{Grant, Ledger, Limits, QuotaPart};
use indexwatch_core::record::UrlRecord;
use indexwatch_core::record::history::timeline;
use indexwatch_core::tally::Tally;
use indexwatch_core::time::{day_number, quota_day};
use indexwatch_jobs::tasks::notify::Alert;
use indexwatch_service::backup::{Record, Writer, records, verify};
use indexwatch_service::queue::explain;
use indexwatch_store::items::AlertItem;
use serde_json::Value;
use strum::VariantArray;

use crate::clock::now;

/// The input is tried as a file, and its lines as records: no fuzzer would guess a checksum.
pub fn backup(bytes: &[u8]) -> bool {
    if let Ok(contents) = verify(bytes) {
        assert_eq!(
            records(bytes, &contents).flatten().count() as u64,
            contents.records
        );
    }
    let values = bytes
        .split(|byte| *byte == b'\n')
        .filter_map(|line| serde_json::from_slice::<Value>(line).ok());
    let accepted: Vec<Record> = values
        .filter_map(|value| Record::read(value).ok())
        .collect();
    let mut file = Vec::new();
    let mut writer = Writer::new(&mut file).unwrap();
    accepted
        .iter()
        .for_each(|record| writer.add(&serde_json::to_value(record).unwrap()).unwrap());
    let written = writer.finish().unwrap();
    assert_eq!(
        verify(file.as_slice()).map(|contents| contents.records),
        Ok(written)
    );
    accepted.into_iter().for_each(put_to_work);
    written > 0
}

fn put_to_work(record: Record) {
    match record {
        Record::Url { record, .. } => schedule(record.value),
        Record::Quota { ledger, .. } => spend(ledger),
        Record::Site {
            settings,
            mut draws,
            ..
        } => {
            indexwatch_core::quota::Limits::paced(
                settings.value.inspection.limits().daily_budget(),
                now(),
            );
            draws.add(day_number(quota_day(now())), "", true);
            draws.estimate(None, day_number(quota_day(now())));
        }
        Record::Sitemap { file, .. } => drop(file.state()),
        Record::Event { event, .. } => drop(Alert::new(
            "s",
            "https://a.example/",
            None,
            vec![AlertItem::Event(event)],
        )),
        _ => {}
    }
}

fn schedule(mut record: UrlRecord) {
    let today = quota_day(now());
    assert!(
        record.offer_key().is_none_or(|key| !key.starts_with("0-")),
        "a key that would not sort"
    );
    Tally::default().count(&record, 1, today);
    let candidates = Vec::from_iter(Candidate::of(&record, 1, Default::default()));
    plan::plan(
        &candidates,
        Budget {
            today,
            daily_budget: 1,
            room: 1,
            traffic_through: 0,
        },
    );
    Reason::VARIANTS
        .iter()
        .for_each(|reason| drop(explain(*reason, &record, now())));
    std::hint::black_box((
        UrlView::new(&record, "", None, None),
        timeline(&record, Vec::new(), Vec::new()),
    ));
    if let Some(verdict) = record.verdict.clone() {
        record.inspected(verdict, now(), record.due_trigger, 0);
    }
    record.failed("no answer", "pass", now());
    assert!(record.due_at().is_some() || !record.is_active());
}

fn spend(restored: Ledger) {
    let mut ledger = Ledger::default();
    let limits = Limits::indexing(200);
    ledger.raise_to(&restored);
    let mut ledger = ledger.at(now());
    let wanted = Grant {
        id: 0,
        part: QuotaPart::Manual,
        units: 10,
        day: ledger.day,
        until: now(),
    };
    assert!(ledger.take(wanted, limits, now()).is_err() || ledger.used() <= limits.daily);
}
