//! A service at an API version other than its default.

use crate::catalog::{Item, Role, Service};
use crate::data::Folder;
use crate::error::Error;

/// The name of a version's module: `2024-11-01-preview` gives `v20241101preview`.
pub(crate) fn version_module(version: &str) -> String {
    format!("v{}", version.replace(|c: char| !c.is_ascii_alphanumeric(), "").to_lowercase())
}

impl Service {
    /// The items that exist at a version, moved to it.
    pub(crate) fn items_at(&self, version: &str, folder: &Folder) -> Result<Vec<Item>, Error> {
        let mut items: Vec<Item> = Vec::new();
        // Types that have none of their default version's variants here.
        let mut reshaped: Vec<Item> = Vec::new();
        for item in &self.items {
            let Some(path) = self.file(item, version) else { continue };
            let file = folder.open(&path)?;
            let mut item = Item { version: version.to_owned(), ..item.clone() };
            let node = file.resource(&item.arm_type).filter(|_| !matches!(item.role, Role::Action(_)));
            if let Some((node, body)) = node.and_then(|node| Some((node, node.body?))) {
                let own = file.properties(body, item.variant.as_deref());
                if let Some(name) = item.names.last_mut() {
                    name.fixed = file.fixed_name(&own).or(name.fixed.take().filter(|_| name.arg.is_none()));
                }
                if node.writable_scopes == 0 && matches!(item.role, Role::Resource { .. }) {
                    (item.name, item.role) = (format!("get{}", item.name), Role::Lookup);
                }
                if item.variant.as_ref().is_some_and(|wanted| !file[body].variants().any(|(value, _)| value == wanted))
                {
                    reshaped.push(Item { variant: None, ..item });
                    continue;
                }
            }
            items.push(item);
        }
        for item in reshaped {
            if !items.iter().any(|other| other.source_key() == item.source_key()) {
                items.push(item);
            }
        }
        let mut names = std::collections::HashSet::new();
        items.retain(|item| names.insert(item.name.clone()));
        Ok(items)
    }
}
