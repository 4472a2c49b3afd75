//! The commands, one to a file. Each has its `Arguments` and a `run`.

mod apply;
mod codify;
mod completions;
mod console;
mod discover;
mod estate;
mod fmt;
mod force_unlock;
mod get;
mod graph;
mod import;
mod init;
mod login;
mod metadata;
mod modules;
mod naming;
mod output;
mod plan;
mod providers;
mod query;
mod refactor;
mod refresh;
mod rewriting;
mod show;
mod state;
mod taint;
mod test;
mod tree;
mod validate;
mod version;
mod workspace;

use crate::context::{Context, Outcome};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Prepare a folder: its backend, modules and providers
    Init(init::Arguments),
    /// Check the configuration, without a state or a cloud
    Validate(validate::Arguments),
    /// Show what apply would import, create, change and destroy
    Plan(plan::Arguments),
    /// Plan, ask for approval and carry the plan out; or carry out a saved plan
    Apply(apply::Arguments),
    /// Destroy the objects that the state holds
    Destroy(apply::Arguments),
    /// Run the module's test files, and destroy what they make
    Test(test::Arguments),
    /// Bring one existing object under a resource address
    Import(import::Arguments),
    /// Show how each resource's object would be found, without asking the cloud
    Naming(naming::Arguments),
    /// List existing objects that no address owns, and write code for them
    Discover(discover::Arguments),
    /// Edit the configuration until it says what the cloud has
    Codify(codify::Arguments),
    /// Find the objects whose code has moved, in this root or from another, and move them too
    Refactor(refactor::Arguments),
    /// Show the states of the estate, and who owns an object
    Estate(estate::Arguments),
    /// Run the list blocks of .tfquery.hcl files
    Query(query::Arguments),
    /// Update the state to match the objects as they are now
    Refresh(refresh::Arguments),
    /// Show the state, or a saved plan
    Show(show::Arguments),
    /// Show the root module's outputs
    Output(output::Arguments),
    /// Lay files out in the canonical style
    Fmt(fmt::Arguments),
    /// Evaluate expressions against the configuration and the state
    Console(console::Arguments),
    /// Print the dependencies between resources in Graphviz's DOT language
    Graph(graph::Arguments),
    /// Read and edit the state
    State(state::Arguments),
    /// Mark an object, so that the next apply replaces it
    Taint(taint::Arguments),
    /// Take the mark of taint off an object
    Untaint(taint::Arguments),
    /// List, create, select and delete workspaces
    Workspace(workspace::Arguments),
    /// Release a state's lock that its holder left behind
    ForceUnlock(force_unlock::Arguments),
    /// Install the modules that the configuration calls
    Get(get::Arguments),
    /// Show the providers that are needed, their schemas, or lock or mirror them
    Providers(providers::Arguments),
    /// Show the modules that the configuration calls, with their sources and versions
    Modules(modules::Arguments),
    /// Get a token for a registry, and store it
    Login(login::Arguments),
    /// Remove the stored token of a registry
    Logout(login::Arguments),
    /// Describe the language, for editors
    Metadata(metadata::Arguments),
    /// Show the versions of terrane and of the selected providers
    Version(version::Arguments),
    /// Print a completion script for a shell
    Completions(completions::Arguments),
}

impl Command {
    /// Whether it may hold a lock or write a state, and so must be left to end by itself after a signal.
    pub fn ends_by_itself(&self) -> bool {
        use Command::*;
        match self {
            Init(_) | Plan(_) | Apply(_) | Destroy(_) | Import(_) | Refresh(_) | State(_) | Taint(_) | Untaint(_)
            | Codify(_) | Refactor(_) | Workspace(_) | ForceUnlock(_) | Test(_) => true,
            Validate(_) | Naming(_) | Discover(_) | Estate(_) | Query(_) | Show(_) | Output(_) | Fmt(_)
            | Console(_) | Graph(_) | Get(_) | Providers(_) | Version(_) | Completions(_) => false,
            Modules(_) | Login(_) | Logout(_) | Metadata(_) => false,
        }
    }

    pub async fn run(self, context: &Context) -> Outcome {
        match self {
            Self::Init(arguments) => init::run(context, arguments).await,
            Self::Validate(arguments) => validate::run(context, arguments).await,
            Self::Plan(arguments) => plan::run(context, arguments).await,
            Self::Apply(arguments) => apply::run(context, arguments).await,
            Self::Destroy(arguments) => apply::run(context, arguments.destroying()?).await,
            Self::Test(arguments) => test::run(context, arguments).await,
            Self::Import(arguments) => import::run(context, arguments).await,
            Self::Naming(arguments) => naming::run(context, arguments).await,
            Self::Discover(arguments) => discover::run(context, arguments).await,
            Self::Codify(arguments) => codify::run(context, arguments).await,
            Self::Refactor(arguments) => refactor::run(context, arguments).await,
            Self::Estate(arguments) => estate::run(context, arguments).await,
            Self::Query(arguments) => query::run(context, arguments).await,
            Self::Refresh(arguments) => refresh::run(context, arguments).await,
            Self::Show(arguments) => show::run(context, arguments).await,
            Self::Output(arguments) => output::run(context, arguments).await,
            Self::Fmt(arguments) => fmt::run(context, arguments),
            Self::Console(arguments) => console::run(context, arguments).await,
            Self::Graph(arguments) => graph::run(context, arguments).await,
            Self::State(arguments) => state::run(context, arguments).await,
            Self::Taint(arguments) => taint::run(context, arguments, true).await,
            Self::Untaint(arguments) => taint::run(context, arguments, false).await,
            Self::Workspace(arguments) => workspace::run(context, arguments).await,
            Self::ForceUnlock(arguments) => force_unlock::run(context, arguments).await,
            Self::Get(arguments) => get::run(context, arguments).await,
            Self::Providers(arguments) => providers::run(context, arguments).await,
            Self::Modules(arguments) => modules::run(context, arguments),
            Self::Login(arguments) => login::login(context, arguments).await,
            Self::Logout(arguments) => login::logout(context, arguments).await,
            Self::Metadata(arguments) => metadata::run(context, arguments),
            Self::Version(arguments) => version::run(context, arguments),
            Self::Completions(arguments) => completions::run(context, arguments),
        }
    }
}
