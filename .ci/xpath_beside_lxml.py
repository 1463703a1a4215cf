#!/usr/bin/env python3
"""Compares xmlstep with lxml on seeded documents and XPath 1.0 expressions, and exits with 1 if they differ."""

from __future__ import annotations

import argparse
import json
import math
import random
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

from lxml import etree  # type: ignore[import-untyped]

# No local name occurs both with and without a prefix, since a bare name of ours matches in any namespace.
NAMES = ["a", "a", "a", "b", "b", "c", "p:d"]
ATTRIBUTES = ["k", "k", "v", "p:w"]
# No value has an `e`, since libxml2 reads `1e3` and `1e` as numbers.
VALUES = ["1", "1", "2", "2", "3", "10", "1.5", "-0.5", "0", "01", " 2 ", "", "x", "x", "y", "x  y", "ü", "日本😀"]
MARKUP = [" ", "\n  ", "&amp;", "&#49;", "&lt;&#xFC;", "<![CDATA[1]]>", "<![CDATA[<x>]]>"]
ASIDES = ["<!--x-->", "<!--1-->", "<?t 2?>", "<?u x y?>", "<?t?>"]
KINDS = ["node()", "node()", "text()", "text()", "comment()", "processing-instruction()", "processing-instruction('t')"]

# A `<symbol>` stands for one of its alternatives, which are listed or parted by `;`. The first ends the recursion.
# libxml2 rounds numbers to 15 digits and writes exponents, so only a `<whole>` number becomes a string.
# It does not sort the result of `id()`, unless that is in parentheses. The order of namespace nodes is free.
GRAMMAR = {
    "name": NAMES,
    "attribute": ATTRIBUTES,
    "literal": [f"'{value}'" for value in VALUES] + ['"x"'],
    "digit": ["1", "1", "2", "2", "3"],
    "axis": """child; descendant; descendant-or-self; parent; ancestor; ancestor-or-self; self; following;
        following-sibling; following-sibling; preceding; preceding-sibling; preceding-sibling""",
    "test": ["<name>"] * 6 + ["*", "*", "*", "p:*"],
    "kind": KINDS,
    "compare": ["=", "=", "=", "!=", "<", "<=", ">", ">="],
    "operator": ["+", "-", "*", "div", "mod"],
    "simple": "<digit>; last(); @<attribute>; @k=<literal>; <name>=<literal>; <name>=<digit>; @k and @v",
    "child": ["<name>", "<name>", "<name>", "*", "<name>[<simple>]"],
    "down": ["<child>", "<child>", "<child>/<child>"],
    "elements": "<down>; <down>; <down>; .; ..; ../<down>; .//<child>; /r/<down>; <child>//<child>",
    "plain": ["<elements>", "<elements>", "<elements>/@<attribute>", "@<attribute>"],
    "predicate": """<digit>; <simple>; last(); last() - 1; position() <compare> <digit>; position() mod 2 = 1;
        position() <compare> last(); <boolean>; <boolean>; <boolean>; <nodes>; <number>; <string>;
        @<attribute> <compare> current()/@<attribute>; . = current()""",
    "filters": ["", "", "", "[<predicate>]", "[<predicate>]", "[<predicate>][<predicate>]"],
    "element": ["<test>", "<test><filters>", "<axis>::<test><filters>", "<axis>::<test><filters>"],
    "step": ["<element>"] * 6 + ["<kind><filters>", "<axis>::<kind><filters>", "<axis>::<kind><filters>", ".", ".."],
    "at": ["@<attribute>", "@<attribute>", "@*<filters>", "attribute::<attribute>", "attribute::node()", "@p:*"],
    "relative": """<step>; <step>; <step>; <step>/<step>; <step>//<step>; <step>/<relative>; <at>; <step>/<at>;
        .//<step>; .//<at>; <at>/..; <at>/<axis>::<test>; <at>/<axis>::node()""",
    "path": """<plain>; <plain>; <relative>; <relative>; <relative>; <relative>; <relative>; /r/<relative>;
        //<relative>; /<step>; current()/<relative>; (<raw>)[<predicate>]; (<raw>)[<predicate>]/<relative>;
        (<raw>)//<step>; <lookup>; <special>""",
    "lookup": """//<name>[@k = current()/@v]; //<name>[@k = current()/@v]/<child>; /r/<name>[current()/@k = @v]/@k;
        //<test>[<name> = current()/<name>]<filters>; ../<test>[@k = current()/@k]<filters>; //*[@v = current()];
        //<test>[@k = current()/@v or @v = current()/@k]<filters>; ../*[@k = current()/@k and @v = current()/@v]""",
    "special": "current(); (/); (id('i3 i1')); (id(@to))/<relative>; (id(//@to))[<predicate>]; id('i2')/<step>",
    "raw": ["<path>", "<path>", "<path>", "<path> | <path>"],
    "nodes": ["<guarded>", "<guarded>", "<guarded>", "<guarded> | <guarded>"],
    "whole": """<digit>; count(<raw>); count(<raw>); string-length(<text>); string-length();
        count(preceding-sibling::<name>); count(<elements>/namespace::*); count(namespace::p)""",
    "number": """<digit>; <whole>; <whole>; <whole>; 0; 1.5; .5; sum(<raw>); sum(preceding-sibling::<name>/@k);
        number(); number(<any>); floor(<operand>); ceiling(<operand>); round(<operand>); -<operand>;
        <operand> <operator> <operand>; <operand> <operator> <operand>; <number> <operator> <number>""",
    "operand": ["@k", "<number>", "<number>", "(<number>)", "<guarded>", "<string>", "(<boolean>)"],
    "string": """<literal>; <literal>; string(); string(<text>); concat(<text>, <text>); concat(<text>, '/', <text>);
        substring(<text>, <operand>); substring(<text>, <number>, <number>); substring-before(<text>, <text>);
        substring-after(<text>, <literal>); normalize-space(); normalize-space(<text>); name(); name(<raw>);
        translate(<text>, 'x1ü1 ', 'ü2😀3'); local-name(); local-name(<raw>); namespace-uri(); namespace-uri(<raw>);
        string(namespace::p)""",
    "text": [".", "<raw>", "<raw>", "<raw>", "<string>", "<string>", "<whole>", "<boolean>"],
    "boolean": """@k = 1; <nodes> <compare> <any>; <nodes> <compare> <literal>; <any> <compare> <any>;
        <nodes> <compare> <nodes>; <any> and <any>; <any> or <any>; <boolean> or <any> and <any>; not(<any>);
        boolean(<any>); true(); false(); contains(<text>, <literal>); starts-with(<text>, <text>);
        lang('da'); lang('DA-dk')""",
    "any": ["<digit>", "<nodes>", "<nodes>", "<number>", "<string>", "<boolean>", "(<boolean>)"],
    "scalar": ["<number>", "<string>", "<boolean>"],
    "plain-rows": "/r; /r/<child>; /r/<child>; /r/*; /r/*/<child>; //<name>; //<child>; /r/<child>//<name>",
    "rows": """<plain-rows>; <plain-rows>; //<test>[<predicate>]; /r/*[<predicate>]; /r/*/<element>;
        //<name>/<element>; //<name>/..; (//<name>)[<predicate>]; //<name>/<at>; //<name>/text(); /r/*/node()""",
    "child-rows": "<down>; <down>; .//<name>; <element>; <element>; <element>/<element>; ../<element>; <at>; text()",
}


