//! The list operation, which answers with a stream.

use std::sync::Arc;

use futures::{StreamExt, stream};
use terrane_provider::{Answer, ListRequest, Listed, Listing, Reports, Schema};
use tonic::Streaming;

use super::{Client, schema_in};
use crate::codec::Codec;
use crate::connection::Connection;
use crate::{protocol, wire};

/// The protocol has no word for "all".
const NO_LIMIT: i64 = i32::MAX as i64;

struct Events {
    connection: Arc<Connection>,
    schema: Arc<Schema>,
    stream: Streaming<wire::ListEvent>,
    include_resource: bool,
    wanted: i64,
}

impl Client {
    pub(super) fn list_request(&self, request: ListRequest<'_>) -> Result<wire::ListRequest, Reports> {
        let ty = schema_in(&self.schema.list_resources, request.type_name)?.ty();
        Ok(wire::ListRequest {
            type_name: request.type_name.into(),
            config: self.codec().encode(request.config, ty)?,
            include_resource: request.include_resource,
            limit: request.limit.and_then(|limit| limit.try_into().ok()).unwrap_or(NO_LIMIT),
        })
    }

    pub(super) async fn listing(&self, request: ListRequest<'_>) -> Result<Listing, Reports> {
        let (connection, schema) = (self.plugin.serving(), self.resource(request.type_name)?.clone());
        let request = self.list_request(request)?;
        let (include_resource, wanted) = (request.include_resource, request.limit);
        let stream = match connection.stream(protocol::LIST, request).await {
            Ok(stream) => stream,
            Err(status) => return Err(connection.explain(protocol::LIST, &status).await),
        };
        let events = Events { connection, schema, stream, include_resource, wanted };
        let items = stream::unfold(Some(events), async |events| {
            let mut events = events?;
            let item = events.next().await?;
            let rest = item.is_ok().then_some(events);
            Some((item, rest))
        });
        Ok(items.boxed())
    }
}

impl Events {
    async fn next(&mut self) -> Option<Answer<Option<Listed>>> {
        if self.wanted == 0 {
            return None;
        }
        let event = match self.stream.message().await {
            Ok(event) => event?,
            Err(status) => return Some(Err(self.connection.explain(protocol::LIST, &status).await)),
        };
        let (codec, only_warns) = (Codec(&self.connection.name), !event.diagnostics.is_empty());
        Some(codec.answer(event.diagnostics, None, || {
            let Some(identity) = codec.decode_identity(event.identity, &self.schema)? else {
                let fault = || codec.fault("a listed object without an identity", String::new());
                return only_warns.then_some(None).ok_or_else(fault);
            };
            self.wanted -= 1;
            let resource = codec.decode(event.resource.filter(|_| self.include_resource), self.schema.ty())?;
            let resource = Some(resource).filter(|resource| !resource.is_null());
            Ok(Some(Listed { identity, display_name: event.display_name, resource }))
        }))
    }
}
