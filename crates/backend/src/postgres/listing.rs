//! The rows of a table as a listing of states. Nothing here makes a schema or a table.

use std::path::Path;
use std::sync::Arc;

use async_trait::async_trait;
use terrane_state::{StateError, Storage, Store, SystemDisk};
use tokio_postgres::Client;

use super::records::LABEL;
use super::{Postgres, Row};
use crate::Settings;
use crate::listing::Listable;
use crate::objects::Listed;

#[async_trait]
impl Listable for Postgres {
    fn beside(&self, settings: &Settings) -> Result<Arc<dyn Listable>, String> {
        Ok(Arc::new(Self { client: self.client.clone(), only_reads: true, ..Self::new(settings)? }))
    }

    fn prefixes(&self) -> Vec<String> {
        vec![String::new()]
    }

    fn workspace_at(&self, name: &str) -> Option<String> {
        Some(name.to_owned())
    }

    fn state_of_record(&self, name: &str) -> Option<String> {
        Some(name.strip_prefix(LABEL)?.split_once('/')?.0.to_owned())
    }

    async fn entries(&self, prefix: &str) -> Result<Vec<Listed>, StateError> {
        let query = format!(
            "SELECT coalesce(name, split_part(left(data, 400), chr(10), 1), ''), coalesce(md5(data), ''), \
             coalesce(octet_length(data), 0) FROM {}",
            self.table
        );
        let list = |client| async move {
            if !Client::query_one(client, "SELECT to_regclass($1::text) IS NOT NULL", &[&self.table])
                .await?
                .try_get(0)?
            {
                return Ok(Vec::new());
            }
            let listed = |row: &tokio_postgres::Row| {
                let size = row.try_get::<_, i32>(2)?.unsigned_abs().into();
                Ok(Listed { name: row.try_get(0)?, version: row.try_get(1)?, size, is_current: true })
            };
            client.query(&query, &[]).await?.iter().map(listed).collect()
        };
        let mut rows: Vec<Listed> = self.attempt("list the states", list).await?;
        rows.retain(|row| row.name.strip_prefix(LABEL).unwrap_or(&row.name).starts_with(prefix));
        Ok(rows)
    }

    fn storage_at(self: Arc<Self>, name: &str, journals: &Path) -> Storage {
        let row = Row { database: self, name: name.to_owned(), locks: Default::default() };
        let identity = row.location();
        Storage::remote(Arc::new(row), &identity, Arc::new(SystemDisk), journals)
    }
}