def expand(rng: random.Random, template: str, depth: int = 0) -> str:
    """Replaces the symbols of a template, and ever more often by their first alternative."""

    def choose(match: re.Match[str]) -> str:
        if match[1] == "guarded":
            # Our `text()` joins texts at the end of a position or beside a comparison, but not with a predicate.
            return re.sub(r"text\(\)$", "text()[true()]", expand(rng, "<path>", depth))
        rule = GRAMMAR[match[1]]
        options = re.split(r";\s+", rule) if isinstance(rule, str) else rule
        stop = "<" in "".join(options) and match[1] not in ("test", "compare") and rng.random() < (depth - 4) / 8
        return expand(rng, options[0] if stop else rng.choice(options), depth + 1)

    return re.sub(r"<([a-z-]+)>", choose, template)


def element(rng: random.Random, name: str, depth: int, ids: list[str]) -> str:
    """Makes an element. `ids` holds the values of `xml:id` that are still free."""
    attributes = {key: rng.choice(VALUES) for key in rng.sample(ATTRIBUTES, rng.randint(0, 3))}
    rare = {"xml:lang": rng.choice(["da", "da-DK", "fr"]), "to": rng.choice(["i1", "i2", "i3 i1", "i9"])}
    attributes |= {key: value for key, value in rare.items() if rng.random() < 0.15}
    if ids and rng.random() < 0.2:
        attributes["xml:id"] = ids.pop()
    start = name + ' xmlns:p="urn:p"' * (depth == 0) + "".join(f' {k}="{v}"' for k, v in attributes.items())
    if depth > 0 and rng.random() < depth / 4:
        inside = rng.choice(VALUES)
    else:
        inside = "".join(content(rng, depth + 1, ids) for _ in range(rng.randint(2, 5) + 3 * (depth == 0)))
    return f"<{start}>{inside}</{name}>" if inside else f"<{start}/>"


