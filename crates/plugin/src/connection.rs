//! A running plugin and the one gRPC connection to it.

use std::error::Error;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use hyper::body::Incoming;
use hyper::http::uri::{PathAndQuery, Uri};
use prost::Message;
use terrane_provider::Reports;
use tokio::time::timeout;
use tonic::body::Body;
use tonic::client::{Grpc, GrpcService};
use tonic::{Code, Request, Status, Streaming};
use tonic_prost::ProstCodec;

use crate::handshake::{self, Heap};
use crate::process::Process;
use crate::protocol::{self, Method, Protocol};
use crate::transport::{Failure, Transport};
use crate::{Package, wire};

/// What providers accept, too.
const MAX_MESSAGE_BYTES: usize = 256 << 20;
const TIME_TO_START: Duration = Duration::from_secs(120);
const TIME_TO_END: Duration = Duration::from_secs(2);
/// A socket's whole path must fit about a hundred bytes.
const LONGEST_SOCKET_PARENT: usize = 60;

pub(crate) struct Connection {
    /// As in `hashicorp/aws`.
    pub(crate) name: String,
    pub(crate) protocol: Protocol,
    transport: Transport,
    process: Process,
}

impl Connection {
    pub(crate) async fn open(package: &Package, heap: Heap) -> Result<Self, Reports> {
        let name = package.source.short();
        let (process, protocol, transport) = launch(package, heap).await.map_err(|reason| {
            let detail = format!("The program {} {reason}", package.program.display());
            Reports::error(format!("provider {name} did not start"), detail)
                .help("check that the package is whole and is built for this system; `terrane init` installs it")
        })?;
        let connection = Self { name, protocol, transport, process };
        connection.drain_output();
        Ok(connection)
    }

    fn client(
        &self,
    ) -> Grpc<impl GrpcService<Body, ResponseBody = Incoming, Error = Failure, Future: Send> + Send + use<>> {
        let transport = self.transport.clone();
        let service = tower::service_fn(move |request| transport.clone().send(request));
        Grpc::with_origin(service, Uri::from_static("http://provider")).max_decoding_message_size(MAX_MESSAGE_BYTES)
    }

    pub(crate) async fn try_call<Q, A>(&self, method: Method, request: Q) -> Result<A, Status>
    where
        Q: Message + 'static,
        A: Message + Default + 'static,
    {
        let path = PathAndQuery::from_static(method.path(self.protocol));
        let began = Instant::now();
        let answer = self.client().unary(Request::new(request), path, ProstCodec::new()).await;
        tracing::trace!("{}: {} took {:?}", self.name, method.name(), began.elapsed());
        Ok(answer?.into_inner())
    }

    pub(crate) async fn call<Q, A>(&self, method: Method, request: Q) -> Result<A, Reports>
    where
        Q: Message + 'static,
        A: Message + Default + 'static,
    {
        match self.try_call(method, request).await {
            Ok(answer) => Ok(answer),
            Err(status) => Err(self.explain(method, &status).await),
        }
    }

    pub(crate) fn stream<Q, A>(
        &self,
        method: Method,
        request: Q,
    ) -> impl Future<Output = Result<Streaming<A>, Status>> + Send + use<Q, A>
    where
        Q: Message + 'static,
        A: Message + Default + 'static,
    {
        let path = PathAndQuery::from_static(method.path(self.protocol));
        let mut client = self.client();
        async move { Ok(client.server_streaming(Request::new(request), path, ProstCodec::new()).await?.into_inner()) }
    }

    /// A plugin that prints blocks until somebody listens.
    fn drain_output(&self) {
        let output = self.stream::<_, wire::Output>(protocol::STREAM_OUTPUT, wire::Empty {});
        let log = logger(&self.name);
        tokio::spawn(async move {
            let Ok(mut output) = output.await else { return };
            while let Ok(Some(chunk)) = output.message().await {
                String::from_utf8_lossy(&chunk.data).lines().for_each(&log);
            }
        });
    }

    pub(crate) fn is_dead(&self) -> bool {
        self.process.has_ended()
    }

    /// Why a call got no answer.
    pub(crate) async fn explain(&self, method: Method, status: &Status) -> Reports {
        // A status that the plugin itself sent has no source.
        let broken = status.source().is_some() || matches!(status.code(), Code::Unavailable | Code::Internal);
        if broken && let Some(death) = self.death().await {
            return death;
        }
        let (name, method) = (&self.name, method.name());
        if status.code() == Code::Unimplemented {
            return Reports::error(format!("provider {name} does not implement {method}"), "")
                .help("a newer version of the provider may");
        }
        Reports::error(format!("provider {name} failed in {method}"), status.message())
    }

    async fn death(&self) -> Option<Reports> {
        let obituary = self.process.obituary().await?;
        let reports = Reports::error(format!("provider {} died", self.name), format!("Its process {obituary}"));
        Some(reports.help("run the command again; if the provider keeps dying, tell its authors"))
    }

    pub(crate) async fn close(&self) {
        let politely = async {
            // It hangs up rather than answer.
            let _ = self.try_call::<_, wire::Empty>(protocol::SHUT_DOWN, wire::Empty {}).await;
            self.process.ended().await
        };
        let _ = timeout(TIME_TO_END, politely).await;
        self.process.kill().await;
    }
}

fn logger(name: &str) -> impl Fn(&str) + Send + use<> {
    let name = handshake::logs_are_wanted().then(|| name.to_owned());
    move |line| {
        if let Some(name) = &name {
            tracing::info!(target: "provider", "{name}: {line}");
        }
    }
}

/// An error is the end of a sentence about the program.
async fn launch(package: &Package, heap: Heap) -> Result<(Process, Protocol, Transport), String> {
    let parent = Some(std::env::temp_dir()).filter(|folder| folder.as_os_str().len() <= LONGEST_SOCKET_PARENT);
    // The folder goes as soon as we are connected: nobody else can connect, and no crash leaves it behind.
    let folder = terrane_system::file::private_folder_in(&parent.unwrap_or_else(|| PathBuf::from("/tmp")))
        .map_err(|error| format!("needs a folder for its socket: {error}."))?;
    let command = handshake::command(&package.program, package.source.name(), folder.path(), heap);
    tracing::debug!("starting {}", package.program.display());
    let spawned = Process::spawn(command, logger(&package.source.short())).await;
    let (process, first_line) = spawned.map_err(|error| format!("could not be run: {error}."))?;
    let line = match timeout(TIME_TO_START, first_line).await {
        Ok(Ok(line)) => line,
        Ok(Err(_)) => return Err(process.obituary().await.unwrap_or_else(|| "closed its output.".into())),
        Err(_) => return Err(format!("said nothing for {} seconds.", TIME_TO_START.as_secs())),
    };
    let (protocol, endpoint) = handshake::parse(&line)?;
    match Transport::connect(endpoint).await {
        Ok(transport) => Ok((process, protocol, transport)),
        Err(error) => Err(process.obituary().await.unwrap_or_else(|| format!("took no connection: {error}."))),
    }
}
