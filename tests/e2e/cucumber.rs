//! Steps written for the cucumber crate: `tests/packages/shop/tests/world.rs`.

use gatf_tests::Project;

use crate::project;

fn with(scenarios: &str) -> Project {
    project().file("count.feature", format!("Feature: Counting\nBackground:\n  Given a count of 1\n{scenarios}"))
}

const OUTLINE: &str = "
Scenario Outline: Adds
  When I add <amount>
  Then the count is <sum>
  Examples:
    | amount | sum |
    | 2      | 3   |
    | 4      | 5   |
    | 6      | 0   |
";

#[test]
fn each_row_is_a_test_with_a_world_of_its_own() {
    let run = with(OUTLINE).cargo_test("world", &[]).exits(101).says("2 passed; 1 failed");
    run.says("count::adds::row_3 ... FAILED").says("count.feature:7").says("miscounted").says("Counter { count: 7 }");
}

#[test]
fn under_nextest_too() {
    let run = with(OUTLINE).nextest("world", &["--no-fail-fast"]).exits(100).says("2 passed, 1 failed");
    assert!(run.line("FAIL").ends_with("count::adds::row_3"), "{}", run.all);
}

#[test]
fn a_step_that_goes_wrong_fails_its_scenario() {
    for (step, cause) in [
        ("When I overflow", "it is too large"),
        ("When I add plenty", "can not be parsed"),
        ("When I add nothing", "several Rust steps match this one"),
        ("Then I add 1", "a `#[when]` matches it; add `#[then]` to that function"),
        ("When I wait for ever", "timed out"),
    ] {
        let project = with(&format!("Scenario: Wrong\n  {step}\nScenario: Right\n  Then the count is 1"));
        let run = project.env("GATF_ARGS", "--timeout 3s").cargo_test("world", &[]).exits(101);
        run.says("1 passed; 1 failed").says("count.feature:5").says(cause);
    }
}

#[test]
fn an_undefined_step_fails_with_a_snippet() {
    let run = with("Scenario: New\n  When I share 3 \"apples\" out").cargo_test("world", &[]).exits(101);
    run.says(r#"#[cucumber::when(expr = "I share {int} {string} out")]"#)
        .says("async fn i_share_out(world: &mut Counter, value_1: i64, value_2: String)");
}

#[test]
fn rust_and_built_in_steps_share_variables() {
    let scenario = |name: &str, count: u8| {
        format!(
            "Scenario: {name}
               When I add 2
               And I keep the count as apples
               * url 'SERVER/echo'
               * param n = apples
               * method get
               * def pears = response.args.n * 2
               When I take the count from pears
               Then the count is {count}\n"
        )
    };
    let project = with(&(scenario("Right", 6) + &scenario("Wrong", 3)));
    project.cargo_test("world", &[]).exits(101).says("miscounted");
    assert_eq!(project.verdicts(), ["Right passed", "Wrong failed"]);
}
