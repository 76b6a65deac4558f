"""A read-only widget and its data as one HTML file. `js/src/page/` stands in for the kernel."""

import base64
import gzip
import hashlib
import json
from html import escape
from pathlib import Path
from typing import Any

from cfi_widgets.results.corpus import Corpus
from cfi_widgets.results.explanation import Explanation
from cfi_widgets.results.global_cfi import Grouping
from cfi_widgets.views.corpus.archive import archive_of
from cfi_widgets.widgets.view import read_only_view

_SCRIPT = Path(__file__).parent / "static" / "page.js"
_PAGE = """<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<title>{title}</title>
<style>
body {{ max-width: 1100px; margin: 16px auto; padding: 0 8px; background: #fff }}
@media (prefers-color-scheme: dark) {{ body {{ background: #111318 }} }}
</style>
</head>
<body>
<main>{static}</main>
<script id="content" type="text/plain">{content}</script>
<script type="module">{script}</script>
</body>
</html>
"""


def explanation_page(explanation: Explanation, method: str) -> str:
    title = f"{explanation.source} → {explanation.predicted}"
    content = {"view": read_only_view(explanation), "method": method}
    return _page(title, explanation.to_html(), content)


def corpus_page(corpus: Corpus, grouping: Grouping) -> str:
    return _page("g-CFI", corpus.to_html(), {"archive": archive_of(corpus, grouping)})


def _page(title: str, static: str, content: dict[str, Any]) -> str:
    """`static` stays where scripts do not run, as in a mail preview."""
    script = _SCRIPT.read_text(encoding="utf-8")
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    # In base 64, no text of the user's can end the element that holds it.
    data = json.dumps(content, separators=(",", ":"), allow_nan=False).encode()
    return _PAGE.format(
        policy=f"default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{digest}'",
        title=escape(title),
        static=static,
        content=base64.b64encode(gzip.compress(data, 6, mtime=0)).decode(),
        script=script,
    )
