"""The classifier, and how examples reach it from an assistant's texts."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from frontdesk.core.classifier import Classifier
from frontdesk.core.texts import Texts, load_catalog

WATER = {
    "dry": [
        "no water inside",
        "we didnt flood",
        "the house stayed dry",
        "no flooding here",
        "never got water in",
    ],
    "wet": [
        "water inside",
        "we flooded",
        "the house is soaked",
        "flooding in the kitchen",
        "we got water in",
    ],
}
FIVE_EACH = Classifier(WATER, negators=["no", "didnt", "never"])


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("no water upstairs", "dry"),
        ("water upstairs", "wet"),
        ("it stayd dry", "dry"),
        ("KITCHEN IS SOKED!!", "wet"),
        ("we floded", "wet"),
    ],
)
def test_five_examples_a_label_are_enough_for_slips_and_denials(text, label):
    assert next(iter(FIVE_EACH.scores(text))) == label


def test_a_text_like_no_example_scores_evenly_or_gets_the_default():
    assert FIVE_EACH.scores("你好") == {"dry": 0.5, "wet": 0.5}
    assert Classifier(WATER, default="dry").scores("你好")["dry"] > 0.9


def test_the_same_examples_give_the_same_scores():
    assert Classifier(WATER).scores("some water") == Classifier(WATER).scores("some water")


def test_examples_may_be_missing_or_empty():
    assert Classifier({}).scores("hello") == {}
    assert Classifier({"a": [], "b": ["", "?"]}).scores("hello") == {"a": 0.5, "b": 0.5}


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.text())
def test_any_text_gets_probabilities(text):
    assert sum(FIVE_EACH.scores(text).values()) == pytest.approx(1)


def test_examples_add_up_from_every_file_and_language_and_are_learnt_once(tmp_path):
    (tmp_path / "examples").mkdir()
    (tmp_path / "en.toml").write_text('pet.examples.cat = ["my cat"]')
    (tmp_path / "examples/en.toml").write_text('pet.examples = { cat = ["a kitten"], dog = ["a puppy"] }')
    (tmp_path / "examples/es.pets.toml").write_text('pet.examples.dog = ["un perro"]')
    texts, again = (Texts(("en", "es"), load_catalog(tmp_path)) for _ in range(2))
    keys = texts.labelled("pet.examples")

    assert texts.examples(keys["cat"]) == ("my cat", "a kitten")
    assert texts.classifier(keys).scores("mi perro")["dog"] > 0.6
    assert again.classifier(keys) is texts.classifier(keys)


def test_a_file_of_examples_holds_only_lists(tmp_path):
    (tmp_path / "examples").mkdir()
    (tmp_path / "examples/en.toml").write_text('pet.examples.cat = "my cat"')
    with pytest.raises(TypeError, match=r"en.toml: pet.examples.cat should be a list"):
        load_catalog(tmp_path)
