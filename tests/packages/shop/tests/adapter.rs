//! What a BEFTA project's Java adapter would add.

use serde_json::{Map, Value, json};

gatf::main!();

#[gatf::function(name = "twice")]
fn twice(number: u32) -> u32 {
    2 * number
}

#[gatf::function(name = "statusOf_")]
fn status_of(call: &str, context: Map<String, Value>) -> Value {
    context["childContexts"][call]["testData"]["actualResponse"]["responseCode"].clone()
}

#[gatf::function]
fn contains(part: &str, actual: &str) -> bool {
    actual.contains(part)
}

#[gatf::function(name = "tokenFor")]
fn token_for(service: &str) -> Value {
    json!({"__serviceTokenOf__": service.to_lowercase()})
}

#[gatf::function(name = "befta.serviceToken")]
fn service_token(service: &str) -> String {
    format!("leased-to-{service}")
}

#[gatf::function(name = "befta.login")]
fn login(name: &str, password: &str, _client: Option<String>) -> Value {
    json!({"token": format!("{name}-with-{password}"), "id": 7})
}

#[gatf::function(name = "befta.toggle.EV")]
fn toggle(flag: &str) -> Result<bool, String> {
    if flag == "broken" { Err("no answer".into()) } else { Ok(std::env::var(flag).is_ok_and(|value| value == "true")) }
}

#[gatf::step(name = "the shelf is []")]
async fn shelf(cx: &mut gatf::Context, shelf: u8) {
    cx.set("SHELF", shelf);
}

#[gatf::step(name = "the answer is shorter than [] bytes")]
fn is_shorter(response: &gatf::Response, limit: usize) {
    assert!(response.body().len() < limit, "it is too long");
}

#[gatf::before_request]
fn stamp(request: &mut gatf::Request) {
    request.set_header("X-Stamp", "adapter");
}
