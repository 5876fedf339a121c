from words import split


def test_any_space_parts_words():
    assert split(" apples\t3\n") == ["apples", "3"]
