use super::dynamic::{Piece, pieces};
use super::*;
use crate::diagnostic::SourceFile;
use crate::value::Value;

/// The data of the first file. `'` stands for `"`.
fn data(files: &[&str]) -> Result<Data, String> {
    let source = |text: &&str| Ok(SourceFile::new("a.td.json".into(), text.replace('\'', "\"")));
    Library::of(files.iter().map(source)).data("A").map_err(|problem| problem.message)
}

/// The `x` of a child with these members, and how many warnings there are.
fn inherited(parent: &str, child: &str) -> (String, usize) {
    let files = [format!("{{'_guid_':'A','_extends_':'B',{child}}}"), format!("{{'_guid_':'B',{parent}}}")];
    let data = data(&[&files[0], &files[1], "{'_guid_':'C','a':'c','b':'c','l':[3]}"]).unwrap();
    (data.value().get("x").unwrap().to_string().replace('"', "'"), data.warnings.len())
}

#[test]
fn a_child_is_laid_over_its_parent() {
    for (parent, child, result, warnings) in [
        ("'x':{'a':1,'b':1}", "'x':{'c':2,'b':2}", "{'a':1,'b':2,'c':2}", 0),
        ("'x':[1]", "'x':[2]", "[1,2]", 0),
        ("'x':[1]", "'x':['__befta_replace__',2]", "[2]", 0),
        ("'y':1", "'x':['__befta_replace__',2]", "[2]", 0),
        ("'x':1", "'x':{'a':2}", "{'a':2}", 0),
        ("'x':{'a':1}", "'x':null", "null", 0),
        ("'x':{'a':[1]}", "'x':{'a':null}", "{'a':[1]}", 1),
        ("'x':{'a':1,'b':1,'d':1}", "'x':{'_extends_':'C','a':2}", "{'a':2,'b':'c','d':1,'l':[3]}", 0),
        ("'y':1", "'x':[{'_extends_':'C','l':[4]}]", "[{'l':[3,4],'a':'c','b':'c'}]", 0),
        ("'y':{'_guid_':'N','a':1}", "'x':{'_extends_':'N'}", "{'a':1}", 0),
        ("'y':{'_guid_':'C','a':1}", "'x':{'_extends_':'C','l':0}", "{'l':0,'a':'c','b':'c'}", 0),
        ("'x':1", "'x':2,'x':3} and more {", "3", 0),
        (
            "'y':1",
            "'x':{'_extends_':'Common_404_Response_Body','timestamp':0,'path':0}",
            "{'timestamp':0,'path':0,'status':404,'error':'Not Found'}",
            0,
        ),
    ] {
        assert_eq!(inherited(parent, child), (result.to_owned(), warnings), "{child}");
    }
}

#[test]
fn all_built_in_data_resolves() {
    let library = Library::default();
    assert_eq!(builtin::ids().filter(|id| library.data(id).is_ok_and(|data| data.warnings.is_empty())).count(), 47);
}

#[test]
fn data_that_doubles_with_each_parent_is_refused() {
    let file = |id: &str, parent: usize| {
        format!("{{'_guid_':'{id}','l':[{{'_extends_':'{parent}'}},{{'_extends_':'{parent}'}}]}}")
    };
    let mut files = Vec::from_iter((0..60).map(|level| file(&level.to_string(), level + 1)));
    files.extend([file("A", 0), "{'_guid_':'60'}".into()]);
    assert!(data(&Vec::from_iter(files.iter().map(String::as_str))).err().unwrap().contains("more than"));
}

#[test]
fn an_inherited_user_beats_the_childs_own_users() {
    let child = "{'_guid_':'A','_extends_':'B','users':{'other':{'username':'o'},'invokingUser':{'username':'own'}}}";
    let data = data(&[child, "{'_guid_':'B','user':{'username':'inherited'}}"]).unwrap();
    assert_eq!(data.users[data.invoking_user().unwrap()].field("username").unwrap(), "inherited");
}

fn fits(expected: &str, actual: &str) -> bool {
    let [expected, actual] = [expected, actual].map(|text| format!("{{{}}}", text.replace('\'', "\"")));
    let [expected, actual] = [&expected, &actual].map(|text| Value::parse(text).unwrap());
    let rules = Rules { is_ordered: true, ignores_case: false, own_test: &|_, _| None };
    rules.differences(Some(&expected), Some(&actual)).is_empty()
}

