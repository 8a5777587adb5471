//! One JSON object a line. A field named `metric.Name` also becomes a CloudWatch metric, by the embedded format.

use std::fmt;

use indexwatch_jobs::SystemClock;
use serde_json::{Map, Value, json};
use tracing::field::{Field, Visit};
use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};
use tracing_subscriber::registry::LookupSpan;
use tracing_subscriber::util::SubscriberInitExt;

pub fn start(level: Option<String>, namespace: Option<String>) {
    let level: Level = level
        .and_then(|level| level.parse().ok())
        .unwrap_or(Level::INFO);
    // Libraries stay at warnings whatever the level: their debug lines hold request bodies, and so secrets.
    let targets = Targets::new()
        .with_default(Level::WARN)
        .with_target("indexwatch", level.max(Level::INFO));
    let lines = Lines {
        level,
        namespace: namespace.unwrap_or("indexwatch".into()),
    };
    tracing_subscriber::registry()
        .with(lines.with_filter(targets))
        .try_init()
        .ok();
}

#[derive(Clone, Default)]
struct Fields(Map<String, Value>);

impl Visit for Fields {
    fn record_debug(&mut self, field: &Field, value: &dyn fmt::Debug) {
        self.record_str(field, &format!("{value:?}"));
    }

    fn record_str(&mut self, field: &Field, value: &str) {
        self.0.insert(field.name().into(), value.into());
    }

    fn record_i64(&mut self, field: &Field, value: i64) {
        self.0.insert(field.name().into(), value.into());
    }

    fn record_u64(&mut self, field: &Field, value: u64) {
        self.0.insert(field.name().into(), value.into());
    }
}

struct Lines {
    level: Level,
    namespace: String,
}

impl Lines {
    /// Metrics are written at any log level, since an alarm depends on them.
    fn line(&self, level: Level, fields: Fields, unix_millis: i64) -> Option<Value> {
        let mut line = json!({"level": level.as_str()});
        let mut metrics = Vec::new();
        for (name, value) in fields.0 {
            let metric = name.strip_prefix("metric.");
            metrics.extend(metric.map(|name| json!({"Name": name, "Unit": "Count"})));
            line[metric.unwrap_or(&name)] = value;
        }
        if !metrics.is_empty() {
            let directive =
                json!({"Namespace": self.namespace, "Dimensions": [[]], "Metrics": metrics});
            line["_aws"] = json!({"Timestamp": unix_millis, "CloudWatchMetrics": [directive]});
        }
        if level > self.level && metrics.is_empty() {
            return None;
        }
        Some(line)
    }
}

impl<S: Subscriber + for<'a> LookupSpan<'a>> Layer<S> for Lines {
    fn on_new_span(&self, attributes: &Attributes, id: &Id, context: Context<S>) {
        let mut fields = Fields::default();
        attributes.record(&mut fields);
        context
            .span(id)
            .iter()
            .for_each(|span| span.extensions_mut().insert(fields.clone()));
    }

    fn on_record(&self, id: &Id, values: &Record, context: Context<S>) {
        if let Some(span) = context.span(id)
            && let Some(fields) = span.extensions_mut().get_mut::<Fields>()
        {
            values.record(fields);
        }
    }

    fn on_event(&self, event: &Event, context: Context<S>) {
        let mut fields = Fields::default();
        for span in context
            .event_scope(event)
            .into_iter()
            .flat_map(|scope| scope.from_root())
        {
            fields.0.extend(
                span.extensions()
                    .get::<Fields>()
                    .cloned()
                    .unwrap_or_default()
                    .0,
            );
        }
        event.record(&mut fields);
        if let Some(line) = self.line(
            *event.metadata().level(),
            fields,
            SystemClock::precise_now().timestamp_millis(),
        ) {
            println!("{line}");
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_metric_is_written_even_when_its_level_is_not() {
        let lines = Lines {
            level: Level::ERROR,
            namespace: "stack".into(),
        };
        let fields = |name: &str| Fields(Map::from_iter([(name.to_owned(), json!(1))]));
        assert_eq!(lines.line(Level::INFO, fields("count"), 5), None);
        let directive = json!({"Namespace": "stack", "Dimensions": [[]], "Metrics": [{"Name": "Ticks", "Unit": "Count"}]});
        let expected = json!({"level": "INFO", "Ticks": 1, "_aws": {"Timestamp": 5, "CloudWatchMetrics": [directive]}});
        assert_eq!(
            lines.line(Level::INFO, fields("metric.Ticks"), 5),
            Some(expected)
        );
    }
}
