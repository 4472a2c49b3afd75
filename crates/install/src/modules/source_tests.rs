use super::*;

fn parse(text: &str) -> Source {
    Source::parse(text).unwrap()
}

#[test]
fn sources_are_recorded_in_the_peers_normal_form() {
    let forms = [
        ("acme/vpc/aws", "registry.terraform.io/acme/vpc/aws"),
        ("Example.Test:8443/acme/vpc/aws//modules/./a/", "example.test:8443/acme/vpc/aws//modules/a"),
        ("github.com/acme/vpc", "git::https://github.com/acme/vpc.git"),
        ("github.com/acme/vpc/aws?ref=v1", "git::https://github.com/acme/vpc.git//aws?ref=v1"),
        ("github.com/acme/vpc.git//a/b?ref=v1", "git::https://github.com/acme/vpc.git//a/b?ref=v1"),
        ("git@github.com:acme/vpc.git//a?ref=v1", "git::ssh://git@github.com/acme/vpc.git//a?ref=v1"),
        ("git@a.test:vpc?ref=x/y&depth=1", "git::ssh://git@a.test/vpc?depth=1&ref=x%2Fy"),
        ("git::https://a.test/vpc.git//.?ref=v1", "git::https://a.test/vpc.git//.?ref=v1"),
        ("git::me@example.test:vpc.git", "git::ssh://me@example.test/vpc.git"),
        ("git::ssh://git@example.test:2222/vpc.git", "git::ssh://git@example.test:2222/vpc.git"),
        ("git::file:///srv/vpc//a", "git::file:///srv/vpc//a"),
        ("https://example.test/vpc.zip//*?next=https://b//c", "https://example.test/vpc.zip//*?next=https://b//c"),
        ("/srv/vpc", "file:///srv/vpc"),
    ];
    for (written, recorded) in forms {
        assert_eq!(parse(written).recorded(TERRAFORM_REGISTRY), recorded);
        assert_eq!(parse(written), parse(recorded));
    }
}

#[test]
fn only_a_real_difference_makes_another_source() {
    assert_eq!(parse("acme/vpc/aws"), parse("registry.opentofu.org/acme/vpc/aws"));
    assert_eq!(parse("git@a.test:b?ref=x/y&depth=1"), parse("git::ssh://git@a.test/b?depth=1&ref=x%2Fy"));
    assert_ne!(parse("github.com/acme/vpc?ref=v1"), parse("github.com/acme/vpc?ref=v2"));
    assert_ne!(parse("acme/vpc/aws"), parse("acme/vpc/aws//a"));
}

#[test]
fn what_is_no_source_is_refused() {
    for text in
        ["", "modules/vpc", "vpc", "github.com/acme", "acme/vpc/aws//a/../..", "https://", "git::--upload-pack=x"]
    {
        assert!(Source::parse(text).is_err(), "{text}");
    }
}

#[test]
fn secrets_are_not_shown() {
    let source = parse("git::https://me:secret@example.test/vpc.git?sshkey=secret&ref=v1");
    assert_eq!(source.package.to_string(), "git::https://example.test/vpc.git?ref=v1");
    assert!(source.may_hold_secret() && !parse("git@github.com:acme/vpc.git?ref=v1").may_hold_secret());
}

#[test]
fn taking_an_argument_leaves_a_signed_query_as_it_was() {
    let (mut remote, _) = Remote::parse("https://example.test/a?b=%2F+c&archive=zip&a").unwrap();
    assert_eq!(remote.take_argument("archive").as_deref(), Some("zip"));
    assert_eq!(remote.url.query(), Some("b=%2F+c&a"));
}
