//! How much memory there is to use.

use sysinfo::{MemoryRefreshKind, ProcessRefreshKind, ProcessesToUpdate, System};

/// The machine's, or that of our control group if it is less. `None` where the system does not say.
pub fn total_bytes() -> Option<u64> {
    let mut system = System::new().ok()?;
    system.refresh_memory_specifics(MemoryRefreshKind::nothing().with_ram());
    let us = sysinfo::get_current_pid().ok()?;
    system.refresh_processes_specifics(
        ProcessesToUpdate::Some(&[us]),
        false,
        ProcessRefreshKind::nothing().without_tasks(),
    );
    let groups = system.process(us).and_then(|us| us.cgroup_limits()).into_iter().chain(system.cgroup_limits());
    groups.map(|group| group.total_memory).chain([system.total_memory()]).filter(|bytes| *bytes > 0).min()
}
