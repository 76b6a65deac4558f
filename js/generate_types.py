"""Write the TypeScript types of the payloads and requests, or with --check fail if they differ.

Each `*payload.py` and `*requests.py` of views and widgets becomes one file under `src/generated/`,
with its classes, its unions and its constants.
"""

import ast
import json
import posixpath
import sys
import types
import typing
from importlib import import_module
from pathlib import Path

import msgspec

from cfi_widgets.views.messages import SomeFieldsOf

ROOT = Path(__file__).parents[1]
GENERATED = ROOT / "js" / "src" / "generated"
SCALARS = {str: "string", int: "number", float: "number", bool: "boolean", types.NoneType: "null"}


class Translation:
    """Of one module."""

    def __init__(self, source: Path) -> None:
        self.source = source.relative_to(ROOT)
        self.module = import_module(".".join(self.source.with_suffix("").parts))
        self.imports: set[str] = set()

    def text(self) -> str:
        declarations = [
            self.declaration(name, getattr(self.module, name))
            for name in defined_in(ROOT / self.source)
            if not name.startswith("_")
        ]
        header = f"// Generated from {self.source.as_posix()} by `make bundle`."
        return "\n\n".join(["\n".join([header, *sorted(self.imports)]), *declarations]) + "\n"

    def declaration(self, name: str, value: typing.Any) -> str:
        if name.isupper():
            return f"export const {name} = {json.dumps(value)};"
        if not isinstance(value, type):
            return f"export type {name} = {self.type(value)};"
        fields = typing.get_type_hints(value, include_extras=True)
        if issubclass(value, tuple):
            items = ", ".join(f"{key}: {self.type(hint)}" for key, hint in fields.items())
            return f"export type {name} = [{items}];"
        if issubclass(value, msgspec.Struct):
            config = value.__struct_config__
            tag = {config.tag_field: typing.Literal[config.tag]} if config.tag else {}
            fields = tag | {f.encode_name: f.type for f in msgspec.structs.fields(value)}
        optional = getattr(value, "__optional_keys__", ())
        lines = [
            f"  {k}{'?' * (k in optional)}: {self.type(hint)};\n" for k, hint in fields.items()
        ]
        return f"export interface {name} {{\n{''.join(lines)}}}"

    def type(self, hint: typing.Any) -> str:
        origin, arguments = typing.get_origin(hint), typing.get_args(hint)
        match origin:
            case None:
                return SCALARS.get(hint) or self.reference(hint)
            case typing.Annotated if isinstance(arguments[1], SomeFieldsOf):
                return f"Partial<{self.type(arguments[1].shape)}>"
            case typing.Annotated | typing.NotRequired:
                return self.type(arguments[0])
            case typing.Literal:
                return " | ".join(map(json.dumps, arguments))
            case typing.Union | types.UnionType:
                return " | ".join(map(self.type, arguments))
        if origin is list or (origin is tuple and arguments[-1] is ...):
            return f"Array<{self.type(arguments[0])}>"
        form = {tuple: "[{}]", dict: "Record<{}>"}[origin]
        return form.format(", ".join(map(self.type, arguments)))

    def reference(self, kind: typing.Any) -> str:
        if not kind.__module__.endswith(("payload", "requests")):
            raise TypeError(f"{self.source} uses {kind}, which no payload module defines.")
        if kind.__module__ != self.module.__name__:
            path = posixpath.relpath(
                kind.__module__.replace(".", "/"), self.source.parent.as_posix()
            )
            self.imports.add(f'import type {{ {kind.__name__} }} from "./{path}";')
        return kind.__name__


def defined_in(source: Path) -> typing.Iterator[str]:
    for statement in ast.parse(source.read_text(encoding="utf-8")).body:
        match statement:
            case ast.ClassDef(name=name) | ast.Assign(targets=[ast.Name(id=name)]):
                yield name


def main() -> None:
    package = ROOT / "cfi_widgets"
    wanted = {
        GENERATED / source.relative_to(package).with_suffix(".ts"): Translation(source).text()
        for part in ("views", "widgets")
        for ending in ("*payload.py", "*requests.py")
        for source in (package / part).rglob(ending)
    }
    found = {path: path.read_text(encoding="utf-8") for path in GENERATED.rglob("*.ts")}
    for path in sorted(wanted | found):
        if wanted.get(path) == found.get(path):
            continue
        if "--check" in sys.argv:
            sys.exit(f"{path.relative_to(ROOT)} differs from its source. Run `make bundle`.")
        if path in wanted:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(wanted[path], encoding="utf-8")
        else:
            path.unlink()


if __name__ == "__main__":
    main()
