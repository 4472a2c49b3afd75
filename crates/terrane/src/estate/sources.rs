//! From the entries of an estate file to the places that hold its states.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use futures::{StreamExt, stream};
use globset::GlobBuilder;
use terrane_backend::{StateFinder, StoredState};
use terrane_syntax::{Diagnostic, Diagnostics};
use walkdir::WalkDir;

use super::AT_ONCE;
use super::file::{EstateFile, Pattern, Prefix};
use crate::backend::{OtherRoot, journals_in};
use crate::context::Context;

pub struct Source {
    pub name: String,
    /// `None` for a root that has no state yet.
    pub stored: Option<StoredState>,
    /// If not, it is passed over unless it looks like a state.
    pub must_be_state: bool,
    /// The folder and the workspace whose keys it has, if it is encrypted.
    pub root: Option<(PathBuf, String)>,
}

/// Each place once, under its root's name if it has one.
pub async fn find(context: &Context, file: &EstateFile, problems: &mut Diagnostics) -> Vec<Source> {
    let (finder, mut sources) = (StateFinder::default(), Vec::new());
    let mut roots = BTreeMap::new();
    let is_excluded = |name: &str| file.excluded.iter().any(|glob| glob.is_match(name));
    for pattern in &file.roots {
        for (name, folder, root) in problems.collect(roots_of(context, file, pattern)).into_iter().flatten() {
            roots.entry(name).or_insert((folder, root));
        }
    }
    roots.retain(|name, _| !is_excluded(name));
    let listings: Vec<_> =
        roots.into_iter().map(|(name, (folder, root))| of_root(&finder, name, folder, root)).collect();
    for listing in stream::iter(listings).buffered(AT_ONCE).collect::<Vec<_>>().await {
        sources.extend(problems.collect(listing).into_iter().flatten());
    }
    for pattern in &file.paths {
        let files =
            matches(file, pattern, |path| path.is_file() && !StoredState::is_beside_a_state(&path.to_string_lossy()));
        let files = files.and_then(|files| require_some(files, pattern, "file"));
        for (name, path) in problems.collect(files).into_iter().flatten() {
            sources.push(Source {
                must_be_state: name.ends_with(".tfstate"),
                name,
                stored: Some(StoredState::local(&path)),
                root: None,
            });
        }
    }
    for listing in futures::future::join_all(file.prefixes.iter().map(|it| under(context, &finder, it))).await {
        sources.extend(problems.collect(listing).into_iter().flatten());
    }
    sources.retain(|source| !is_excluded(&source.name));
    // Two stores at different endpoints may have one name.
    let mut seen = HashSet::new();
    sources.retain(|it| {
        it.stored.as_ref().is_none_or(|stored| seen.insert((stored.location.clone(), stored.version.clone())))
    });
    sources
}

fn roots_of(
    context: &Context,
    file: &EstateFile,
    pattern: &Pattern,
) -> Result<Vec<(String, PathBuf, OtherRoot)>, Diagnostic> {
    let folders = matches(file, pattern, Path::is_dir)?.into_iter();
    let roots = folders.filter_map(|(name, folder)| Some((OtherRoot::load(context, &folder)?, name, folder)));
    // Such a pattern also reaches the modules that roots call.
    let roots = roots.filter(|(root, ..)| !pattern.text.contains("**") || root.is_surely_root);
    require_some(roots.map(|(root, name, folder)| (name, folder, root)).collect(), pattern, "root module")
}

async fn of_root(
    finder: &StateFinder,
    name: String,
    folder: PathBuf,
    root: OtherRoot,
) -> Result<Vec<Source>, Diagnostic> {
    let unreadable = |reason: String| Diagnostic::error(format!("the states of {name} cannot be read")).detail(reason);
    let help = "if its backend is partial, run `terrane init` there, or list its states with a `states` block in the estate file";
    let or_exclude = format!("{help}; to do without it, add it to `exclude`");
    let settings = root.settings.map_err(|errors| unreadable(errors.to_string()).help(or_exclude))?;
    let workspaces = finder.workspaces(&settings, &folder, journals_in(&root.data_dir)).await;
    let workspaces = workspaces.map_err(|reason| match root.is_initialised {
        true => unreadable(reason),
        false => unreadable(reason).help(help),
    })?;
    if workspaces.is_empty() {
        return Ok(vec![Source { name, stored: None, must_be_state: true, root: None }]);
    }
    let sources = workspaces.into_iter().map(|(workspace, stored)| {
        let name = if workspace.is_default() { name.clone() } else { format!("{name}@{workspace}") };
        Source { name, stored: Some(stored), must_be_state: true, root: Some((folder.clone(), workspace.to_string())) }
    });
    Ok(sources.collect())
}

