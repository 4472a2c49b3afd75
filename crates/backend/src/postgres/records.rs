//! The records beside a state in PostgreSQL: rows of the state's own table that have no name.
//!
//! So they need no other privilege, and are open to nobody else. The peers find a state by its name, and list the names
//! that differ from `default`, which a null does not. A row's data is a line that says which record it is, and then
//! the record.

use async_trait::async_trait;
use bytes::Bytes;
use terrane_state::{RecordError, RecordStore};
use tokio_postgres::types::{ToSql, Type};
use tokio_postgres::{Client, Error};

use super::Row;

/// How the first line of each record begins.
pub(super) const LABEL: &str = "terrane journal ";

/// The rows whose data begins with the first parameter.
const BEGINNING_SO: &str = "name IS NULL AND left(data, length($1)) = $1";

/// The classes of SQLSTATE by which privileges, constraints, triggers and read-only sessions refuse a statement.
const REFUSALS: [&str; 5] = ["22", "23", "25", "42", "P0"];

impl Row {
    fn label(&self, name: &str) -> String {
        format!("{LABEL}{}/{name}", self.name)
    }

    fn first_line(&self, name: &str) -> String {
        self.label(name) + "\n"
    }

    /// Takes one round trip, since the types are given. Returns the first column.
    async fn query_records(&self, statement: &str, texts: &[&str]) -> Result<Vec<String>, RecordError> {
        let parameters: Vec<_> = texts.iter().map(|text| (text as &(dyn ToSql + Sync), Type::TEXT)).collect();
        let query = |client| async move {
            match Client::query_typed(client, statement, &parameters).await {
                Ok(rows) => rows.iter().map(|row| row.try_get(0)).collect::<Result<_, _>>().map(Ok),
                Err(error) => refusal(&error).map(Err).ok_or(error),
            }
        };
        let outcome = self.database.attempt("reach the table", query).await;
        outcome.map_err(|error| RecordError::Failed(error.to_string()))?
    }
}

fn refusal(error: &Error) -> Option<RecordError> {
    let error = error.as_db_error()?;
    let is_refusal = REFUSALS.iter().any(|class| error.code().code().starts_with(class));
    is_refusal.then(|| RecordError::Denied(error.message().to_owned()))
}

#[async_trait]
impl RecordStore for Row {
    fn record_location(&self, name: &str) -> String {
        format!("{} (no name, data beginning with `{}`)", self.database.table, self.label(name))
    }

    async fn list_records(&self) -> Result<Vec<String>, RecordError> {
        let table = &self.database.table;
        let query = format!(
            "SELECT split_part(substr(data, length($1) + 1, 100), chr(10), 1) FROM {table} WHERE {BEGINNING_SO}"
        );
        self.query_records(&query, &[&self.label("")]).await
    }

    async fn read_record(&self, name: &str) -> Result<Option<Bytes>, RecordError> {
        let query = format!("SELECT substr(data, length($1) + 1) FROM {} WHERE {BEGINNING_SO}", self.database.table);
        Ok(self.query_records(&query, &[&self.first_line(name)]).await?.pop().map(Bytes::from))
    }

    async fn write_record(&self, name: &str, bytes: Bytes) -> Result<(), RecordError> {
        let text = str::from_utf8(&bytes).map_err(|error| RecordError::Failed(error.to_string()))?;
        let table = &self.database.table;
        let statement = format!(
            "WITH replaced AS (DELETE FROM {table} WHERE {BEGINNING_SO}) \
             INSERT INTO {table} (name, data) VALUES (NULL, $1 || $2)"
        );
        self.query_records(&statement, &[&self.first_line(name), text]).await.map(drop)
    }

    async fn delete_record(&self, name: &str) -> Result<(), RecordError> {
        let statement = format!("DELETE FROM {} WHERE {BEGINNING_SO}", self.database.table);
        self.query_records(&statement, &[&self.first_line(name)]).await.map(drop)
    }
}
