//! The program's connection to the engine.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use futures::FutureExt;
use futures::channel::{mpsc, oneshot};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::export::{from_value, to_value};
use super::{
    Declaration, Export, Handle, Query, Registration, Reply, Request, ResourceOptions, StackReference, Subject,
};
use crate::model::Value;
use crate::output::{Cause, Dependencies, Error, NodeId, Output, Resolved, Trace, in_closure};
use crate::project::Config;

/// Where resources go, for [`Context::with_provider`]. It holds no credentials: the run's own are used.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Provider {
    pub(crate) subscription_id: Option<String>,
    pub(crate) location: Option<String>,
}

impl Provider {
    /// A provider that changes nothing yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Deploys to this subscription instead of the stack's.
    pub fn subscription_id(mut self, id: impl Into<String>) -> Self {
        self.subscription_id = Some(id.into());
        self
    }

    /// Takes the place of the stack's default location.
    pub fn location(mut self, location: impl Into<String>) -> Self {
        self.location = Some(location.into());
        self
    }
}

/// What a child context adds to everything declared through it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Setting {
    pub(crate) components: Arc<[(String, String)]>,
    pub(crate) provider: Provider,
}

/// What every context of one pass shares.
pub(crate) struct Surroundings {
    pub(crate) project: String,
    pub(crate) stack: String,
    pub(crate) preview: bool,
    pub(crate) config: Config,
    pub(crate) trace: Arc<Trace>,
    pub(crate) requests: mpsc::UnboundedSender<Request>,
    pub(crate) remembered: Mutex<BTreeMap<String, Output<Value>>>,
}

/// The running deployment. Resources are declared through it.
#[derive(Clone)]
pub struct Context {
    shared: Arc<Surroundings>,
    setting: Setting,
}

impl Context {
    pub(crate) fn new(shared: Surroundings) -> Self {
        Self { shared: Arc::new(shared), setting: Setting::default() }
    }

    /// The project's name.
    pub fn project(&self) -> &str {
        &self.shared.project
    }

    /// The stack's name, such as `dev`.
    pub fn stack(&self) -> &str {
        &self.shared.stack
    }

    /// Whether this pass only plans. `up` plans first, so its program sees `true` and then `false`.
    pub fn is_preview(&self) -> bool {
        self.shared.preview
    }

    /// The stack's configuration.
    pub fn config(&self) -> &Config {
        &self.shared.config
    }

    /// Makes `value` an output of the stack.
    pub fn export(&self, name: impl Into<String>, value: impl Export) {
        self.send(Request::Export { name: name.into(), value: value.into_export() });
    }