def content(rng: random.Random, depth: int, ids: list[str]) -> str:
    if rng.random() < 0.6:
        return element(rng, rng.choice(NAMES), depth, ids)
    return rng.choice(rng.choice([VALUES, MARKUP, ASIDES]))


def document(rng: random.Random) -> str:
    # From a node after the root, libxml2's `preceding` misses the root unless another node comes before it.
    before, after = rng.choice([(0, 0), (1, 0), (1, 1)])
    return rng.choice(ASIDES) * before + element(rng, "r", 0, ["i3", "i2", "i1"]) + rng.choice(ASIDES) * after


@dataclass(frozen=True)
class Field:
    position: str
    nodes: bool


@dataclass(frozen=True)
class Table:
    branches: list[str]  # These are the sides of the location's union.
    fields: list[Field]
    child: Table | None = None


def expression(rng: random.Random, template: str, banned: str = "") -> str:
    """Expands a template until the result is short, and holds nothing that is banned."""
    # The children of an element follow its attributes (section 5 of the recommendation), but libxml2 leaves them
    # out of an attribute's `following` axis. So that axis never comes after a step that may give attributes.
    following = r"(@|attribute::)(?![\w:]+ ?[]=]).*following::"
    while True:
        text = expand(rng, template)
        if len(text) < 160 and not re.search(following, text) and not (banned and re.search(banned, text)):
            return text


def field(rng: random.Random, plain: bool, banned: str) -> Field:
    templates = ["<plain>", "<plain>", "<plain>", "<plain> | <plain>", "<elements>/text()", "text()"]
    template = rng.choice(templates + ([] if plain else ["<nodes>"] * 8 + ["<lookup>"] + ["<scalar>"] * 10))
    position = expression(rng, template, banned)
    # Without parentheses, `a = 1` could be Kettle's spelling of an attribute.
    return Field(f"({position})" if re.match(r"a ?=", position) else position, template != "<scalar>")


def table(rng: random.Random, plain: bool, parent: str | None = None) -> Table:
    """Makes the main table, or a child of the rows at `parent`. One that is plain can be streamed."""
    if parent is None:
        template, banned = "<plain-rows>" if plain else "<rows>", r"current\(\)"
    else:
        template, banned = "<down>" if plain else "<child-rows>", "following::" * has_attributes(parent)
    branches = [expression(rng, template, banned) for _ in range(rng.choice([1, 1, 1, 2]))]
    location = " | ".join(branches if parent is None else [parent, *branches])
    banned = "following::" * has_attributes(location)
    fields = [field(rng, plain, banned) for _ in range(25 if parent is None else 6)]
    return Table(branches, fields, table(rng, plain, location) if parent is None and rng.random() < 0.5 else None)


def has_attributes(location: str) -> bool:
    return bool(re.search(r"(^|[/|] ?)(@|attribute::)", location))


def ask(tree: Any, text: str, **options: Any) -> Any:
    # libxml2 cuts the sides of a union short to find its first or last node, so `(*[last()] | *[last()])[1]` is
    # not the last child. Section 2.4 of the recommendation gives a longer spelling, which takes no such short cut.
    text = re.sub(r"\)\[(1|last\(\))\]", r")[position() = \1]", text)
    return tree.xpath(text, namespaces={"p": "urn:p"}, **options)


def evaluate(tree: Any, row: str, field: Field) -> Any:
    """Asks lxml for a field of the one node that the expression `row` selects.

    lxml takes only elements as context, and drops the root node from results. So the field is evaluated inside
    a predicate of the row, and an extension function takes the values out.
    """
    values: list[Any] = []

    def keep(_context: object, value: Any) -> bool:
        values.append("".join(value) if isinstance(value, list) else value)
        return True

    position = field.position.replace("current()", row)
    if not field.nodes:
        probe = f"keep({position})"
    elif position.endswith("text()"):
        probe = f"count(({position.removesuffix('text()')}self::*)[text()][keep(text())])"
    else:
        probe = f"count(({position})[keep(string())])"
    ask(tree, f"{row}[{probe}]", extensions={(None, "keep"): keep})
    return (values or None) if field.nodes else values[0]


