use std::cell::Cell;
use std::collections::BTreeMap;
use std::pin::Pin;
use std::time::{Duration, Instant};

use futures::FutureExt;

use crate::limit::{Kind, Limit};
use crate::{Pace, Permit, side_by_side};

const LATENCY: f64 = 0.25;
const KIND: Kind = 0;

#[derive(Default)]
struct Outcome {
    seconds: f64,
    widest: usize,
    refused: usize,
}

/// Runs reads of two calls each against a clock of our own. `server` is told the time, the read's number and how many
/// are under way, and says how long a call takes, or `None` to refuse it. The provider then waits as that of AWS does.
fn simulate(reads: usize, mut server: impl FnMut(f64, usize, usize) -> Option<f64>) -> Outcome {
    let (start, mut limit, mut outcome) = (Instant::now(), Limit::new(10, 64), Outcome::default());
    let (mut now, mut begun, mut under_way) = (start, 0, BTreeMap::new());
    loop {
        let mut next_turn = None;
        while begun < reads && under_way.len() < limit.places() && next_turn.is_none() {
            next_turn = limit.take_turn(KIND, now).err().map(|pause| now + pause);
            if next_turn.is_none() {
                under_way.insert((now, begun), (limit.begin(KIND, now), 2, 0));
                begun += 1;
            }
        }
        outcome.widest = outcome.widest.max(under_way.len());
        if let Some(turn) = next_turn.filter(|turn| under_way.keys().next().is_none_or(|(due, _)| turn < due)) {
            now = turn;
            continue;
        }
        let Some(((due, number), (read, calls, refusals))) = under_way.pop_first() else { return outcome };
        (now, outcome.seconds) = (due, (due - start).as_secs_f64());
        if calls == 0 {
            limit.end(read, now, (begun < reads).then_some(reads));
            continue;
        }
        let (taken, rest) = match server(outcome.seconds, number, under_way.len() + 1) {
            Some(seconds) => (seconds, (read, calls - 1, 0)),
            None => {
                outcome.refused += 1;
                (2f64.powi(refusals) * (1.05 + 0.1 * (outcome.refused * 7 % 10) as f64), (read, calls, refusals + 1))
            }
        };
        under_way.insert((now + Duration::from_secs_f64(taken), number), rest);
    }
}

/// A server with a bucket of one second's calls.
fn limited(latency: f64, rate: f64) -> impl FnMut(f64, usize, usize) -> Option<f64> {
    let (mut tokens, mut filled) = (rate, 0.0);
    move |now, _, _| {
        (tokens, filled) = (f64::min(rate, tokens + (now - filled) * rate), now);
        (tokens >= 1.0).then(|| tokens -= 1.0).map(|()| latency)
    }
}

fn ten_at_a_time(reads: usize) -> f64 {
    reads as f64 * 2.0 * LATENCY / 10.0
}

#[test]
fn quick_answers_widen_the_window_as_far_as_the_work_is_worth() {
    let many = simulate(2000, |_, _, _| Some(LATENCY));
    assert_eq!(many.widest, 64);
    assert!(many.seconds < ten_at_a_time(2000) / 5.0, "{}", many.seconds);
    assert_eq!(simulate(50, |_, _, _| Some(LATENCY)).widest, 10);
    assert_eq!(simulate(300, |_, _, _| Some(0.03)).widest, 10);
}

#[test]
fn a_limited_api_is_used_and_seldom_overrun_even_if_one_read_at_a_time_is_too_much() {
    for latency in [0.03, 0.1, LATENCY] {
        for rate in [5.0, 10.0, 25.0, 100.0] {
            let Outcome { seconds, refused, .. } = simulate(1000, limited(latency, rate));
            assert!(refused < 200, "{refused} of 2000 calls refused at {latency} s and {rate} a second");
            assert!(seconds < 1.3 * 2000.0 / rate, "{seconds} s at {latency} s and {rate} a second");
        }
    }
}

#[test]
fn reads_soon_speed_up_when_a_strict_limit_is_lifted() {
    let mut strict = limited(0.05, 5.0);
    let outcome =
        simulate(300, |now, number, under_way| if now < 6.0 { strict(now, number, under_way) } else { Some(0.05) });
    assert!(outcome.seconds < 22.0, "{}", outcome.seconds);
}

