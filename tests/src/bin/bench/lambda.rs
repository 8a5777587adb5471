//! Runs function binaries against stand-ins for Lambda's runtime API, DynamoDB, SQS and Secrets Manager.

use std::collections::{HashMap, VecDeque};
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use axum::Router;
use axum::body::Bytes;
use axum::extract::{self, DefaultBodyLimit};
use axum::http::{HeaderMap, StatusCode};
use axum::routing::{get, post};
use indexwatch_jobs::{Lane, Message};
use indexwatch_local::table::{Reply, Table, refusal};
use indexwatch_tests::TOKEN;
use serde_json::{Value, json};
use strum::VariantArray;
use tokio::process::{Child, Command};
use tokio::sync::mpsc;

async fn serve(router: Router) -> String {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap().to_string();
    let listener =
        axum::serve::ListenerExt::tap_io(listener, |stream| stream.set_nodelay(true).unwrap());
    tokio::spawn(async { axum::serve(listener, router.layer(DefaultBodyLimit::disable())).await });
    address
}

pub struct Aws {
    table: Table,
    pub queue: Mutex<VecDeque<Message>>,
    secrets: Mutex<HashMap<String, String>>,
}

impl Aws {
    /// Also returns the environment that points a function at it.
    pub async fn start() -> (Arc<Aws>, Vec<(String, String)>) {
        let secrets = Mutex::new([("admin".to_owned(), TOKEN.to_owned())].into());
        let aws = Arc::new(Aws {
            table: Table::in_memory().unwrap(),
            queue: Mutex::default(),
            secrets,
        });
        let served = aws.clone();
        let answer = async move |headers: HeaderMap, body: Bytes| {
            let (status, body) = served.answer(headers["x-amz-target"].to_str().unwrap(), &body);
            (StatusCode::from_u16(status).unwrap(), body)
        };
        let endpoint = format!("http://{}", serve(Router::new().fallback(answer)).await);
        let fixed = [
            ("AWS_ENDPOINT_URL", endpoint.as_str()),
            ("AWS_EC2_METADATA_DISABLED", "true"),
            ("AWS_ACCESS_KEY_ID", "test"),
            ("AWS_SECRET_ACCESS_KEY", "test"),
            ("AWS_REGION", "us-east-1"),
            ("AWS_CONFIG_FILE", "/dev/null"),
            ("AWS_SHARED_CREDENTIALS_FILE", "/dev/null"),
            ("AWS_LAMBDA_FUNCTION_NAME", "bench"),
            ("AWS_LAMBDA_FUNCTION_MEMORY_SIZE", "128"),
            ("AWS_LAMBDA_FUNCTION_VERSION", "1"),
            ("INDEXWATCH_TABLE", "indexwatch"),
            ("INDEXWATCH_SECRET_PREFIX", "credentials/"),
            ("INDEXWATCH_ADMIN_SECRET", "admin"),
            ("INDEXWATCH_ALLOW_PRIVATE_HOSTS", "1"),
        ];
        let queue = |lane: &Lane| {
            (
                format!("INDEXWATCH_QUEUE_{}", lane.into_str().to_uppercase()),
                format!("{endpoint}/{lane}"),
            )
        };
        let fixed = fixed
            .into_iter()
            .map(|(name, value)| (name.to_owned(), value.to_owned()));
        (aws, fixed.chain(Lane::VARIANTS.iter().map(queue)).collect())
    }

    fn answer(&self, target: &str, body: &[u8]) -> Reply {
        let request = || serde_json::from_slice::<Value>(body).unwrap();
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        let reply = match target.rsplit('.').next().unwrap() {
            "SendMessageBatch" => {
                for entry in request()["Entries"].as_array().unwrap() {
                    self.queue
                        .lock()
                        .unwrap()
                        .push_back(Message::parse(&text(&entry["MessageBody"])).unwrap());
                }
                json!({"Successful": [], "Failed": []})
            }
            "PutSecretValue" => {
                self.secrets.lock().unwrap().insert(
                    text(&request()["SecretId"]),
                    text(&request()["SecretString"]),
                );
                json!({})
            }
            "GetSecretValue" => match self
                .secrets
                .lock()
                .unwrap()
                .get(&text(&request()["SecretId"]))
            {
                Some(secret) => json!({"SecretString": secret}),
                None => return refusal("ResourceNotFoundException", "no such secret"),
            },
            operation => return self.table.call(operation, body),
        };
        (200, reply.to_string().into_bytes())
    }
}

