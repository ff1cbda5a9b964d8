use super::*;
use crate::schema::tests::{folder, says, shown};

const JSON: Option<&str> = Some("application/json");

fn read(text: &str) -> Result<Arc<Spec>, Problem> {
    Spec::read(&folder(&[("shop.yaml", text)]).path().join("shop.yaml"))
}

/// Judges by the first operation.
fn judge(spec: &Spec, status: u16, content_type: Option<&str>, body: &str) -> Result<(), Problem> {
    spec.judge(
        &spec.operations()[0],
        &Reply { status, content_type, headers: &[], body, is_head: false, hide_values: false },
    )
    .1
}

/// The response has the schema `A` among `schemas`, which start on line 5. `@` stands for the way to a schema.
#[track_caller]
fn check(version: &str, schemas: &str, cases: &[(&str, &str)]) {
    let text = format!(
        "openapi: {version}
paths: {{/a: {{get: {{responses: {{200: {{content: {{application/json: {{schema: {{$ref: '@A'}}}}}}}}}}}}}}}}
components:
  schemas:
    {}",
        schemas.lines().map(str::trim).collect::<Vec<_>>().join("\n    ")
    );
    let spec = read(&text.replace('@', "#/components/schemas/")).unwrap();
    for (body, expected) in cases {
        says(judge(&spec, 200, JSON, body), expected);
    }
}

#[test]
fn a_request_finds_its_operation() {
    let spec = read(
        "openapi: 3.0.3
servers:
  - url: 'https://{host}/api/{version}/'
    variables: {host: {default: shop.invalid}, version: {default: v1, enum: [v1, v2]}}
paths:
  x-note: text
  /: {get: {}}
  /items/{id}: {get: {}, delete: {}, parameters: []}
  /items/{id}.{kind}: {get: {}}
  /items/new: {get: {}}
  /größe: {get: {}}
  /files: {servers: [{url: /store}], get: {}, put: {servers: [{url: '//up.invalid/in'}]}}",
    )
    .unwrap();
    let name = |method, path, base| spec.find(method, path, base).map(|found| found.name.clone()).unwrap();
    assert_eq!(name("GET", "/api/v2/items/a%2Fb", ""), "GET /items/{id}");
    assert_eq!(name("GET", "/items/7.json", ""), "GET /items/{id}.{kind}");
    assert_eq!(name("GET", "/stage/items/new", "/stage/"), "GET /items/new");
    assert_eq!(name("DELETE", "/items/new", ""), "DELETE /items/{id}");
    assert_eq!(name("GET", "/gr%C3%B6%C3%9Fe", ""), "GET /größe");
    assert_eq!([name("GET", "/api/v1", ""), name("GET", "/api/v1/", ""), name("GET", "/", "")], ["GET /"; 3]);
    assert_eq!([name("GET", "/store/files", ""), name("PUT", "/in/files", "")], ["GET /files", "PUT /files"]);
    for path in ["/api/v3/items/1", "/api/v1/files", "/items/", "/items/1/2"] {
        says(spec.find("GET", path, ""), "does not declare the path");
    }
    says(spec.find("GET", "/api/v1/item/new", ""), "did you mean `/items/new`");
    says(spec.find("POST", "/items/1", ""), "but not the method POST");

    assert_eq!(spec.at("/paths/~1items~1%7Bid%7D/delete").unwrap().name, "DELETE /items/{id}");
    says(spec.at("/paths/~1item~1{id}/get"), "did you mean `/paths/~1items~1{id}/get`");
    says(spec.at("/paths/items/{id}/get"), "did you mean `/paths/~1items~1{id}/get`");
}

