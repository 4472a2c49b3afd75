//! What the state gets once the operations are over: the outputs, and the results of the checks.

use rustc_hash::FxHashSet;
use terrane_address::{ConfigResource, ResourceMode};
use terrane_config::Config;
use terrane_eval::blocker::Blocker;
use terrane_eval::graph::{Declaration, Key, Selection};
use terrane_plan::{Action, Mode, OutputChange, Plan};
use terrane_state::{CheckKind, CheckStatus, Edit};
use terrane_syntax::Diagnostic;

use super::Applier;
use crate::objects::{complete_targets, store_output};

pub fn planned_outputs(plan: &Plan) -> Edit {
    let mut outputs = plan.prior_state.outputs.clone();
    // A normal plan comes here only under -import-only, which learns nothing that the plan did not know.
    let is_final = |change: &&OutputChange| plan.options.mode != Mode::Normal || change.after.is_wholly_known();
    for change in plan.outputs.iter().filter(is_final) {
        store_output(&mut outputs, &change.name, change.after.clone(), change.after_sensitive);
    }
    Edit::SetOutputs(outputs)
}

/// As in Terraform, what was a warning in a refresh-only plan fails its apply: other roots rely on those conditions.
pub fn failed_output_preconditions(config: &Config, plan: &Plan) -> Vec<Diagnostic> {
    let checks =
        plan.checks.iter().filter(|it| plan.options.mode == Mode::RefreshOnly && it.object_kind == CheckKind::Output);
    let mut errors = Vec::new();
    for check in checks.filter(|check| check.status == CheckStatus::Fail) {
        let mut outputs = config.modules().flat_map(|node| node.module.outputs.values().map(move |it| (node, it)));
        let output =
            outputs.find(|(node, it)| Key::Output(node.path.clone(), it.name.clone()).to_string() == check.config_addr);
        for object in check.objects.iter().flatten().filter(|object| object.status == CheckStatus::Fail) {
            let error = Diagnostic::error(format!("a precondition of {} failed", object.object_addr))
                .detail(object.failure_messages.join("\n"))
                .help("bring the objects back in line with it, or change the condition")
                .failure_of(&object.object_addr);
            errors.push(output.iter().fold(error, |error, (_, output)| error.at(&output.span)));
        }
    }
    errors
}

impl Applier {
    pub(super) async fn conclusions(&self) -> Vec<Edit> {
        let plan = &self.plan;
        let planned = || vec![planned_outputs(plan), Edit::SetCheckResults(plan.checks.clone())];
        match plan.options.mode {
            Mode::RefreshOnly => planned(),
            Mode::Destroy => {
                let targets = complete_targets(&plan.options, &self.live.graph, &plan.prior_state);
                let stored = plan.prior_state.instances().keys();
                let data = stored.filter(|it| it.resource.mode == ResourceMode::Data && targets.selects(it));
                let data = data.filter(|_| plan.deferred.is_empty());
                data.map(|address| Edit::Remove { address: address.clone(), deposed: None }).chain(planned()).collect()
            }
            Mode::Normal => self.evaluate_conclusions().await,
        }
    }

    async fn evaluate_conclusions(&self) -> Vec<Edit> {
        let (plan, walk, graph) = (&self.plan, &self.live, &self.live.graph);
        let deferred: FxHashSet<&ConfigResource> = plan.deferred.iter().map(|deferred| &deferred.block).collect();
        let mut selection = Selection::targeted(graph, &plan.options.targets);
        selection.retain(graph, |_, node| {
            let is_conclusion = match &node.declaration {
                Declaration::Output(output) => node.module.is_root() || !output.preconditions.is_empty(),
                Declaration::Variable { variable, .. } => !variable.validations.is_empty(),
                Declaration::Resource(resource) => resource.config.has_conditions(),
                Declaration::Check(_) => true,
                _ => false,
            };
            let mut needed = node.resource().map(|resource| &resource.address).into_iter().chain(node.resources.iter());
            is_conclusion && !needed.any(|block| deferred.contains(block))
        });
        selection.add_enclosing_calls(graph);
        let blocked = walk.demand(&selection).await;
        let failures =
            blocked.into_iter().map(|blocked| blocked.blocker).filter(|blocker| matches!(blocker, Blocker::Failed(_)));
        self.report.lock().blockers.extend(failures);
        let mut outputs = plan.prior_state.outputs.clone();
        plan.outputs
            .iter()
            .filter(|change| change.action == Action::Delete)
            .for_each(|it| _ = outputs.remove(&it.name));
        for &id in graph.in_module(&walk.root.path).iter().filter(|&&id| selection.contains(id)) {
            if let Declaration::Output(output) = &graph[id].declaration
                && let Ok(value) = walk.value(&walk.root, id).await
            {
                store_output(&mut outputs, &output.name, value, output.sensitive);
            }
        }
        vec![Edit::SetOutputs(outputs), Edit::SetCheckResults(walk.checks.results(graph))]
    }
}
