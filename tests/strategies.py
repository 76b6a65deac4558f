from hypothesis import strategies as st

from tests.tiny import WORDS

AWKWARD = [
    *["The", "PLOT", "couldn't", "'", '"', "(", ")", "-", "é", "e\u0301", "7", "<br />", "!"],
    *["电", "影", "فيلم", "😀", "👨\u200d👩\u200d👧", "[SEP]", "[MASK]", "<pad>", "</s>"],
]
SPACES = [" ", " ", " ", " ", "", "  ", "\n"]


def texts(words=WORDS[:12] + AWKWARD, most=10):
    parts = st.tuples(st.sampled_from(SPACES), st.sampled_from(words))
    joined = st.lists(parts, min_size=1, max_size=most).map(lambda p: "".join(map("".join, p)))
    return st.tuples(joined, st.sampled_from(["", "", " "])).map("".join)


@st.composite
def pairs(draw, most=4):
    """Texts that share some stretches, as real pairs do."""
    original = counterfactual = ""
    for _ in range(draw(st.integers(1, 3))):
        shared, maybe = draw(texts(most=most)), st.just("") | texts(most=2)
        original += draw(maybe) + shared
        counterfactual += draw(maybe) + shared
    return original, counterfactual + draw(st.just("") | texts(most=2))
