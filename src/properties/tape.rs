//! Random documents and steps, drawn from a tape of choices so that a failing case shrinks.

use crate::step::{Content, Field, Many, Step, Table, Xml};

pub struct Tape<'a>(pub std::slice::Iter<'a, u8>);

const NAMES: [&str; 7] = ["x", "a", "x", "b", "g", "p:a", "é"];
const ATTRIBUTES: [&str; 3] = ["k", "v", "p:w"];
const LAST_ATTRIBUTES: [&str; 12] = [
    "",
    "",
    "",
    "",
    "",
    " ",
    " i:nil='true'",
    " xmlns='urn:d'",
    " xmlns:p=\"urn:q\"",
    " p:Index='3'",
    " MergeAcross='1'",
    " colspan='2'",
];
const VALUES: [&str; 9] = ["1", "2", "", "a b", "&lt;&#x41;&amp;", "é>\t", "a\r\nb\r", "&#10;", "1"];
const TEXTS: [&str; 16] = [
    "1",
    "2",
    "\n  ",
    " ",
    "\r\n",
    "one &amp; two",
    "a > b ]] c",
    "&#233;\r &quot;",
    "東京😀",
    "<![CDATA[<x k='1'>&amp;\r\n</x>]]>",
    "<![CDATA[]]>",
    "<!-- <x><a>no</a></x> <x> -->",
    "<?pi <x> ?>",
    "a text that is longer than one vector of thirty-two bytes",
    "\n  ",
    "1",
];

impl Tape<'_> {
    /// A number below `bound`; 0 once the tape has run out.
    pub fn below(&mut self, bound: usize) -> usize {
        self.0.next().map_or(0, |&byte| usize::from(byte) % bound)
    }

    pub fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())].clone()
    }

    /// A number of threads, and a block size.
    pub fn cut(&mut self) -> (usize, usize) {
        (1 + self.below(3), 2 + self.below(200))
    }

    pub fn document(&mut self) -> String {
        let mut text = self.pick(&["", "<?xml version=\"1.0\"?>\n", "<!-- <x> -->"]).to_owned();
        text.push_str("<r xmlns:p='urn:p' xmlns:i='http://www.w3.org/2001/XMLSchema-instance' k='root'>");
        // Records that come again are what the scanner learns from.
        let records: Vec<String> = (0..6).map(|_| self.element(3)).collect();
        for _ in 0..self.below(16) {
            text.push_str(&self.pick(&records));
            text.push_str(self.pick(&["", "\n", "\n", TEXTS[9], TEXTS[11]]));
        }
        text + "</r>" + self.pick(&["", "\n", "<!-- end -->"])
    }

    fn element(&mut self, depth: usize) -> String {
        let name = self.pick(&NAMES);
        let mut text = format!("<{name}");
        let first = self.below(3);
        for index in 0..self.below(4) {
            let space = self.pick(&[" ", " ", "\n "]);
            let quote = self.pick(&["\"", "\"", "'"]);
            text += &format!("{space}{}={quote}{}{quote}", ATTRIBUTES[(first + index) % 3], self.pick(&VALUES));
        }
        text += self.pick(&LAST_ATTRIBUTES);
        if self.below(6) == 0 {
            return text + "/>";
        }
        text.push('>');
        for _ in 0..self.below(depth + 3) {
            text += &if depth > 0 && self.below(3) > 0 { self.element(depth - 1) } else { self.pick(&TEXTS).into() };
        }
        format!("{text}</{name}{}>", self.pick(&["", "", "", " "]))
    }

    /// A step whose fields are text, with any `many` but `Error`.
    pub fn step(&mut self) -> Step {
        let paths = ["r/x", "//x", "r/*", "r/g/x", "r/*/*", "r", "r//a", "//*", "//g/x", "//x//a"];
        let (location, outermost) = self.location(&paths);
        let namespaces = (self.below(4) == 3).then(|| ("n".into(), "urn:p".into())).into_iter().collect();
        Step {
            content: Content::Xml(Xml { location, outermost, namespaces, ..Xml::default() }),
            fields: self.fields(),
            tables: (0..self.below(3)).map(|index| self.table(format!("t{index}"))).collect(),
            skip: self.pick(&[0, 0, 0, 1, 2]),
            limit: self.pick(&[0, 0, 0, 1, 5]),
            allow_empty: true,
            ..Step::default()
        }
    }

    fn table(&mut self, name: String) -> Table {
        let tables =
            if name.len() < 4 && self.below(3) == 2 { vec![self.table(format!("{name}c"))] } else { Vec::new() };
        let (location, outermost) = self.location(&["*", "a", "x", "*/*", ".//a", ".//*"]);
        Table { name, location, outermost, fields: self.fields(), tables, ..Table::default() }
    }

    /// A location, and whether only the outermost of its rows count.
    fn location(&mut self, paths: &[&str]) -> (String, bool) {
        let path = self.pick(paths);
        let outermost = self.below(3) == 1;
        let has_predicates = self.below(3) == 2;
        let predicates =
            ["", "", "", "[1]", "[2]", "[@k='1']", "[@k]", "[a]", "[*=1]", "[@v][2]", "[.//x/@k]", "[position()>1]"];
        // A plain path has no predicate before a `//`. Under `outermost`, only the row's own can choose among rows.
        let first_tested = if outermost && path.contains("//") { path.rfind('/') } else { path.rfind("//") };
        let (start, tested) = path.split_at(first_tested.unwrap_or(0));
        let hop = |name: &str| {
            format!("{name}{}", if has_predicates && !name.is_empty() { self.predicate(name, &predicates) } else { "" })
        };
        (start.to_owned() + &tested.split('/').map(hop).collect::<Vec<_>>().join("/"), outermost)
    }

    /// One of the usual predicates or, where a hop has a name that makes it plain, one for a column.
    fn predicate(&mut self, name: &str, usual: &[&'static str]) -> &'static str {
        if name != "*" && self.below(12) == 11 { "[column()=3]" } else { self.pick(usual) }
    }

    pub fn fields(&mut self) -> Vec<Field> {
        let field = |index| Field {
            many: self.pick(&[Many::List, Many::First, Many::Last, Many::List]),
            ..Field::new(format!("f{index}"), self.position())
        };
        (0..4).map(field).collect()
    }

    fn position(&mut self) -> String {
        let mut parts = vec![self.pick(&[".", ".", ".", ".", "..", "../..", "/r"]).to_owned()];
        let deep = self.below(8);
        for hop in 0..self.below(3) {
            let name = self.pick(&["*", "a", "x", "b", "*", "p:a", "n:a", "*[name()='a']", "*[local-name()='a']"]);
            let predicates =
                ["", "", "", "", "[1]", "[2]", "[last()]", "[@k='1']", "[a='1']", "[@k=2]", "[@v][2]", "[*][last()]"];
            parts.push(format!("{}{name}{}", if hop == deep { "/" } else { "" }, self.predicate(name, &predicates)));
        }
        parts.push(self.pick(&[".", ".", ".", "@k", "@v", "@p:w", "text()", "name()"]).into());
        parts.join("/")
    }
}
