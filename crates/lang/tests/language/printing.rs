use terrane_lang::tfvars::{decode_tfvars, encode_expr, encode_tfvars};
use terrane_lang::{evaluate_constant, to_console, to_hcl};
use terrane_value::Value;

use crate::{parse, run};

const AWKWARD: &str =
    r#"{ for_ = -1.5, in = { "for" = [], "a b" = null }, text = "$${a} %%{b} $$ \"\\\r\n\u0007\u00a0é" }"#;

#[test]
fn hcl_reads_back_as_the_same_value() {
    for source in [AWKWARD, r#"{ "for" = 1, z = [{}] }"#, r#""${"$"}$${""#] {
        let value = run(source).unwrap();
        assert_eq!(evaluate_constant(&parse(&to_hcl(&value))).unwrap(), value);
    }
}

#[test]
fn a_variables_file_is_formatted_and_reads_back() {
    let value = run(r#"{ a = 1, long = [true], nested = { b = "", "c d" = {} }, z = null }"#).unwrap();
    let text = "a    = 1\nlong = [true]\nnested = {\n  b     = \"\"\n  \"c d\" = {}\n}\nz = null\n";
    assert_eq!(encode_tfvars(&value).unwrap(), Value::string(text));
    assert_eq!(decode_tfvars(&Value::string(text)).unwrap(), value);
    assert_eq!(
        encode_expr(&run("[{ a = 1 }, { b = 2 }]").unwrap()).unwrap(),
        "[{\n  a = 1\n  }, {\n  b = 2\n}]".into()
    );
    assert!(encode_tfvars(&run(r#"{ "a b" = 1 }"#).unwrap()).is_err());
    assert!(decode_tfvars(&Value::string("a = b")).is_err());
    assert!(!encode_expr(&run("[local.later]").unwrap()).unwrap().is_known());
}

#[test]
fn the_console_shows_text_of_several_lines_as_a_heredoc() {
    assert_eq!(to_console(&run(r#"["a\nEOT"]"#).unwrap()), "[\n  <<-EOT_\n  a\n  EOT\n  EOT_,\n]");
}
