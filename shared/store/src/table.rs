//! DynamoDB's calls, with the retries that the SDK leaves to us: conflicts and unprocessed items.

use aws_sdk_dynamodb::error::{ProvideErrorMetadata, SdkError};
use aws_sdk_dynamodb::operation::transact_write_items::TransactWriteItemsError;
use aws_sdk_dynamodb::types::{
    Delete, DeleteRequest, KeysAndAttributes, Put, PutRequest, TransactWriteItem, Update,
    WriteRequest,
};

use crate::item::{Action, Guard, Item, key_item, number, string, text};
use crate::notebook::Notebook;
use crate::retries::Retries;
use crate::schema::Index;
use crate::{Error, Range, Result, Write, revision};

pub(crate) const MAX_ACTIONS: usize = 100;

impl Guard {
    fn parts(&self) -> (Option<String>, Option<Item>) {
        match self {
            Guard::None => (None, None),
            Guard::Absent => (Some("attribute_not_exists(pk)".into()), None),
            Guard::Unrevised => (Some("attribute_not_exists(rev)".into()), None),
            Guard::Revision(revision) => (
                Some("rev = :rev".into()),
                Some([(":rev".into(), string(revision))].into()),
            ),
        }
    }
}

fn failed<E: ProvideErrorMetadata + std::error::Error + 'static, R: std::fmt::Debug>(
    error: SdkError<E, R>,
) -> Error {
    if let Some(code) = error.code() {
        return Error::Service(format!("{code}: {}", error.message().unwrap_or_default()));
    }
    let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |error| {
        error.source()
    });
    Error::Service(
        causes
            .map(ToString::to_string)
            .collect::<Vec<_>>()
            .join(": "),
    )
}

fn unbuildable(error: aws_sdk_dynamodb::error::BuildError) -> Error {
    Error::Service(error.to_string())
}

enum Attempt {
    Done,
    GuardFailed,
    Conflict,
}

fn judge<T, E: ProvideErrorMetadata + std::error::Error + 'static, R: std::fmt::Debug>(
    result: std::result::Result<T, SdkError<E, R>>,
) -> Result<Attempt> {
    match result {
        Ok(_) => Ok(Attempt::Done),
        Err(error) => match error.code() {
            Some("ConditionalCheckFailedException") => Ok(Attempt::GuardFailed),
            Some("TransactionConflictException" | "TransactionInProgressException") => {
                Ok(Attempt::Conflict)
            }
            _ => Err(failed(error)),
        },
    }
}

#[derive(Clone)]
pub struct Store {
    client: aws_sdk_dynamodb::Client,
    table: String,
    pub(crate) unreadable: Notebook,
}

impl Store {
    pub fn new(client: aws_sdk_dynamodb::Client, table: impl Into<String>) -> Self {
        Self {
            client,
            table: table.into(),
            unreadable: Notebook::default(),
        }
    }

    /// The same table, with no unreadable item noted yet.
    pub fn with_own_notebook(&self) -> Store {
        Store {
            unreadable: Notebook::default(),
            ..self.clone()
        }
    }

    pub(crate) async fn get_item(&self, key: Item) -> Result<Option<Item>> {
        let request = self
            .client
            .get_item()
            .table_name(&self.table)
            .set_key(Some(key))
            .consistent_read(true);
        Ok(Box::pin(request.send()).await.map_err(failed)?.item)
    }

    /// In no particular order. The keys must be distinct.
    pub(crate) async fn get_items(&self, mut keys: Vec<Item>) -> Result<Vec<Item>> {
        let mut items = Vec::new();
        let mut retries = Retries::new();
        while !keys.is_empty() {
            let batch = keys.split_off(keys.len().saturating_sub(100));
            let batch = KeysAndAttributes::builder()
                .set_keys(Some(batch))
                .consistent_read(true)
                .build()
                .map_err(unbuildable)?;
            let reply = Box::pin(
                self.client
                    .batch_get_item()
                    .request_items(&self.table, batch)
                    .send(),
            )
            .await
            .map_err(failed)?;
            items.extend(
                reply
                    .responses
                    .into_iter()
                    .flatten()
                    .flat_map(|(_, items)| items),
            );
            let before = keys.len();
            keys.extend(
                reply
                    .unprocessed_keys
                    .into_iter()
                    .flatten()
                    .flat_map(|(_, left)| left.keys),
            );
            if keys.len() > before {
                retries.wait().await?;
            } else {
                retries = Retries::new();
            }
        }
        Ok(items)
    }

