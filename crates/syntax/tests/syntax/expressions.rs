use terrane_syntax::{
    MAX_DEPTH, is_identifier, is_unfinished, parse_expression, parse_file, parse_template, parse_traversal,
};

use crate::{json, native, rendered, tree, with_deep_stack};

fn check(cases: &[(&str, &str)]) {
    for (source, expected) in cases {
        assert_eq!(tree(&parse_expression(&native(source)).unwrap()), *expected, "{source}");
    }
}

#[test]
fn operators_bind_by_precedence_and_to_the_left() {
    check(&[
        ("a || b && c == d < e + f * g", "(Or a (And b (Equal c (Less d (Add e (Multiply f g))))))"),
        ("a - b - c", "(Subtract (Subtract a b) c)"),
        ("a-b", "a-b"),
        ("-a.b * !c", "(Multiply (Negate a.b) (Not c))"),
        ("a ? b : c ? d : e", "(if a b (if c d e))"),
        ("(a +\n b) % 2", "(Modulo (group (Add a b)) 2)"),
    ]);
}

#[test]
fn literal_steps_stay_static_and_splats_take_what_follows() {
    check(&[
        (r#"a.b[0]["c"].1"#, r#"a.b[0]["c"][1]"#),
        ("a[i].b", "(index a i).b"),
        ("a[*].b[0]", "(splat a _.b[0])"),
        ("a.*.b[0]", "(splat a _.b)[0]"),
        ("a[*].b[*].c", "(splat a (splat _.b _.c))"),
        ("provider::aws::f(a, b...).c", "(provider::aws::f... a b).c"),
    ]);
}

#[test]
fn collections() {
    check(&[
        ("[\n1, # one\n2,\n]", "(tuple 1 2)"),
        ("{ a = 1, (b) : 2\n null = 3\n a.b = 4 }", "(object 'a 1 (group b) 2 'null 3 'a.b 4)"),
        ("{\nfor k, v in m : k => v... if v }", "(for:v... m k v v)"),
    ]);
    assert!(parse_expression(&native("[for v in l : v...]")).is_err());
}

#[test]
fn quoted_templates() {
    check(&[
        (r#""\u00e9\n\"\\ $${a} %%{b} $$ 5%""#, r#""é\n\"\\ ${a} %{b} $$ 5%""#),
        (r#""${a}""#, "(wrap a)"),
        (r#"" ${~a}""#, r#"(concat "" a)"#),
        (r#""${ {a = "}"} }b""#, r#"(concat (object 'a "}") "b")"#),
        (r#""%{ if a ~} x %{~ else }y%{ endif }""#, r#"(concat (if a "x" "y"))"#),
        (r#""%{ for v in l }${v}%{ endfor }""#, "(concat (join (for:v l (concat v))))"),
    ]);
}

#[test]
fn heredocs() {
    check(&[
        ("<<END\n a\\n\n  END\n", r#"" a\\n\n""#),
        ("<<END\nEND\n", r#""""#),
        ("<<END\n${a}END\nEND\n", r#"(concat a "END\n")"#),
        ("<<-END\n    a\n\n  b\n \n  END\n", r#""  a\n\nb\n \n""#),
        ("<<-END\n  a\n${b}\n  END\n", r#"(concat "  a\n" b "\n")"#),
        ("<<-END\r\n  a\r\n  END\r\n", r#""a\r\n""#),
        // A line that `~` joins to the one before keeps its indentation.
        ("<<-END\n  %{ if a ~}\n    b\n  %{ endif ~}\n  END\n", r#"(concat "" (if a "    b\n" "") "")"#),
    ]);
}

#[test]
fn a_strip_marker_in_a_template_file_reaches_only_the_end_of_its_line() {
    let template = parse_template(&native("${a~}  \n  \"b\\n\"")).unwrap();
    assert_eq!(tree(&template), r#"(concat a "  \"b\\n\"")"#);
}

#[test]
fn references_leave_out_what_a_for_binds() {
    let expr =
        parse_expression(&native(r#"{ for k, v in v.all : k => { name = "${v.id}${local.a[k]}", (b) = c[*].d } }"#))
            .unwrap();
    let found: Vec<_> = expr.traversals().iter().map(|traversal| traversal.span().text().to_owned()).collect();
    assert_eq!(found, ["v.all", "local.a", "b", "c"]);
}

#[test]
fn a_type_is_no_reference() {
    let expr = parse_expression(&native("convert(a, list(number))")).unwrap();
    assert_eq!(expr.traversals().iter().map(|traversal| &*traversal.root).collect::<Vec<_>>(), ["a"]);
}

#[test]
fn an_address_holds_only_literal_steps() {
    assert_eq!(parse_traversal(&native(r#"a.b["c"].d[0]"#)).unwrap().steps.len(), 4);
    assert_eq!(&*parse_traversal(&native("null.west")).unwrap().root, "null");
    for wrong in ["\"a\".b", "a[b]", "a[*]", "f(a)", "a b", ""] {
        assert!(parse_traversal(&native(wrong)).is_err(), "{wrong}");
    }
}

#[test]
fn identifiers_and_unfinished_entries() {
    assert!(["a", "_a-1", "größe"].into_iter().all(is_identifier));
    assert!(!["", "1a", "-a", "a.b", "a b"].into_iter().any(is_identifier));
    assert!(["[1,\n", "f({\n", "<<END\na\n"].into_iter().all(is_unfinished));
    assert!(!["[1]\n", "\"[\"\n", "1 # (\n", "]\n"].into_iter().any(is_unfinished));
}

#[test]
fn nesting_is_allowed_to_the_limit_and_refused_briefly_past_it() {
    with_deep_stack(|| {
        let shapes = [
            ("[", "1", "]"),
            ("f(", "1", ")"),
            ("{a=", "1", "}"),
            ("\"${", "1", "}\""),
            ("-", "1", ""),
            ("", "1", "+1"),
            ("", "a", "[b]"),
            ("", "a", "[*]"),
            ("a?b:", "c", ""),
        ];
        let nest = |(open, core, close): (&str, &str, &str), depth| {
            format!("{}{core}{}", open.repeat(depth), close.repeat(depth))
        };
        let mut too_deep = vec![
            json(&nest(("[", "1", "]"), 20_000)),
            native(&nest(("b {\n", "", "}\n"), 20_000)),
            native(&format!("a = \"{}\"", nest(("%{if a}", "", "%{endif}"), 20_000))),
            // Neither the brackets nor any one chain is too long here, but the tree would be too tall.
            native(&format!("a = {}", nest(("(", "1", &format!("){}", "+1".repeat(100))), 100))),
        ];
        for shape in shapes {
            parse_expression(&native(&nest(shape, MAX_DEPTH - 2))).unwrap();
            too_deep.push(native(&format!("a = {}", nest(shape, 20_000))));
        }
        for file in too_deep {
            let text = rendered(&parse_file(&file).1);
            assert!(text.starts_with("Error: this is nested too deeply") && text.len() < 1000, "{text}");
        }
    });
}
