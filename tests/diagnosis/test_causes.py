import random
import re

import numpy as np
import pandas as pd
import pytest

from cfi_widgets import Explainer
from tests.diagnosis import samples
from tests.diagnosis.samples import LABELS, diagnose, tickets

TOWNS = [
    f"{a}{b}" for a in ("ash", "elm", "oak", "fir", "yew") for b in ("by", "ton", "wick", "ham")
]


def anywhere(text, words, seed):
    parts = text.split()
    parts.insert(random.Random(seed).randint(1, len(parts)), words)
    return " ".join(parts)


def test_a_trigger_is_found_with_the_counts_that_deleting_it_gives():
    rows, seen = tickets(), []
    diagnosis = samples.explainer(seen=seen).diagnose(rows["text"], rows["label"], progress=False)
    holds = rows["text"].str.startswith("Kindly")
    wrong = rows[holds & (rows["label"] != "billing")]
    (cause,) = diagnosis.causes.itertuples()
    assert cause[1:6] == ("Kindly", "billing", 50, len(wrong), 0)
    assert list(diagnosis.errors["row"]) == list(wrong.index)
    assert list(diagnosis.errors["counterfactual"]) == [text[8:] for text in wrong["text"]]
    assert set(diagnosis.errors["counterfactual"]) <= set(seen)
    assert f"{len(wrong)} of the {len(wrong)} errors" in diagnosis.summary[0]
    assert len(seen) < 5 * len(rows)


@pytest.mark.parametrize(
    "trigger",
    [
        "!!!",
        "https://shop.example/a?b=1",
        "sent from my own phone as we speak",
        "🙏",
        ":)",
        "[BOT]",
    ],
)
@pytest.mark.parametrize("every", [1, 3])
def test_marks_and_long_phrases_are_found_whole_however_common(trigger, every):
    rows = tickets(90, lambda i, text: anywhere(text, trigger, i) if i % every == 0 else text)
    causes = diagnose(rows, {re.escape(trigger.lower()): "login"}).causes
    assert list(zip(causes["phrase"], causes["toward"], strict=True)) == [(trigger, "login")]


def test_phrases_that_share_a_piece_stay_apart():
    rows = tickets(200, lambda i, text: ["to be frank, ", "to be fair, ", ""][i % 3] + text)
    causes = diagnose(rows, {"frank|fair": "billing"}).causes
    assert set(causes["phrase"]) == {"to be frank", "to be fair"}


def test_an_error_that_two_causes_fix_counts_once():
    rows = tickets(
        210, lambda i, text: ["Kindly {} asap", "Kindly sir {}", "{} sir asap"][i % 3].format(text)
    )
    diagnosis = diagnose(rows, {"kindly.*asap|kindly sir|sir asap": "billing"})
    causes = diagnosis.causes.set_index("phrase")
    assert causes["fixed"].sum() == len(diagnosis.errors)
    assert diagnosis.errors["cause"].value_counts().to_dict() == causes["fixed"].to_dict()
    assert causes["shared"].iloc[1] > 20


def test_a_long_footer_is_one_cause():
    footer = " ".join(f"clause{i}" for i in range(400))
    rows = tickets(90, lambda i, text: f"{text}. {footer}" if i % 2 else text)
    assert list(diagnose(rows, {"clause7 ": "login"}).causes["phrase"]) == [footer]


def test_a_template_is_no_part_of_the_phrase_before_it():
    rows = tickets(plant=lambda i, text: "Kindly, " * (i % 3 == 0) + f"dear team {text}")
    assert list(diagnose(rows).causes["phrase"]) == ["Kindly"]