    /// Up to `range.limit` items, and whether more may follow.
    pub(crate) async fn query_items(
        &self,
        index: Option<Index>,
        pk: &str,
        range: &Range,
    ) -> Result<(Vec<Item>, bool)> {
        let (pk_name, sk_name) = index.map_or(("pk", "sk"), |index| (index.pk, index.sk));
        let mut low = range.prefix.clone();
        let mut high = format!("{}\u{10ffff}", range.prefix);
        if let Some(lowest) = &range.lowest {
            low = low.max(lowest.clone());
        }
        if let Some(highest) = &range.highest {
            high = high.min(highest.clone());
        }
        match (&range.after, range.backwards) {
            (Some(after), false) => low = low.max(after.clone()),
            (Some(after), true) => high = high.min(after.clone()),
            (None, _) => {}
        }
        if low > high || high.is_empty() {
            return Ok((Vec::new(), false));
        }
        let mut request = self
            .client
            .query()
            .table_name(&self.table)
            .expression_attribute_values(":pk", string(pk));
        request = request.expression_attribute_values(":high", string(high));
        request = match low.as_str() {
            "" => {
                request.key_condition_expression(format!("{pk_name} = :pk AND {sk_name} <= :high"))
            }
            _ => request
                .key_condition_expression(format!(
                    "{pk_name} = :pk AND {sk_name} BETWEEN :low AND :high"
                ))
                .expression_attribute_values(":low", string(low)),
        };
        request = request
            .set_index_name(index.map(|index| index.name.to_owned()))
            .consistent_read(index.is_none());
        request = request.scan_index_forward(!range.backwards);
        let mut items = Vec::new();
        let mut start = None;
        loop {
            // Two extra: the bound itself may come back, and one more shows whether the list goes on.
            let wanted = (range.limit - items.len()).saturating_add(2).min(1002);
            let reply = Box::pin(
                request
                    .clone()
                    .limit(wanted as i32)
                    .set_exclusive_start_key(start)
                    .send(),
            )
            .await
            .map_err(failed)?;
            items.extend(
                reply
                    .items
                    .into_iter()
                    .flatten()
                    .filter(|item| Some(text(item, sk_name)) != range.after.as_deref()),
            );
            start = reply.last_evaluated_key;
            if items.len() > range.limit || start.is_none() {
                let more = items.len() > range.limit;
                items.truncate(range.limit);
                return Ok((items, more));
            }
        }
    }

    /// Makes all of the writes or none. False if a guard failed because someone else wrote first.
    pub async fn commit(&self, writes: &[Write]) -> Result<bool> {
        let mut retries = Retries::new();
        loop {
            let attempt = match writes {
                [] => Attempt::Done,
                // A transaction costs twice as much.
                [Write(Action::Put(item, guard))] => self.put_item(item, guard).await?,
                _ => self.transact(writes).await?,
            };
            match attempt {
                Attempt::Done => return Ok(true),
                Attempt::GuardFailed => return self.landed_after_all(writes).await,
                Attempt::Conflict => retries.wait().await?,
            }
        }
    }

    /// The SDK repeats a write whose reply was lost, and the repeat then fails its own guard. Each document that
    /// is put has a new random revision, so finding that revision in the item, even as an earlier one, proves that the writes landed.
    async fn landed_after_all(&self, writes: &[Write]) -> Result<bool> {
        let documents = writes.iter().filter_map(|Write(action)| match action {
            Action::Put(item, guard) if revision::is_revised(item) => Some((item, guard)),
            _ => None,
        });
        // Anyone may have written over an unguarded document since, so a guarded one is the better proof.
        let Some((written, _)) = documents.max_by_key(|(_, guard)| !matches!(guard, Guard::None))
        else {
            return Ok(false);
        };
        let stored = self
            .get_item(key_item(text(written, "pk"), text(written, "sk")))
            .await?;
        Ok(stored.is_some_and(|stored| revision::descends_from(&stored, written)))
    }

    async fn put_item(&self, item: &Item, guard: &Guard) -> Result<Attempt> {
        let (condition, values) = guard.parts();
        let request = self
            .client
            .put_item()
            .table_name(&self.table)
            .set_item(Some(item.clone()))
            .set_condition_expression(condition)
            .set_expression_attribute_values(values);
        judge(Box::pin(request.send()).await)
    }

