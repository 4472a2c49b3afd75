//! A provider and its cloud in memory, for tests.
//!
//! | Resource type | Its `id` | Identity | Listed |
//! |---|---|---|---|
//! | `mem_bucket` | its `name`, which is required | `name`, optional `region` | no |
//! | `mem_network` | made up, as `net-1` | `id` | yes |
//! | `mem_note` | its `name`, which is required | none | no |
//! | `mem_topic` | its `name`, which is required | `id` | yes |
//!
//! `mem_bucket_v2` is another name for `mem_bucket`.
//!
//! Each also has `kind` and `parent`, which like `name` force a replacement; `size`, `tags`, `secret` (sensitive) and
//! `password_wo` (write-only); `tier`, which is `"standard"` unless set; and `arn`, which is computed and differs for
//! each object ever made. A create fails if its name is taken, but that of a topic overwrites it. A new object of the
//! `kind` "lottery" is planned with a random `tier`, which only the private data of that plan can give again.
//!
//! The provider takes an `account` and a `region`, which the data source `mem_place` gives back and each `arn` holds.
//! Places share nothing, except that all accounts of a region can reach the objects of the account `public`.
//! It also takes a sensitive `token`, which it ignores. The data source `mem_bucket` reads one by `name`; the `value` of
//! the ephemeral `mem_token` is the `secret` of its `bucket`, or else `"token"`; and there is a function `upper`.

mod cloud;
mod provider;
mod schemas;

pub use cloud::{Call, CallKind, Cloud, Fault, PUBLIC};
pub use schemas::{BUCKET, BUCKET_V2, NETWORK, NOTE, TOPIC};
