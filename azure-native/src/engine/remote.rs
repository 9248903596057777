//! Single reads and writes of a resource, wherever its type keeps it.

use tokio::sync::Semaphore;

use super::failure::Failure;
use crate::arm::{ArmError, Client, Driver, Drivers, Started, Write};
use crate::model::{ApiVersion, MAX_DEPTH, PropertyPath, ResourceId, Value};
use crate::rules::{self, is_read_by_list};

/// More requests at once would only wait for ARM's budget, each on a connection of its own.
pub(super) const IN_FLIGHT: usize = 64;

pub(super) struct Remote<'a> {
    pub(super) client: &'a Client,
    drivers: Drivers,
    reads: Semaphore,
}

/// State can hold no deeper body.
pub(super) fn checked(body: serde_json::Value) -> Result<Value, Failure> {
    let body = Value::from(body);
    if body.is_deeper_than(MAX_DEPTH + 16) {
        return Err(Failure::new(format!("Azure's answer nests far more than {MAX_DEPTH} levels deep")));
    }
    Ok(body)
}

fn identified(items: Vec<serde_json::Value>) -> Vec<(ResourceId, Value)> {
    let with_id =
        |item: serde_json::Value| Some((ResourceId::parse(item.get("id")?.as_str()?).ok()?, checked(item).ok()?));
    items.into_iter().filter_map(with_id).collect()
}

impl<'a> Remote<'a> {
    pub(super) fn new(client: &'a Client) -> Self {
        Self { client, drivers: Drivers::new(client), reads: Semaphore::new(IN_FLIGHT) }
    }

    /// Waits for a turn before it builds the request, so that thousands of waiting reads stay small.
    async fn in_turn<F: Future>(&self, request: impl FnOnce() -> F) -> F::Output {
        let _turn = self.reads.acquire().await;
        Box::pin(request()).await
    }

    /// The live body, or `None` if there is no such resource. `declared` tells which parts are needed.
    pub(super) async fn get(
        &self,
        id: &ResourceId,
        version: &ApiVersion,
        declared: &Value,
    ) -> Result<Option<Value>, Failure> {
        if is_read_by_list(id) {
            return match self.action(id, "list", version, &Value::Null).await {
                Err(Failure::Azure(error)) if error.is_not_found() => Ok(None),
                read => read.map(Some),
            };
        }
        match self.in_turn(|| self.drivers.get(id, version)).await? {
            Some(body) => self.with_separate_parts(id, version, declared, checked(body)?).await.map(Some),
            None => Ok(None),
        }
    }

    pub(super) async fn get_after_write(
        &self,
        id: &ResourceId,
        version: &ApiVersion,
        declared: &Value,
    ) -> Result<Value, Failure> {
        if is_read_by_list(id) {
            return self.action(id, "list", version, &Value::Null).await;
        }
        let body = self.in_turn(|| self.drivers.get_after_write(id, version)).await?;
        self.with_separate_parts(id, version, declared, checked(body)?).await
    }

    async fn with_separate_parts(
        &self,
        id: &ResourceId,
        version: &ApiVersion,
        declared: &Value,
        mut body: Value,
    ) -> Result<Value, Failure> {
        for part in rules::of(&id.arm_type()).separate_reads.iter().filter(|part| declared.at(&part.path).is_some()) {
            let child = ResourceId::parse(&format!("{id}/{}", part.child)).map_err(Failure::new)?;
            let found = self.in_turn(|| self.client.get(&child, version)).await?.map(checked).transpose()?;
            if let Some(properties) = found.and_then(|found| found.extract(&PropertyPath::of(&["properties"]))) {
                body.set(&part.path, properties);
            }
        }
        Ok(body)
    }

    /// Whether an item in a list of `id`'s siblings can stand for a read of it.
    pub(super) fn is_listed_whole(id: &ResourceId) -> bool {
        rules::of(&id.arm_type()).separate_reads.is_empty()
            && !is_read_by_list(id)
            && Driver::of(id).is_none_or(Driver::is_read_by_arm)
    }

    /// The query that passes an option such as `RECOVER` to the driver of a secret or key, if it is `wanted`.
    pub(super) fn option(id: &ResourceId, name: &str, wanted: bool) -> Vec<(String, String)> {
        let applies = wanted && Driver::of(id) == Some(Driver::VaultObject);
        applies.then(|| (name.to_owned(), String::new())).into_iter().collect()
    }

    /// The items of a collection.
    pub(super) async fn list(&self, path: &str, version: &ApiVersion) -> Result<Vec<serde_json::Value>, ArmError> {
        self.in_turn(|| self.client.list(path, version)).await
    }

    /// The items of a collection, if they can be had in at most `pages` pages.
    pub(super) async fn list_within(
        &self,
        path: &str,
        version: &ApiVersion,
        pages: usize,
    ) -> Option<Vec<(ResourceId, Value)>> {
        self.in_turn(|| self.client.list_within(path, version, pages)).await.ok()?.map(identified)
    }

    pub(super) async fn action(
        &self,
        id: &ResourceId,
        name: &str,
        version: &ApiVersion,
        body: &Value,
    ) -> Result<Value, Failure> {
        let body = (*body != Value::Null).then(|| body.to_json());
        checked(self.in_turn(|| self.client.action(id, name, version, body)).await?)
    }

    pub(super) async fn begin(&self, write: Write) -> Result<Started, ArmError> {
        self.drivers.begin(write).await
    }
}