    async fn transact(&self, writes: &[Write]) -> Result<Attempt> {
        let actions = writes
            .iter()
            .map(|write| self.transaction_item(write.0.clone()).map_err(unbuildable))
            .collect::<Result<_>>()?;
        let result = Box::pin(
            self.client
                .transact_write_items()
                .set_transact_items(Some(actions))
                .send(),
        )
        .await;
        let cancelled = result.as_ref().err().and_then(SdkError::as_service_error);
        if let Some(TransactWriteItemsError::TransactionCanceledException(cancelled)) = cancelled {
            let any = |codes: &[&str]| {
                cancelled
                    .cancellation_reasons()
                    .iter()
                    .any(|it| codes.contains(&it.code().unwrap_or("")))
            };
            if any(&["ConditionalCheckFailed"]) {
                return Ok(Attempt::GuardFailed);
            }
            if any(&[
                "TransactionConflict",
                "ThrottlingError",
                "ProvisionedThroughputExceeded",
            ]) {
                return Ok(Attempt::Conflict);
            }
        }
        judge(result)
    }

    fn transaction_item(
        &self,
        action: Action,
    ) -> std::result::Result<TransactWriteItem, aws_sdk_dynamodb::error::BuildError> {
        let builder = TransactWriteItem::builder();
        let builder = match action {
            Action::Put(item, guard) => {
                let (condition, values) = guard.parts();
                let put = Put::builder().table_name(&self.table).set_item(Some(item));
                builder.put(
                    put.set_condition_expression(condition)
                        .set_expression_attribute_values(values)
                        .build()?,
                )
            }
            Action::Delete(key, guard) => {
                let (condition, values) = guard.parts();
                let delete = Delete::builder().table_name(&self.table).set_key(Some(key));
                builder.delete(
                    delete
                        .set_condition_expression(condition)
                        .set_expression_attribute_values(values)
                        .build()?,
                )
            }
            Action::Count { key, add, clear } => {
                let mut update = Update::builder().table_name(&self.table).set_key(Some(key));
                for (place, (name, amount)) in add.iter().chain(&clear).enumerate() {
                    update = update.expression_attribute_names(format!("#{place}"), name);
                    update =
                        update.expression_attribute_values(format!(":{place}"), number(amount));
                }
                let added: Vec<_> = (0..add.len())
                    .map(|place| format!("#{place} :{place}"))
                    .collect();
                let mut expression = format!("ADD {}", added.join(", "));
                if !clear.is_empty() {
                    let places = add.len()..add.len() + clear.len();
                    let guards: Vec<_> = places
                        .clone()
                        .map(|place| format!("#{place} = :{place}"))
                        .collect();
                    expression += &format!(
                        " REMOVE {}",
                        places
                            .map(|place| format!("#{place}"))
                            .collect::<Vec<_>>()
                            .join(", ")
                    );
                    update = update.condition_expression(guards.join(" AND "));
                }
                builder.update(update.update_expression(expression).build()?)
            }
        };
        Ok(builder.build())
    }

    /// Puts and deletes items, without guards and not atomically, at half a transaction's price.
    pub async fn write_all(&self, mut writes: Vec<Write>) -> Result<()> {
        // One repeated key would have DynamoDB reject its whole batch.
        let mut seen = std::collections::HashSet::new();
        writes.retain(
            |Write(
                Action::Put(item, _) | Action::Delete(item, _) | Action::Count { key: item, .. },
            )| {
                seen.insert((text(item, "pk").to_owned(), text(item, "sk").to_owned()))
            },
        );
        let request = |write: Write| match write.0 {
            Action::Put(item, Guard::None) => Ok(WriteRequest::builder()
                .put_request(
                    PutRequest::builder()
                        .set_item(Some(item))
                        .build()
                        .map_err(unbuildable)?,
                )
                .build()),
            Action::Delete(key, Guard::None) => Ok(WriteRequest::builder()
                .delete_request(
                    DeleteRequest::builder()
                        .set_key(Some(key))
                        .build()
                        .map_err(unbuildable)?,
                )
                .build()),
            _ => Err(Error::Service("a guarded write needs a transaction".into())),
        };
        let mut requests = writes
            .into_iter()
            .map(request)
            .collect::<Result<Vec<_>>>()?;
        let mut retries = Retries::new();
        while !requests.is_empty() {
            let batch = requests.split_off(requests.len().saturating_sub(25));
            let reply = Box::pin(
                self.client
                    .batch_write_item()
                    .request_items(&self.table, batch)
                    .send(),
            )
            .await
            .map_err(failed)?;
            let before = requests.len();
            requests.extend(
                reply
                    .unprocessed_items
                    .into_iter()
                    .flatten()
                    .flat_map(|(_, left)| left),
            );
            if requests.len() > before {
                retries.wait().await?;
            } else {
                retries = Retries::new();
            }
        }
        Ok(())
    }
}
