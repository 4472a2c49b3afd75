//! The `pg` backend: a row for each workspace, locked with advisory locks that end with the session.

mod connection;
mod listing;
mod records;

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use backon::{ExponentialBuilder, Retryable};
use bytes::Bytes;
use terrane_state::{LockInfo, RecordStore, StateError, Storage, Store};
use tokio::sync::{Mutex, OnceCell};
use tokio_postgres::{Client, Error};

use self::connection::Connection;
use crate::listing::Listable;
use crate::sources::variable;
use crate::transport::explain;
use crate::{Driver, Settings, Workspace};

/// Others hold the creation locks for an instant whenever they take any lock, so a refusal is tried again.
const CREATION_LOCK_PAUSES: ExponentialBuilder =
    ExponentialBuilder::new().with_min_delay(Duration::from_millis(20)).with_factor(3.0).with_max_times(3);

pub(crate) struct Postgres {
    connection: Connection,
    /// Never made anew: a new session would not hold the lock.
    client: Arc<OnceCell<Client>>,
    /// If so, what is missing is not made.
    only_reads: bool,
    schema: String,
    /// Quoted, with its schema.
    table: String,
    /// What makes the table and its index, less what the user wants skipped.
    table_setup: Vec<String>,
    may_create_schema: bool,
    /// What Terraform and OpenTofu lock while a workspace has no row.
    creation_locks: [i64; 2],
}

impl Postgres {
    pub fn new(settings: &Settings) -> Result<Self, String> {
        let name =
            |argument, variable, default: &str| settings.text_or(argument, &[variable]).unwrap_or(default.into());
        let schema = name("schema_name", "PG_SCHEMA_NAME", "terraform_remote_state");
        let plain_table = name("table_name", "PG_TABLE_NAME", "states");
        let index = quoted(&name("index_name", "PG_INDEX_NAME", "states_by_name"));
        let table = format!("{}.{}", quoted(&schema), quoted(&plain_table));
        let mut table_setup = Vec::new();
        if !settings.flag_or("skip_table_creation", &["PG_SKIP_TABLE_CREATION"]) {
            // Ids are locks, so all schemas draw them from one sequence.
            table_setup.push("CREATE SEQUENCE IF NOT EXISTS public.global_states_id_seq AS bigint".to_owned());
            table_setup.push(format!(
                "CREATE TABLE IF NOT EXISTS {table} (
                    id bigint NOT NULL DEFAULT nextval('public.global_states_id_seq') PRIMARY KEY,
                    name text UNIQUE,
                    data text
                )"
            ));
        }
        if !settings.flag_or("skip_index_creation", &["PG_SKIP_INDEX_CREATION"]) {
            table_setup.push(format!("CREATE UNIQUE INDEX IF NOT EXISTS {index} ON {table} (name)"));
        }
        Ok(Self {
            connection: Connection::parse(
                &settings.text_or("conn_str", &["PG_CONN_STR"]).unwrap_or_default(),
                variable,
            )?,
            client: Arc::default(),
            only_reads: false,
            may_create_schema: !settings.flag_or("skip_schema_creation", &["PG_SKIP_SCHEMA_CREATION"]),
            creation_locks: [-1, -i64::from(fnv_1(format!("{schema}\0{plain_table}").as_bytes()))],
            schema,
            table,
            table_setup,
        })
    }

    /// Connects if need be, and then does some work whose failure is reported as that of `action`.
    async fn attempt<'a, T, F: Future<Output = Result<T, Error>>>(
        &'a self,
        action: &str,
        work: impl FnOnce(&'a Client) -> F,
    ) -> Result<T, StateError> {
        let connect = async || {
            let client = self.connection.open().await?;
            if !self.only_reads {
                self.create_what_is_missing(&client).await?;
            }
            Ok::<_, Error>(client)
        };
        let outcome = async { work(self.client.get_or_try_init(connect).await?).await };
        outcome.await.map_err(|error| {
            // A server's detail may quote the row.
            let reason = error.as_db_error().map(|error| error.message().to_owned()).unwrap_or_else(|| explain(error));
            StateError::failed(format!("{action} at {}", self.connection.location), reason)
        })
    }

    /// Looks first, since `IF NOT EXISTS` takes the privilege to create even where there is nothing to do.
    async fn create_what_is_missing(&self, client: &Client) -> Result<(), Error> {
        let query = "SELECT EXISTS (SELECT FROM pg_namespace WHERE nspname = $1), to_regclass($2::text) IS NOT NULL";
        let found = client.query_one(query, &[&self.schema, &self.table]).await?;
        if found.try_get(1)? {
            return Ok(());
        }
        let schema = self.may_create_schema && !found.try_get(0)?;
        let schema = schema.then(|| format!("CREATE SCHEMA IF NOT EXISTS {}", quoted(&self.schema)));
        // The statements are one transaction, and its lock keeps two first runs from colliding.
        let turn = "SELECT pg_advisory_xact_lock(1952805490, 0)".to_owned();
        let statements: Vec<_> = [turn].into_iter().chain(schema).chain(self.table_setup.clone()).collect();
        client.batch_execute(&statements.join(";")).await
    }
}

fn quoted(identifier: &str) -> String {
    format!("\"{}\"", identifier.replace('"', "\"\""))
}

