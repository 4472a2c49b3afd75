//! How often a provider tries a call for a listing.
//!
//! The AWS provider makes 25 attempts, over an hour. Among hundreds of types some always fail, such as those of a service
//! that a region lacks, and each would use up the whole timeout and then not say why.

use std::time::Duration;

use terrane_address::ProviderSource;
use terrane_value::Value;

const SETTING: &str = "max_retries";
const FEWEST_ATTEMPTS: u32 = 6;

/// After its attempt number n, the provider waits at least 2^(n-1) seconds if it was throttled, and a sixteenth of that
/// after any other failure. So with these attempts, a throttled listing still has all of `patience`.
fn attempts_within(patience: Duration) -> u32 {
    (patience.as_secs().max(1).ilog2() + 2).max(FEWEST_ATTEMPTS)
}

/// The settings with fewer attempts, unless the user has given a number.
pub(super) fn limited(provider: &ProviderSource, settings: &Value, patience: Duration) -> Option<Value> {
    let is_left_out =
        (provider.namespace(), provider.name()) == ("hashicorp", "aws") && settings.attr(SETTING)?.is_null();
    is_left_out.then(|| settings.with_attr(SETTING, Value::int(attempts_within(patience).into())))
}

#[cfg(test)]
mod tests {
    use terrane_value::Type;

    use super::*;

    #[test]
    fn a_throttled_listing_is_tried_for_as_long_as_it_is_waited_for() {
        for seconds in [0, 1, 30, 31, 32, 300, 3600] {
            let attempts = attempts_within(Duration::from_secs(seconds));
            assert!((1..attempts).map(|attempt| 1 << (attempt - 1)).sum::<u64>() >= seconds, "{seconds}");
        }
    }

    #[test]
    fn only_a_number_that_the_aws_provider_lacks_is_filled_in() {
        let settings = |number| Value::object([(SETTING, number)]);
        let limit =
            |provider: &str, number| limited(&provider.parse().unwrap(), &settings(number), Duration::from_secs(30));
        for aws in ["hashicorp/aws", "registry.opentofu.org/hashicorp/aws"] {
            assert_eq!(limit(aws, Value::null(Type::Number)), Some(settings(Value::int(6))));
            assert_eq!(limit(aws, Value::int(25)), None);
        }
        assert_eq!(limit("hashicorp/vault", Value::null(Type::Number)), None);
    }
}
