//! One block for several instances: what they share is written once, and the rest is looked up.

use super::code::{Body, Term};

/// The body that serves all of `bodies`, and for each the object that it must find at `each`.
pub(super) fn merge(bodies: &[&Body], each: &str) -> (Body, Vec<Term>) {
    let mut merged = Body::default();
    let mut own = vec![Vec::new(); bodies.len()];
    for name in distinct(bodies.iter().flat_map(|body| &body.arguments)) {
        let terms: Vec<_> = bodies.iter().map(|body| named(&body.arguments, name).next()).collect();
        let term = match terms[0] {
            Some(shared) if terms.iter().all(|term| *term == Some(shared)) => shared.clone(),
            _ => {
                for (own, term) in own.iter_mut().zip(&terms) {
                    own.extend(term.map(|term| (name.to_owned(), term.clone())));
                }
                let everywhere = terms.iter().all(Option::is_some);
                Term::Text(if everywhere { format!("{each}.{name}") } else { format!("try({each}.{name}, null)") })
            }
        };
        merged.arguments.push((name.to_owned(), term));
    }
    for name in distinct(bodies.iter().flat_map(|body| &body.blocks)) {
        let lists: Vec<Vec<_>> = bodies.iter().map(|body| named(&body.blocks, name).collect()).collect();
        if lists.iter().all(|list| *list == lists[0]) {
            merged.blocks.extend(lists[0].iter().map(|&body| (name.to_owned(), body.clone())));
        } else if lists.iter().all(|list| list.len() == 1) {
            let (inner, objects) = merge(&lists.concat(), &format!("{each}.{name}"));
            own.iter_mut().zip(objects).for_each(|(own, object)| own.push((name.to_owned(), object)));
            merged.blocks.push((name.to_owned(), inner));
        } else {
            let (content, objects) = merge(&lists.concat(), &format!("{name}.value"));
            let mut objects = objects.into_iter();
            for (own, list) in own.iter_mut().zip(&lists) {
                own.push((name.to_owned(), Term::List(objects.by_ref().take(list.len()).collect())));
            }
            let leading = vec![("for_each".to_owned(), Term::Text(format!("{each}.{name}")))];
            let dynamic = Body { leading, arguments: Vec::new(), blocks: vec![("content".to_owned(), content)] };
            merged.blocks.push((format!("dynamic \"{name}\""), dynamic));
        }
    }
    (merged, own.into_iter().map(Term::Object).collect())
}

fn named<'a, T>(items: &'a [(String, T)], name: &'a str) -> impl Iterator<Item = &'a T> {
    items.iter().filter(move |(own, _)| own == name).map(|(_, item)| item)
}

fn distinct<'a, T: 'a>(items: impl Iterator<Item = &'a (String, T)>) -> indexmap::IndexSet<&'a str> {
    items.map(|(name, _)| name.as_str()).collect()
}
