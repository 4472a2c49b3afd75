//! What the names of types and arguments say about each other.

/// An argument's name without the ending that says which attribute it takes: `route_table` for `route_table_id`.
pub(crate) fn stem(argument: &str) -> &str {
    let singular = argument.strip_suffix('s').unwrap_or(argument);
    ["_id", "_arn", "_name", "_url", "_identifier"]
        .iter()
        .find_map(|ending| singular.strip_suffix(ending))
        .unwrap_or(singular)
}

/// How many words two type names begin with alike.
pub(crate) fn shared_start(one: &str, other: &str) -> usize {
    one.split('_').zip(other.split('_')).take_while(|(one, other)| one == other).count()
}