fn fnv_1(bytes: &[u8]) -> u32 {
    bytes.iter().fold(0x811c_9dc5, |hash, byte| hash.wrapping_mul(0x0100_0193) ^ u32::from(*byte))
}

#[async_trait]
impl Driver for Postgres {
    fn storage(self: Arc<Self>, workspace: &Workspace, journals: &Path) -> Storage {
        self.storage_at(workspace, journals)
    }

    async fn workspaces(&self) -> Result<Vec<String>, StateError> {
        let query = format!("SELECT name FROM {} WHERE name IS NOT NULL", self.table);
        let list = |client| async move {
            Client::query(client, &query, &[]).await?.iter().map(|row| row.try_get(0)).collect()
        };
        self.attempt("list the workspaces", list).await
    }

    async fn delete(self: Arc<Self>, workspace: &Workspace) -> Result<(), StateError> {
        let (statement, name) = (format!("DELETE FROM {} WHERE name = $1", self.table), workspace.to_string());
        self.attempt(
            "delete the workspace",
            |client| async move { client.execute(&statement, &[&name]).await.map(drop) },
        )
        .await
    }
}

struct Row {
    database: Arc<Postgres>,
    name: String,
    /// The advisory locks that this session holds for it.
    locks: Mutex<Vec<i64>>,
}

impl Row {
    /// Takes all of the locks or none.
    async fn take(&self, client: &Client, keys: &[i64]) -> Result<bool, Error> {
        for (index, key) in keys.iter().enumerate() {
            if !client.query_one("SELECT pg_try_advisory_lock($1)", &[key]).await?.try_get::<_, bool>(0)? {
                return release(client, &keys[..index]).await.map(|()| false);
            }
        }
        self.locks.lock().await.extend(keys);
        Ok(true)
    }

    /// Trades the creation locks, which stop every workspace, for the lock of this one's row.
    async fn narrow(&self, client: &Client, id: i64) -> Result<bool, Error> {
        let is_taken = self.take(client, &[id]).await?;
        if is_taken {
            release(client, &self.database.creation_locks).await?;
            *self.locks.lock().await = vec![id];
        }
        Ok(is_taken)
    }

    async fn acquire(&self, client: &Client) -> Result<bool, Error> {
        // Whoever made the row may hold these still, instead of the row's own. A refusal has no error.
        let take = || async { self.take(client, &self.database.creation_locks).await?.then_some(()).ok_or(None) };
        if let Err(error) = take.retry(CREATION_LOCK_PAUSES).when(Option::is_none).await {
            return error.map_or(Ok(false), Err);
        }
        let query = format!("SELECT id::bigint FROM {} WHERE name = $1", self.database.table);
        match client.query_opt(&query, &[&self.name]).await? {
            Some(row) => self.narrow(client, row.try_get(0)?).await,
            None => Ok(true),
        }
    }

    async fn release_all(&self, client: &Client) -> Result<(), Error> {
        let keys = std::mem::take(&mut *self.locks.lock().await);
        release(client, &keys).await
    }
}

async fn release(client: &Client, keys: &[i64]) -> Result<(), Error> {
    client.execute("SELECT pg_advisory_unlock(key) FROM unnest($1::bigint[]) AS key", &[&keys]).await.map(drop)
}

#[async_trait]
impl Store for Row {
    fn location(&self) -> String {
        format!("{} (table {}, workspace {})", self.database.connection.location, self.database.table, self.name)
    }

    fn records(&self) -> Option<&dyn RecordStore> {
        Some(self)
    }

    async fn read(&self) -> Result<Option<Bytes>, StateError> {
        let query = format!("SELECT data FROM {} WHERE name = $1", self.database.table);
        let read = |client| async move {
            Client::query_opt(client, &query, &[&self.name])
                .await?
                .map(|row| row.try_get::<_, Option<String>>(0))
                .transpose()
        };
        // A row without data is a damaged state, not a missing one.
        Ok(self.database.attempt("read the state", read).await?.map(|text| text.unwrap_or_default().into()))
    }

    async fn write(&self, bytes: Bytes) -> Result<(), StateError> {
        let text = str::from_utf8(&bytes).map_err(|error| StateError::failed("write the state", error))?;
        let statement = format!(
            "INSERT INTO {} (name, data) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET data = $2 RETURNING id::bigint",
            self.database.table
        );
        let write = |client| async move {
            let id = Client::query_one(client, &statement, &[&self.name, &text]).await?.try_get(0)?;
            if *self.locks.lock().await == self.database.creation_locks {
                self.narrow(client, id).await?;
            }
            Ok(())
        };
        self.database.attempt("write the state", write).await
    }

    async fn lock(&self, _info: &LockInfo) -> Result<bool, StateError> {
        let lock = |client| async move {
            let outcome = self.acquire(client).await;
            if !matches!(outcome, Ok(true)) {
                self.release_all(client).await?;
            }
            outcome
        };
        match self.database.attempt("lock the state", lock).await? {
            true => Ok(true),
            false => Err(StateError::Locked { location: self.location(), holder: None, lasting: false }),
        }
    }

    async fn unlock(&self, _info: &LockInfo) -> Result<(), StateError> {
        self.database.attempt("unlock the state", |client| self.release_all(client)).await
    }

    async fn force_unlock(&self, _id: &str) -> Result<(), StateError> {
        Err(StateError::failed("unlock the state", "a lock in PostgreSQL ends with the session that holds it"))
    }
}
