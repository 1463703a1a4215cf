//! Keeps a step's `left_out` in line with an edit, so that only what is really new is ever reported.
//!
//! Each field *claims* some paths. Those that an edit stops claiming are left out, and those that it starts to
//! claim are no longer. So it makes no difference whether a field was unticked, deleted or given another position.

use std::hash::Hash;

use foldhash::HashSet;

use super::{
    Outline,
    claims::{Claim, claims, spell},
};
use crate::{
    Step,
    step::Context,
    xpath::{Hop, LeftOutPath, Position, Predicate},
};

/// Changes the `left_out` of `after`, which an edit has made of `before`. `outline` is that of their files.
pub fn update_left_out(before: &Step, after: &mut Step, context: &Context, outline: Option<&Outline>) {
    if before.content.blank() != after.content.blank() {
        // Paths in one kind of content mean nothing in another.
        return after.left_out.clear();
    }
    if after.content.is_flat() {
        return update_columns(before, after);
    }
    let [old, new] = [before, &*after].map(|step| claims(step, context, outline));
    let lost = no_longer_read(only_in(&old, &new).collect(), &new, outline);
    let gained = sure_paths(only_in(&new, &old), outline);

    let paths = after.left_out.drain(..).chain(lost).flat_map(|path| rest_of(path, &gained));
    after.left_out = without_repeats(paths.filter(|path| !gained.contains(path)));
}

/// The paths of the claims that have ended, without those that other fields still read.
fn no_longer_read(ended: Vec<&Claim>, claims: &[Claim], outline: Option<&Outline>) -> Vec<String> {
    // Looking up all of thousands of fields would hold up each edit.
    let names: HashSet<_> = ended.iter().map(|claim| claim.last_name()).collect();
    let read = sure_paths(claims.iter().filter(|claim| names.contains(&claim.last_name())), outline);
    ended.into_iter().flat_map(|claim| claim.paths(outline)).filter(|path| !read.contains(path)).collect()
}

fn sure_paths<'a>(claims: impl Iterator<Item = &'a Claim>, outline: Option<&Outline>) -> HashSet<String> {
    claims.filter(|claim| claim.is_sure(outline)).flat_map(|claim| claim.paths(outline)).collect()
}

fn update_columns(before: &Step, after: &mut Step) {
    let columns = |step: &Step| Vec::from_iter(step.fields.iter().map(|field| field.position.trim().to_owned()));
    let [old, new] = [before, &*after].map(columns);
    let gained: HashSet<&String> = only_in(&new, &old).collect();
    let lost = only_in(&old, &new).filter(|column| !column.is_empty()).cloned();
    after.left_out = without_repeats(after.left_out.drain(..).chain(lost).filter(|column| !gained.contains(column)));
}

fn only_in<'a, T: Eq + Hash>(items: &'a [T], others: &'a [T]) -> impl Iterator<Item = &'a T> {
    let others: HashSet<&T> = others.iter().collect();
    items.iter().filter(move |item| !others.contains(item))
}

fn without_repeats(paths: impl Iterator<Item = String>) -> Vec<String> {
    let mut known = HashSet::default();
    paths.filter(|path| known.insert(path.clone())).collect()
}

/// What must stay of a left-out path, if the same path without its predicates is now read.
///
/// `r/p[@k='size']/@v` also accounts for the key that it tests. So once all of `r/p/@v` is read, `r/p/@k` stays.
fn rest_of(path: String, read: &HashSet<String>) -> Vec<String> {
    let Ok(LeftOutPath { position, is_whole: false }) = LeftOutPath::parse(&path) else { return vec![path] };
    let plain = Position { hops: without_predicates(&position.hops), ..position.clone() };
    if spell(&[], &plain).is_none_or(|plain| !read.contains(&plain)) {
        return vec![path];
    }
    let mut keys = Vec::new();
    for (index, hop) in position.hops.iter().enumerate() {
        for predicate in &hop.predicates {
            if let Predicate::Equals(key, _) | Predicate::EqualsNumber(key, _) | Predicate::Has(key) = predicate {
                keys.extend(spell(&plain.hops[..=index], key));
            }
        }
    }
    keys
}

fn without_predicates(hops: &[Hop]) -> Vec<Hop> {
    hops.iter().map(|hop| Hop { predicates: Vec::new(), ..hop.clone() }).collect()
}
