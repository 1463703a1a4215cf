//! Any text as a Kettle file: each step that it gives can be saved and checked, and is the same step
//! after an export and another import, but for the settings that the export's report names.

use std::{fmt::Debug, fs, path::Path};

use super::Check;
use crate::{
    Error, Plan, Step,
    error::Setting,
    files::{Pattern, XML_EXTENSIONS, glob_expression, glob_folder},
    kettle,
    port::ROWS,
    step::{Context, Field, FileEntry, Many, Type},
    xpath::{Expr, Location},
};

pub const CHECK: Check = Check {
    name: "kettle",
    run,
    samples: &[
        "<transformation><info><parameters><parameter><name>P</name><default_value>in</default_value></parameter>\
         </parameters></info><step><name>a</name><type>getXMLData</type><loopxpath>/r/x[position()>1]</loopxpath>\
         <file><name>${Internal.Entry.Current.Directory}/%%P%%</name><filemask>.*</filemask>\
         <file_required>N</file_required></file><limit>2</limit><rownum>Y</rownum><rownum_field>n</rownum_field>\
         <fields><field><name>f</name><xpath>string(../a[@k='1'])</xpath><type>Number</type><format>#,##0.0</format>\
         <decimal>,</decimal><length>9</length><precision>2</precision></field></fields></step></transformation>",
        "<transformation><step><name>b</name><type>XMLInput</type><file><name>C:\\in\\a.xml</name></file>\
         <positions><position>r</position><position>x</position></positions><skip>1</skip><include>Y</include>\
         <fields><field><name>d</name><type>Date</type><format>yyyy/MM/dd hh:mm</format><trim_type>both</trim_type>\
         <positions><position>E=a/2</position><position>A=k/1</position></positions></field></fields></step>\
         </transformation>",
        "<pipeline><transform><name>c</name><type>getXMLData</type><loopxpath>//x</loopxpath><IsInFields>Y</IsInFields>\
         <XmlField>x</XmlField><usetoken>Y</usetoken><file><name>file:///${PROJECT_HOME}/a%20b.zip</name></file><fields>\
         <field><name>f</name><xPath>(a/k)[last()]</xPath><element_type>attribut</element_type>\
         <result_type>singlenode</result_type><repeat>Y</repeat></field></fields></transform></pipeline>",
        "<transformation><step><name>d</name><description>e</description><type>getXMLData</type><encoding>latin1\
         </encoding><loopxpath>/r/g/x</loopxpath><include>Y</include><include_field>file</include_field><file>\
         <name>in</name><filemask>ab*.xml</filemask><exclude_filemask>b.*</exclude_filemask><include_subfolders>Y\
         </include_subfolders><name>/a.xml</name><file_required>Y</file_required></file><fields><field><name>p</name>\
         <xpath>ancestor::g/p</xpath><type>BigNumber</type><format>¤0.0</format><currency>$</currency><group>.</group>\
         <length>9</length><repeat>N</repeat></field><field><name>t</name><xpath>name(*[2])</xpath>\
         <type>Timestamp</type><trim_type>left</trim_type></field></fields></step></transformation>",
        "<pipeline><info><parameters><parameter><name>K</name><default_value>1</default_value></parameter></parameters>\
         </info><transform><name>e</name><type>getXMLData</type><loopxpath>/.. | (//x | /r/y[@k > ${K}])[position()>1]\
         </loopxpath><usetoken>Y</usetoken><fields><field><name>k</name><xpath>@k</xpath></field><field><name>u</name>\
         <xpath>//u[@id=@_k-]/id</xpath><element_type>attribut</element_type></field><field><name>s</name>\
         <xpath>sum(preceding-sibling::*[. != '${K}']) div 2</xpath></field><field><name>e</name><xpath>a=b</xpath>\
         </field></fields></transform></pipeline>",
    ],
};

thread_local!(static FOLDER: tempfile::TempDir = tempfile::tempdir().unwrap());

fn run(bytes: &[u8]) {
    let folder = FOLDER.with(|folder| folder.path().to_owned());
    let file = folder.join(if bytes.len().is_multiple_of(2) { "a.ktr" } else { "a.hpl" });
    fs::write(&file, bytes).unwrap();
    for imported in kettle::import(&file, &folder).into_iter().flatten() {
        assert!(!imported.file_name.contains(['/', '\\']));
        let text = imported.step.to_ron();
        let step = Step::from_ron(&text).unwrap();
        assert_eq!(step.to_ron(), text);
        // It may be refused, but must not panic.
        _ = Plan::new(&step, &Context::new(&step, &folder), Vec::new());

        let Ok(exported) = kettle::export(&step, &folder, &file) else { continue };
        fs::write(&file, exported.text).unwrap();
        let again = kettle::import(&file, &folder).unwrap();
        assert_eq!(again.len(), 1);
        let after = Step::from_ron(&again[0].step.to_ron()).unwrap();
        RoundTrip { before: &step, after: &after, report: &exported.report, folder: &folder }.compare();
    }
}

/// A step before its export, and the step that importing that gives.
struct RoundTrip<'a> {
    before: &'a Step,
    after: &'a Step,
    /// The export's.
    report: &'a [Error],
    folder: &'a Path,
}

