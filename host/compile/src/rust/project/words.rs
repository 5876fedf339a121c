pub fn split(text: &str) -> Vec<&str> {
    text.split_whitespace().collect()
}

#[test]
fn any_space_parts_words() {
    assert_eq!(split(" one\ttwo\n"), ["one", "two"]);
}
