//! Lets a schema have the last word on an outline.

use foldhash::HashMap;

use super::{DiscoveryOptions, NodeId, Outline, outline::Declared};
use crate::{Progress, Result, files::Source, step::Xml, xsd::Schema};

/// Validates the files of an outline, and declares its nodes. An invalid file counts as a damaged one.
pub fn apply(
    schema: &Schema,
    outline: &mut Outline,
    sources: &[Source],
    settings: &Xml,
    options: &DiscoveryOptions,
    progress: &Progress,
) -> Result<()> {
    if !outline.damage.is_empty() && !options.past_damage {
        return Ok(());
    }
    // Validation finds the damage again, in the order of the files.
    let (declarations, problems) = schema.declarations(sources, settings, options.past_damage, progress)?;
    outline.is_complete &= problems.is_empty();
    outline.damage = problems;

    let by_name = nodes_by_name(outline);
    // For each declaration so far, its node. A sample may not have reached one.
    let mut nodes: Vec<Option<NodeId>> = Vec::new();
    let mut declared: HashMap<NodeId, Declared> = HashMap::default();
    for declaration in declarations {
        let parent = declaration.parent.and_then(|index| nodes[index]);
        let is_parent_missing = declaration.parent.is_some() && parent.is_none();
        let name = NameInParent { parent, is_attribute: declaration.is_attribute, local: declaration.local };
        let node = match by_name.get(&name) {
            Some(namesakes) if !is_parent_missing => node_for_namespace(outline, namesakes, &declaration.uri),
            _ => None,
        };
        nodes.push(node);
        let Some(node) = node else { continue };
        let typed = if options.types { declaration.typed } else { None };
        // A node that stands for several declarations has a type only if they agree.
        let all = declared.entry(node).or_insert(Declared { typed: typed.clone(), repeats: false });
        if all.typed != typed {
            all.typed = None;
        }
        all.repeats |= declaration.repeats;
    }
    for (node, declared) in declared {
        outline.declare(node, declared);
    }
    Ok(())
}

#[derive(PartialEq, Eq, Hash)]
struct NameInParent {
    parent: Option<NodeId>,
    is_attribute: bool,
    local: String,
}

fn nodes_by_name(outline: &Outline) -> HashMap<NameInParent, Vec<NodeId>> {
    let mut by_name: HashMap<NameInParent, Vec<NodeId>> = HashMap::default();
    for id in outline.ids() {
        let node = &outline[id];
        let name = NameInParent { parent: node.parent, is_attribute: node.is_attribute(), local: node.local.clone() };
        by_name.entry(name).or_default().push(id);
    }
    by_name
}

/// The one of some namesakes that stands for this namespace. A bare name stands for all that are not listed.
fn node_for_namespace(outline: &Outline, namesakes: &[NodeId], uri: &str) -> Option<NodeId> {
    let exact = namesakes.iter().find(|&&node| outline[node].uri == uri);
    exact.or_else(|| namesakes.iter().find(|&&node| !outline[node].name.contains(':'))).copied()
}
