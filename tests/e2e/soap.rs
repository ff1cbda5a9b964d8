//! SOAP cases, against npm's `soap`.

use gatf_tests::{Server, workspace};
use serde_json::{Value, json};

use crate::peer::Peer;
use crate::{bare, cases, configured};

fn call(name: &str, operation: &str, more: Value) -> Value {
    let mut case = json!({"name": name, "soapBase": true, "wsdlKey": "shop", "operationName": operation});
    case.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    case
}

#[test]
fn both_versions_log_in_fill_envelopes_and_fail_on_a_fault() {
    let config = "outFilesDir = 'out'\nwsdlLocFile = 'wsdls.csv'\nsoapAuthEnabled = true\nsoapAuthWsdlKey = 'shop'\n\
                  soapAuthOperation = 'Login'\nsoapAuthExtractAuth = 'token,ticket,queryparam'";
    let order = json!({"order.customer": "A & <B>", "order.line[1].sku": "a", "order.line[1].qty": 1, "order.line[2].sku": "b", "order.line[2].qty": 2});
    let passing = [
        call("Login", "Login", json!({"soapParameterValues": {"user": "ann", "password": "s3cret-pw"}})),
        call("Me", "Whoami", json!({"secure": true, "expectedNodes": ["user,==,ann"]})),
        call(
            "Echo",
            "Echo",
            json!({"soapParameterValues": order, "expectedNodes": ["customer,==,A & <B>", "Envelope.Body.EchoResponse.order.line[2].qty,==,2"]}),
        ),
        call("List", "ListItems", json!({"workflowContextParameterMap": {"items": "#responseMappedValue[item id]"}})),
        call(
            "Item",
            "GetItem",
            json!({"repeatScenarioProviderName": "items", "soapParameterValues": {"id": "${id}"}, "expectedNodes": ["name,==,item ${id}"]}),
        ),
        call("Expected fault", "GetItem", json!({"soapParameterValues": {"id": 0}, "expectedResCode": 500})),
    ];
    let failing = [
        call(
            "Fault",
            "GetItem",
            json!({"soapParameterValues": {"id": 0}, "expectedNodes": ["isDefault,isnull", "Envelope.Body.Fault,isnull"]}),
        ),
        call("Slip", "GetItem", json!({"soapParameterValues": {"idd": 1}})),
    ];
    let project = bare().file("gatf.toml", config).file("a.json", cases(passing)).file("b.json", cases(failing));
    let peer = Peer::start("soap.js", &project);
    for version in ["v11", "v12"] {
        project.write("wsdls.csv", format!("shop,http://127.0.0.1:{}/{version}?wsdl\n", peer.lines("")[0]));
        let run = if version == "v11" {
            project.gatf(&["test"])
        } else {
            project.nextest("plain-suite", &["--no-fail-fast"])
        };
        run.says("no such item").says("did you mean `id`?").never_says("s3cret-pw").never_says("tok-123456");
        let failed: Vec<_> = project.verdicts().into_iter().filter(|verdict| !verdict.ends_with("passed")).collect();
        assert_eq!((failed, project.verdicts().len()), (vec!["Fault failed".to_owned(), "Slip failed".to_owned()], 9));
    }
}

#[test]
fn a_wsdl_is_fetched_once_with_credentials_that_stay_on_its_server() {
    let sample = |name| std::fs::read_to_string(workspace().join("tests/peers").join(name)).unwrap();
    let (schemas, service) = (Server::answering(&sample("shop.xsd")), Server::start());
    let wsdl = sample("shop.wsdl").replace("ADDRESS", &service.url).replace("shop.xsd", &schemas.url);
    let bearer = |token| json!({"auth": {"type": "bearer", "token": token}});
    let fetched_with = |settings: &str, calls: &[Value]| {
        let home = Server::answering(&wsdl);
        let project =
            configured(&format!("wsdlLocFile = 'wsdls.csv'\n{settings}")).file("wsdls.csv", "shop,/shop?wsdl");
        let calls = calls.iter().enumerate().map(|(at, more)| call(&format!("Call {at}"), "ListItems", more.clone()));
        project.file("a.json", cases(calls)).gatf(&["test", "-j1", "--base-url", &home.url]).exits(0);
        Vec::from_iter(home.seen().iter().map(|seen| seen.header("authorization").unwrap_or("-").to_owned()))
    };
    let calls = [json!({"auth": "none"}), bearer("own-t0ken"), bearer("own-t0ken")];
    assert_eq!(fetched_with("auth = { type = 'bearer', token = 'suite-t0ken' }", &calls), ["Bearer suite-t0ken"]);
    assert_eq!(fetched_with("", &calls), ["-", "Bearer own-t0ken"]);
    assert_eq!(Vec::from_iter(schemas.seen().iter().map(|seen| seen.header("authorization"))), [None; 3]);
}
