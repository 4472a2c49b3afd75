//! A provider whose process is replaced now and then.
//!
//! Providers keep some memory of every call that they have answered: 13 KB for those built on the plugin framework, and
//! their heaps grow to five times what they keep. The protocol lets any process answer any call, as the apply of a saved
//! plan shows. But a provider may keep its writes apart with locks of its own, and an ephemeral resource belongs to the
//! process that opened it.
//!
//! A provider that has settings is never replaced. A new process would sign in again, and the user's credentials may
//! by then be those of another account.

use std::sync::{Arc, Weak};

use futures::future::join_all;
use parking_lot::Mutex;
use prost::Message;
use terrane_provider::{ProviderSchema, Reports};

use crate::connection::Connection;
use crate::handshake::Heap;
use crate::protocol::{self, Method};
use crate::{Package, reports, wire};

const CALLS_OF_A_PROCESS: usize = 2_000;

pub(crate) struct Renewing {
    /// As in `hashicorp/aws`.
    pub(crate) name: String,
    package: Package,
    schema: Arc<ProviderSchema>,
    processes: Mutex<Processes>,
}

struct Processes {
    current: Arc<Connection>,
    /// It takes over once the current one is not held.
    next: Option<Arc<Connection>>,
    /// Each ends with its last call.
    retired: Vec<Weak<Connection>>,
    calls: usize,
    holds: usize,
    setup: Setup,
}

/// What the current process has been told, and the next must be.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Setup {
    pub(crate) validated: Option<wire::ValidateProviderRequest>,
    pub(crate) configured: Option<wire::ConfigureRequest>,
}

/// The process stays the current one while this lives.
pub(crate) struct Held<'a> {
    pub(crate) connection: Arc<Connection>,
    provider: &'a Renewing,
}

impl Drop for Held<'_> {
    fn drop(&mut self) {
        self.provider.processes.lock().holds -= 1;
    }
}

impl Processes {
    fn serving(&mut self) -> Arc<Connection> {
        if self.holds == 0
            && let Some(next) = self.next.take()
        {
            self.retired.retain(|retired| retired.strong_count() > 0);
            self.retired.push(Arc::downgrade(&std::mem::replace(&mut self.current, next)));
            self.calls = 0;
        }
        self.current.clone()
    }
}

/// A process that is ready for any call.
pub(crate) async fn start(package: &Package, schema: &ProviderSchema, heap: Heap) -> Result<Connection, Reports> {
    let connection = Connection::open(package, heap).await?;
    if !schema.capabilities.get_provider_schema_optional {
        connection.call::<_, wire::Empty>(protocol::GET_SCHEMA, wire::Empty {}).await?;
    }
    Ok(connection)
}

impl Renewing {
    pub(crate) fn new(connection: Connection, package: Package, schema: Arc<ProviderSchema>) -> Self {
        let (name, current, setup) = (connection.name.clone(), Arc::new(connection), Setup::default());
        let processes = Processes { current, next: None, retired: Vec::new(), calls: 0, holds: 0, setup };
        Self { name, package, schema, processes: Mutex::new(processes) }
    }

    /// For a call that any of its processes could answer.
    pub(crate) async fn call<Q, A>(&self, method: Method, request: Q) -> Result<A, Reports>
    where
        Q: Message + 'static,
        A: Message + Default + 'static,
    {
        if let Some(setup) = self.count_call() {
            Box::pin(self.prepare_next(setup)).await;
        }
        self.serving().call(method, request).await
    }

    pub(crate) fn serving(&self) -> Arc<Connection> {
        self.processes.lock().serving()
    }

    pub(crate) fn hold(&self) -> Held<'_> {
        let mut processes = self.processes.lock();
        let connection = processes.serving();
        processes.calls += 1;
        processes.holds += 1;
        Held { connection, provider: self }
    }

    /// The process that serves from now on.
    pub(crate) fn hold_for_good(&self) -> Arc<Connection> {
        let held = self.hold();
        self.processes.lock().holds += 1;
        held.connection.clone()
    }

    /// Notes a call that later processes need too, and gives the process that is to get it now.
    pub(crate) fn set_up(&self, note: impl FnOnce(&mut Setup)) -> Arc<Connection> {
        let mut processes = self.processes.lock();
        note(&mut processes.setup);
        processes.next = None;
        processes.current.clone()
    }

    /// What to tell the next process, if it is time for one.
    fn count_call(&self) -> Option<Setup> {
        let mut processes = self.processes.lock();
        processes.calls += 1;
        // A death is to be reported, not mended in silence.
        if processes.calls < CALLS_OF_A_PROCESS
            || self.schema.has_settings()
            || processes.next.is_some()
            || processes.current.is_dead()
        {
            return None;
        }
        processes.calls = 0;
        Some(processes.setup.clone())
    }

    /// If that fails, the current process goes on.
    async fn prepare_next(&self, setup: Setup) {
        let prepare = async {
            let next = start(&self.package, &self.schema, Heap::Lavish).await?;
            if let Some(request) = setup.validated.clone() {
                next.call::<_, wire::ValidateProviderResponse>(protocol::VALIDATE_PROVIDER, request).await?;
            }
            if let Some(request) = setup.configured.clone() {
                let verdict: wire::Verdict = next.call(protocol::CONFIGURE, request).await?;
                reports::from_wire(verdict.diagnostics).answer(())?;
            }
            Ok::<_, Reports>(Arc::new(next))
        };
        let next = prepare.await.inspect_err(|_| tracing::debug!("{} keeps its process", self.name)).ok();
        let mut processes = self.processes.lock();
        if processes.setup == setup {
            processes.next = next;
        }
    }

    /// Those that may be in a call.
    pub(crate) fn running(&self) -> Vec<Arc<Connection>> {
        let processes = self.processes.lock();
        processes.retired.iter().filter_map(Weak::upgrade).chain([processes.current.clone()]).collect()
    }

    pub(crate) async fn close(&self) {
        let next = self.processes.lock().next.take();
        join_all(self.running().iter().chain(&next).map(|connection| connection.close())).await;
    }
}