def expected(tree: Any, table: Table, parent: str = "") -> list[dict[str, Any]]:
    """Gives the rows that xmlstep should write."""
    start = f"{parent}/" if parent else ""
    location = " | ".join(start + branch.replace("current()", parent) for branch in table.branches)
    rows = []
    for number in range(int(ask(tree, f"count({location})"))):
        row = f"({location})[{number + 1}]"
        values = {f"f{index}": evaluate(tree, row, field) for index, field in enumerate(table.fields)}
        rows.append(values | ({"kids": expected(tree, table.child, row)} if table.child else {}))
    return rows


def same(want: Any, got: Any) -> bool:
    if isinstance(want, dict):
        return all(same(value, got.get(key)) for key, value in want.items())
    if isinstance(want, list):
        got = [] if got is None else got
        return isinstance(got, list) and len(want) == len(got) and all(map(same, want, got))
    if isinstance(want, float):
        if not math.isfinite(want):
            return bool(got == json.dumps(want))
        spelled = got != "-0" and re.fullmatch(r"-?(0|[1-9]\d*)(\.\d*[1-9])?", got or "")
        return bool(spelled) and math.isclose(want, float(got), rel_tol=1e-12, abs_tol=1e-12)
    return bool(got == (json.dumps(want) if isinstance(want, bool) else want))


def quote(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def columns(table: Table) -> str:
    fields = (
        f'(name: "f{index}", position: {quote(field.position)}{", many: List" * field.nodes})'
        for index, field in enumerate(table.fields)
    )
    text = f"fields: [{', '.join(fields)}]"
    if child := table.child:
        text += f', tables: [(name: "kids", location: {quote(" | ".join(child.branches))}, {columns(child)})]'
    return text


def step(table: Table) -> str:
    # A location may leave out its first slash, and about half of them do.
    location = " | ".join(re.sub("^/r", "r", branch) if len(branch) % 2 else branch for branch in table.branches)
    start = 'Step(version: 2, name: "x", files: [(path: "a.xml")], allow_empty: true'
    return f"{start}, content: Xml(location: {quote(location)}), {columns(table)})"


def mismatch(binary: Path, folder: Path, xml: str, table: Table) -> str | None:
    """Runs one step, and describes it if its rows are not those of lxml."""
    (folder / "a.xml").write_text(xml, encoding="utf-8")
    (folder / "step.ron").write_text(step(table), encoding="utf-8")
    want = expected(etree.fromstring(xml).getroottree(), table)
    command = [str(binary), "run", str(folder / "step.ron"), "--format", "jsonl"]
    run = subprocess.run(command, check=False, capture_output=True, timeout=60)
    rows = [json.loads(line) for line in run.stdout.splitlines()] if run.returncode == 0 else None
    if rows is not None and same(want, rows):
        return None
    got = f"exit {run.returncode}: {run.stderr.decode().strip()}" if rows is None else rows
    return f"document: {xml}\nstep:     {step(table)}\nexpected: {want}\ngot:      {got}\n"


def parts(table: Table) -> Iterator[list[Table]]:
    """Gives ever larger parts of a step to try: each location with a trivial field, then each field alone."""
    trivial = [Field(".", True)]
    yield [Table(table.branches, trivial)]
    if table.child:
        yield [Table(table.branches, trivial, Table(table.child.branches, trivial))]
    yield [Table(table.branches, [field]) for field in table.fields]
    if child := table.child:
        yield [Table(table.branches, trivial, replace(child, fields=[field])) for field in child.fields]
    yield [table]


def mismatches(binary: Path, folder: Path, seed: int, documents: int) -> Iterator[str]:
    for number in range(documents):
        rng = random.Random(f"{seed}/{number}")
        xml = document(rng)
        for plain in (True, False, False):
            whole = table(rng, plain)
            if not mismatch(binary, folder, xml, whole):
                continue
            for group in parts(whole):
                if found := [text for part in group if (text := mismatch(binary, folder, xml, part))]:
                    yield from (f"seed {seed}, document {number}\n{text}" for text in found)
                    break
            else:
                yield f"seed {seed}, document {number}\nThis step failed only once: {step(whole)}\n{xml}\n"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--documents", type=int, default=300)
    arguments = parser.parse_args()
    count = 0
    with tempfile.TemporaryDirectory() as folder:
        for text in islice(
            mismatches(arguments.binary.resolve(), Path(folder), arguments.seed, arguments.documents), 10
        ):
            print(text, flush=True)
            count += 1
    print(f"Mismatches: {count}")
    return int(count > 0)


if __name__ == "__main__":
    sys.exit(main())