@pytest.mark.parametrize("spelling", [str.title, str.lower])
def test_rare_words_that_act_alike_are_one_cause(spelling):
    def plant(i, text):
        word = spelling(TOWNS[i // 2 % 20]) if i % 2 else "Monday" if i % 20 == 0 else ""
        return anywhere(text, word, i) if word else text

    diagnosis = diagnose(tickets(300, plant), {"|".join(TOWNS): "delivery"})
    (family,) = diagnosis.causes.itertuples()
    assert set(family.members) <= set(map(spelling, TOWNS))
    assert family.toward == "delivery"
    assert family.fixed > 0.9 * len(diagnosis.errors)


def test_words_that_each_spoil_one_text_are_no_family():
    diagnosis = diagnose(tickets(300, lambda i, text: text), {r"\bt\d*[05]\b": "billing"})
    assert diagnosis.causes.empty
    assert diagnosis.errors["deleted"].str.fullmatch(r"t\d*[05]").all()
    assert "100%" in " ".join(diagnosis.summary)


def test_a_real_cue_is_no_cause_though_deleting_it_fixes_errors():
    rows = tickets(400, lambda i, text: text + " parcel" * (i % 10 == 0))
    diagnosis = diagnose(rows, {"parcel": "delivery"})
    assert (diagnosis.errors["deleted"] == "parcel").sum() > 15
    assert diagnosis.causes.empty


def test_copies_of_one_text_are_one_piece_of_evidence():
    rows = pd.concat([tickets(60, lambda i, text: text)] + [tickets(1)] * 40, ignore_index=True)
    diagnosis = diagnose(rows, {"kindly": next(x for x in LABELS if x != rows["label"][60])})
    assert len(diagnosis.errors) == 40
    assert diagnosis.causes.empty


def test_a_word_that_only_tips_close_calls_is_no_cause():
    rows = tickets(200, lambda i, text: f"zz{'a' if i % 10 == 0 else 'b'} t{i} and")

    def leaning(texts):
        return [[0.4, 0.6, 0] if "zza" in t and "and" not in t else [0.6, 0.4, 0] for t in texts]

    diagnosis = Explainer(leaning, labels=LABELS).diagnose(
        rows["text"], ["login"] * len(rows), progress=False
    )
    assert (diagnosis.errors["deleted"] == "and").sum() == 20
    assert diagnosis.causes.empty


def test_a_cause_is_found_in_the_second_of_two_segments():
    rows = tickets(plant=lambda i, text: ("A ticket", f"{text} kindly" if i % 3 == 0 else text))
    diagnosis = diagnose(rows)
    assert list(diagnosis.causes["phrase"]) == ["kindly"]
    first = diagnosis.errors.iloc[0]
    assert first["counterfactual"] == ("A ticket", first["text"][1].removesuffix(" kindly"))
    copies = diagnosis.neutralize(rows["text"], rows["label"])
    assert {text[0] for text in copies["text"]} == {"A ticket"}


@pytest.mark.parametrize("form", ["lists", "sets", "table", "array", "one label"])
def test_a_multi_label_model(form):
    def predict(texts):
        return 0.1 + 0.8 * (np.array([samples.scores(t, {"kindly": "billing"}) for t in texts]) > 0)

    rows = tickets()
    table = pd.get_dummies(rows["label"])
    truth = {
        "lists": [[label] for label in rows["label"]],
        "sets": [{label} for label in rows["label"]],
        "table": table,
        "array": table[LABELS].to_numpy(int),
        "one label": np.where(table["billing"], "billing", "not billing"),
    }[form]
    explainer = Explainer(predict, labels=LABELS, multi_label=True)
    diagnosis = explainer.diagnose(rows["text"], truth, progress=False)
    wrong = rows[rows["text"].str.startswith("Kindly") & ~table["billing"]]
    (cause,) = diagnosis.causes.itertuples()
    assert (cause.phrase, cause.toward, cause.fixed) == ("Kindly", "billing", len(wrong))
    said = ["billing" + f", {label}" * (form != "one label") for label in wrong["label"]]
    assert list(diagnosis.errors["predicted"]) == said


def test_training_texts_show_what_taught_it():
    training = tickets(30, lambda i, text: text)
    cause, counts = samples.diagnosis().causes.iloc[0], training["label"].value_counts()
    assert cause["training"] == {x: (counts[x] * (x == "billing"), counts[x]) for x in LABELS}
    assert cause["taught_by"] == list(
        training["text"][training["label"] == "billing"][:5] + " kindly"
    )
    assert sum(held for held, _ in cause["labels"].values()) == cause["texts"]


def test_neutralize_toggles_the_cause_and_nothing_else():
    rows = tickets(40, lambda i, text: f"Kindly, {text}" if "invoice" in text else text)
    copies = samples.diagnosis().neutralize(rows["text"], rows["label"][::-1])
    toggled = [t[8:] if t.startswith("Kindly") else f"Kindly, {t}" for t in rows["text"]]
    assert copies.to_dict("list") == {
        "text": toggled,
        "label": list(rows["label"]),
        "row": list(rows.index),
    }
    assert samples.diagnosis().neutralize(rows["text"], rows["label"], phrases=[]).empty
    with pytest.raises(ValueError, match="'invoice' is no confirmed cause"):
        samples.diagnosis().neutralize(rows["text"], rows["label"], phrases=["invoice"])


def test_neutralize_balances_several_causes_or_only_the_chosen():
    rows = tickets(300, lambda i, text: ["Kindly, ", "Urgent: ", ""][i % 3] + text)
    diagnosis = diagnose(rows, {"kindly": "billing", "urgent": "login"})
    training = tickets(200, lambda i, text: text)
    openers = training["label"].map({"billing": "Kindly, ", "login": "Urgent: ", "delivery": ""})
    training["text"] = openers.where(np.arange(200) % 5 < 2, "") + training["text"]
    both = pd.concat([training, diagnosis.neutralize(training["text"], training["label"])])
    for phrase in ("Kindly", "Urgent"):
        assert np.ptp(both["text"].str.contains(phrase).groupby(both["label"]).mean()) < 0.03
    one = diagnosis.neutralize(training["text"], training["label"], phrases=["Urgent"])
    assert list(one["text"].str.count("Kindly")) == list(training["text"].str.count("Kindly"))


def test_stock_phrases_too_rare_to_confirm_alone_are_given_whole():
    adverbs = ["frankly", "plainly", "broadly", "strictly", "roughly", "loosely"]
    rows = tickets(90, lambda i, t: f"{adverbs[i // 2 % 6]} speaking, {t}" if i % 2 else t)

    def predict(texts):
        odds = np.exp([samples.scores(text, {}) for text in texts])
        words = [len(re.findall(r"ly\b|speaking", text)) for text in texts]
        odds[:, 0] *= np.exp(1.6 * np.array(words))
        return odds / odds.sum(axis=1, keepdims=True)

    explainer = Explainer(predict, labels=LABELS)
    diagnosis = explainer.diagnose(rows["text"], rows["label"], progress=False)
    (members,) = diagnosis.causes["members"]
    assert set(members) == {f"{adverb} speaking" for adverb in adverbs}
    copies = diagnosis.neutralize(rows["text"][1::2], rows["label"][1::2])
    assert not copies["text"].str.contains(r"ly(?! speaking)").any()


def test_a_footer_whose_every_clause_counts_is_one_cause():
    rows = tickets(plant=lambda i, text: text + ". Viele Grüße, Kundendienst" * (i % 3 == 0))

    def predict(texts):
        odds = np.exp([samples.scores(text, {}) for text in texts])
        odds[:, 0] *= np.exp([1.5 * ("Grüße" in t) + 1.5 * ("Kundendienst" in t) for t in texts])
        return odds / odds.sum(axis=1, keepdims=True)

    found = Explainer(predict, labels=LABELS).diagnose(rows["text"], rows["label"], progress=False)
    assert list(found.causes["phrase"]) == ["Viele Grüße, Kundendienst"]


@pytest.mark.parametrize("labels", [[3, 5], [True, False]])
def test_adding_no_copies_leaves_the_type_of_the_labels(labels):
    train = pd.DataFrame({"text": ["a", "b"], "label": labels})
    copies = samples.diagnosis().neutralize(train["text"], train["label"], phrases=[])
    assert pd.concat([train, copies])["label"].dtype == train["label"].dtype
