//! Row choice on the shapes of common formats.

use super::{DiscoveryOptions, outline, outline_with};

/// Writes a document from its shape. `name*3(...)` is an element that stands three times, `@name` an
/// attribute and `.` text. A value is a different word each time, a number after `#`, or one of
/// `=a|b` in turn.
fn document(shape: &str) -> String {
    let mut xml = String::new();
    contents(shape, 0, &mut 0, &mut String::new(), &mut xml);
    xml
}

fn contents(mut shape: &str, turn: usize, serial: &mut usize, attributes: &mut String, xml: &mut String) {
    while !shape.is_empty() {
        let mut depth = 0;
        let end = shape.find(|c| {
            depth += i32::from(c == '(') - i32::from(c == ')');
            c == ' ' && depth == 0
        });
        let (item, rest) = shape.split_at(end.unwrap_or(shape.len()));
        shape = rest.trim_start();
        let (head, inside) =
            item.split_once('(').map_or((item, None), |(head, inside)| (head, inside.strip_suffix(')')));
        let (head, count) = head.split_once('*').map_or((head, 1), |(head, count)| (head, count.parse().unwrap()));
        for own_turn in 0..count {
            *serial += 1;
            let (name, value) = match (head.strip_suffix('#'), head.split_once('=')) {
                (Some(name), _) => (name, serial.to_string()),
                (_, Some((name, values))) => (name, values.split('|').cycle().nth(turn).unwrap().into()),
                _ => (head, format!("w{serial}")),
            };
            let (mut own, mut text) = (String::new(), String::new());
            match inside {
                Some(inside) => contents(inside, own_turn, serial, &mut own, &mut text),
                None => text = value,
            }
            match name.strip_prefix('@') {
                Some(name) => *attributes += &format!(" {name}='{text}'"),
                None if name == "." => *xml += &text,
                None => *xml += &format!("<{name}{own}>{text}</{name}>"),
            }
        }
    }
}

