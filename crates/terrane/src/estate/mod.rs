//! Reading an organisation's other states and stacks, side by side, as its estate file names them.

mod cache;
mod file;
mod sources;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures::{StreamExt, TryStreamExt, stream};
use terrane_backend::{Settings, StackReader, StoredState};
use terrane_naming::Rules;
use terrane_ownership::estate::{Estate, Holdings, StackResource};
use terrane_state::{Codec, FormatError};
use terrane_syntax::{Diagnostic, Diagnostics, Span};
use tokio::sync::Semaphore;

use self::cache::{Cache, Kept};
pub use self::file::{EstateFile, FILE_NAME};
use self::sources::Source;
use crate::context::{Context, setting};
use crate::encryption::{KeysOnDemand, state_codec_of};

/// How many states are asked for at once, and how many of their bytes may be in memory.
const AT_ONCE: usize = 32;
const BYTES_AT_ONCE: u32 = 32 << 20;
/// CloudFormation allows about ten calls a second.
const STACKS_AT_ONCE: usize = 4;
const PROGRESS_EVERY: Duration = Duration::from_secs(3);
/// Credentials that have expired fail every state alike.
const MOST_ERRORS: usize = 10;

#[derive(clap::Args, Clone, Default)]
pub struct EstateArguments {
    /// The estate file that names the other states, or `none`; by default the nearest terrane.estate.hcl
    #[arg(long, value_name = "FILE")]
    pub estate: Option<String>,
}

impl EstateArguments {
    /// `None` if there is no estate.
    pub fn path(&self, context: &Context) -> Result<Option<PathBuf>, Diagnostic> {
        match self.estate.clone().or_else(|| setting("TERRANE_ESTATE")) {
            None => Ok(file::nearest(&context.folder)),
            Some(none) if none == "none" => Ok(None),
            Some(path) if PathBuf::from(&path).is_file() => Ok(Some(path.into())),
            Some(path) => Err(Diagnostic::error(format!("there is no estate file {path}"))
                .help("check -estate and TERRANE_ESTATE; `-estate=none` does without one")),
        }
    }
}

/// The state that a run works on.
#[derive(Clone)]
pub struct OwnState {
    pub location: String,
    pub storage: terrane_state::Storage,
}

/// Never fails: what cannot be read is named in the result.
pub async fn read(context: &Context, file: &EstateFile, own: Option<&OwnState>, rules: &Arc<Rules>) -> Estate {
    let mut estate = Estate::default();
    let reading = async {
        let stacks = futures::future::join_all(file.stacks.iter().map(read_stacks));
        let (stacks, ()) = tokio::join!(stacks, read_states(context, file, own, rules, &mut estate));
        for resources in stacks {
            estate.unreadable.collect(resources).into_iter().flatten().for_each(|it| estate.add_stack_resource(it));
        }
    };
    if context.stop.run_until_cancelled(reading).await.is_none() {
        estate.unreadable.push(Diagnostic::error("reading the estate was interrupted"));
    }
    if let Some(more) = estate.unreadable.len().checked_sub(MOST_ERRORS).filter(|more| *more > 0) {
        let rest = Diagnostic::error(format!("{more} more states of the estate cannot be read"));
        estate.unreadable = estate.unreadable.iter().take(MOST_ERRORS).cloned().chain([rest]).collect();
    }
    estate
}

async fn read_states(
    context: &Context,
    file: &EstateFile,
    own: Option<&OwnState>,
    rules: &Arc<Rules>,
    estate: &mut Estate,
) {
    let sources = sources::find(context, file, &mut estate.unreadable).await;
    let cache = Cache::new(context.environment.cache_dir(), &file.path, rules);
    if estate.unreadable.is_empty() {
        cache.retain(sources.iter().filter_map(|source| Some(source.stored.as_ref()?.location.as_str())));
    }
    let reader = Arc::new(Reader {
        context: context.clone(),
        cache,
        rules: rules.clone(),
        room: Semaphore::new(BYTES_AT_ONCE as usize),
    });
    let (total, mut told) = (sources.len(), Instant::now());
    let reads = sources.into_iter().map(|source| tokio::spawn(reader.clone().read(source)));
    let mut reads = stream::iter(reads).buffered(AT_ONCE).enumerate();
    while let Some((done, read)) = reads.next().await {
        let (source, kept) = read.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()));
        if told.elapsed() >= PROGRESS_EVERY {
            context.ui.note(format!("Reading the estate: {done} of {total} states..."));
            told = Instant::now();
        }
        if let Some(own) = own
            && is_own(own, &source, &kept).await
        {
            estate.own_name.get_or_insert(source.name);
            continue;
        }
        match kept {
            Ok(Some(holdings)) => estate.add_state(source.name, holdings, rules),
            Ok(None) => {}
            Err(reason) => estate.unreadable.push(
                Diagnostic::error(format!("the state {} cannot be read", source.name))
                    .detail(format!("It belongs to the estate, and may hold any object: {reason}."))
                    .help(format!("mend it, or take it out of {}", file.path.display())),
            ),
        }
    }
}

