"""A read-only view and its data as one HTML file. `js/src/offline.ts` stands in for the kernel."""

import base64
import gzip
import hashlib
import json
from html import escape
from pathlib import Path

from cfi_widgets.views.serialising import as_json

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


def page(bundle: str, title: str, static: str, content: object) -> str:
    """`js/src/<bundle>/page.ts` draws `content`.

    The HTML of `static` stays where scripts do not run, as in a mail preview.
    """
    script = (Path(__file__).parent / "static" / f"{bundle}.js").read_text(encoding="utf-8")
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    # In base 64, no text of the user's can end the element that holds it.
    data = json.dumps(as_json(content), separators=(",", ":"), allow_nan=False).encode()
    return _PAGE.format(
        policy=f"default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{digest}'",
        title=escape(title),
        static=static,
        content=base64.b64encode(gzip.compress(data, 6, mtime=0)).decode(),
        script=script,
    )