impl RoundTrip<'_> {
    fn is_reported(&self, setting: &Setting) -> bool {
        self.report.iter().any(|item| item.setting.as_ref() == Some(setting))
    }

    #[track_caller]
    fn same<T: PartialEq + Debug>(&self, setting: Setting, before: T, after: T) {
        if !self.is_reported(&setting) {
            assert_eq!(before, after, "{setting:?} has changed, and the report does not say so");
        }
    }

    fn compare(&self) {
        let RoundTrip { before, after, .. } = *self;
        // Kettle demands a name.
        if !before.name.is_empty() {
            self.same(Setting::Step("name"), &before.name, &after.name);
        }
        self.same(Setting::Step("description"), &before.description, &after.description);
        self.same(Setting::Step("variables"), &before.variables, &after.variables);
        self.same(Setting::Step("filename_field"), &before.filename_field, &after.filename_field);
        self.same(Setting::Step("rownum_field"), &before.rownum_field, &after.rownum_field);
        self.same(Setting::Step("limit"), before.limit, after.limit);
        self.same(Setting::Output(0, "path"), &before.outputs, &after.outputs);
        self.compare_content();

        assert_eq!(before.files.len(), after.files.len());
        for (index, (before, after)) in before.files.iter().zip(&after.files).enumerate() {
            self.compare_file(index, before, after);
        }
        assert_eq!(before.fields.len(), after.fields.len());
        for (index, (before, after)) in before.fields.iter().zip(&after.fields).enumerate() {
            self.compare_field(index, before, after);
        }
    }

    fn compare_content(&self) {
        let before = self.before.content.as_xml().unwrap();
        let after = self.after.content.as_xml().unwrap();
        // A location is compared by what it means: `r, x` comes back as `/r/x`.
        if let Ok(location) = Location::parse(&before.location) {
            self.same(Setting::Content("location"), Some(location), Location::parse(&after.location).ok());
        }
        // `skip` travels in the loop path, and cannot be told from a location that makes no sense.
        let is_readable = |step: &Step| {
            let location = Context::new(step, "").expand_xpath(step.content.location());
            location.and_then(|location| Expr::parse_location(&location)).is_ok()
        };
        if is_readable(self.before) {
            assert!(is_readable(self.after), "{:?} cannot be read", after.location);
            self.same(Setting::Step("skip"), self.before.skip, self.after.skip);
        }
        self.same(Setting::Content("outermost"), before.outermost, after.outermost);
        self.same(Setting::Content("ignore_case"), before.ignore_case, after.ignore_case);
        self.same(Setting::Content("exact_names"), before.exact_names, after.exact_names);
        self.same(Setting::Content("encoding"), &before.encoding, &after.encoding);
    }

    fn compare_file(&self, index: usize, before: &FileEntry, after: &FileEntry) {
        let setting = |key| Setting::File(index, key);
        let has_gained_wildcard = before.wildcard.is_empty() && !after.wildcard.is_empty();
        let before = if has_gained_wildcard { &with_implied_wildcard(before) } else { before };
        self.same(setting("path"), self.folder.join(&before.path), self.folder.join(&after.path));
        self.same(setting("wildcard"), Pattern::expression(&before.wildcard), Pattern::expression(&after.wildcard));
        self.same(setting("exclude"), Pattern::expression(&before.exclude), Pattern::expression(&after.exclude));
        self.same(setting("subfolders"), before.subfolders, after.subfolders);
        self.same(setting("required"), before.required, after.required);
    }

    fn compare_field(&self, index: usize, before: &Field, after: &Field) {
        let setting = |key| Setting::Field { table: ROWS.into(), index, key };
        self.same(setting("name"), &before.name, &after.name);
        // A position is compared by what it means: `E=a/2` comes back as `a[2]`.
        if let Ok(position) = Expr::parse_position(&before.position) {
            self.same(setting("position"), Some(position), Expr::parse_position(&after.position).ok());
        }
        // Kettle has no `Error`. `First` gives the same value for each row that was no fault.
        let many = if before.many == Many::Error { &Many::First } else { &before.many };
        self.same(setting("many"), many, &after.many);
        self.same(setting("type"), before.kind, after.kind);
        self.same(setting("format"), &before.format, &after.format);
        self.same(setting("currency"), &before.currency, &after.currency);
        self.same(setting("decimal"), decimal_symbol(before), decimal_symbol(after));
        self.same(setting("group"), group_symbol(before), group_symbol(after));
        self.same(setting("length"), before.length, after.length);
        self.same(setting("precision"), before.precision, after.precision);
        self.same(setting("trim"), before.trim, after.trim);
        self.same(setting("repeat"), before.repeat, after.repeat);
    }
}

/// Kettle needs a wildcard to look into a folder, so an export spells out the one that `in/` or `in/a*.xml` implies.
fn with_implied_wildcard(entry: &FileEntry) -> FileEntry {
    match glob_folder(&entry.path) {
        Some(folder) => {
            let wildcard = format!("(?i){}", glob_expression(&entry.path[folder.len()..]));
            FileEntry { path: folder.into(), wildcard, subfolders: false, ..entry.clone() }
        }
        None => FileEntry { wildcard: format!(r"(?i).*\.({})", XML_EXTENSIONS.join("|")), ..entry.clone() },
    }
}

/// An export spells out the symbols that are only implied here.
fn decimal_symbol(field: &Field) -> &str {
    if field.decimal.is_empty() { "." } else { &field.decimal }
}

fn group_symbol(field: &Field) -> &str {
    let is_number = matches!(field.kind, Type::Integer | Type::Number | Type::Decimal);
    let is_implied = is_number && field.group.is_empty() && field.format.contains(',') && field.decimal != ",";
    if is_implied { "," } else { &field.group }
}
