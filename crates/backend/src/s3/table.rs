//! The DynamoDB table that holds locks and digests: items of a `LockID` and one more string.

use aws_sdk_dynamodb::Client;
use aws_sdk_dynamodb::error::ProvideErrorMetadata;
use aws_sdk_dynamodb::operation::put_item::builders::PutItemFluentBuilder;
use aws_sdk_dynamodb::types::AttributeValue::S;

use super::reason;

const KEY: &str = "LockID";

#[derive(Clone)]
pub struct Table {
    pub client: Client,
    pub name: String,
}

impl Table {
    /// `None` if there is no such item, and an empty text if it lacks the field.
    pub async fn get(&self, id: &str, field: &str) -> Result<Option<String>, String> {
        let request = self.client.get_item().table_name(&self.name).key(KEY, S(id.to_owned())).consistent_read(true);
        let item = request.send().await.map_err(reason)?.item;
        Ok(item.map(|item| item.get(field).and_then(|value| value.as_s().ok()).cloned().unwrap_or_default()))
    }

    pub async fn put(&self, id: &str, field: &str, text: String) -> Result<(), String> {
        self.item(id, field, text).send().await.map(drop).map_err(reason)
    }

    /// Returns `false` if there is such an item already.
    pub async fn put_new(&self, id: &str, field: &str, text: String) -> Result<bool, String> {
        match self.item(id, field, text).condition_expression(format!("attribute_not_exists({KEY})")).send().await {
            Ok(_) => Ok(true),
            Err(error) if error.code() == Some("ConditionalCheckFailedException") => Ok(false),
            Err(error) => Err(reason(error)),
        }
    }

    pub async fn delete(&self, id: &str) -> Result<(), String> {
        self.client
            .delete_item()
            .table_name(&self.name)
            .key(KEY, S(id.to_owned()))
            .send()
            .await
            .map(drop)
            .map_err(reason)
    }

    fn item(&self, id: &str, field: &str, text: String) -> PutItemFluentBuilder {
        self.client.put_item().table_name(&self.name).item(KEY, S(id.to_owned())).item(field, S(text))
    }
}
