//! Import from Kettle and Hop, and export to them.

mod export;
mod import;
mod properties;

/// Markup from `tag=text; tag=text`.
fn tags(pairs: &str) -> String {
    let tag = |(name, text): (&str, &str)| format!("<{name}>{text}</{name}>");
    pairs.split("; ").filter_map(|pair| pair.split_once('=')).map(tag).collect()
}

/// A transformation with one step named `Read`. `siblings` is the markup beside it.
fn transformation(kind: &str, settings: &str, fields: &[&str], siblings: &str) -> String {
    let fields: String =
        fields.iter().map(|field| format!("<field>{}<repeat>N</repeat></field>", tags(field))).collect();
    let step = format!("<step><name>Read</name><type>{kind}</type>{}<fields>{fields}</fields></step>", tags(settings));
    format!("<transformation>{siblings}{step}</transformation>")
}

fn parameters(pairs: &[(&str, &str)]) -> String {
    let one = |(name, default): &(&str, &str)| {
        tags(&format!("parameter={}", tags(&format!("name={name}; default_value={default}"))))
    };
    format!("<info><parameters>{}</parameters></info>", pairs.iter().map(one).collect::<String>())
}

#[track_caller]
fn assert_has(text: &str, words: &[&str]) {
    for word in words {
        assert!(text.contains(word), "no {word:?} in: {text}");
    }
}
