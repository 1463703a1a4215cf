//! Generated steps through an export and an import, and generated definitions through an import.

use proptest::{prelude::*, sample::select, test_runner::RngSeed};
use xmlstep::{
    Step, kettle,
    step::{Content, Field, FileEntry, Many, Trim, Type, Xml},
};

use super::{parameters, transformation};
use crate::folder::Folder;

const ORDERS: &str = r#"<shop xmlns="urn:shop" town="Ås &amp; Øy">
<order id="1" day="2021-03-04" at="2021-03-04T05:06:07+01:00"><note k="a"> x </note><note k="b">y<i>z</i></note>
  <sum>1.234,50</sum><price>£2.25</price><paid>yes</paid><seen>2021-03-04T05:06:07</seen><due>4 Mar 2021</due></order>
<order id="2"><note k="b"/><sum>7</sum></order>
<order id="3" day="1969-12-31"><price>-£1,000.5</price><paid>0</paid></order>
</shop>"#;

fn any_field() -> impl Strategy<Value = Field> {
    let typed = |position: &str, kind, format: &str| Field { kind, format: format.into(), ..Field::new("", position) };
    let once =
        [".", "R=", "A=id/1", "E=note/2", "e=note/1, a=k/1", "../@town", "/shop/@town", "note[@k='b']", "name()"];
    let once = once.into_iter().chain(["note[last()]/text()", "*[1]/local-name()", ".//i", "absent"]);
    let once = once.chain([
        "count(note) * 2 + @id",
        "concat(@id, ':', normalize-space(*:note))",
        "string(absent)",
        "(a=note)",
        "preceding-sibling::order[1]/@id",
        "../order[@id = current()/@id + 1]/sum",
        "current()/@day",
        ".[paid]/..[@town]/@town",
        "note[@k='${KEY}']",
        "name(ancestor::*)",
    ]);
    let repeated = ["note", "note/@k", "*/name()", "sum | price", "following::*:sum", "*[not(@k)]/local-name()"]
        .into_iter()
        .flat_map(|position| [Many::First, Many::Last].map(|many| Field { many, ..Field::new("", position) }));
    let fields = once.map(|position| Field::new("", position)).chain(repeated).chain([
        typed("@id", Type::Integer, ""),
        typed("paid", Type::Boolean, ""),
        typed("@day", Type::Date, ""),
        typed("due", Type::Date, "d MMM yyyy"),
        typed("seen", Type::Timestamp, ""),
        typed("@at", Type::Instant, ""),
        typed("note[2]", Type::Xml, ""),
        Field { decimal: ",".into(), group: ".".into(), precision: Some(2), ..typed("sum", Type::Decimal, "") },
        Field { currency: "£".into(), ..typed("price", Type::Number, "¤#,##0.00") },
    ]);
    (
        select(fields.collect::<Vec<_>>()),
        select(&[Trim::None, Trim::Left, Trim::Right, Trim::Both]),
        any::<bool>(),
        "[a-z <&'\"é]{0,4}",
    )
        .prop_map(|(field, trim, repeat, name)| Field { trim, repeat, name, ..field })
}