/// One running instance of a function.
pub struct Function {
    process: Child,
    pub started: Instant,
    events: mpsc::Sender<Value>,
    /// Each is `response` or `error`, with its body.
    answers: mpsc::Receiver<(String, Bytes)>,
}

impl Function {
    pub async fn start(binary: &Path, environment: &[(String, String)]) -> Function {
        let (events, waiting) = mpsc::channel::<Value>(1);
        let (answered, answers) = mpsc::channel(1);
        let waiting = Arc::new(tokio::sync::Mutex::new(waiting));
        let next = async move || {
            let event = waiting.lock().await.recv().await.unwrap_or_default();
            let deadline = (chrono::Utc::now().timestamp_millis() + 900_000).to_string();
            let named = [
                ("lambda-runtime-aws-request-id", "1"),
                ("lambda-runtime-invoked-function-arn", "arn"),
            ];
            (
                named,
                [("lambda-runtime-deadline-ms", deadline)],
                event.to_string(),
            )
        };
        let finish = async move |extract::Path(outcome): extract::Path<String>, body: Bytes| {
            answered.send((outcome, body)).await.ok();
            StatusCode::ACCEPTED
        };
        let router = Router::new()
            .route("/2018-06-01/runtime/invocation/next", get(next))
            .route("/2018-06-01/runtime/invocation/1/{outcome}", post(finish));
        let mut command = Command::new(binary);
        command
            .env_clear()
            .envs(environment.to_vec())
            .env("AWS_LAMBDA_RUNTIME_API", serve(router).await);
        let started = Instant::now();
        let process = command
            .stdout(std::process::Stdio::null())
            .kill_on_drop(true)
            .spawn()
            .unwrap();
        Function {
            process,
            started,
            events,
            answers,
        }
    }

    pub async fn invoke(&mut self, event: Value) -> Value {
        self.events.send(event).await.unwrap();
        let (outcome, body) = tokio::select! {
            answer = self.answers.recv() => answer.unwrap(),
            status = self.process.wait() => panic!("the function ended: {status:?}"),
        };
        assert_eq!(outcome, "response", "{body:?}");
        serde_json::from_slice(&body).unwrap()
    }

    /// Through API Gateway. Returns the reply's body.
    pub async fn request(&mut self, method: &str, target: &str, body: Value) -> String {
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let event = json!({
            "version": "2.0", "routeKey": "$default", "rawPath": path, "rawQueryString": query,
            "headers": {"host": "api.test", "authorization": format!("Bearer {TOKEN}")},
            "requestContext": {"stage": "$default", "timeEpoch": 0, "http": {"method": method, "path": path}},
            "body": (!body.is_null()).then(|| body.to_string()),
        });
        let mut reply = self.invoke(event.clone()).await;
        // As the command does, while a large catalogue is still being read.
        for _ in 0..5 {
            if reply["statusCode"] == 503 {
                reply = self.invoke(event.clone()).await;
            }
        }
        assert!(
            reply["statusCode"].as_u64().unwrap() < 300,
            "{method} {target}: {reply}"
        );
        reply["body"].as_str().unwrap_or_default().to_owned()
    }

    pub fn peak_megabytes(&self) -> u64 {
        let status =
            std::fs::read_to_string(format!("/proc/{}/status", self.process.id().unwrap()))
                .unwrap();
        let kilobytes = status
            .lines()
            .find_map(|line| line.strip_prefix("VmHWM:")?.split_whitespace().next());
        kilobytes.unwrap().parse::<u64>().unwrap().div_ceil(1024)
    }
}