#[test]
fn status_and_media_type_must_be_declared() {
    let spec = read(
        "openapi: 3.1.0
paths:
  /a:
    get:
      responses:
        200:
          content:
            '*/*': {schema: {const: any}}
            application/*: {schema: {const: family}}
            application/json: {schema: {const: exact}}
            application/json; version=2: {schema: {const: second}}
        4xx: {content: {application/json: {}}}
        404: {description: Gone}
    put: {responses: {default: {content: {application/json: {schema: false}}}}}",
    )
    .unwrap();
    says(judge(&spec, 200, Some("Application/JSON; charset=utf-8"), "1"), r#"1 is not "exact""#);
    says(judge(&spec, 200, Some("application/json;version=2"), "1"), "second");
    says(judge(&spec, 200, Some("application/hal+json"), "1"), "family");
    says(judge(&spec, 200, Some("text/json"), "1"), "the 200 response of `GET /a` does not fit");
    says(judge(&spec, 200, Some("text/html"), "<p>"), "ok");
    says(judge(&spec, 400, JSON, "{}"), "ok");
    says(judge(&spec, 400, JSON, " "), "is empty");
    says(judge(&spec, 400, JSON, "{"), "not valid JSON at byte 1");
    says(judge(&spec, 400, Some("text/html"), "<p>"), "has the media type `text/html`");
    says(judge(&spec, 400, None, "{}"), "has no Content-Type");
    says(judge(&spec, 404, JSON, ""), "ok");
    says(judge(&spec, 404, JSON, "{}"), "shop.yaml:13 declares no body");
    says(judge(&spec, 500, None, ""), "declares `200`, `4xx`, `404`");

    let [get, put] = spec.operations() else { panic!() };
    let reply =
        |status| Reply { status, content_type: JSON, headers: &[], body: "hunter2", is_head: false, hide_values: true };
    assert_eq!([404, 418, 500].map(|status| spec.judge(get, &reply(status)).0), [Some("404"), Some("4xx"), None]);
    assert!(!shown(spec.judge(put, &reply(200)).1).contains("hunter2"));
    assert!(matches!(spec.judge(put, &Reply { is_head: true, body: "", ..reply(200) }), (Some("default"), Ok(()))));
}

#[test]
fn swagger_has_its_own_spellings() {
    let text = "swagger: '2.0'
basePath: /v2
produces: [application/json, text/csv]
paths:
  /a:
    get:
      responses:
        200: {schema: {type: array, items: {type: string, x-nullable: true}}}
        201: {schema: {type: file}}
        202: {$ref: '#/responses/Bare'}
responses: {Bare: {description: Nothing}}";
    let spec = read(text).unwrap();
    says(spec.find("GET", "/v2/a", ""), "ok");
    says(judge(&spec, 200, JSON, r#"["a", null]"#), "ok");
    says(judge(&spec, 200, JSON, "[1]"), "`/0`: 1 is not of type");
    says(judge(&spec, 200, Some("text/csv"), "a"), "ok");
    says(judge(&spec, 200, Some("text/html"), "a"), "declares `application/json`, `text/csv`");
    says(judge(&spec, 201, JSON, "not JSON"), "ok");
    says(judge(&spec, 202, JSON, "{}"), "declares no body");
    let spec = read(&text.replace("get:", "get:\n      produces: []")).unwrap();
    says(judge(&spec, 200, Some("application/hal+json"), "[]"), "ok");
    says(judge(&spec, 200, Some("text/csv"), "a"), "has the media type");
    says(judge(&spec, 201, Some("image/png"), "a"), "ok");
}

#[test]
fn each_version_has_its_keywords() {
    let nullable = "A: {nullable: true, allOf: [{$ref: '@B'}]}\nB: {type: string, format: shoe-size}";
    check("3.0.3", nullable, &[("null", "ok"), (r#""a""#, "ok"), ("1", "not of type")]);
    check("3.1.0", nullable, &[("null", "not of type")]);
    let beside = "A: {$ref: '@B', maximum: 1}\nB: {type: integer}";
    check("3.0.3", beside, &[("2", "ok")]);
    check("3.1.0", beside, &[("2", "greater"), ("0.5", "not of type")]);
    let bounds = "A: {minimum: 1, exclusiveMinimum: true, maximum: 2, exclusiveMaximum: false}";
    check("3.0.3", bounds, &[("1", "less than or equal"), ("2", "ok")]);
    check("3.1.0", "A: {prefixItems: [{format: uuid}], items: false}", &[(r#"["a"]"#, "uuid"), ("[1, 2]", "`/1`")]);
    check(
        "3.1.0",
        "A: {$ref: '#b'}\nB: {$anchor: b, $ref: 'urn:c'}\nC: {$id: 'urn:c', const: 1}",
        &[("2", "is not 1")],
    );
    let names = "A: {properties: {nullable: {enum: [{$ref: x}]}, $ref: {type: string}}, example: {$ref: x}}";
    check("3.0.3", names, &[(r#"{"nullable": {"$ref": "x"}}"#, "ok"), (r#"{"$ref": 1}"#, "not of type")]);
}

#[test]
fn what_is_only_written_is_refused_rather_than_demanded() {
    let schemas = "A: {allOf: [{$ref: '@B'}, {required: [id, pin]}]}
        B: {required: [code], properties: {id: {readOnly: true}, pin: {$ref: '@Pin'}, code: {writeOnly: true}}}
        Pin: {writeOnly: true}";
    check("3.0.3", schemas, &[(r#"{"id": 1}"#, "ok"), ("{}", r#""id" is missing"#)]);
    for version in ["3.0.3", "3.1.0"] {
        check(version, schemas, &[(r#"{"id": 1, "pin": null}"#, "`/pin`: this property is `writeOnly`")]);
    }
    check("3.0.3", "A: {items: {properties: {pin: {writeOnly: True}}}}", &[(r#"[{"pin": 1}]"#, "`/0/pin`")]);
}

#[test]
fn an_integer_must_fit_its_format() {
    for version in ["3.0.3", "3.1.0"] {
        let small = [("2147483647", "ok"), ("2147483648", "greater"), ("-2147483649", "less"), ("-1", "less")];
        check(version, "A: {format: int32, minimum: 0}", &small);
        let large = [("9223372036854775807", "ok"), ("9223372036854775808", "greater"), ("-1e19", "less")];
        check(version, "A: {format: int64}", &large);
        check(version, "A: {type: string, format: int64}", &[(r#""-7""#, "ok"), (r#""9223372036854775808""#, "int64")]);
    }
}

#[test]
fn headers_are_read_by_their_schemas() {
    let check = |version: &str, declared: &str, lines: &[&str], expected: &str| {
        let spec = read(&format!(
            "{version}\npaths: {{/a: {{get: {{responses: {{204: {{headers: {{X-A: {declared}, Content-Type: {{required: true}}}}}}}}}}}}}}
x-count: {{required: true, schema: {{allOf: [{{type: integer}}]}}}}"
        ))
        .unwrap();
        let headers = &Vec::from_iter(lines.iter().map(|line| ("x-a", (*line).into())));
        let reply = Reply { status: 204, content_type: None, headers, body: "", is_head: false, hide_values: false };
        says(spec.judge(&spec.operations()[0], &reply).1, expected);
    };
    let (count, list) = ("{$ref: '#/x-count'}", "{schema: {type: array, maxItems: 3, items: {type: boolean}}}");
    let pairs = "{explode: true, schema: {type: object, properties: {n: {type: integer, maximum: 1}}}}";
    let json = "{content: {application/json: {schema: {required: [n]}}}}";
    for (declared, lines, expected) in [
        (count, &["7"][..], "ok"),
        (count, &[], "lacks the required header `X-A`"),
        (count, &["7", "many"], r#""many" is not of type"#),
        ("{schema: {type: integer}}", &[], "ok"),
        ("{schema: {type: string, maxLength: 2}}", &["123"], "longer"),
        ("{schema: {enum: ['1']}}", &["1"], "ok"),
        (list, &["true, false", "true"], "ok"),
        (list, &["true,false", "true,true"], "more than 3"),
        (pairs, &["n=1,m=x"], "ok"),
        (pairs, &["n=2"], "`/n`"),
        (json, &["{}"], r#""n" is missing"#),
        (json, &["n"], "is not JSON"),
    ] {
        check("openapi: 3.0.3", declared, lines, expected);
    }
    let piped = "{type: array, collectionFormat: pipes, items: {type: integer, format: int32}}";
    check("swagger: '2.0'", piped, &["1|2"], "ok");
    check("swagger: '2.0'", piped, &["1|4294967296"], "has a header `X-A` that does not fit");
}

#[test]
fn a_discriminator_picks_the_branch() {
    let schemas = "A: {oneOf: [{$ref: '@Cat'}, {$ref: '@Dog'}], \
        discriminator: {propertyName: kind, mapping: {dog: Dog, 2: '@Dog'}}}
        Cat: {allOf: [{$ref: '@A'}], properties: {lives: {type: integer}}}
        Dog: {type: object, properties: {bark: {type: string}}}";
    let cases = [
        (r#"{"kind": "Cat", "bark": 1}"#, "ok"),
        (r#"{"kind": 2}"#, "ok"),
        (r#"{"kind": "Cat", "lives": "9"}"#, "`/lives`"),
        (r#"{"kind": "dog", "bark": 1}"#, "`/bark`"),
        (r#"{"kind": "fish"}"#, r#"`/kind`: "fish" is not one of"#),
        ("{}", r#""kind" is missing"#),
    ];
    check("3.0.3", schemas, &cases);
    check("3.1.0", schemas, &cases);
}

#[test]
fn references_cross_files() {
    let folder = folder(&[
        (
            "shop.yaml",
            "openapi: 3.0.0\npaths: {/a: {$ref: 'parts/a%20b.json', put: {}}}\nx-ok: {$ref: 'parts/ok.yaml'}",
        ),
        ("parts/a b.json", r#"{"get": {"responses": {"200": {"$ref": "../shop.yaml#/x-ok"}}}}"#),
        ("parts/ok.yaml", "content: {application/json: {schema: {$ref: tree.yaml}}}"),
        ("parts/tree.yaml", "type: array\nitems: {$ref: '../parts/tree.yaml'}"),
    ]);
    let spec = Spec::read(&folder.path().join("shop.yaml")).unwrap();
    let reply = Reply {
        status: 200,
        content_type: JSON,
        headers: &[],
        body: "[[], [[1]]]",
        is_head: false,
        hide_values: false,
    };
    says(spec.judge(spec.at("/paths/~1a/get").unwrap(), &reply).1, "`/1/0/0`: 1 is not of type");
    assert_eq!(spec.operations().len(), 2);
}

#[test]
fn a_mistake_in_the_contract_has_its_line() {
    says(read("title: none"), "not a contract");
    says(read("a: 1\nopenapi: 4.0.0"), "shop.yaml:2");
    says(read("openapi: 3.0.0\npaths: [\n"), "invalid YAML");
    says(read("openapi: 3.0.0\npaths:\n  /a: {$ref: '#/paths/~1a'}"), "leads in a circle");
    says(read("openapi: 3.0.0\npaths:\n  /a: {$ref: gone.yaml}"), "the `$ref` at shop.yaml:3 names it");
    for version in ["3.0.3", "3.1.0"] {
        check(version, "A: {items: {$ref: '@Iten'}}\nItem: {}", &[("1", "shop.yaml:5"), ("1", "did you mean `Item`")]);
        check(version, "A: {items: {$ref: '@B'}}\nB: {nullable: true, type: text}", &[("1", "shop.yaml:6")]);
        check(version, "A: {items: {$ref: '@B'}}\nB: {pattern: '('}", &[("1", "shop.yaml:6")]);
        check(version, "A: {$ref: '@B'}\nB: {$ref: '@A'}", &[("1", "leads in a circle")]);
        check(version, "A: {$ref: 'https://shop.invalid/a.json'}", &[("1", "fetches none")]);
        check(version, "A: {}\nUnused: {type: text}", &[("1", "ok")]);
    }
}
