//! Steps for the cucumber crate, some of which go wrong.

use cucumber::{World, given, then, when};

gatf::main!(world = Counter);

#[derive(Debug, Default, World)]
struct Counter {
    count: i64,
}

#[given(expr = "a count of {int}")]
fn start(counter: &mut Counter, count: i64) {
    counter.count = count;
}

#[when(expr = "I add {word}")]
async fn add(counter: &mut Counter, amount: i64) {
    tokio::time::sleep(std::time::Duration::from_millis(1)).await;
    counter.count += amount;
}

#[when("I add nothing")]
fn add_nothing(_: &mut Counter) {}

#[when("I overflow")]
fn overflow(counter: &mut Counter) -> Result<(), &'static str> {
    counter.count.checked_add(i64::MAX).map(drop).ok_or("it is too large")
}

#[when("I wait for ever")]
async fn wait(_: &mut Counter) {
    std::future::pending().await
}

#[then(expr = "the count is {int}")]
fn check(counter: &mut Counter, count: i64) {
    assert_eq!(counter.count, count, "it is miscounted");
}

#[when(expr = "I keep the count as {word}")]
fn keep(counter: &mut Counter, name: String) {
    gatf::Context::current().set(name, counter.count);
}

#[when(expr = "I take the count from {word}")]
fn take(counter: &mut Counter, name: String) {
    counter.count = gatf::Context::current().get(&name).expect("it is set").parse().expect("it is a number");
}
