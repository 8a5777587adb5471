//! Each sample event through its handler, and the SQS adapter against replies that partly fail.

use std::sync::{Arc, Mutex};

use aws_smithy_runtime_api::client::http::{
    HttpConnector, HttpConnectorFuture, SharedHttpConnector, http_client_fn,
};
use aws_smithy_runtime_api::client::orchestrator::{HttpRequest, HttpResponse};
use indexwatch_core::work::TaskKind;
use indexwatch_jobs::schedule::Duty;
use indexwatch_jobs::{Job, Message, Queue};
use indexwatch_store::items::{Check, FanOut, Lease, TaskState};
use indexwatch_tests::Rig;
use serde_json::{Value, json};
use strum::VariantArray;
use tower::ServiceExt;

const EVENTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../events");

fn event(name: &str) -> Value {
    serde_json::from_slice(&std::fs::read(format!("{EVENTS}/{name}")).unwrap()).unwrap()
}

async fn example() -> Rig {
    let rig = Rig::new().await;
    rig.indexed_pages("", 2);
    rig.add(json!({"id": "example-com"})).await;
    rig
}

#[tokio::test]
async fn each_sqs_event_takes_up_the_lease_that_it_names() {
    let names = std::fs::read_dir(EVENTS)
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let names: Vec<String> = names.filter(|name| name.ends_with("-sqs.json")).collect();
    assert_eq!(names.len(), indexwatch_jobs::Lane::VARIANTS.len());
    for name in names {
        let rig = example().await;
        let context = rig.host.context();
        let message = Message::parse(event(&name)["Records"][0]["body"].as_str().unwrap()).unwrap();
        assert_eq!(format!("{}-sqs.json", message.lane()), name);
        let keys = context.site("example-com").await.unwrap().unwrap().keys();
        let lease = |token: &String| {
            Some(Lease {
                token: token.clone(),
                holder: "test".into(),
                until: context.deadline,
                claimed: false,
            })
        };
        let offer = match &message.job {
            Job::Task { kind, token } => keys.tasks().key(kind).put(&TaskState {
                lease: lease(token),
                ..TaskState::default()
            }),
            Job::File { token, batch, .. } => {
                let fan_out = Some(FanOut {
                    refresh: "r".into(),
                    batch: *batch,
                    pending: 1,
                    seconds_lost: 0,
                });
                keys.tasks().key(TaskKind::Refresh).put(&TaskState {
                    lease: lease(token),
                    fan_out,
                    ..TaskState::default()
                })
            }
            Job::Check { id, token } => keys.checks().key(id).put(&Check {
                id: id.clone(),
                requested_at: context.now(),
                finished_at: None,
                lease: lease(token),
                urls: vec![],
            }),
        };
        context.store.commit(&[offer]).await.unwrap();
        assert_eq!(
            indexwatch_aws::handle(&context, None, event(&name))
                .await
                .unwrap(),
            json!({"batchItemFailures": []}),
            "{name}"
        );
        let tasks = context
            .store
            .values(&keys.tasks(), indexwatch_store::Range::all())
            .await
            .unwrap()
            .into_iter()
            .map(|it| it.finished_at);
        let checks = context
            .store
            .values(&keys.checks(), indexwatch_store::Range::all())
            .await
            .unwrap()
            .into_iter()
            .map(|it| it.finished_at);
        assert_eq!(
            tasks.chain(checks).collect::<Vec<_>>(),
            [Some(context.now())],
            "{name}"
        );
    }
}

#[tokio::test]
async fn the_schedules_start_the_work_and_the_http_event_is_answered() {
    let rig = example().await;
    for (name, duty, inspected) in [
        ("ingest-schedule.json", Duty::Ingest, 2),
        ("dispatch-schedule.json", Duty::Dispatch, 0),
    ] {
        indexwatch_aws::handle(&rig.host.context(), Some(duty), event(name))
            .await
            .unwrap();
        assert!(!rig.host.queue.messages().is_empty(), "{name}");
        rig.host.drain().await.unwrap();
        assert_eq!(
            rig.asked(indexwatch_sandbox::Service::Inspect).len(),
            inspected
        );
        rig.host.clock.advance(chrono::TimeDelta::days(1));
    }
    let reply = rig
        .router
        .clone()
        .oneshot(lambda_http::request::from_str(&event("api-http.json").to_string()).unwrap())
        .await
        .unwrap();
    let body: Value = serde_json::from_slice(
        &axum::body::to_bytes(reply.into_body(), usize::MAX)
            .await
            .unwrap(),
    )
    .unwrap();
    assert_eq!(body["items"][0]["id"], "example-com");
}

#[tokio::test]
async fn a_malformed_or_newer_message_fails_alone() {
    let good = event("notify-sqs.json")["Records"][0].take();
    let newer = good["body"].as_str().unwrap().replacen('1', "2", 1);
    let batch = json!({"Records": [{"messageId": "bad", "body": "{"}, good, {"messageId": "newer", "body": newer}]});
    let reply = indexwatch_aws::handle(&example().await.host.context(), None, batch)
        .await
        .unwrap();
    assert_eq!(
        reply,
        json!({"batchItemFailures": [{"itemIdentifier": "bad"}, {"itemIdentifier": "newer"}]})
    );
}

/// Fails entry "1" of the first batch, and keeps the ids of every batch.
#[derive(Clone, Debug, Default)]
struct FlakySqs(Arc<Mutex<Vec<String>>>);

impl HttpConnector for FlakySqs {
    fn call(&self, request: HttpRequest) -> HttpConnectorFuture {
        let body = serde_json::from_slice::<Value>(request.body().bytes().unwrap()).unwrap();
        let mut batches = self.0.lock().unwrap();
        let failed = if batches.is_empty() {
            json!([{"Id": "1", "SenderFault": false, "Code": "InternalError"}])
        } else {
            json!([])
        };
        batches.push(
            body["Entries"]
                .as_array()
                .unwrap()
                .iter()
                .map(|entry| entry["Id"].as_str().unwrap())
                .collect(),
        );
        HttpConnectorFuture::ready(Ok(HttpResponse::new(
            200.try_into().unwrap(),
            json!({"Successful": [], "Failed": failed})
                .to_string()
                .into(),
        )))
    }
}

#[tokio::test]
async fn entries_that_sqs_fails_inside_a_200_are_sent_again() {
    let flaky = FlakySqs::default();
    let connector = SharedHttpConnector::new(flaky.clone());
    let config = aws_sdk_sqs::Config::builder()
        .behavior_version_latest()
        .region(aws_sdk_sqs::config::Region::new("local"))
        .endpoint_url("http://127.0.0.1");
    let client = aws_sdk_sqs::Client::from_conf(
        config
            .allow_no_auth()
            .http_client(http_client_fn(move |_, _| connector.clone()))
            .build(),
    );
    let message = Message::new(
        "s",
        Job::Task {
            kind: TaskKind::Plan,
            token: "t".into(),
        },
    );
    indexwatch_aws::Sqs::new(client, |_| Some("http://127.0.0.1/queue".into()))
        .send(vec![message; 12])
        .await
        .unwrap();
    assert_eq!(*flaky.0.lock().unwrap(), ["0123456789", "1", "01"]);
}
