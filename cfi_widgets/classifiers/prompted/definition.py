"""What the user says of a prompted classifier: its prompt, and the places where texts go."""

import hashlib
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from cfi_widgets.arguments import check_count
from cfi_widgets.classifiers.prompted.answers import checked_answers
from cfi_widgets.classifiers.prompted.server import is_client
from cfi_widgets.text.segments import Segments

_PLACES = ("{text}", "{text_pair}")
_PLACE = re.compile("|".join(map(re.escape, _PLACES)))

Message = dict[str, Any]
"""Its content is a string, or a list of parts such as {"type": "text", "text": ...}."""


@dataclass(frozen=True)
class Prompt:
    source: str | tuple[Message, ...]
    segments: int
    """2 if it reads a pair of texts, else 1."""

    @classmethod
    def checked(cls, prompt: object) -> "Prompt":
        source = prompt if isinstance(prompt, str) else _messages(prompt)
        parts = [source] if isinstance(source, str) else map(text_of, source)
        places = {place for part in parts for place in _PLACE.findall(part)}
        if _PLACES[0] not in places:
            raise ValueError(
                "The prompt has no {text}. Write {text} where the text goes, in a plain string "
                "and not an f-string."
            )
        return cls(source, len(places))

    @property
    def starts_answer(self) -> bool:
        """An assistant's message that holds the text is a reply to judge, and no started answer."""
        if isinstance(self.source, str):
            return False
        last = self.source[-1]
        return last["role"] == "assistant" and not _PLACE.search(text_of(last))

    def check_fits(self, text: Segments) -> None:
        if len(text) > self.segments:
            raise ValueError(
                "The text is a pair, and the prompt has no {text_pair} for its second part. Add "
                "that to the prompt, or pass a single string."
            )
        if len(text) < self.segments:
            raise ValueError(
                "The prompt has {text_pair}, so it reads a pair. Pass a tuple of two strings."
            )

    def filled(self, text: Segments) -> str | list[Message]:
        """In one sweep, so that braces in the text, and all others in the prompt, stay put."""
        self.check_fits(text)

        def fill(part: Any) -> Any:
            if isinstance(part, str):
                return _PLACE.sub(lambda match: text[_PLACES.index(match[0])], part)
            return [{**p, "text": fill(p["text"])} if "text" in p else p for p in part]

        if isinstance(self.source, str):
            return str(fill(self.source))
        return [{**message, "content": fill(message["content"])} for message in self.source]


def text_of(message: Message) -> str:
    content = message["content"]
    return content if isinstance(content, str) else "".join(p.get("text", "") for p in content)


def _messages(prompt: Any) -> tuple[Message, ...]:
    try:
        messages = [dict(message) for message in prompt]
        texts = [message["role"] + text_of(message) for message in messages]
    except (AttributeError, KeyError, TypeError, ValueError):
        raise TypeError(
            f"The prompt is {repr(prompt)[:80]}. Pass a string, or a list of messages such as "
            "{'role': 'user', 'content': 'Review: {text}'}."
        ) from None
    # An empty start of the answer is none.
    return tuple(messages[:-1] if texts[-1:] == ["assistant"] else messages)


class Prompted:
    """A language model and a prompt, as a classifier for `Explainer`.

    A label's probability is that of its answers, summed, over that of all the labels' answers.

    Args:
        model: A hub name, a folder, a loaded causal or encoder-decoder model, a text-generation
            pipeline, or an `openai` client.
        prompt: A string, which is used as it is, or chat messages, of which a last one by the
            assistant starts the answer, unless it holds the text. `{text}` marks where the text
            goes, and `{text_pair}` the second of a pair. Other braces need no escaping.
        labels: A list of answers, which count in any letter case and after white space. Or a dict
            from each label to its answers, which a local model must spell exactly.
        tokenizer: That of a loaded model, if it cannot be found by the model's name.
        name: The server's name for the model. For a local one, what results call it.
        chat_template_kwargs: Variables of the chat template, such as `enable_thinking`.
        concurrency: The most requests to a server at a time. 8 if left out.
        top_logprobs: How many of the likeliest tokens a server is asked for. 20 if left out.
        extra_body: More fields for each request to a server.

    Example:
        >>> judge = Prompted(
        ...     "google/flan-t5-small",
        ...     "Review: {text}\\nIs this review positive or negative?",
        ...     ["negative", "positive"],
        ... )
        >>> Explainer(judge).explain("The plot was dull.", "The story was clever.")
    """

    def __init__(
        self,
        model: Any,
        prompt: str | Sequence[Mapping[str, Any]],
        labels: Iterable[object] | Mapping[Any, str | Sequence[str]],
        *,
        tokenizer: Any = None,
        name: str | None = None,
        chat_template_kwargs: Mapping[str, object] | None = None,
        concurrency: int | None = None,
        top_logprobs: int | None = None,
        extra_body: Mapping[str, object] | None = None,
    ) -> None:
        self.model = model
        self.is_served = is_client(model)
        self.prompt = Prompt.checked(prompt)
        self.labels, self.answers = checked_answers(labels)
        self.tokenizer = tokenizer
        self.name = name
        self.chat_template_kwargs = dict(chat_template_kwargs or {})
        self.concurrency = check_count("concurrency", 8 if concurrency is None else concurrency)
        # The default is the most that OpenAI's protocol allows.
        top_count = 20 if top_logprobs is None else top_logprobs
        self.top_logprobs = check_count("top_logprobs", top_count)
        self.extra_body = dict(extra_body or {})
        if self.is_served and not (name and isinstance(name, str)):
            raise ValueError("A client serves many models. Pass name=..., as the server calls it.")
        if not self.is_served and (concurrency or top_logprobs or extra_body):
            raise ValueError(
                "concurrency, top_logprobs and extra_body are for an openai client. Leave them "
                "out for a local model."
            )
        if chat_template_kwargs and isinstance(prompt, str):
            raise ValueError(
                "A string prompt goes through no chat template. Pass messages, or leave "
                "chat_template_kwargs out."
            )

    def title(self, model_name: str) -> str:
        """What results call it. One model with two prompts is two classifiers."""
        asked = (self.prompt.source, self.answers, self.chat_template_kwargs, self.top_logprobs)
        digest = hashlib.sha256(ascii(asked).encode()).hexdigest()
        return f"{self.name or model_name} (prompt {digest[:6]})"

    def __repr__(self) -> str:
        source = self.model if isinstance(self.model, str) else type(self.model).__name__
        return f"<Prompted {self.name or source}, for {', '.join(self.labels)}>"

    def __getstate__(self) -> object:
        if self.is_served:
            raise TypeError("an openai client holds a key, so it stays in this process")
        return vars(self)
