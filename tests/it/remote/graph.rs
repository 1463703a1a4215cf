//! SharePoint and OneDrive, against a stand-in written from the reference of Microsoft Graph v1.0.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
    sync::{
        Arc, Mutex,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

use serde_json::{Value, json};

use super::{
    Bench, ROWS, Shelf, document,
    stand_in::{Call, Reply, StandIn, encode},
    table,
};

const DRIVES: [&str; 4] =
    ["/drives/b!1/root", "/users/ann@corp.example/drive/root", "/me/drive/root", "/drives/b!4/items/7"];

/// The bytes that each upload session has received, by its file's path.
type Sessions = Arc<Mutex<BTreeMap<String, Vec<u8>>>>;

struct Graph {
    store: PathBuf,
    /// The host of signed URLs.
    signed: StandIn,
    sessions: Sessions,
    /// Only the last token that was issued is valid.
    tokens: AtomicUsize,
}

fn error(status: u16, message: &str) -> Reply {
    Reply::new(status).text(json!({"error": {"code": "error", "message": message}}))
}

fn item(path: &Path) -> Value {
    let (facet, other) = if path.is_dir() { ("folder", "file") } else { ("file", "folder") };
    json!({"name": path.file_name().unwrap().to_str(), "size": path.metadata().unwrap().len(), facet: {}, other: null})
}

/// Two items a page.
fn page(call: &Call, items: &[Value]) -> Reply {
    let from = call.query.get("$skiptoken").map_or(0, |token| token.parse().unwrap());
    let mut page = json!({"value": items.iter().skip(from).take(2).collect::<Vec<_>>()});
    if from + 2 < items.len() {
        let path = encode(&call.path).replace("%2F", "/").replacen("%2E", ".", 1);
        page["@odata.nextLink"] = format!("https://{}{path}?$skiptoken={}", call.header("host"), from + 2).into();
    }
    Reply::new(200).text(page)
}

impl Graph {
    fn new(store: PathBuf) -> Graph {
        let (sessions, files) = (Sessions::default(), store.clone());
        let open = sessions.clone();
        let signed = StandIn::unreliable(move |call| signed(call, &files, &open));
        Graph { store, signed, sessions, tokens: AtomicUsize::new(0) }
    }

    fn sign_in(&self, call: &Call) -> Reply {
        let (form, scope) = (call.form(), format!("https://{}/.default", call.header("host")));
        assert_eq!([&form["grant_type"], &form["client_id"], &form["scope"]], ["client_credentials", "app", &scope]);
        if form["client_secret"] != "app+&-secret" {
            let description = format!("AADSTS7000215: Invalid client secret {}.\r\nTrace ID: 1", form["client_secret"]);
            return Reply::new(401).text(json!({"error": "invalid_client", "error_description": description}));
        }
        let token = format!("{}-secret", self.tokens.fetch_add(1, Relaxed) + 1);
        Reply::new(200).text(json!({"token_type": "Bearer", "expires_in": 3599, "access_token": token}))
    }

    fn answer(&self, call: &Call) -> Reply {
        if call.path == "/tenant/oauth2/v2.0/token" {
            return self.sign_in(call);
        } else if call.header("authorization") != format!("Bearer {}-secret", self.tokens.load(Relaxed)) {
            return error(401, &format!("{} is not valid", call.header("authorization")));
        }
        let library = |id, name, alias| json!({"id": id, "name": name, "webUrl": format!("https://corp.example/sites/Money/{alias}")});
        let path = call.path.strip_prefix("/v1.0").unwrap();
        match path {
            "/sites/corp.example:/sites/Money" => return Reply::new(200).text(json!({"id": "corp.example,1,2"})),
            "/sites/corp.example,1,2/drives" => {
                let documents = library("b!1", "Documents", "Shared%20Documents");
                return page(call, &[library("b!2", "Forms", "Forms"), library("b!3", "Old", "Old"), documents]);
            }
            _ => {}
        }
        let Some(rest) = DRIVES.iter().find_map(|drive| path.strip_prefix(drive)) else {
            return error(404, "not found");
        };
        let (name, action) =
            rest.strip_prefix(":/").map_or(("", rest), |rest| rest.split_once(':').unwrap_or((rest, "")));
        let (file, url) =
            (self.store.join(name), format!("{}/{}?tempauth=url-secret", self.signed.address, encode(name)));
        match (call.method.as_str(), action) {
            ("PUT", "/content") => {
                self.store.put(name, &call.body);
                Reply::new(201).text(item(&file))
            }
            ("POST", "/createUploadSession") => {
                let request: Value = serde_json::from_slice(&call.body).unwrap();
                assert_eq!(request["item"]["@microsoft.graph.conflictBehavior"], "replace");
                if name.starts_with("locked") {
                    return error(423, "The resource you are attempting to access is locked");
                }
                self.sessions.lock().unwrap().insert(name.into(), Vec::new());
                Reply::new(200).text(json!({"uploadUrl": url}))
            }
            _ if !file.exists() => error(404, "The resource could not be found."),
            ("GET", "") => Reply::new(200).text(item(&file)),
            ("GET", "/children") => {
                page(call, &fs::read_dir(file).unwrap().map(|it| item(&it.unwrap().path())).collect::<Vec<_>>())
            }
            ("GET", "/content") if !call.header("range").is_empty() => error(400, "a range is for the signed URL"),
            ("GET", "/content") => Reply::new(302).header("location", url),
            _ => error(400, "invalid request"),
        }
    }
}

fn signed(call: &Call, store: &PathBuf, sessions: &Sessions) -> Reply {
    if !call.header("authorization").is_empty() || call.query["tempauth"] != "url-secret" {
        return error(401, "a signed URL takes no token");
    }
    let (name, mut sessions) = (&call.path[1..], sessions.lock().unwrap());
    let Some(received) = sessions.get_mut(name) else { return Reply::file(call, &store.join(name), "etag") };
    let state = |status, at: usize| Reply::new(status).text(json!({"nextExpectedRanges": [format!("{at}-")]}));
    match call.method.as_str() {
        "GET" => return state(200, received.len()),
        "DELETE" => return sessions.remove(name).map_or(Reply::new(404), |_| Reply::new(204)),
        _ => {}
    }
    let range: Vec<usize> = call.header("content-range")[6..].split(['-', '/']).map(|it| it.parse().unwrap()).collect();
    if range[0] != received.len() {
        return error(416, "fragment overlap");
    }
    received.extend(&call.body);
    assert_eq!(received.len(), range[1] + 1);
    if received.len() == range[2] {
        store.put(name, &sessions.remove(name).unwrap());
        return Reply::new(201).text(item(&store.join(name)));
    }
    assert!(call.body.len().is_multiple_of(320 << 10) && call.body.len() < 60 << 20);
    // The answer to the first fragment is lost.
    if range[0] == 0 { Reply::dropped() } else { state(202, received.len()) }
}

/// `meddle` may answer in the stand-in's place.
fn bench_with(url: &str, meddle: impl Fn(&Graph, &Call) -> Option<Reply> + Send + Sync + 'static) -> Bench {
    let serve = |store| {
        let graph = Graph::new(store);
        StandIn::unreliable(move |call| meddle(&graph, call).unwrap_or_else(|| graph.answer(call)))
    };
    let bench = Bench::new(url, serve).set("AZURE_TENANT_ID", "tenant").set("AZURE_CLIENT_ID", "app");
    bench.set("AZURE_CLIENT_SECRET", "app+&-secret")
}

const LIBRARY: &str = "sharepoint://corp.example/Money/Documents";

fn bench(url: &str) -> Bench {
    bench_with(url, |_, _| None)
}

mod sharepoint {
    use crate::remote::suite::on_store;
    on_store!(super::bench(super::LIBRARY));
}

mod onedrive {
    use crate::remote::suite::on_store;
    on_store!(super::bench("onedrive://ann@corp.example"));
}

#[test]
fn a_library_is_found_by_its_web_address_too() {
    let bench = bench("sharepoint://corp.example/sites/Money/Shared Documents");
    assert_eq!(bench.put("a.xml", document(0..2)).step(ROWS).succeeds("run step.ron -i URL"), table(0..2));
    bench.fails("convert sharepoint://corp.example/Money/Docs", r#"It has "Forms", "Old", "Documents"."#);
}

#[test]
fn the_host_in_a_url_is_only_asked_about() {
    let bench = bench(LIBRARY);
    bench.fails("convert sharepoint://localhost/Money/Documents", "there is no site localhost/sites/Money");
    assert_eq!(bench.server.calls().pop().unwrap().path, "/v1.0/sites/localhost:/sites/Money");
}

#[test]
fn a_next_link_to_another_host_is_not_followed() {
    let other = StandIn::start(|_| Reply::new(200).text(json!({"value": []})));
    let page = json!({"value": [], "@odata.nextLink": format!("{}/v1.0/next", other.address)});
    let bench =
        bench_with(LIBRARY, move |_, call| call.path.ends_with("/children").then(|| Reply::new(200).text(&page)));
    bench.fails("convert URL", "another address");
    assert!(other.calls().is_empty());
}

#[test]
fn a_shortcut_is_followed_to_its_own_drive() {
    let bench = bench_with("onedrive://me", |_, call| {
        let target = json!({"id": "7", "folder": {}, "parentReference": {"driveId": "b!4"}});
        let items = [json!({"name": "Team", "remoteItem": target}), json!({"name": "Notes", "package": {}})];
        let shown = &items[usize::from(call.header("prefer") != "Include-Feature=AddToOneDrive")..];
        Some(match call.path.strip_prefix("/v1.0/me/drive/root")? {
            "" => return None,
            "/children" => page(call, shown),
            ":/Team" => Reply::new(200).text(&items[0]),
            ":/Notes:/children" => page(call, &[json!({"name": "a.one", "file": {}})]),
            _ => error(404, "not found"),
        })
    });
    bench.put("in/a.xml", document(0..2)).step(&format!(r#"files: [(path: "URL", subfolders: true)], {ROWS}"#));
    let outcome = bench.call("files step.ron");
    assert!(outcome.stdout == "URL/Team/in/a.xml\n" && outcome.stderr.contains("URL/Notes/a.one"), "{outcome:?}");
    assert_eq!(bench.succeeds("run step.ron -i URL/Team/in/a.xml"), table(0..2));
}

#[test]
fn a_withdrawn_token_is_renewed() {
    let bench = bench_with(LIBRARY, |graph, call| {
        _ = call.path.ends_with("/content").then(|| graph.tokens.compare_exchange(1, 2, Relaxed, Relaxed));
        None
    });
    assert_eq!(bench.put("a.xml", document(0..2)).step(ROWS).succeeds("run step.ron -i URL"), table(0..2));
}

#[test]
fn credentials_that_are_missing_or_wrong_are_named_and_not_shown() {
    bench(LIBRARY).unset("AZURE_CLIENT_ID").fails("convert URL", "AZURE_CLIENT_ID is not set");
    bench(LIBRARY).set("AZURE_CLIENT_SECRET", "old-secret").fails("convert URL", "AADSTS7000215");
    bench("onedrive://me").set("XMLSTEP_GRAPH_TOKEN", "old-secret").fails("convert URL", "401");
    let bench = bench("onedrive://me").set("XMLSTEP_GRAPH_TOKEN", "0-secret").unset("AZURE_CLIENT_ID");
    assert_eq!(bench.put("a.xml", "").step(ROWS).succeeds("files step.ron -i URL"), "URL/a.xml\n");
}

#[test]
fn no_output_shows_if_a_later_one_is_refused() {
    let bench = bench(LIBRARY);
    bench.step(ROWS).local.write("a.xml", document(0..2));
    bench.fails("run step.ron -o local.csv -o URL/a.csv -o URL/locked.csv", "URL/locked.csv: the server answered 423");
    assert!(bench.shelf.names("").is_empty() && !bench.local.path("local.csv").exists());
}

#[test]
fn a_failure_among_the_last_commits_says_which_outputs_are_new() {
    let bench = bench_with(LIBRARY, |_, call| {
        (call.method == "PUT" && call.path.ends_with("b.jsonl:/content")).then(|| error(507, "quota"))
    });
    bench.step(&format!("skip: 1, {ROWS}")).local.write("a.xml", document(0..1));
    let words = "These outputs are new, and the others are as they were: URL/a.csv.";
    bench.fails("run step.ron -o local.csv -o URL/a.csv -o URL/b.jsonl", words);
    assert!(bench.shelf.names("") == ["a.csv"] && !bench.local.path("local.csv").exists());
}

#[test]
fn a_store_that_takes_its_whole_file_last_goes_first() {
    let databricks = StandIn::start(|call| Reply::new(if call.method == "PUT" { 403 } else { 404 }));
    let bench = bench(LIBRARY).set("DATABRICKS_HOST", &databricks.address).set("DATABRICKS_TOKEN", "token-secret");
    bench.step(ROWS).local.write("a.xml", document(0..2));
    bench.fails("run step.ron -o URL/a.csv -o databricks://Volumes/main/sales/drop/a.csv", "403");
    assert!(bench.shelf.names("").is_empty());
}
