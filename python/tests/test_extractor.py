import json
import multiprocessing
import pickle
from concurrent.futures import ThreadPoolExecutor

import pytest
import trommel
from pydantic import BaseModel, Field


class Named(BaseModel):
    name: str = Field(min_length=2)


def text(name):
    return json.dumps({"name": name})


def test_one_text_at_a_time(folder):
    with trommel.Extractor(folder, Named) as extractor:
        assert extractor(text("é\nb")) == [Named(name="é\nb")]
        for bad, why in [("{}", "name"), (text("a"), "at least 2")]:
            with pytest.raises(trommel.InputError, match=why):
                extractor(bad)
        assert extractor(text("ok")) == [Named(name="ok")]


def test_a_missing_folder_fails_at_once():
    with pytest.raises(trommel.Error, match="nowhere"):
        trommel.Extractor("nowhere")


@pytest.mark.filterwarnings("ignore:.*fork")
def test_threads_copies_and_forks_get_their_own_answers(folder):
    extractor, names = trommel.Extractor(folder), [str(it) for it in range(200)]
    expected = [[{"name": it}] for it in names]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(extractor, map(text, names))) == expected
    assert pickle.loads(pickle.dumps(extractor))(text("0")) == expected[0]

    def check():
        assert [extractor(text(it)) for it in names] == expected

    child = multiprocessing.get_context("fork").Process(target=check)
    child.start()
    check()
    child.join()
    assert child.exitcode == 0
