//! Finds what a deletion would take that the stack does not own. It always asks Azure afresh.

use futures::future::try_join_all;

use super::failure::Failure;
use super::run::Run;
use crate::model::{ApiVersion, ResourceId};
use crate::plan::body::inline_children;
use crate::plan::inline::stand_in;
use crate::rules::{self, Lifecycle, is_azure_made};
use crate::state::Record;

/// The version at which a group lists its contents.
const GROUP_CONTENTS: &str = "2021-04-01";

impl Run<'_> {
    pub(super) async fn strangers(&self, record: &Record) -> Result<Vec<String>, Failure> {
        let mut listings: Vec<(&str, ApiVersion)> =
            record.rules().children.iter().map(|child| (child.as_str(), record.api_version.clone())).collect();
        listings.extend(record.id.is_group().then(|| ("resources", ApiVersion::new(GROUP_CONTENTS))));
        let list = async |(child, version): &(&str, ApiVersion)| {
            match self.remote.list(&format!("{}/{child}", record.id), version).await {
                Ok(items) => Ok(items),
                Err(error) if error.is_not_found() => Ok(Vec::new()),
                // This kind of account has no such service.
                Err(error)
                    if !record.id.is_group() && matches!(error.status(), Some(400 | 404)) && error.code().is_some() =>
                {
                    Ok(Vec::new())
                }
                Err(error) => {
                    let diagnostic = Failure::from(error).diagnostic();
                    let message =
                        format!("it is not deleted, because its contents can't be listed: {}", diagnostic.message);
                    Err(Failure::from(super::Diagnostic { message, ..diagnostic }))
                }
            }
        };
        let listed = try_join_all(listings.iter().map(list)).await?;
        let stranger = |item: serde_json::Value| {
            let text = item
                .get("id")
                .or(item.get("name"))
                .and_then(|id| id.as_str())
                .unwrap_or("an unnamed resource")
                .to_owned();
            // An id that we could not address is none of ours, and is lost all the same.
            let harmless = ResourceId::parse(&text).is_ok_and(|id| {
                self.owns(&id)
                    || is_azure_made(&id, &item.into())
                    || matches!(rules::of(&id.arm_type()).lifecycle, Lifecycle::Singleton { .. })
            });
            (!harmless).then_some(text)
        };
        let mut strangers: Vec<String> = listed.into_iter().flatten().filter_map(stranger).collect();
        strangers.sort();
        Ok(strangers)
    }

    /// Whether `id` is recorded, by itself or as an inline item of its parent.
    fn owns(&self, id: &ResourceId) -> bool {
        let parent = id.parent().and_then(|parent| self.ledger.get(&parent));
        let inline =
            parent.map(|parent| inline_children(&parent.id, &parent.inputs, parent.rules())).unwrap_or_default();
        self.ledger.get(id).is_some()
            || website_of(id).is_some_and(|website| self.ledger.get(&website).is_some())
            || inline.iter().any(|item| item == id || stand_in(item).as_ref() == Some(id))
    }
}

/// The static website that made `id`, if that is an account's container `$web`.
fn website_of(id: &ResourceId) -> Option<ResourceId> {
    let account = id.key().strip_suffix("/blobservices/default/containers/$web")?;
    ResourceId::parse(&format!("{account}/staticWebsite/default")).ok()
}
