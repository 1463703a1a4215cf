//! The reader forgets what it has learnt, and still knows where it is.

use super::*;
use crate::xml::{CurrentTag, ElementKind, Listener, Tag, TextPiece};

/// Notes each text with the path of its element, as in `/{urn:d}r/{urn:p}x=text`.
struct PathListener {
    /// By kind. Only the elements `r`, `g` and `x` have a kind of their own.
    paths: Vec<String>,
    texts: Vec<String>,
    outcome: Option<Result<u64>>,
}

impl Listener for PathListener {
    type TagAction = ();
    type TextAction = ElementKind;

    fn plan_start(&mut self, parent: ElementKind, tag: &Tag, _: &mut Vec<()>) -> Result<ElementKind> {
        if !matches!(tag.name.local, "r" | "g" | "x") {
            return Ok(parent);
        }
        let path = format!("{}/{{{}}}{}", self.paths[parent as usize], tag.name.uri, tag.name.local);
        if !self.paths.contains(&path) {
            self.paths.push(path.clone());
        }
        Ok(self.paths.iter().position(|known| *known == path).unwrap() as ElementKind)
    }

    fn plan_end(&mut self, _: ElementKind, _: &mut Vec<()>) {}

    fn plan_text(&mut self, element: ElementKind) -> Option<ElementKind> {
        Some(element)
    }

    fn wants_blanks(&self, _: ElementKind) -> bool {
        false
    }

    fn on_tag(&mut self, (): (), _: &CurrentTag) {}

    fn on_text(&mut self, element: ElementKind, piece: TextPiece) {
        self.texts.push(format!("{}={}", self.paths[element as usize], piece.text()));
    }
}

impl ChunkListener for PathListener {
    type Chunk = Vec<String>;

    fn begin(&mut self, _: usize, _: &[ElementKind]) {}

    fn end(&mut self, outcome: Result<u64>, _: &mut LineIndex) {
        self.outcome = Some(outcome);
    }

    fn take(&mut self, _: &mut LineIndex) -> Vec<String> {
        mem::take(&mut self.texts)
    }

    fn may_cut_before(&self, _: ElementKind) -> bool {
        false
    }
}

/// Feeds one block, and gives its texts.
fn feed(reader: &mut Reader<PathListener>, text: &str, end: Option<Result<()>>) -> Vec<String> {
    reader.feed(Block { bytes: Arc::new(text.into()), start: Place::START, end });
    reader.take()
}

/// Reads a document in which `filler` makes `is_full` true, and which then passes the threshold.
fn forgets_in_the_middle_of_a_document(filler: &str, is_full: fn(&Scanner<PathListener>) -> bool) {
    let listener = PathListener { paths: vec![String::new()], texts: Vec::new(), outcome: None };
    let mut reader = Reader::new(listener, Leniency::default());
    reader.begin(0, None);
    feed(&mut reader, "<r xmlns='urn:d' xmlns:p='urn:outer'>", None);
    assert_eq!(reader.bytes_while_full, 0);
    feed(&mut reader, filler, None);
    assert!(is_full(&reader.scanner));
    assert_eq!(reader.bytes_while_full, filler.len());

    // Reading all those bytes would take seconds, so the count is moved to just before the threshold.
    let group = "<p:g xmlns:p='urn:inner'>";
    reader.bytes_while_full = MAX_BYTES_WHILE_FULL - group.len();
    feed(&mut reader, group, None);
    assert!(is_full(&reader.scanner));
    let rows = "<p:x>1</p:x><x>2</x>";
    let texts_of_rows = ["/{urn:d}r/{urn:inner}g/{urn:inner}x=1", "/{urn:d}r/{urn:inner}g/{urn:d}x=2"];
    assert_eq!(feed(&mut reader, rows, None), texts_of_rows);

    assert!(!reader.scanner.tree.is_full() && !reader.scanner.automaton.is_full());
    assert_eq!(reader.scanner.tree.remembered().len(), 2, "only the open elements are left");
    assert_eq!(reader.bytes_while_full, 0);

    // The rows are learnt, and then followed as known runs.
    assert_eq!(feed(&mut reader, &rows.repeat(3), None), texts_of_rows.repeat(3));
    assert_eq!(reader.scanner.tree.remembered().len(), 4);
    let last_texts = feed(&mut reader, "</p:g><p:x>3</p:x></r>", Some(Ok(())));
    assert_eq!(last_texts, ["/{urn:d}r/{urn:outer}x=3"]);
    assert_eq!(reader.listener().outcome, Some(Ok(0)));
}

#[test]
fn a_full_tree_is_forgotten_but_for_the_open_elements() {
    let many_names: String = (0..20_000).map(|number| format!("<e{number}/>")).collect();
    forgets_in_the_middle_of_a_document(&many_names, |scanner| scanner.tree.is_full());
}

#[test]
fn a_full_automaton_is_forgotten() {
    let blanks = " ".repeat(60_000);
    let long_runs: String = (0..110).map(|number| format!("<e{number}>a</e{number}{blanks}>b")).collect();
    forgets_in_the_middle_of_a_document(&long_runs, |scanner| scanner.automaton.is_full() && !scanner.tree.is_full());
}