async fn under(context: &Context, finder: &StateFinder, states: &Prefix) -> Result<Vec<Source>, Diagnostic> {
    let Prefix { settings, prefix, workspace_key_prefix, span } = states;
    // The line may hold a password.
    let about = |diagnostic: Diagnostic| diagnostic.at(span).hide_source();
    let found = finder.under(settings, prefix).await;
    let mut found = found.map_err(|reason| about(Diagnostic::error("these states cannot be listed")).detail(reason))?;
    if let Some(workspaces) = workspace_key_prefix {
        let is_under = |stored: &StoredState| {
            let key = stored.location.split_once(&format!("/{workspaces}")).and_then(|(_, rest)| rest.split_once('/'));
            key.is_some_and(|(_, key)| key.starts_with(prefix))
        };
        match finder.under(settings, workspaces).await {
            Ok(states) => found.extend(states.into_iter().filter(is_under)),
            Err(reason) => context.ui.diagnostics(
                about(Diagnostic::warning("the workspaces of these states cannot be listed")).detail(reason),
            ),
        }
    }
    if found.is_empty() {
        let warning = about(Diagnostic::warning("there is no state here yet"));
        context.ui.diagnostics(warning.help("if there should be, check the block for a typing mistake"));
    }
    let sources = found.into_iter().map(|stored| Source {
        name: stored.location.clone(),
        must_be_state: stored.location.ends_with(".tfstate") || settings.kind == terrane_backend::Kind::Postgres,
        stored: Some(stored),
        root: None,
    });
    Ok(sources.collect())
}

fn require_some<T>(found: Vec<T>, pattern: &Pattern, what: &str) -> Result<Vec<T>, Diagnostic> {
    if !found.is_empty() {
        return Ok(found);
    }
    let error = Diagnostic::error(format!("{:?} matches no {what}", pattern.text)).at(&pattern.span);
    Err(error.help("mend it or remove it; paths are relative to the estate file"))
}

/// The paths that a pattern matches, each with its name from the estate file's folder. As in a shell, a wildcard passes
/// over hidden names.
fn matches(
    file: &EstateFile,
    pattern: &Pattern,
    wanted: impl Fn(&Path) -> bool,
) -> Result<Vec<(String, PathBuf)>, Diagnostic> {
    let failed = |reason: String| {
        Diagnostic::error(format!("cannot follow {:?}", pattern.text)).at(&pattern.span).detail(reason)
    };
    let parts: Vec<_> =
        Path::new(&pattern.text).components().filter(|part| *part != std::path::Component::CurDir).collect();
    let is_plain = |part: &&std::path::Component| !part.as_os_str().to_string_lossy().contains(['*', '?', '[', '{']);
    let (start, rest) = parts.split_at(parts.iter().take_while(is_plain).count());
    let (start, rest): (PathBuf, PathBuf) = (start.iter().collect(), rest.iter().collect());
    let (base, wildcards) = (file.folder().join(&start), rest.to_string_lossy());
    let glob = GlobBuilder::new(&wildcards)
        .literal_separator(true)
        .build()
        .map_err(|error| failed(error.kind().to_string()))?;
    let (glob, mut found) = (glob.compile_matcher(), Vec::new());
    if !base.exists() {
        return Ok(found);
    }
    let depth = if wildcards.contains("**") { usize::MAX } else { rest.components().count() };
    let is_open =
        |entry: &walkdir::DirEntry| entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.');
    for entry in
        WalkDir::new(&base).max_depth(depth).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_open)
    {
        let entry = match entry {
            Ok(entry) => entry,
            // A link that leads nowhere, or round in a circle, hides no state.
            Err(error) if error.io_error().is_none_or(|it| it.kind() == std::io::ErrorKind::NotFound) => continue,
            Err(error) => return Err(failed(error.to_string())),
        };
        let below = entry.path().strip_prefix(&base).unwrap_or(entry.path());
        let is_match = if entry.depth() == 0 { matches!(&*wildcards, "" | "**") } else { glob.is_match(below) };
        if is_match && wanted(entry.path()) {
            let name: PathBuf = start.components().chain(below.components()).collect();
            let name = if name.as_os_str().is_empty() { ".".to_owned() } else { name.display().to_string() };
            found.push((name, entry.into_path()));
        }
    }
    Ok(found)
}
