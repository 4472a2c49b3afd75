//! HTTP/2 to a plugin, in few writes: each one wakes a thread on both sides.

use std::error::Error;

use bytes::Bytes;
use futures::StreamExt;
use futures::channel::mpsc::{UnboundedSender, unbounded};
use futures::future::BoxFuture;
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper::client::conn::http2::{Builder, SendRequest};
use hyper::rt::Executor;
use hyper::{Request, Response};
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpStream, UnixStream};
use tonic::body::Body;

use crate::handshake::Endpoint;

pub(crate) type Failure = Box<dyn Error + Send + Sync>;

#[derive(Clone)]
pub(crate) struct Transport(SendRequest<Full<Bytes>>);

impl Transport {
    pub(crate) async fn connect(endpoint: Endpoint) -> Result<Self, Failure> {
        match endpoint {
            Endpoint::Unix(path) => Self::over(UnixStream::connect(path).await?).await,
            Endpoint::Tcp(address) => {
                let socket = TcpStream::connect(address).await?;
                socket.set_nodelay(true)?;
                Self::over(socket).await
            }
        }
    }

    async fn over(socket: impl AsyncRead + AsyncWrite + Send + Unpin + 'static) -> Result<Self, Failure> {
        let task = OneTask::spawn();
        let (sender, driver) = Builder::new(task.clone()).handshake(TokioIo::new(socket)).await?;
        task.execute(driver);
        Ok(Self(sender))
    }

    /// A body that is handed over whole ends with its data. A streamed one needs another frame to end it.
    pub(crate) async fn send(mut self, request: Request<Body>) -> Result<Response<Incoming>, Failure> {
        let (head, body) = request.into_parts();
        let body = Full::new(body.collect().await?.to_bytes());
        Ok(self.0.send_request(Request::from_parts(head, body)).await?)
    }
}

/// Runs all the parts of a connection in turn. Side by side, one would write each frame as another queued it.
#[derive(Clone)]
struct OneTask(UnboundedSender<BoxFuture<'static, ()>>);

impl OneTask {
    fn spawn() -> Self {
        let (sender, parts) = unbounded();
        tokio::spawn(parts.for_each_concurrent(None, |part| part));
        Self(sender)
    }
}

impl<Part: Future + Send + 'static> Executor<Part> for OneTask {
    fn execute(&self, part: Part) {
        // This fails only once the runtime is shutting down.
        let _ = self.0.unbounded_send(Box::pin(async { drop(part.await) }));
    }
}
