"""Read what `export` wrote."""

from xml.etree import ElementTree


def elements(svg, name):
    return list(ElementTree.fromstring(svg).iter(f"{{http://www.w3.org/2000/svg}}{name}"))


def exported(result, path, **options):
    result.export(path, **options)
    return path.read_text(encoding="utf-8")