/// Each shape has `!` before the row, which is the same in one file and in several.
#[track_caller]
fn check(shapes: &[&str]) {
    let chosen = |(shape, files): (&&str, usize)| {
        let documents = vec![document(&shape.replace('!', "")); files];
        let location = outline_with(&documents, &DiscoveryOptions::default()).candidates().remove(0).location;
        let (before, row) = shape.split_once('!').unwrap();
        let depth = before.matches('(').count() - before.matches(')').count();
        let names: Vec<&str> = location.split('/').filter_map(|hop| hop.split('[').next()).collect();
        let is_right = names.len() == depth + 1 && row.split(['*', '(', ' ', ')', '#']).next() == names.last().copied();
        (!is_right).then(|| format!("{location} in {shape}"))
    };
    let wrong: Vec<String> = shapes.iter().flat_map(|shape| [(shape, 1), (shape, 3)]).filter_map(chosen).collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn the_list_with_the_most_data_wins() {
    check(&[
        "r(!x*2)",
        "shop(about books(!book*2(@id# title year#)))",
        "feed(id title link*3(@rel @href @type) !entry*4(id title updated link*2(@rel @href) author(name)))",
        "rss(channel(title category*12 !item*3(title link description guid pubDate)))",
        "tv(channel*5(@id name icon(@src)) !programme*20(@start @stop @channel title(@lang .) desc))",
        "resources(!string*30(@name .) plurals*2(@name item*2(@quantity=one|other .)))",
        "feedback(metadata(org email id range(begin# end#)) policy(domain p pct#) !record*2(row(ip count#) ids(from)))",
        "graphml(key*3(@id @for @name @type) graph(node*8(@id) !edge*20(@id @source @target data(@key .#))))",
        "config(!property*6(name value description))",
        "OFX(signon(status(code# severity) time) bank(stmt(cur acct(id type) list(start end !trn*3(type day amt# id)))))",
        "gpx(metadata(name time) wpt*4(@lat# @lon# name sym) trk(name trkseg(!trkpt*30(@lat# @lon# ele#))))",
    ]);
}

#[test]
fn definitions_give_way_to_the_list_that_uses_them() {
    check(&[
        "book(styles(style*3(@id=a|b|c font(@name @size# @colour) fill(@a @b))) sheet(!row*2(cell*2(@style=b|c v(@t .)))))",
        "shop(properties(property*4(id=a|b|c|d name choice*3(id name))) !product*2(id name price# property=b|d))",
        "r(!person*30(@id=a|b|c|d|e name born city) note*2(text about=a|b))",
    ]);
}

#[test]
fn transactions_win_over_bulkier_reference_data() {
    check(&[
        "report(Trades(!Trade*8(@id @day @symbol @qty# @price# @fee# @side @venue)) Rates(Rate*720(@day @from @to @rate#)))",
        "report(Trades(!Trade(@id @day @symbol @qty# @price# @fee# @side @venue)) Rates(Rate*40(@day @from @to @rate#)))",
        "audit(parties(party*30(no name town)) journal(name !posting*20(no# day text amount#)))",
    ]);
}

#[test]
fn a_record_keeps_its_details() {
    check(&[
        "orders(!order*3(@id# date customer(name city) total# line*4(@sku qty# price#)))",
        "orders(!order*200(@id# date customer(name city) line*12(@sku qty# price#)))",
        "r(!o*3(@id l*2(@s @q#)))",
        "Events(!Event*3(System(id# time level# host) Data(Item*6(@Name=a|b|c|d|e|f .))))",
        "tmx(header(@tool) body(!tu*20(tuv*2(@lang=en|de seg))))",
        "list(!entry*4(uid# name type akas(aka*5(uid# type category name)) address(city country)))",
        "set(!article*2(id# title journal(name volume# year#) authors(author*9(last first)) refs(ref*40(text id(@type .#)))))",
        "collection(!record*40(leader control*3(@tag .) field*20(@tag @a @b sub*2(@code=a|b .))))",
        "html(body(table(!tr*4(td*9))))",
        "sheet(cols(col*3(@min# @max# @width#)) data(!row*30(@r# c*8(@r @t v))))",
        "export(!voucher*9(a b c d e f g h i j k l entry*3(a b c d e f g h i j k l m n)))",
        "r(!person*3(name phone*3(@type=home|work|mobile .)))",
    ]);
}

#[test]
fn records_that_mostly_lack_a_list_are_no_groups() {
    let hosts = document("host*3(name state since) host(name state since port*20(no# state service a b))");
    assert_eq!(outline(&format!("<r>{hosts}</r>")).candidates()[0].location, "r/host");
}

#[test]
fn a_group_gives_way_to_its_records() {
    check(&[
        "gpx(trk*2(name trkseg*2(!trkpt*40(@lat# @lon#))))",
        "db(activity(id lap*3(@start a# b# c# d# e# f# g# track(!point*30(time pos(lat# lon#) alt# dist#)))))",
        "rates(day*300(@time !rate*6(@currency=a|b|c|d|e|f @rate#)))",
        "data(header(id sent) set(series*4(@freq @area @unit @title !obs*24(@time @value#))))",
        "xliff(file*2(@original @source @target body(!unit*12(@id source target))))",
        "TS(context*20(name !message*4(location(@file @line#) source translation)))",
        "checkstyle(file*30(@name !error*3(@line# @severity @message @source)))",
        "dump(database(@name table*3(@name !row*5(field*4(@name=a|b|c|d .)))))",
        "Workbook(Styles(Style*4(@ID Font(@Name @Size#))) Sheet*3(@Name Table(!Row*20(Cell*5(@Style Data(@Type .))))))",
        "opml(head(title) body(outline*5(@text !outline*6(@text @type @xml @html))))",
        "scan(report(host*3(@name props(tag*4(@name=a|b|c|d .)) !item*15(@port# @severity# a b c d e f g))))",
        "doc(hdr(id time) stmt*2(id acct(iban) bal*2(type amt# day) !entry*5(amt# sign status booked valued code ref name text)))",
        "market(id series*3(id type area unit curve period(start end step !point*12(position# quantity#))))",
        "bible(book*3(@name chapter*5(@n# !verse*20(@n# .))))",
        "report(suite*2(@name @tests# @failures# @time# !case*30(@name @class @time#)))",
    ]);
}

#[test]
fn words_tell_a_group_from_its_records_however_few_those_are() {
    check(&[
        "r(batch*2(a b c d e f !debit*2(id sum# name iban)))",
        "r(vendor*2(name no# total# !invoice*2(no day sum#)))",
        "r(!order*2(no day details*2(sku kg# sum#)))",
    ]);
}

#[test]
fn a_document_can_be_one_record() {
    check(&[
        "!note(@id to from body)",
        "!person(name born city job email tag*2)",
        "Rows(!Row(a b c))",
        "list(!map(key text key number# key text))",
        "list(!map(key text key text))",
        "envelope(body(!answer(a b c)))",
        "ArticleSet(!Article(id title journal(name year# volume#) abstract a b c d authors(author*3(last first))))",
        "orders(order(@id !line*6(@sku qty# price#)))",
    ]);
}

#[test]
fn a_short_list_in_the_header_gives_way_to_a_single_record() {
    check(&[
        "bill(id day party(name city) tax(part*2(base# rate# amt# kind)) !BillLine(id qty# price# item(name sku)))",
        "feed(title id link*2(@rel @href @type @lang) !entry(title id updated summary author(name)))",
        "stmt(id iban bal*2(type amt# sign day) !booking(amt# sign day ref name text))",
        "project(id dependencies(!dependency*3(group name version scope)) build(a b c d e))",
        "bill(id !LineItem*2(id qty# price# name) totals(a b c d e f))",
    ]);
}

#[test]
fn a_list_may_have_one_member() {
    check(&[
        "report(sender(name mail) policy(a b c) !record(ip count# result))",
        "doc(hdr(id time) pay(id day debtor(name iban) !CdtTxInf(id amt# name iban)))",
        "reply(@query accounts(@count# account(@id trades(!trade(@id @day @qty# @price#)))))",
        "shop(name kinds(kind*9(@id# @up# .)) offers(!offer(@id# url price# name maker text a b)))",
        "result(@query !row(field*4(@name=a|b|c|d .)))",
        "feed(head(a b) !Product(id a b c d e f g h i j k author*2(first last role)))",
        "feed(id title !entry(id title updated link*3(@rel @href @type)))",
        "issues(@by !issue(@id @severity @message place*2(@file @line# @column#)))",
        "!country(name capital area# people# borders(border(name km#)))",
        "r(!payment*9(id day amt# name) TrailerRecord(count# sum# day))",
    ]);
}

#[test]
fn settings_give_way_to_the_records_after_them() {
    check(&[
        "r(words(!word*60(@name @value)) note*2(@by @day @text))",
        "suite(@name settings(setting*60(@name @value)) !case*2(@name @class @time#))",
    ]);
}

#[test]
fn records_that_differ_only_in_their_names_are_a_list() {
    let best = |shape| outline(&document(shape)).candidates().remove(0).location;
    assert_eq!(best("r(day rates(usd(a b) gbp(a b) chf(a b) jpy(a b)))"), "r/rates/*");
    assert_eq!(best("r(billing(a b) shipping(a b))"), "r");
    assert_eq!(best("r(a b c d e)"), "r");
}

#[test]
fn a_file_is_one_record_only_if_its_lists_are_slight() {
    check(&[
        "!invoice(no total#)",
        "!study(id title status phase sponsor(name class) start end summary condition*2 site*2(name city))",
        "!doc(field*4(@name=a|b|c|d .))",
        "stmt(iban !e*3(@v# @day))",
        "bill(no day tax*2(rate# amt#) !BillLine*5(no# sku qty# price#))",
        "map(!node*5(@id# @lat# @lon#) way*4(@id# @kind @name))",
        "bill(no day !BillLine*5(no# sku qty# price#))",
        "stmt(iban bal*2(type amt# day) !entry*4(amt# day ref name))",
        "r(!x*2)",
    ]);
}

#[test]
fn a_schema_or_a_signature_is_not_the_rows() {
    let schema = document("s:schema(@xmlns:s=http://www.w3.org/2001/XMLSchema s:element*9(@name @type @minOccurs#))");
    let references = document("Reference*9(@URI Digest Method)");
    let signature = format!("<Signature xmlns='http://www.w3.org/2000/09/xmldsig#'>{references}</Signature>");
    for rows in ["t(a b)", "t*2(a b)"] {
        let xml = format!("<set>{schema}{}{signature}</set>", document(rows));
        assert_eq!(outline(&xml).candidates()[0].location, "set/t");
    }
    assert_eq!(outline(&schema).candidates()[0].location, "schema/element");
}

#[test]
fn runners_up_are_offered_with_their_counts() {
    let xml = document("map(node*9(@id# @lat# @lon#) way*2(@id# part(node*2(@id#))))");
    let candidates = outline(&xml).candidates().into_iter().map(|one| format!("{} {}", one.location, one.rows));
    assert_eq!(candidates.collect::<Vec<_>>(), ["map/node 9", "map/way 2", "map 1"]);
}