fn any_step() -> impl Strategy<Value = Step> {
    let entry = |path: &str, wildcard: &str| FileEntry { wildcard: wildcard.into(), ..FileEntry::new(path) };
    let entries = vec![
        entry("../in/a.xml", ""),
        entry("../in", ""),
        entry("${IN}", "b*.xml"),
        FileEntry { subfolders: true, exclude: "a*".into(), ..entry("..", r".*\.xml") },
        FileEntry { required: false, ..entry("gone.xml", "") },
    ];
    let rows = select(&[
        ("shop/order[sum]", 1),
        ("shop/order", 0),
        ("shop, order", 1),
        ("/*/${ROW}", 0),
        ("//order", 0),
        ("/shop/order/", 2),
        ("//*:order[not(sum) or note]", 1),
        ("(//order)[position() < 3]", 0),
        ("shop/order[last()] | //sum/..", 2),
        ("/*/${ROW}", 1),
    ]);
    let fields = prop::collection::vec(any_field(), 1..8);
    (prop::collection::vec(select(entries), 1..3), rows, fields, 0..6u64, select(&["", "n"])).prop_map(
        |(mut files, (location, skip), mut fields, limit, rownum_field)| {
            files.push(FileEntry::new("../in/b.xml"));
            for (index, field) in fields.iter_mut().enumerate() {
                field.name += &index.to_string();
            }
            Step {
                name: "Orders & more".into(),
                variables: [("IN", "../in"), ("ROW", "order"), ("KEY", "b")].map(|(a, b)| (a.into(), b.into())).into(),
                content: Content::Xml(Xml { location: location.into(), ..Xml::default() }),
                rownum_field: rownum_field.into(),
                files,
                fields,
                skip,
                limit,
                ..Step::default()
            }
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(48) })]

    #[test]
    fn export_and_then_import_gives_the_same_rows(step in any_step(), file in select(&["t.ktr", "in/deep/t.hpl"])) {
        let folder = Folder::new();
        folder.write("in/a.xml", ORDERS).write("in/b.xml", ORDERS.replace("Ås", "Os")).write("in/deep/c.xml", ORDERS);
        folder.write("first/step.ron", step.to_ron());
        folder.write(file, kettle::export(&step, &folder.path("first"), &folder.path(file)).unwrap().text);
        let imported = kettle::import(&folder.path(file), &folder.path("second/deep")).unwrap().remove(0).step;
        folder.write("second/deep/step.ron", imported.to_ron());
        for format in ["csv", "jsonl"] {
            // The `name(a)` that stands for `a/name()` gives an empty text where that gives null.
            let has_name = step.fields.iter().any(|field| field.position.ends_with("name()"));
            let empty = if !has_name { "\"\"" } else if format == "csv" { "" } else { "null" };
            let rows = |step| folder.succeeds(&["run", step, "--format", format]).replace("\"\"", empty);
            prop_assert_eq!(rows("first/step.ron"), rows("second/deep/step.ron"));
        }
        prop_assert_eq!(imported.name, step.name);
    }
}

/// Texts that mean something in one setting or another.
const TEXTS: &[&str] = &[
    "",
    " ",
    "Y",
    "-1",
    "0",
    "99999999999999999999",
    "é",
    "/",
    "//",
    "..",
    "@",
    "[",
    "]",
    "(",
    ")",
    "'",
    ",",
    "=",
    "*",
    "\\",
    "!",
    ":",
    "%%",
    "%4",
    "${",
    "}",
    "${P}",
    "$${",
    "file:",
    "zip:",
    "s3://",
    "u:p@",
    "?key=",
    "E=",
    "name(",
    "ancestor::",
    "*:",
    ".[",
    "@_n-",
    "/name()",
    "[position()>",
    "[last()]",
    "Date",
    "BigNumber",
    "XMLInput",
    "${Internal.Entry.Current.Folder}",
];

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..ProptestConfig::with_cases(150) })]

    #[test]
    fn any_settings_import_as_a_step_that_opens_and_exports(
        kind in select(&["getXMLData", "XMLInput"]),
        edits in prop::collection::vec((any::<prop::sample::Index>(), select(TEXTS), any::<bool>()), 1..24),
    ) {
        let settings = "loopxpath=/r/g/x; limit=1; skip=1; encoding=latin1; rownum=Y; rownum_field=n; usetoken=Y; \
            positions=<position>r</position>; file=<name>${P}/a.xml</name><filemask>a.*</filemask>";
        let field = "name=n; xpath=a/b; type=Number; format=0.0; decimal=,; group=.; length=5; precision=2; \
            element_type=attribut; positions=<position>E=r/1</position>";
        let text = transformation(kind, settings, &[field; 2], &parameters(&[("P", "in")]));
        let mut pieces: Vec<String> = text.split('<').map(String::from).collect();
        let mut values: Vec<_> = pieces.iter_mut().filter(|piece| piece.contains('>') && !piece.ends_with('>')).collect();
        for (index, text, replaces) in edits {
            let piece = index.get_mut(&mut values);
            let start = piece.find('>').unwrap() + 1;
            piece.replace_range(start..if replaces { piece.len() } else { start }, text);
        }
        let folder = Folder::new();
        folder.write("t.ktr", pieces.join("<"));
        for imported in kettle::import(&folder.path("t.ktr"), &folder.path("new")).unwrap_or_default() {
            prop_assert_eq!(&Step::from_ron(&imported.step.to_ron()).unwrap(), &imported.step.without_secrets());
            prop_assert!(kettle::export(&imported.step, &folder.path("new"), &folder.path("t.hpl")).is_ok());
        }
    }
}
