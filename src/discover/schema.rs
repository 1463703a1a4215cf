//! Lets a schema have the last word on an outline.

use foldhash::HashMap;

use super::{NodeId, Options, Outline, outline::Declared};
use crate::{Progress, Result, files::Source, step::Xml, xsd::Schema};

/// Validates the files of an outline, and declares its nodes. An invalid file counts as a damaged one.
pub fn apply(
    schema: &Schema,
    outline: &mut Outline,
    sources: &[Source],
    settings: &Xml,
    options: &Options,
    progress: &Progress,
) -> Result<()> {
    if !outline.damage.is_empty() && !options.past_damage {
        return Ok(());
    }
    // Validation finds the damage again, in the order of the files.
    let (declarations, problems) = schema.declarations(sources, settings, options.past_damage, progress)?;
    outline.is_complete &= problems.is_empty();
    outline.damage = problems;

    let mut namesakes: HashMap<(Option<NodeId>, bool, String), Vec<NodeId>> = HashMap::default();
    for id in outline.ids() {
        let node = &outline[id];
        namesakes.entry((node.parent, node.is_attribute(), node.local.clone())).or_default().push(id);
    }
    let (mut nodes, mut declared) = (Vec::<Option<NodeId>>::new(), HashMap::<NodeId, Declared>::default());
    for it in declarations {
        // A sample may not have reached the node. Unless its namespace is listed, a node stands for any.
        let node = it.parent.map_or(Some(None), |parent| nodes[parent].map(Some)).and_then(|parent| {
            let namesakes = namesakes.get(&(parent, it.is_attribute, it.local))?;
            let exact = namesakes.iter().find(|&&node| outline[node].uri == it.uri);
            exact.or_else(|| namesakes.iter().find(|&&node| !outline[node].name.contains(':'))).copied()
        });
        nodes.push(node);
        if let Some(node) = node {
            let typed = it.typed.filter(|_| options.types);
            let both = declared.entry(node).or_insert(Declared { typed: typed.clone(), repeats: false });
            both.typed.take_if(|earlier| Some(&*earlier) != typed.as_ref());
            both.repeats |= it.repeats;
        }
    }
    declared.into_iter().for_each(|(node, declared)| outline.declare(node, declared));
    Ok(())
}
