use proptest::prelude::*;
use serde_json::{Value, json};
use trommel_vet::{Score, differences};

use crate::seeded;

fn described(expected: &[Value], actual: &[Value]) -> Vec<String> {
    differences(expected, actual).iter().map(ToString::to_string).collect()
}

#[test]
fn spelling_makes_no_difference() {
    let expected = json!({ "a": " x\n y", "b": 1, "c": null, "d": [{ "e": 2.0, "f": null }] });
    assert_eq!(differences(&[expected], &[json!({ "d": [{ "e": 2 }], "b": 1.0, "a": "x y" })]), []);
}

#[test]
fn large_integers_and_types_do() {
    let expected = json!({ "id": 9_007_199_254_740_993_u64, "n": 1, "list": [1, 2] });
    let actual = json!({ "id": 9_007_199_254_740_992_u64, "n": "1", "list": [2, 1] });
    assert_eq!(differences(&[expected], &[actual]).len(), 3);
}

#[test]
fn records_are_paired_by_what_they_share() {
    let expected = [json!({ "id": 1, "v": "a" }), json!({ "id": 2, "v": "b" }), json!({ "id": 3 })];
    let actual = [json!({ "id": 9 }), json!({ "id": 2, "v": "x" }), json!({ "id": 1, "v": "a" })];
    assert_eq!(
        described(&expected, &actual),
        [
            r#"`v`: expected "b", got "x""#,
            r#"missing record {"id":3}"#,
            r#"unexpected record {"id":9}"#
        ]
    );
}

#[test]
fn a_score_counts_each_item_of_a_list() {
    let mut score = Score::default();
    score.add(&[json!({ "tags": ["a"], "n": 1 })], &[json!({ "tags": ["a"], "n": 1 })]);
    score
        .add(&[json!({ "tags": ["a", "b", "c"], "n": null })], &[json!({ "tags": ["b"], "n": 2 })]);
    let figures: Vec<_> =
        score.fields.iter().map(|f| (f.precision(), f.recall(), f.f1())).collect();
    assert_eq!(figures, [(1.0, 0.5, 2.0 / 3.0), (0.5, 1.0, 2.0 / 3.0)]);
    assert_eq!((score.exact_share(), score.differences[0].0), (0.5, 1));
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn order_is_ignored_and_a_lost_record_is_one_difference(
        pairs in prop::collection::vec((0..3, 0..3), 3..30),
        turn in 0..3_usize,
    ) {
        let expected: Vec<Value> = pairs.iter().map(|(a, b)| json!({ "a": a, "b": b })).collect();
        let mut actual = expected.clone();
        actual.rotate_left(turn);
        prop_assert_eq!(differences(&expected, &actual), []);
        prop_assert_eq!(differences(&expected, &actual[1..]).len(), 1);
    }
}
