//! Reading CloudFormation's stacks, with the credentials that the `s3` backend would use.

use aws_sdk_cloudformation::Client;
use aws_sdk_cloudformation::types::{ResourceStatus, StackStatus};

use crate::Settings;
use crate::s3::clients::Clients;
use crate::s3::reason;

pub struct StackReader(Client);

pub struct Stack {
    pub name: String,
    pub arn: String,
}

pub struct StackEntry {
    pub logical_id: String,
    pub type_name: String,
    pub physical_id: String,
}

impl StackReader {
    /// For the region in `settings`.
    pub async fn new(settings: &Settings) -> Result<Self, String> {
        Ok(Self(Clients::new(settings).await?.cloudformation()))
    }

    /// Deleted stacks stay in the listing for 90 days, and own nothing.
    pub async fn stacks(&self) -> Result<Vec<Stack>, String> {
        let summaries = self.0.list_stacks().into_paginator().items().send().try_collect().await.map_err(reason)?;
        let live = summaries.into_iter().filter(|it| it.stack_status != Some(StackStatus::DeleteComplete));
        Ok(live.filter_map(|it| Some(Stack { name: it.stack_name?, arn: it.stack_id? })).collect())
    }

    pub async fn entries(&self, stack: &Stack) -> Result<Vec<StackEntry>, String> {
        let pages = self.0.list_stack_resources().stack_name(&stack.arn).into_paginator();
        let summaries = pages.items().send().try_collect().await.map_err(reason)?;
        let live = summaries.into_iter().filter(|it| {
            !matches!(it.resource_status, Some(ResourceStatus::DeleteComplete | ResourceStatus::DeleteSkipped))
        });
        let entries = live.filter_map(|it| {
            let physical_id = it.physical_resource_id.filter(|id| !id.is_empty())?;
            Some(StackEntry { logical_id: it.logical_resource_id?, type_name: it.resource_type?, physical_id })
        });
        Ok(entries.collect())
    }
}
