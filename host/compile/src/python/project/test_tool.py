from tool import TOOL_NAME


def test_two_words_are_counted():
    assert TOOL_NAME("one two").data == {"words": 2}
