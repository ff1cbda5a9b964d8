use std::collections::HashSet;
use std::io::{BufRead, BufReader, Write};
use std::time::Duration;

use gatf::{Context, Outcome, Request, Response};
use shop::{Guard, event};

gatf::main!();

#[gatf::before_each(tag = "traced", order = 2)]
fn second() -> Result<Guard, std::io::Error> {
    event("second");
    Ok(Guard("dropped"))
}

#[gatf::before_each(tag = "traced", order = 1)]
async fn first(cx: &mut Context) {
    event(&format!("first {} {:?} {:?}", cx.test_name(), cx.tags(), cx.get("size")));
    cx.set("who", "ann");
    cx.set_secret("pin", 918_273);
    cx.log("the pin is 918273");
}

#[gatf::after_each(tag = "traced")]
fn last(outcome: &Outcome, cx: &Context) {
    event(&format!("last {:?} {:?}", outcome.failures(), cx.get("seen")));
}

#[gatf::before_request(tag = "signed and not plain")]
fn sign(request: &mut Request) {
    request.set_body([request.body(), b"\xff"].concat());
    request.set_header("X-Signature", request.body().len());
}

#[gatf::before_request(path = "admin")]
fn as_admin(request: &mut Request) {
    request.set_header("X-Role", "admin");
}

#[gatf::after_response(tag = "audited")]
fn audit(response: &Response, request: &Request, cx: &mut Context) -> Result<(), Box<dyn std::error::Error>> {
    cx.set("seen", format!("{} {}", request.method(), response.status()));
    if response.header("x-audit").is_none() {
        cx.fail("there is no audit header");
    }
    response.json::<Vec<u8>>()?;
    Ok(())
}

#[gatf::before_each(tag = "panics")]
fn panics() {
    panic!("no fixture today");
}

#[gatf::after_each(tag = "dirty")]
fn dirty() -> Result<(), ()> {
    Err(())
}

struct Mock;

impl Drop for Mock {
    fn drop(&mut self) {
        panic!("the mock was never called");
    }
}

#[gatf::before_each(tag = "mocked")]
fn mocked() -> Result<Mock, String> {
    Ok(Mock)
}

#[gatf::before_each(tag = "blocks")]
fn blocks() {
    std::thread::sleep(Duration::from_secs(3600));
}

#[gatf::server(tag = "fresh")]
async fn fresh(listener: std::net::TcpListener) -> std::io::Result<()> {
    axum::serve(tokio::net::TcpListener::from_std(listener)?, shop::router()).await
}

#[gatf::server(tag = "threaded")]
fn threaded(listener: std::net::TcpListener) {
    for mut stream in listener.incoming().flatten() {
        BufReader::new(&stream).lines().map_while(Result::ok).find(String::is_empty);
        stream.write_all(b"HTTP/1.1 202 Accepted\r\nConnection: close\r\n\r\n").unwrap();
    }
}

#[gatf::server(tag = "misconfigured")]
async fn misconfigured(_: tokio::net::TcpListener) -> Result<(), &'static str> {
    Err("DATABASE_URL is not set")
}

#[gatf::server(tag = "complains")]
async fn complains(listener: tokio::net::TcpListener, cx: &mut Context) -> std::io::Result<()> {
    cx.fail("migrations are missing");
    axum::serve(listener, shop::router()).await
}

/// As a blocking database client does: it has a runtime inside, which its drop uses too.
struct BlockingClient(tokio::runtime::Runtime);

impl Drop for BlockingClient {
    fn drop(&mut self) {
        self.0.block_on(async { event("closed") });
    }
}

#[gatf::before_each(tag = "nested")]
fn connects() -> std::io::Result<BlockingClient> {
    let client = BlockingClient(tokio::runtime::Builder::new_current_thread().build()?);
    client.0.block_on(async { event("connected") });
    tokio::spawn(async { event("spawned") });
    Ok(client)
}

#[gatf::server(tag = "nested")]
fn with_its_own_runtime(listener: std::net::TcpListener) -> std::io::Result<()> {
    listener.set_nonblocking(true)?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    runtime.block_on(async { axum::serve(tokio::net::TcpListener::from_std(listener)?, shop::router()).await })
}

#[gatf::before_each(tag = "exits")]
fn exits() {
    std::process::exit(0);
}

#[gatf::provider]
fn keys(cx: &mut Context) -> [&'static str; 1] {
    cx.set_secret("unused", "key-from-provider");
    ["key-from-provider"]
}

#[derive(serde::Serialize)]
struct Customer {
    name: &'static str,
    id: u64,
    nickname: Option<&'static str>,
}

#[gatf::provider(name = "com.acme.Rows")]
fn customers() -> Vec<Customer> {
    println!("this goes to no listing");
    vec![Customer { name: "Ann", id: u64::MAX, nickname: None }, Customer { name: "Bo", id: 2, nickname: Some("b") }]
}

/// In another order in every process.
#[gatf::provider]
async fn shuffled() -> HashSet<u8> {
    (0..8).collect()
}

#[gatf::provider(live)]
async fn current(cx: &Context) -> Result<[String; 2], String> {
    tokio::time::sleep(Duration::from_millis(1)).await;
    Ok([cx.get("who").ok_or("nobody is set")?, "bo".into()])
}

#[gatf::provider]
fn unavailable() -> Result<Vec<u8>, std::num::ParseIntError> {
    Ok(vec!["many".parse()?])
}

#[gatf::before_all(tag = "stocked")]
fn database(cx: &mut Context) {
    cx.set_data_source("db", "sqlite::memory:");
}

#[gatf::step(name = "com.acme.Reset")]
fn reset() {
    event("reset");
}
