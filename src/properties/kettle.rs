//! Any text as a Kettle file: each step that it gives can be saved, checked, exported and imported again.

use std::fs;

use super::Check;
use crate::{Step, kettle, read::TableReader, step::Context};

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
        _ = TableReader::new(&step, &Context::new(&step, &folder), &[]);
        if let Ok(exported) = kettle::export(&step, &folder, &file) {
            fs::write(&file, exported.text).unwrap();
            let again = kettle::import(&file, &folder).unwrap();
            assert_eq!((again.len(), again[0].step.fields.len()), (1, step.fields.len()));
        }
    }
}