    /// A context for a group of resources. Their logical names need be unique only within it.
    #[must_use]
    pub fn component(&self, r#type: impl Into<String>, name: impl Into<String>) -> Self {
        let mut child = self.clone();
        child.setting.components =
            self.setting.components.iter().cloned().chain([(r#type.into(), name.into())]).collect();
        child
    }

    /// A context whose resources and lookups go where `provider` says.
    #[must_use]
    pub fn with_provider(&self, provider: Provider) -> Self {
        let mut child = self.clone();
        let inherited = &mut child.setting.provider;
        inherited.subscription_id = provider.subscription_id.or(inherited.subscription_id.take());
        inherited.location = provider.location.or(inherited.location.take());
        child
    }

    /// The outputs of `stack` of this project, or of `project/stack`, from the same state location.
    pub fn stack_reference(&self, name: impl Into<String>) -> StackReference {
        let name = name.into();
        StackReference { outputs: self.ask(|reply| Request::StackOutputs { name: name.clone(), reply }), name }
    }

    /// A value that is made once and then kept in state, until the stack is destroyed.
    ///
    /// `make` never runs in a preview, where a new value is unknown. The value is stored before
    /// anything can use it.
    ///
    /// Each component has its own values. To keep one when its component's type or name changes, call this on
    /// `ctx.component(old_type, old_name)`.
    pub fn remember<T>(&self, name: impl AsRef<str>, make: impl FnOnce() -> T) -> Output<T>
    where
        T: Serialize + DeserializeOwned + Clone + Send + Sync + 'static,
    {
        self.keep(name.as_ref(), false, make)
    }

    /// Like [`remember`](Self::remember), for a password or a key.
    pub fn remember_secret<T>(&self, name: impl AsRef<str>, make: impl FnOnce() -> T) -> Output<T>
    where
        T: Serialize + DeserializeOwned + Clone + Send + Sync + 'static,
    {
        self.keep(name.as_ref(), true, make)
    }

    fn keep<T>(&self, name: &str, secret: bool, make: impl FnOnce() -> T) -> Output<T>
    where
        T: Serialize + DeserializeOwned + Clone + Send + Sync + 'static,
    {
        let scope: String = self.setting.components.iter().map(|(kind, name)| format!("{kind}={name}::")).collect();
        let name = scope + name;
        self.shared.trace.note_remembered(&name);
        let remembered = || self.shared.remembered.lock().unwrap_or_else(PoisonError::into_inner);
        let kept = remembered().get(&name).cloned();
        let kept = kept.unwrap_or_else(|| {
            let new = match (!self.is_preview()).then(|| to_value(&make())) {
                Some(Ok(value)) => {
                    self.ask(|reply| Request::Remember { name: name.clone(), value: value.secret_if(secret), reply })
                }
                Some(Err(error)) => Output::ready(Resolved::plain(Err(error))),
                None => Output::ready(Resolved {
                    dependencies: Dependencies::on([], &self.shared.trace),
                    ..Resolved::plain(Ok(None))
                }),
            };
            remembered().insert(name.clone(), new.clone());
            new
        });
        let requests = self.shared.requests.clone();
        let store_secretly = secret && !self.is_preview();
        kept.adapt(move |resolved| {
            let was_secret = matches!(&resolved.value, Ok(Some(value)) if value.holds_secret());
            if let (Ok(Some(value)), true) = (&resolved.value, store_secretly && !was_secret) {
                // It was remembered in the clear until now. Nothing waits for the answer.
                let (name, value, reply) = (name.clone(), value.clone().secret(), oneshot::channel().0);
                requests.unbounded_send(Request::Remember { name, value, reply }).ok();
            }
            let read = |value: Value| from_value(&value.secret_if(secret));
            let typed = resolved.with(|value| {
                value
                    .and_then(|value| value.map(read).transpose())
                    .map_err(|e| e.context(format!("remembered `{name}`")))
            });
            Resolved { secret: secret || was_secret, ..typed }
        })
    }

    /// Declares a managed resource.
    pub(crate) fn register(&self, name: &str, declaration: Declaration, options: ResourceOptions) -> Handle {
        self.declare(Subject::Managed { name: name.to_owned(), declaration, options: Box::new(options) })
    }

    /// Reads a resource that the stack does not manage: `X::get`.
    pub(crate) fn read(&self, name: &str, target: Declaration) -> Handle {
        self.declare(Subject::Read { name: Some(name.to_owned()), query: Query { target, action: None } })
    }

    /// Starts a lookup or a reading action; its answer is `field(&[])`, which is secret for an action.
    /// Its failure fails only what uses it.
    pub(crate) fn query(&self, query: Query) -> Handle {
        self.declare(Subject::Read { name: None, query })
    }

    /// A map with `tenantId`, `subscriptionId`, `clientId` and `objectId`, each `Null` if nobody tells.
    #[cfg_attr(not(any(feature = "authorization", feature = "resources")), allow(dead_code))]
    pub(crate) fn client_config(&self) -> Output<Value> {
        self.ask(|reply| Request::ClientConfig { setting: self.setting.clone(), reply })
    }

    fn declare(&self, subject: Subject) -> Handle {
        let (reply, answer) = oneshot::channel();
        let (setting, deferred) = (self.setting.clone(), in_closure());
        let node = self.shared.trace.declare(|after| {
            self.send(Request::Node(Box::new(Registration { subject, setting, after, deferred, reply })));
        });
        Handle(self.output(answer, Some(node)))
    }

    fn ask(&self, request: impl FnOnce(Reply<Value>) -> Request) -> Output<Value> {
        let (reply, answer) = oneshot::channel();
        self.send(request(reply));
        self.output(answer, None)
    }

    /// Once the pass is over nobody listens; the dropped reply then tells whoever waits.
    fn send(&self, request: Request) {
        self.shared.requests.unbounded_send(request).ok();
    }

    fn output<T: Clone + Send + Sync + 'static>(
        &self,
        answer: oneshot::Receiver<Result<Option<T>, Error>>,
        node: Option<NodeId>,
    ) -> Output<T> {
        let dependencies = Dependencies::on(node, &self.shared.trace);
        Output::from_future(answer.map(|answer| Resolved {
            value: answer.unwrap_or_else(|_| Err(Error::because(Cause::Upstream, "the run has stopped"))),
            secret: false,
            dependencies,
        }))
    }
}

impl fmt::Debug for Context {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Context")
            .field("project", &self.project())
            .field("stack", &self.stack())
            .finish_non_exhaustive()
    }
}
