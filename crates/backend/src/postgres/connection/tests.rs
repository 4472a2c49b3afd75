use tokio_postgres::config::Host;

use super::*;

fn parse(text: &str, variables: &[(&str, &str)]) -> Result<Connection, String> {
    Connection::parse(text, |wanted| {
        variables.iter().find(|(name, _)| *name == wanted).map(|(_, value)| value.to_string())
    })
}

#[test]
fn both_spellings_give_one_connection() {
    for text in [
        "postgres://team:a%20b%27c@db.example:6000/states?sslmode=disable",
        r"user=team password='a b\'c' host = db.example port=6000 dbname=states sslmode=disable",
    ] {
        let Connection { config, location, .. } = parse(text, &[]).unwrap();
        assert_eq!(location, "postgres://db.example:6000/states");
        assert_eq!((config.get_user(), config.get_password()), (Some("team"), Some(&b"a b'c"[..])));
        assert_eq!(config.get_ssl_mode(), SslMode::Disable);
    }
}

#[test]
fn variables_fill_only_what_the_string_leaves_out() {
    let variables = [("PGPORT", "7000"), ("PGHOST", "other"), ("PGUSER", "team")];
    let config = parse("postgres://db.example", &variables).unwrap().config;
    assert_eq!((config.get_hosts(), config.get_ports()), (&[Host::Tcp("db.example".into())][..], &[7000][..]));
    assert_eq!((config.get_dbname(), config.get_ssl_mode()), (Some("team"), SslMode::Require));
}

#[test]
fn a_refusal_names_the_parameter_and_not_the_password() {
    for (text, named) in
        [("password=hunter2 service=x", "service"), ("hunter2", "conn_str"), ("password='hunter2", "conn_str")]
    {
        let refusal = parse(text, &[]).err().unwrap();
        assert!(refusal.contains(named) && !refusal.contains("hunter2"), "{refusal}");
    }
}

#[test]
fn the_first_matching_line_of_a_password_file_counts() {
    let file = "other:*:*:*:no\r\n*:5432:*:te\\:am:a\\:b:c\r\n*:*:*:*:last";
    assert_eq!(stored_password(file, ["db", "5432", "states", "te:am"]).as_deref(), Some("a:b:c"));
    assert_eq!(stored_password(file, ["db", "1", "states", "te:am"]).as_deref(), Some("last"));
}
