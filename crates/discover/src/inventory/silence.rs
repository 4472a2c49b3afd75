//! Listings that send nothing.
//!
//! The AWS provider tries a failing call 25 times, over an hour. Among hundreds of types some always fail, such as those
//! of a service that a region lacks, and each would use up the whole timeout and then not say why. So a second process,
//! which soon gives up, is asked the same. Only its errors are used: with few attempts, some list operations leave out
//! an object that they fail to read, and do not say so.

use futures::StreamExt;
use terrane_provider::{ListRequest, ProviderReader, Reports, is_throttled};
use terrane_value::Value;
use tokio::time::{sleep, timeout};

use super::lister::{Lister, said};
use super::plural;

const ATTEMPTS_SETTING: &str = "max_retries";
const FEW_ATTEMPTS: i64 = 3;
const GAVE_UP: &str = "exceeded maximum number of attempts";
/// The second process is asked after this part of the timeout.
const PARTS_OF_PATIENCE: u32 = 10;

impl Lister<'_> {
    /// Awaits the provider's next answer. The error is the reason for the user.
    pub(super) async fn answer<T>(&self, asking: impl Future<Output = T>) -> Result<T, String> {
        let patience = self.options.patience;
        let silence =
            |_| format!("The provider sent nothing for {} s. -list-timeout gives it longer.", patience.as_secs());
        timeout(patience, asking).await.map_err(silence)
    }

    /// The same for the first answer of a listing.
    pub(super) async fn first_answer<T>(
        &self,
        type_name: &str,
        config: &Value,
        asking: impl Future<Output = T>,
    ) -> Result<T, String> {
        tokio::select! {
            biased;
            answer = self.answer(asking) => answer,
            Some(failure) = Box::pin(self.lasting_failure(type_name, config)) => Err(failure),
        }
    }

    async fn lasting_failure(&self, type_name: &str, config: &Value) -> Option<String> {
        sleep(self.options.patience / PARTS_OF_PATIENCE).await;
        let (address, settings) = (&self.connection.address, self.connection.settings.unmarked());
        let is_aws = (address.provider.namespace(), address.provider.name()) == ("hashicorp", "aws");
        // Whoever gives a number wants that many.
        if !is_aws || !settings.attr(ATTEMPTS_SETTING)?.is_null() {
            return None;
        }
        let settings = settings.with_attr(ATTEMPTS_SETTING, Value::int(FEW_ATTEMPTS));
        let impatient = self.site.inspector.provider_with(address, settings).await?;
        // Silent listings may hold all of their API's places. Their timeout ends this wait too.
        let _permit = self.site.inspector.run().permit().await.ok()?;
        let reports = failure(&*impatient, type_name, config).await.filter(|reports| !is_throttled(reports))?;
        let failure = Some(said(&reports)).filter(|text| text.contains(GAVE_UP))?;
        Some(format!("{failure}\n-list-timeout gives it longer."))
    }
}

async fn failure(provider: &dyn ProviderReader, type_name: &str, config: &Value) -> Option<Reports> {
    if provider.schema().list_resources.contains(type_name) {
        let request = ListRequest { type_name, config, include_resource: false, limit: Some(1) };
        return provider.list(request).await.next().await?.err();
    }
    provider.read_data(&plural::data_source(provider.schema(), type_name)?.0, config, None).await.err()
}
