//! Follows secrets into what Azure sends back: bodies and error messages.

use std::collections::{BTreeSet, HashMap};

use super::compare::counterpart;
use crate::model::{PropertyPath, Segment, Value};
use crate::rules::Rules;

/// A shorter secret occurs inside other text by chance, so in a body only an equal string is its echo.
const DISTINCTIVE: usize = 8;

/// The secret strings that a run has seen.
#[derive(Default)]
pub(crate) struct Secrets {
    all: BTreeSet<String>,
    /// The distinctive ones by their first bytes, so that a scan does not slow with their number.
    by_start: HashMap<[u8; DISTINCTIVE], Vec<String>>,
}

impl Secrets {
    /// Every string in every secret part of `value`.
    pub(crate) fn within(value: &Value) -> Self {
        let mut secrets = Self::default();
        secrets.learn_within(value);
        secrets
    }

    pub(crate) fn learn_within(&mut self, value: &Value) {
        self.collect(value, false, true);
    }

    /// Learns the strings that are secret by themselves. Those that merely lie in a secret map or
    /// list, such as the location in a secret body, say nothing about other resources.
    pub(crate) fn learn(&mut self, value: &Value) {
        self.collect(value, false, false);
    }

    fn collect(&mut self, value: &Value, secret: bool, inherit: bool) {
        match value {
            Value::Secret(inner) => self.collect(inner, true, inherit),
            Value::String(text) if secret && !text.is_empty() => self.add(text),
            Value::Array(items) => items.iter().for_each(|item| self.collect(item, secret && inherit, inherit)),
            Value::Object(map) => map.values().for_each(|item| self.collect(item, secret && inherit, inherit)),
            _ => {}
        }
    }

    fn add(&mut self, text: &str) {
        if self.all.insert(text.to_owned())
            && let Some(start) = text.as_bytes().first_chunk()
        {
            self.by_start.entry(*start).or_default().push(text.to_owned());
        }
    }

    fn occur_in(&self, text: &str) -> bool {
        let bytes = text.as_bytes();
        let starts_at = |at: usize| {
            let candidates = bytes[at..].first_chunk().and_then(|start| self.by_start.get(start));
            candidates.is_some_and(|secrets| secrets.iter().any(|secret| bytes[at..].starts_with(secret.as_bytes())))
        };
        self.all.contains(text) || (!self.by_start.is_empty() && (0..bytes.len()).any(starts_at))
    }

    /// Marks each string that holds a secret.
    pub(crate) fn mark_echoes(&self, value: &mut Value) {
        match value {
            _ if self.all.is_empty() => {}
            Value::String(text) if self.occur_in(text) => *value = std::mem::take(value).secret(),
            Value::Array(items) => items.iter_mut().for_each(|item| self.mark_echoes(item)),
            Value::Object(map) => map.values_mut().for_each(|item| self.mark_echoes(item)),
            _ => {}
        }
    }

    /// `text` with `[secret]` in place of each secret, also where it is quoted as JSON or by `Debug`.
    pub(crate) fn redact(&self, text: &str) -> String {
        let mut spans: Vec<(usize, usize)> = Vec::new();
        for secret in &self.all {
            let (json, debug) = (serde_json::Value::from(secret.as_str()).to_string(), format!("{secret:?}"));
            for form in [secret, &json[1..json.len() - 1], &debug[1..debug.len() - 1]] {
                let found = text.match_indices(form).map(|(at, _)| (at, at + form.len()));
                spans.extend(found.filter(|(from, to)| form.len() >= DISTINCTIVE || stands_alone(text, *from, *to)));
            }
        }
        spans.sort_unstable();
        let (mut safe, mut done) = (String::new(), 0);
        for (from, to) in spans {
            if from >= done {
                safe.push_str(&text[done..from]);
                safe.push_str("[secret]");
            }
            done = done.max(to);
        }
        safe + &text[done..]
    }
}

fn stands_alone(text: &str, from: usize, to: usize) -> bool {
    !text[..from].ends_with(char::is_alphanumeric) && !text[to..].starts_with(char::is_alphanumeric)
}

fn mark(body: &mut Value, path: &PropertyPath) {
    if let Some(value) = body.at_mut(path).filter(|value| **value != Value::Null) {
        *value = std::mem::take(value).secret();
    }
}

/// Marks what the type's rules call secret, in inputs or in a response.
pub(crate) fn mark_by_rule(body: &mut Value, rules: &Rules) {
    for path in rules.secrets.iter().flat_map(|pattern| body.expand(pattern)).collect::<Vec<_>>() {
        mark(body, &path);
    }
}

/// The outermost secret parts of `value`.
pub(super) fn secret_paths(value: &Value) -> Vec<PropertyPath> {
    fn walk(value: &Value, path: PropertyPath, found: &mut Vec<PropertyPath>) {
        match value {
            Value::Secret(_) => found.push(path),
            _ if !value.holds_secret() => {}
            Value::Array(items) => {
                items.iter().enumerate().for_each(|(at, item)| walk(item, path.join(Segment::Index(at)), found));
            }
            Value::Object(map) => map.iter().for_each(|(key, item)| walk(item, path.key(key), found)),
            _ => {}
        }
    }
    let mut found = Vec::new();
    walk(value, PropertyPath::default(), &mut found);
    found
}

/// Marks in `response` whatever stands where `inputs` had a secret, and whatever repeats one of them.
pub(crate) fn mark_like(response: &mut Value, inputs: &Value, rules: &Rules) {
    for path in secret_paths(inputs) {
        if let Some(there) = counterpart(&path, inputs, response, rules) {
            mark(response, &there);
        }
    }
    Secrets::within(inputs).mark_echoes(response);
}
