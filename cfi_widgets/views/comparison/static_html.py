"""A comparison as a fragment of HTML."""

from cfi_widgets.results.comparison import Comparison

_SHOWN = 20


def comparison_html(comparison: Comparison) -> str:
    tables = (comparison.summary, comparison.global_cfi.head(_SHOWN))
    html = "".join(table.to_html(float_format="{:.4f}".format) for table in tables)
    return f'<div class="tex2jax_ignore mathjax_ignore">{html}</div>'