/// A location does not name the endpoint, so the lineage must agree too.
async fn is_own(own: &OwnState, source: &Source, kept: &Result<Kept, String>) -> bool {
    match kept {
        _ if source.stored.as_ref().is_none_or(|stored| stored.location != own.location) => false,
        Ok(Some(holdings)) if !holdings.lineage.is_empty() => {
            own.storage.read().await.is_ok_and(|own| own.state.is_some_and(|state| state.lineage == holdings.lineage))
        }
        _ => true,
    }
}

struct Reader {
    context: Context,
    cache: Cache,
    rules: Arc<Rules>,
    /// A permit for each byte.
    room: Semaphore,
}

impl Reader {
    async fn read(self: Arc<Self>, source: Source) -> (Source, Result<Kept, String>) {
        let kept = match &source.stored {
            None => Ok(Some(Holdings::default())),
            Some(stored) => match self.cache.get(stored).filter(|kept| kept.is_some() || !source.must_be_state) {
                Some(kept) => Ok(kept),
                None => self.fetch_and_keep(&source, stored).await,
            },
        };
        (source, kept)
    }

    async fn fetch_and_keep(&self, source: &Source, stored: &StoredState) -> Result<Kept, String> {
        let (context, root) = (self.context.clone(), source.root.clone());
        let keys = KeysOnDemand::new(move || match &root {
            Some((folder, workspace)) => state_codec_of(&context, folder, workspace),
            None => context.encryption()?.remote_state(""),
        });
        let kept = self.fetch(stored, keys.clone(), source.must_be_state).await?;
        // The cache is not encrypted.
        if !keys.were_needed() {
            self.cache.put(stored, &kept);
        }
        Ok(kept)
    }

    async fn fetch(&self, stored: &StoredState, codec: Arc<dyn Codec>, must_be_state: bool) -> Result<Kept, String> {
        let _room = self.room.acquire_many(stored.size.min(BYTES_AT_ONCE.into()) as u32).await;
        if stored.may_have_journal {
            let loaded = stored.storage.clone().with_codec(codec).read().await.map_err(|error| error.to_string())?;
            return Ok(Some(Holdings::of(&loaded.state.unwrap_or_default(), &self.rules)));
        }
        let Some(bytes) = stored.storage.store().read().await.map_err(|error| error.to_string())? else {
            return Ok(must_be_state.then(Holdings::default));
        };
        match codec.decode_state(bytes.clone()) {
            Ok(state) if must_be_state || !state.lineage.is_empty() || !state.is_empty() => {
                Ok(Some(Holdings::of(&state, &self.rules)))
            }
            Err(fault) if must_be_state || looks_like_a_state(&bytes, &fault) => Err(fault.to_string()),
            _ => Ok(None),
        }
    }
}

fn looks_like_a_state(bytes: &[u8], fault: &FormatError) -> bool {
    // Dropping the zeros finds the words in UTF-16 too, as PowerShell saves a state.
    let start: String =
        bytes.iter().take(4096).filter(|byte| byte.is_ascii_graphic()).map(|byte| char::from(*byte)).collect();
    let has_its_words =
        ["\"lineage\":", "\"terraform_version\":", "\"encrypted_data\":"].iter().any(|word| start.contains(word));
    *fault != FormatError::NoVersion && start.starts_with('{') && (has_its_words || start.starts_with("{\"version\":4"))
}

async fn read_stacks((settings, region, span): &(Settings, String, Span)) -> Result<Vec<StackResource>, Diagnostics> {
    let read = async {
        let reader = &StackReader::new(settings).await?;
        let of_stack = async |stack: terrane_backend::Stack| {
            let entries = reader.entries(&stack).await.map_err(|reason| format!("{}: {reason}", stack.name))?;
            let resources = entries.into_iter().map(|entry| StackResource {
                stack: stack.name.clone(),
                stack_arn: stack.arn.clone(),
                logical_id: entry.logical_id,
                type_name: entry.type_name,
                physical_id: entry.physical_id,
            });
            Ok::<_, String>(resources.collect::<Vec<_>>())
        };
        let reads: Vec<_> = reader.stacks().await?.into_iter().map(of_stack).collect();
        stream::iter(reads).buffer_unordered(STACKS_AT_ONCE).try_concat().await
    };
    read.await.map_err(|reason: String| {
        let error = Diagnostic::error(format!("the CloudFormation stacks of {region} cannot be read")).at(span);
        error.detail(reason).help("allow cloudformation:ListStacks and cloudformation:ListStackResources").into()
    })
}
