//! The data that BEFTA supplies, and that suites extend.

use std::sync::{Arc, LazyLock};

use super::library::id_of;
use super::node::Node;
use crate::diagnostic::SourceFile;

const STATUSES: [(u16, &str); 11] = [
    (200, "OK"),
    (201, "Created"),
    (202, "Accepted"),
    (204, "No Content"),
    (400, "Bad Request"),
    (401, "Unauthorized"),
    (403, "Forbidden"),
    (404, "Not Found"),
    (409, "Conflict"),
    (412, "Precondition Failed"),
    (422, "Unprocessable Entity"),
];

const COMMON: &str = r#"
{"_guid_": "Common_User_For_Request",
 "username": "[[$CCD_CASEWORKER_AUTOTEST_EMAIL]]",
 "password": "[[$CCD_CASEWORKER_AUTOTEST_PASSWORD]]"},
{"_guid_": "Common_Request_Headers",
 "Authorization": "[[DEFAULT_AUTO_VALUE]]",
 "ServiceAuthorization": "[[DEFAULT_AUTO_VALUE]]",
 "Content-Type": "application/json"},
{"_guid_": "Common_Request", "headers": {"_extends_": "Common_Request_Headers"}},
{"_guid_": "Common_Response", "headers": {"_extends_": "Common_Response_Headers"}},
{"_guid_": "Common_Response_Headers",
 "Content-Type": "application/json",
 "Date": "[[ANYTHING_PRESENT]]",
 "Request-Context": "[[ANY_STRING_NULLABLE]]",
 "Cache-Control": "no-cache, no-store, max-age=0, must-revalidate",
 "Pragma": "no-cache",
 "Expires": "0",
 "X-Frame-Options": "DENY",
 "X-Content-Type-Options": "nosniff",
 "X-XSS-Protection": "1; mode=block",
 "Strict-Transport-Security": "max-age=31536000 ; includeSubDomains"},
{"_guid_": "Common_4XX_Response_Body", "timestamp": "[[ANYTHING_PRESENT]]", "path": "[[ANY_STRING_NOT_NULLABLE]]"},
{"_guid_": "Base-Root",
 "user": {"_extends_": "Common_User_For_Request"},
 "request": {"_extends_": "Common_Request"},
 "expectedResponse": {"headers": {"_extends_": "Common_Response_Headers"}}}"#;

static ALL: LazyLock<Node> = LazyLock::new(|| {
    let text = format!("[{COMMON}{}]", STATUSES.map(|(code, reason)| of_status(code, reason)).concat());
    Node::parse(&SourceFile::new("BEFTA's built-in data".into(), text)).expect("it is valid JSON")
});

fn of_status(code: u16, reason: &str) -> String {
    let only = |condition: bool, text: &str| if condition { text.to_owned() } else { String::new() };
    let (is_error, error) = (code >= 400, format!(r#""status": {code}, "error": "{reason}""#));
    let head = format!(
        r#""responseCode": {code}, "responseMessage": "{reason}", "headers": {{"_extends_": "Common_{code}_Response_Headers"}}"#
    );
    let vary = only(code != 201, r#", "vary": "accept-encoding""#);
    let callbacks = only(code == 422, r#", "callbackErrors": null, "callbackWarnings": null"#);
    let common_body = only(is_error, &format!(r#", "body": {{"_extends_": "Common_{code}_Response_Body"}}"#));
    let base_body = only(is_error, &format!(r#", "body": {{{error}}}"#));
    let entry = |id: String, parent: &str, members: String| {
        format!(",\n{{\"_guid_\": \"{id}\", \"_extends_\": \"{parent}\"{members}}}")
    };
    let body =
        entry(format!("Common_{code}_Response_Body"), "Common_4XX_Response_Body", format!(", {error}{callbacks}"));
    [
        entry(format!("Common_{code}_Response_Headers"), "Common_Response_Headers", vary),
        only(is_error, &body),
        entry(format!("Common_{code}_Response"), "Common_Response", format!(", {head}{common_body}")),
        entry(format!("Base_Expecting_{code}"), "Base-Root", format!(r#", "expectedResponse": {{{head}{base_body}}}"#)),
    ]
    .concat()
}

pub(super) fn get(id: &str) -> Option<&'static Node> {
    ALL.items().iter().find(|node| id_of(node) == Some(id))
}

pub(super) fn ids<'a>() -> impl Iterator<Item = &'a str> {
    ALL.items().iter().filter_map(|node| -> Option<&'a str> { id_of(node) })
}

pub(super) fn is_source_of(node: &Node) -> bool {
    Arc::ptr_eq(&node.source, &ALL.source)
}