#[test]
fn placeholders_accept_their_family_only() {
    for (family, good, bad) in [
        ("STRING", "''", "1"),
        ("NUMBER", "1.5 '-2e3'", "'12kg' 'NaN' '' true"),
        ("FLOATING", "1 '0.5'", "'inf'"),
        ("INTEGER", "12345678901234567890 '+7'", "1.0 '-' '1e3'"),
        ("DATE", "'2024-02-29' '2024-01-01T10:00'", "'2023-02-29' '2024-13-01' '2024-01-011' '2024-1-1' 'é2024'"),
        ("TIMESTAMP", "'2024-01-01T10:00' '2024-01-01T23:59:59.1Z'", "'2024-01-01' '2024-01-01T24:00'"),
        ("OBJECT", "{} []", "'{}'"),
    ] {
        let [nullable, required] = ["", "NOT_"].map(|not| format!("'a':'[[any_{family}_{not}NULLABLE]]'"));
        for (values, verdict) in [(good, true), (bad, false)] {
            for actual in values.split(' ').map(|value| format!("'a':{value}")) {
                assert_eq!([fits(&nullable, &actual), fits(&required, &actual)], [verdict; 2], "{family} {actual}");
            }
        }
        assert!(["'a':null", ""].iter().all(|actual| fits(&nullable, actual) && !fits(&required, actual)));
    }
    assert!(!fits("'a':'[[ANY]]'", "'a':1"));
}

#[test]
fn collections_pair_one_to_one() {
    const UNORDERED: &str = "{'__ordering__':'UNORDERED','__elementId__':'i'}";
    for (directive, items, actual, verdict) in [
        ("", "1,2", "2,1", true),
        ("", "1,1", "1,2", false),
        ("", "'[[ANY_STRING_NULLABLE]]','a'", "'a','b'", true),
        ("", "'[[ANY_NULLABLE]]'", "", false),
        ("", "{'i':1},{'i':2}", "{'i':2},{'i':1}", false),
        ("{'__ordering__':'ordered'}", "1,2", "2,1", false),
        (UNORDERED, "{'i':1},{'i':2}", "{'i':2},{'i':1}", true),
        (UNORDERED, "{'i':1},{'i':1}", "{'i':1},{'i':2}", false),
        (UNORDERED, "{'i':1}", "{'i':1},{'i':1}", false),
        (UNORDERED, "{'i':1,'l':[{'a':1},{'a':2}]}", "{'i':1,'l':[{'a':2},{'a':1}]}", false),
        ("{'__operator__':'subset'}", "1,2,3", "3,1", true),
        ("{'__operator__':'subset'}", "1,2,3", "1,1", false),
        ("{'__operator__':'subset'}", "{'i':1},{'i':2},{'i':3}", "{'i':1},{'i':3}", true),
        ("{'__operator__':'subset'}", "{'i':1},{'i':2}", "{'i':2},{'i':1}", false),
        ("{'__operator__':'superset'}", "{'i':1},{'i':3}", "{'i':1},{'i':2},{'i':3}", true),
        ("{'__operator__':'superset'}", "{'i':3},{'i':1}", "{'i':1},{'i':2},{'i':3}", false),
        ("{'__operator__':'superset'}", "1,4", "1,2,3", false),
        ("{'__operator__':'supperset'}", "1", "1", false),
        ("", "{'__typename':'Lamp'}", "", false),
    ] {
        let expected = format!("'a':[{directive}{}{items}]", if directive.is_empty() { "" } else { "," });
        assert_eq!(fits(&expected, &format!("'a':[{actual}]")), verdict, "{expected} {actual}");
    }
}

#[test]
fn brackets_take_as_much_as_they_can() {
    assert_eq!(Phrase::parse("the request [has [1] item].,"), Some((Phrase::Spec, vec!["has [1] item"])));
    assert_eq!(
        Phrase::parse("a case [a] created as in [b] created as in [c]").unwrap().1,
        ["a] created as in [b", "c"]
    );
    assert_eq!(Phrase::parse("The request [a]").or(Phrase::parse("the request [a] ends")), None);
}

#[test]
fn a_string_is_cut_into_its_dynamic_values() {
    let formula = "${[c][a.b c][0]}";
    assert_eq!(
        pieces(&format!("{{x}}${{}}{formula}{{{{{{V}}}}}}")).unwrap(),
        [
            Piece::Literal("{x}"),
            Piece::Literal(""),
            Piece::Formula(formula, vec!["a.b c", "0"]),
            Piece::Literal("{"),
            Piece::Variable("V"),
            Piece::Literal("}")
        ]
    );
    assert!(["${[c][a]", "${[c][a}", "${[c]]a]}", "${[c][]}", "${c}"].iter().all(|text| pieces(text).is_err()));
}
