//! The five routes of IDAM and S2S that BEFTA uses. They know the user `ann`, whose password is `ann-s3cret`.

use serde_json::json;

use crate::Seen;

const ANN: &str = "Basic YW5uOmFubi1zM2NyZXQ=";

/// Nothing if the request is refused.
pub(crate) fn answer(route: &str, seen: &Seen) -> Option<String> {
    let (body, authorization) = (String::from_utf8_lossy(&seen.body), seen.header("authorization"));
    let field = |name: &str| body.split('&').find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='));
    let client = field("client_id").unwrap_or_default();
    let is_client = field("client_secret") == Some(&format!("{client}-s3cret"));
    let token = json!({"access_token": format!("user-token-by-{client}")});
    let reply = match (&*seen.method, route) {
        ("POST", "oauth2/authorize") if authorization == Some(ANN) && field("response_type")? == "code" => {
            json!({"code": format!("code-for-{}", field("redirect_uri")?)})
        }
        ("POST", "oauth2/token") if is_client && field("code")?.strip_prefix("code-for-") == field("redirect_uri") => {
            (field("grant_type")? == "authorization_code").then_some(token)?
        }
        ("POST", "o/token") if is_client && field("grant_type")? == "password" && field("scope")? == "openid" => {
            ((field("username")?, field("password")?) == ("ann", "ann-s3cret")).then_some(token)?
        }
        ("GET", "details") if authorization?.starts_with("Bearer user-token-") => json!({"id": "id-of-ann"}),
        ("POST", "lease") => {
            let lease: serde_json::Value = serde_json::from_str(&body).ok()?;
            lease["oneTimePassword"].as_str().filter(|digits| digits.len() == 6)?;
            return Some(format!("service-token-of-{}", lease["microservice"].as_str()?));
        }
        _ => return None,
    };
    Some(reply.to_string())
}
