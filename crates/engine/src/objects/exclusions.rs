//! What `-exclude` leaves out besides what it names.

use terrane_address::Targets;
use terrane_eval::graph::Graph;
use terrane_plan::{Mode, Options};
use terrane_state::State;

/// A change leaves out what depends on an excluded resource. A destroy spares what an excluded resource depends on.
/// A saved plan holds only the addresses that were given.
pub fn complete_targets(options: &Options, graph: &Graph, state: &State) -> Targets {
    if options.mode != Mode::Destroy || !options.targets.excludes() {
        return graph.excluding_dependants(&options.targets);
    }
    let objects = state.instances().iter().flat_map(|(address, it)| it.objects().map(move |(_, it)| (address, it)));
    let recalled: Vec<_> = objects.map(|(address, object)| (address.config(), &object.dependencies)).collect();
    let recalled = recalled.iter().map(|(block, dependencies)| (block, *dependencies));
    let blocks = recalled.chain(graph.resources().map(|(_, node)| (&node.address, &node.dependencies)));
    options.targets.excluding_along(blocks.flat_map(|(block, needed)| needed.iter().map(move |it| (block, it))))
}
