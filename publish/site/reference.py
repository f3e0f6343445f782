"""The library's reference, read from its docstrings, and the lessons that use each entry."""

import ast
import html
import importlib
import inspect
import re
from annotationlib import Format, get_annotations
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from types import FunctionType
from typing import Any

from IPython.core.inputtransformer2 import TransformerManager

from publish.common import markup
from publish.common.course import Course, Lesson

MODULES = ("regression", "datasets", "proof", "simulation", "exercises", "teaching")
_DATASETS_EXPORTS = ("load", "about")


@dataclass(eq=False)
class ReferenceItem:
    name: str  # "ols", or "Fit.predict"
    value: Any
    members: dict[str, ReferenceItem] = field(default_factory=dict)
    uses: dict[str, str] = field(
        default_factory=dict
    )  # a lesson's label to the URL of the first cell that uses it

    @property
    def _function(self) -> Any:
        if isinstance(self.value, property):
            return self.value.fget
        return self.value.func if isinstance(self.value, cached_property) else self.value

    @property
    def signature(self) -> str:
        """The arguments as a learner would type them, without their types."""
        if not inspect.isroutine(self.value) or isinstance(self.value, cached_property):
            return ""
        # An annotation may name a type that is imported for type checking only.
        signature = inspect.signature(self.value, annotation_format=Format.STRING)
        parameters = signature.parameters.values()
        unannotated = [parameter.replace(annotation=parameter.empty) for parameter in parameters]
        visible = unannotated[1:] if "." in self.name else unannotated  # without `self`
        return re.sub(r"<[^<>]* at 0x\w+>", "…", str(inspect.Signature(visible)))

    @property
    def return_type(self) -> str:
        """The return annotation, as source text."""
        if not inspect.isfunction(self._function):
            return ""
        return get_annotations(self._function, format=Format.STRING).get("return", "")

    @property
    def docstring(self) -> str:
        docstring = inspect.getdoc(self._function) or "" if self.value is not None else ""
        # A dataclass without a docstring is given its own signature as one.
        return "" if docstring.startswith(f"{self.name}(") else docstring


@dataclass(frozen=True)
class ReferenceModule:
    name: str
    docstring: str
    items: list[ReferenceItem]


def render_docstring(docstring: str) -> str:
    """Render a plain-text docstring, with `code` in backticks, lists, and examples after `>>>`."""

    def render_block(text: str) -> str:
        if text.startswith((">>>", "  ")):
            language = "pycon" if text.startswith(">>>") else "text"
            return f"<pre><code>{markup.highlight_code(text, language)}</code></pre>"
        text = re.sub(r"`([^`]+)`", r"<code>\1</code>", html.escape(text))
        lead, *list_items = re.split(r"^- ", text, flags=re.M)
        items_html = "".join(f"<li>{list_item}</li>" for list_item in list_items)
        paragraph = f"<p>{lead}</p>" if lead else ""
        return f"{paragraph}<ul>{items_html}</ul>" if list_items else paragraph

    return "".join(map(render_block, filter(None, docstring.split("\n\n"))))


def read_reference(course: Course) -> list[ReferenceModule]:
    modules = []
    for name in MODULES:
        module = importlib.import_module(f"hatmatrix.{name}")
        names = _DATASETS_EXPORTS if name == "datasets" else module.__all__
        items = [_create_item(n, getattr(module, n)) for n in names if not n.isupper()]
        items.sort(key=lambda item: (inspect.isclass(item.value), item.name))
        modules.append(ReferenceModule(module.__name__, inspect.getdoc(module) or "", items))
    items_by_name = {item.name: item for module in modules for item in module.items}
    for lesson in course.lessons:
        for item, cell in _find_uses(lesson, items_by_name):
            item.uses.setdefault(lesson.label, f"{lesson.name}.html#cell-{cell}")
    return modules


def find_items_used_by(lesson: Lesson, modules: list[ReferenceModule]) -> list[ReferenceItem]:
    items = [item for module in modules for item in module.items]
    items_and_members = [member for item in items for member in (item, *item.members.values())]
    return [item for item in items_and_members if lesson.label in item.uses]


def _create_item(name: str, value: Any) -> ReferenceItem:
    item = ReferenceItem(name, value)
    if inspect.isfunction(value):
        return item
    value_type = value if inspect.isclass(value) else type(value)
    for owner in reversed(value_type.__mro__):
        if owner.__module__.startswith("hatmatrix") and owner.__name__ != "Shown":
            for attribute, member in vars(owner).items():
                is_public = not attribute.startswith("_") and attribute != "to_mime_bundle"
                if is_public and isinstance(member, FunctionType | property | cached_property):
                    item.members[attribute] = ReferenceItem(f"{name}.{attribute}", member)
    return item


def _find_uses(
    lesson: Lesson, items_by_name: dict[str, ReferenceItem]
) -> Iterator[tuple[ReferenceItem, str]]:
    """Yield the items that a lesson's visible cells use, following imports and return types."""
    package = ReferenceItem("hatmatrix", None, items_by_name)
    bindings: dict[str, ReferenceItem | None] = {}

    def resolve_item(node: ast.AST) -> ReferenceItem | None:
        if isinstance(node, ast.Name):
            return bindings.get(node.id)
        if isinstance(node, ast.Attribute) and (owner := resolve_value_type(node.value)):
            return owner.members.get(node.attr)
        return None

    def resolve_value_type(node: ast.AST) -> ReferenceItem | None:
        """Return the item that describes the members of an expression's value."""
        item = resolve_item(node.func if isinstance(node, ast.Call) else node)
        return item if item is None or item.members else items_by_name.get(item.return_type)

    for cell in lesson.cells:
        if cell.kind != "code" or cell.is_input_hidden:
            continue
        python = TransformerManager().transform_cell(cell.source)  # a lesson may use %timeit
        for statement in ast.parse(python).body:
            for node in ast.walk(statement):
                match node:
                    case ast.Import(names):
                        bindings |= {
                            n.asname or n.name: package for n in names if n.name == "hatmatrix"
                        }
                    case ast.ImportFrom(str(module), names) if module.startswith("hatmatrix"):
                        bindings |= {
                            n.asname or n.name: items_by_name.get(n.name, package) for n in names
                        }
                    case ast.Assign([ast.Name(name)], value):
                        bindings[name] = resolve_value_type(value)
                    case ast.Call() | ast.Attribute():
                        target = node.func if isinstance(node, ast.Call) else node
                        item = resolve_item(target)
                        if item and item.value and "answer" not in cell.tags:
                            yield item, cell.id
