use terrane_value::Step;

use super::*;

const WEB: &str = r#"module.app["eu"].aws_instance.web[2]"#;

fn refusal(text: &str) -> FormatError {
    State::decode(text.as_bytes()).unwrap_err()
}

#[test]
fn a_state_is_written_back_byte_for_byte() {
    assert_eq!(String::from_utf8(sample().encode()).unwrap(), STATE);
}

#[test]
fn every_part_of_an_object_is_understood() {
    let state = sample();
    let object = state.current(&address(WEB)).unwrap();
    assert!(object.tainted && object.create_before_destroy);
    assert_eq!(
        (object.id().as_deref(), &object.private[..], object.dependencies.iter().count()),
        (Some("i-2"), &b"null"[..], 2)
    );
    assert!(object.dependencies.iter().is_sorted());
    assert_eq!(object.sensitive_paths[0].0, [Step::attr("keys"), Step::Index(1)]);
    assert_eq!(object.sensitive_paths[1].0, [Step::attr("tags"), Step::key("k")]);
    assert_eq!(state.instance(&address(WEB)).unwrap().deposed.len(), 1);
    assert_eq!(state.current(&address("aws_vpc.old")).unwrap().id().as_deref(), Some("vpc-1"));
}

#[test]
fn the_way_a_file_was_saved_makes_no_difference() {
    for text in
        [format!("\u{feff}{STATE}"), STATE.replace('\n', "\r\n"), STATE.replace("  ", "\t"), STATE.replace('\n', "")]
    {
        assert_eq!(State::decode(text.as_bytes()).unwrap().encode(), STATE.as_bytes());
    }
}

#[test]
fn another_spelling_of_the_same_attributes_is_no_change() {
    let respelled = State::decode(STATE.replace(r#""i-10""#, r#""\u0069-10""#).as_bytes()).unwrap();
    assert!(sample().edits_to(&respelled).is_empty());
    assert_eq!(sample().edits_to(&State::decode(STATE.replace("i-10", "i-11").as_bytes()).unwrap()).len(), 1);
}

#[test]
fn other_formats_are_refused_by_name() {
    assert_eq!(refusal(r#"{"version": 3, "modules": [], "outputs": 1}"#), FormatError::Older(3));
    assert_eq!(refusal(&STATE.replace(r#""version": 4"#, r#""version": 5"#)), FormatError::Later(5));
    assert_eq!(refusal("{}"), FormatError::NoVersion);
    assert_eq!(State::decode(b"\xff\xfe{\0}\0").unwrap_err(), FormatError::Encoding);
    assert!(refusal(r#"{"encrypted_data": "", "encryption_version": "v0"}"#).to_string().contains("encryption"));
    let keyed = STATE.replace(r#""index_key": 10,"#, r#""index_key": 10, "provider": "","#);
    assert!(refusal(&keyed).to_string().contains("no valid provider address"));
}

#[test]
fn two_objects_in_one_place_are_refused() {
    assert_eq!(refusal(&STATE.replace(r#""index_key": 10"#, r#""index_key": 2"#)), FormatError::Duplicate(WEB.into()));
}

#[test]
fn a_refusal_gives_the_line_and_quotes_no_value() {
    for (right, wrong) in [(r#""serial": 7"#, r#""serial": "hunter2""#), (r#""a": "string""#, r#""a": "number""#)] {
        let message = refusal(&STATE.replace(right, wrong)).to_string();
        assert!(message.contains("line") && !message.contains("hunter2"), "{message}");
    }
}

#[test]
fn a_provider_keeps_the_host_that_the_state_has() {
    let mut state = State::decode(STATE.replace("terraform.io", "opentofu.org").as_bytes()).unwrap();
    state.edits_to(&State::default()).into_iter().for_each(|edit| state.apply(edit));
    state.apply(put(numbered(0), "vpc-0"));
    assert_eq!(state.instance(&numbered(0)).unwrap().provider.provider.host(), "registry.opentofu.org");
}

#[test]
fn a_resource_has_the_provider_that_wrote_it_last() {
    let mut state = sample();
    state.apply(put(address("aws_vpc.old[0]"), "vpc-0"));
    assert_eq!(state.instance(&address("aws_vpc.old")).unwrap().provider.alias, None);
}

#[test]
fn the_edits_between_two_states_lead_from_one_to_the_other() {
    let mut state = State { lineage: sample().lineage, serial: 7, ..State::default() };
    state.apply(put(numbered(0), "vpc-0"));
    state.edits_to(&sample()).into_iter().for_each(|edit| state.apply(edit));
    assert_eq!(state.encode(), STATE.as_bytes());
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_damaged_state_is_refused_or_can_be_written_again(bytes in damaged(STATE)) {
        if let Ok(state) = State::decode(&bytes) {
            prop_assert!(State::decode(&state.encode()).unwrap().edits_to(&state).is_empty());
        }
    }

    #[test]
    fn a_state_that_is_cut_short_is_refused(length in 0..STATE.len() - 1) {
        prop_assert!(State::decode(&STATE.as_bytes()[..length]).is_err());
    }

    #[test]
    fn damaged_lock_info_names_a_holder_or_none(bytes in damaged(r#"{"ID":"1","Operation":"apply","Who":"me"}"#)) {
        prop_assert!(LockInfo::decode(&bytes).is_none_or(|holder| !holder.id.is_empty()));
    }
}
