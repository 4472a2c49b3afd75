//! Real providers: the traits of `terrane-provider` over gRPC, in plugin protocols 5 and 6, with the handling of
//! their processes and a cache of their schemas.
//!
//! This crate does not find or verify packages, and judges nothing in an answer but its form.

mod cache;
mod client;
mod codec;
mod connection;
mod factory;
mod handshake;
mod process;
mod protocol;
mod renewal;
mod reports;
mod schema;
mod transport;

mod wire {
    include!(concat!(env!("OUT_DIR"), "/provider.rs"));
}

pub use factory::{Package, PluginFactory, Settings};
pub use process::shut_down;
