"""Send a widget the requests that its frontend would."""

PAIR = "The plot was dull and slow.", "The story was clever and fine."


def reply_to(widget, op, **fields):
    replies = []
    widget.send = replies.append
    widget._handle_custom_msg({"id": "7", "op": op, **fields}, [])
    del widget.send
    (reply,) = replies
    assert reply["id"] == "7"
    return reply


def request(widget, op, **fields):
    """The error in the reply, if any."""
    return reply_to(widget, op, **fields).get("error")


def on_word(widget, word, op, view=None, **fields):
    view = view or widget._view
    pieces = [piece for segment in view["segments"] for piece in segment]
    number = next(i for i, piece in enumerate(pieces) if word in piece[1:])
    return request(widget, op, piece=number, revision=view["revision"], **fields)


def work(widget):
    """Advance until the kernel has nothing left to do. Returns the errors on the way."""
    errors = []
    while widget._activity["working"]:
        errors.append(request(widget, "advance"))
    return list(filter(None, errors))
