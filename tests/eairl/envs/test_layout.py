import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.vector.utils import batch_space, iterate
from hypothesis import given, settings
from hypothesis import strategies as st

from eairl import EairlError
from eairl.envs import Layout
from eairl.envs.spaces import column_names, flatten_rows, unflatten_rows

SEEN = spaces.Box(-1, 1, (2,))
LEAVES = [
    SEEN,
    spaces.Box(0, 9, (2, 3), np.uint8),
    spaces.Discrete(3, start=-1),
    spaces.MultiBinary(2),
    spaces.MultiDiscrete([[2, 3]], start=[[1, 0]]),
]
SPACES = st.recursive(
    st.sampled_from(LEAVES),
    lambda parts: (
        st.lists(parts, min_size=1, max_size=3).map(spaces.Tuple)
        | st.dictionaries(st.sampled_from("abc"), parts, min_size=1).map(spaces.Dict)
    ),
    max_leaves=5,
)


@settings(derandomize=True, max_examples=30, deadline=None, database=None)
@given(SPACES)
def test_rows_flatten_as_gymnasium_does_and_come_back(space):
    batched = batch_space(space, 3)
    batched.seed(0)
    rows = batched.sample()
    flat = flatten_rows(space, rows)
    np.testing.assert_array_equal(flat, [spaces.flatten(space, row) for row in iterate(batched, rows)])
    np.testing.assert_equal(unflatten_rows(space, flat), rows)
    assert len(set(column_names(space))) == flat.shape[1]


def test_actions_are_clipped_and_scaled_and_unbounded_ones_left_alone():
    layout = Layout.of(SEEN, spaces.Box(np.float32([0, -np.inf]), np.float32([4, np.inf])))
    assert layout.encode(np.array([[3, 7], [9, -7], [-9, 0]])).tolist() == [[0.5, 7], [1, -7], [-1, 0]]
    assert layout.decode(np.array([[0.5, 7], [3, -7]])).tolist() == [[3, 7], [4, -7]]


def test_choices_are_one_hot_from_the_spaces_start():
    layout = Layout.of(SEEN, spaces.Discrete(3, start=-1))
    assert layout.encode(np.array([-1, 1])).tolist() == [[1, 0, 0], [0, 0, 1]]
    assert layout.decode(np.array([[5, 1, 2], [0, 1, 2]])).tolist() == [-1, 1]


@pytest.mark.parametrize(
    ("observed", "acted", "message"),
    [
        (SEEN, spaces.MultiDiscrete([2, 2]), "MultiDiscrete actions are not supported"),
        (spaces.Text(3), SEEN, "Text observations are not supported"),
        (spaces.Box(-1, 1, (3,)), SEEN, "3 observation columns against 2 in There-v0"),
        (SEEN, spaces.Discrete(2), "2 discrete actions against 2 action columns in There-v0"),
    ],
)
def test_spaces_that_do_not_fit_are_named(observed, acted, message):
    with pytest.raises(EairlError, match=message):
        Layout.of(observed, acted).require_fit(Layout.of(SEEN, SEEN), "this policy", "There-v0")


def test_a_thousand_columns_can_be_learned_from_and_an_image_cannot():
    Layout.of(spaces.Box(0, 1, (1000,)), SEEN).require_learnable("Wide-v0")
    with pytest.raises(EairlError, match=r"Camera-v0 has 12,288 observation columns.*at most 4,096"):
        Layout.of(spaces.Box(0, 1, (64, 64, 3)), SEEN).require_learnable("Camera-v0")
