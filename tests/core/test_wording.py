from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stability_bounds.core.errors import InputError
from stability_bounds.core.wording import confidence, listed, quoted, spelt


@pytest.mark.parametrize(("delta", "shown"), [(0.05, "95%"), (0.025, "97.5%"), (0.05 / 52, "99.903%")])
def test_confidence_is_a_percentage(delta, shown):
    assert confidence(delta) == shown


@given(st.floats(1e-300, 1, exclude_max=True))
def test_confidence_never_claims_more_than_delta_allows(delta):
    assert Fraction(confidence(delta)[:-1]) / 100 <= 1 - Fraction(f"{delta:.14g}")


@given(st.text(max_size=20))
def test_a_users_text_holds_no_marks(text):
    name = quoted(f"{text}`unit`")
    refusal = InputError(f"the model's column {name} needs `model.clip=2`")
    assert refusal.fields == ["model.clip"]
    assert spelt(refusal.detail, lambda name, value: f"--{name} {value}").endswith(
        f"{name} needs --model.clip 2"
    )


def test_a_long_list_is_cut_short():
    assert (listed(["a"]), listed("abc"), listed("abcd", most=2)) == (
        "'a'",
        "'a', 'b' and 'c'",
        "'a', 'b' and 2 more",
    )