#[test]
fn a_server_that_only_queues_is_not_swamped() {
    let outcome = simulate(2000, |_, _, under_way| Some(0.01 * under_way as f64));
    assert!(outcome.widest <= 30, "{}", outcome.widest);
}

#[test]
fn a_line_that_stalls_for_a_second_is_not_taken_for_a_strict_limit() {
    let outcome = simulate(300, |now, _, _| Some(LATENCY + if (2.0..3.0).contains(&now) { 3.0 - now } else { 0.0 }));
    assert!(outcome.seconds < ten_at_a_time(300), "{}", outcome.seconds);
}

#[test]
fn objects_that_are_slow_by_nature_cost_little_time() {
    for every in [3, 5, 10, 20, 50] {
        let seconds = |number: usize| if number % every == every - 1 { 4.0 * LATENCY } else { LATENCY };
        let fixed = (0..1000).map(seconds).sum::<f64>() * 2.0 / 10.0;
        let outcome = simulate(1000, |_, number, _| Some(seconds(number)));
        assert!(outcome.seconds < fixed, "one in {every}: {} s, and {fixed} s ten at a time", outcome.seconds);
    }
}

/// Those of `count` that get a permit at once.
fn admitted<Asking: Future<Output = Permit>>(count: usize, ask: impl Fn() -> Asking) -> Vec<Permit> {
    (0..count).filter_map(|_| ask().now_or_never()).collect()
}

#[test]
fn each_api_has_its_own_places_and_all_else_shares_ten() {
    let pace = Pace::new(None);
    let lanes = ["logs", "logs", "sns"].map(|api| pace.lane(Some(api), "aws"));
    let held = lanes.each_ref().map(|lane| admitted(30, || lane.read("kind", 0)));
    assert_eq!(held.each_ref().map(Vec::len), [10, 0, 10]);
    let (database, program) = (pace.lane(None, ""), pace.lane(None, ""));
    let shared =
        [admitted(6, || database.read("a", 0)), admitted(3, || pace.permit(0)), admitted(6, || program.read("b", 0))];
    assert_eq!(shared.each_ref().map(Vec::len), [6, 3, 1]);
}

#[test]
fn further_configurations_of_one_api_begin_with_fewer_places() {
    let pace = Pace::new(None);
    let lanes = ["aws", "aws.b", "aws.c", "aws.d"].map(|configuration| pace.lane(Some("logs"), configuration));
    assert_eq!(lanes.each_ref().map(|lane| admitted(30, || lane.read("kind", 0)).len()), [10, 5, 3, 3]);
}

#[test]
fn a_given_parallelism_is_a_ceiling_for_everything() {
    let pace = Pace::new(Some(3));
    let (logs, sns) = (pace.lane(Some("logs"), "aws"), pace.lane(Some("sns"), "aws"));
    let held = [admitted(2, || logs.read("a", 0)), admitted(9, || sns.read("b", 0)), admitted(9, || pace.permit(0))];
    assert_eq!(held.each_ref().map(Vec::len), [2, 1, 0]);
}

#[test]
fn the_most_urgent_goes_next_and_one_who_has_left_takes_no_place() {
    let pace = Pace::new(Some(1));
    let first = pace.permit(0).now_or_never();
    let mut waiting: Vec<Pin<Box<_>>> = [1, 5, 5, 9].map(|urgency| Box::pin(pace.permit(urgency))).into();
    assert!(waiting.iter_mut().all(|asking| asking.now_or_never().is_none()));
    drop((waiting.pop(), first));
    for next in [1, 2, 0] {
        assert!(waiting[next].as_mut().now_or_never().is_some(), "{next}");
    }
}

#[test]
fn a_group_that_is_stuck_holds_up_no_other() {
    let (groups, done) = (["stuck", "stuck", "stuck", "free", "free"], Cell::new(0));
    let job = async |position: usize| match groups[position] {
        "stuck" => std::future::pending().await,
        _ => done.set(done.get() + 1),
    };
    assert!(side_by_side(groups, |_| 1, job).now_or_never().is_none());
    assert_eq!(done.get(), 2);
    let in_order = side_by_side(["a", "b", "a"], |_| 1, async |position| position);
    assert_eq!(in_order.now_or_never(), Some(vec![0, 1, 2]));
}
