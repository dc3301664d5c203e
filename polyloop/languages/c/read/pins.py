"""Tests, for the guard, that another build reads a loop as this one did.

Nothing here asks what could differ. Every name that the loop has, or a function that it calls, is
pinned: a variable, field or typedef to its type, a named constant to being one of its type, and
any other word to its expansion. The compiler folds these tests away.
"""

from __future__ import annotations

import json
import re
import textwrap
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from polyloop.languages.c.emit.macros import IS
from polyloop.languages.c.read.calls import Calls
from polyloop.languages.c.read.choices import choosing, choosing_operators, has_form
from polyloop.languages.c.read.declarations import Declarations
from polyloop.languages.c.read.definitions import definition_of
from polyloop.languages.c.read.directives import Directives
from polyloop.languages.c.read.expansions import Call, expansions, holding
from polyloop.languages.c.read.libclang import CType, Cursor, fields_of
from polyloop.languages.c.read.macros import Macros
from polyloop.languages.c.read.syntax import VARIABLES, assigned_in, declared_in, first_place
from polyloop.languages.c.read.text import (
    Directive,
    is_identifier,
    past_group,
    split_at_commas,
    within,
    words_of,
)
from polyloop.languages.c.read.type_pins import Typed, size_pin, type_pins
from polyloop.languages.c.words import KEYWORDS, TYPE_WORDS
from polyloop.tree.expr import symbols
from polyloop.tree.program import Function, Pin
from polyloop.tree.stmt import Block, Loop, Origin, Scop, statements
from polyloop.tree.types import ArrayOf, Pointer, Type, pointee

_NAMELESS = re.compile(r"\((unnamed|anonymous)|\btypeof")
_ORDINARY = (*VARIABLES, "TYPEDEF_DECL", "ENUM_CONSTANT_DECL")
_LONGEST_STRING = 509  # That of C89, beyond which `-pedantic` warns.
_LINKAGE = re.compile(r"_*(static|extern|(force|always_)?inline|attribute|unused)_*")


@dataclass
class Pins:
    """Those of one loop. The expansions of the macro `calls` are still to be found.

    `words` are no macros. `unclear` has the names that cannot be tested where the loop starts.
    `choices` are the tests of `#if` that chose what it names. Each of its `own_tests`, or else
    its negation, is one of them.
    """

    region: Origin
    words: dict[str, None] = field(default_factory=dict)
    calls: dict[Call, None] = field(default_factory=dict)
    tests: dict[str, None] = field(default_factory=dict)
    unclear: dict[str, None] = field(default_factory=dict)
    choices: dict[Call, None] = field(default_factory=dict)
    own_tests: list[str] = field(default_factory=list)


def pins_of(function: Cursor, body: Block, declarations: Declarations, calls: Calls) -> list[Pins]:
    """Those of each loop and region that may become a nest."""
    regions = (s for s in statements(body) if isinstance(s, Loop | Scop) and not s.obstacle)
    origins = [s.origin for s in regions if not (isinstance(s, Loop) and s.is_inlined)]
    return list(map(_Pinning(function, declarations, calls).of, origins)) if origins else []


def with_pins(
    functions: Sequence[Function], found: Sequence[list[Pins]], macros: Macros
) -> list[Function]:
    loops = [loop for own in found for loop in own]
    texts = expansions((call for loop in loops for call in loop.calls), macros)
    # A test fails by now if its branch went on to define the macro that it asks for.
    held = holding((test for loop in loops for test in loop.choices), macros)
    return [_pinned(f, own, texts, held) for f, own in zip(functions, found, strict=True)]


def _pinned(
    function: Function, found: list[Pins], texts: Mapping[Call, str], held: Collection[Call]
) -> Function:
    """`texts` has the expansions of macros."""
    pins, choices, unwritable = [], [], list(function.unwritable)
    for own in found:
        choices += [Pin(own.region.start, own.region.end, c.text) for c in own.choices if c in held]
        lines = textwrap.wrap(" ".join(own.words), 48, break_long_words=False)
        tests = [f"{IS}(({line}), {json.dumps(f'({line})', ensure_ascii=False)})" for line in lines]
        tests += [f"{IS}(({call.text}), {texts[call]})" for call in own.calls if call in texts]
        tests = [f"__extension__ {t}" if len(t) > _LONGEST_STRING else t for t in tests]
        pins += [Pin(own.region.start, own.region.end, test) for test in (*tests, *own.tests)]
        start = own.region.start
        if any(
            Call(start, t) not in held and Call(start, f"!{t}") not in held for t in own.own_tests
        ):
            unwritable.append((start, "holds an `#if` whose test cannot be repeated"))
        for name in (*own.unclear, *(call.text for call in own.calls if call not in texts)):
            reason = f"relies on the name `{name}`, whose meaning may differ where the loop starts"
            unwritable.append((own.region.start, reason))
    return replace(function, pins=tuple(pins), choices=tuple(choices), unwritable=tuple(unwritable))


class _Pinning:
    """The bodies of the callees that are inlined or pure count as part of a loop."""

    def __init__(self, function: Cursor, declarations: Declarations, calls: Calls) -> None:
        self._function, self._declarations = function, declarations
        self._unit, self._macros = declarations.unit, declarations.unit.macros
        self._inlined, self._is_pure = {c for _, c in calls.inlining.inlined}, calls.purity.holds
        parts = list(function.descendants())
        self._parts = [p for p in parts if _bears(p) and p.file == function.file]
        self._changed = set(map(declarations.symbol, assigned_in(function)))
        self._scopes = [(n, s) for s in parts for n in declared_in(s) if n.kind in _ORDINARY]

    def of(self, region: Origin) -> Pins:
        self._pins, self._start = Pins(region), region.start
        self._locals = {
            node.name: node
            for node, scope in self._scopes
            if node.start < region.start < self._macros.end(scope)
        }
        self._seen: set[Cursor] = set()
        self._owner: Cursor | None = None
        self._callees: list[Cursor] = []
        for word in ("int", "long"):
            self._word(word, [])
        directives = Directives(self._unit, region.start, region.end)
        self._dropped = directives.dropped
        self._pins.own_tests = [] if directives.why_unwritable else directives.tests
        self._choose(own for test in self._pins.own_tests for own in (test, f"!{test}"))
        for directive in directives.definitions:
            self._definition(directive)
        self._text(self._function.file, region.start, region.end)
        for part in (p for p in self._parts if region.start <= p.start < region.end):
            self._part(part)
        for callee in self._callees:
            self._owner = callee
            self._text(callee.file, self._past_linkage(callee), self._macros.end(callee))
            for part in filter(_bears, callee.descendants()):
                self._part(part)
        return self._pins

    def _definition(self, directive: Directive) -> None:
        """A macro that the loop defines is known by its text, and by the words in that."""
        if self._is_dropped(self._function.file, directive.start):
            return
        parameters, body = definition_of(directive.words[2:], directive.is_function_like)
        for at, word in enumerate(body):
            is_free = is_identifier(word) and word not in (parameters or ())
            if is_free and not self._macros.is_standard_name(word) and self._is_telling(word):
                end = past_group(body, at + 1) if body[at + 1 : at + 2] == ("(",) else at + 1
                self._word(word, list(body[at + 1 : end]))

    def _is_dropped(self, file: str | None, offset: int) -> bool:
        return file == self._function.file and any(offset in span for span in self._dropped)

    def _is_telling(self, word: str) -> bool:
        return word in self._macros.definitions.active or word not in KEYWORDS - TYPE_WORDS

    def _past_linkage(self, callee: Cursor) -> int:
        """Programs spell `inline` in another way for each compiler, to no effect on values."""
        macros = self._macros
        if text := macros.texts.get(str(callee.file)):
            for token in within(text.code, callee.start, callee.name_at):
                words = macros.definitions.reached([token.word]) - macros.definitions.names
                if not all(map(_LINKAGE.fullmatch, filter(is_identifier, words))):
                    return token.start
        return callee.start

    def _text(self, file: str | None, start: int, end: int, by_value: bool = False) -> None:
        """With `by_value`, the named constants in the text may not change either."""
        macros = self._macros
        if (text := macros.texts.get(str(file))) is None:
            return
        for at in range(text.index(start), text.index(end)):
            offset, word = text.code[at].start, text.spelt[at]
            if not is_identifier(word) or macros.is_standard_name(word):
                continue
            if self._is_dropped(file, offset):
                continue
            kind = None if by_value else macros.constant_type(file, offset)
            if self._owner and not self._means_the_same(word, file, offset):
                if kind or any(macros.changeable(file, offset, offset + 1, -1)):
                    self._pins.unclear[word] = None
            elif kind:
                self._constant(word, kind)
            elif self._is_telling(word):
                self._word(word, text.spelt[at + 1 : text.past_call(at)])

    def _word(self, word: str, brackets: list[str]) -> None:
        """A macro is tried on stand-ins for its arguments, unless it pastes them."""
        definitions = self._macros.definitions
        count = len(split_at_commas(brackets[1:-1])) if brackets[2:] else 0
        stand_ins = "(" + ",".join(f"_{k}" for k in range(count)) + ")" if brackets else ""
        if word not in definitions.active:
            self._pins.words[word if word in KEYWORDS else word + stand_ins] = None
            return
        if brackets and "##" in definitions.reached([word]):
            stand_ins = " ".join(brackets[: past_group(brackets, 0)])
        own = max((d.sample_arguments for d in definitions.of(word)), default="")
        if (call := Call(self._start, word + (stand_ins or own))) not in self._pins.calls:
            self._pins.calls[call] = None
            self._choose(choosing_operators(word, self._start, self._macros))

    def _means_the_same(self, word: str, file: str | None, offset: int) -> bool:
        """Whether a callee's word is the same macro, or none, where the loop starts."""
        macros, here = self._macros, (self._function.file, self._start)
        if word not in macros.definitions.active:
            return True
        is_hidden = macros.constant_type(file, offset) and not self._locals.keys().isdisjoint(
            macros.definitions.reached([word])
        )
        return not is_hidden and not macros.changes_between(word, (file, offset), here)

    def _constant(self, name: str, kind: str) -> None:
        is_macro = name in self._macros.definitions.active
        is_number = is_macro or (name.isidentifier() and name not in self._unit.global_names)
        if is_number and not self._macros.is_standard_name(name):
            self._test(f"POLYLOOP_NUMBER({name}, {kind})")
            definitions = self._macros.definitions
            # In another build it may name a counter, which the guard cannot see.
            if not definitions.reached([name]).isdisjoint(self._unit.local_names):
                for node in definitions.active.get(name, []):
                    self._choose(choosing(node, self._start, self._macros))

    def _test(self, test: str) -> None:
        self._pins.tests[test] = None
        for word in words_of(test):
            if word in TYPE_WORDS:
                self._word(word, [])

    def _is_inside(self, declaration: Cursor) -> bool:
        """Whether the loop or a callee declares it, so that its text is pinned with theirs."""
        if not declaration.is_local or declaration.lives_forever:
            return False
        spans = [(self._function.file, self._start, self._pins.region.end)]
        spans += [(c.file, c.start, self._macros.end(c)) for c in self._callees]
        return any(declaration.file == f and a <= declaration.start < b for f, a, b in spans)

    def _is_visible(self, declaration: Cursor) -> bool:
        """Whether its name stands for it where the loop starts."""
        if not self._owner:
            return True
        first = declaration.first_declaration
        is_tag = first.kind in ("STRUCT_DECL", "ENUM_DECL", "UNION_DECL")
        is_earlier = self._macros.reached_at(first) <= self._function.start
        return is_earlier and (is_tag or first.name not in self._locals)

    def _part(self, part: Cursor) -> None:
        if part.kind == "MEMBER_REF_EXPR":
            if (declaration := part.referenced) and part.children:
                self._fields(part.children[0], [declaration])
        elif part.kind == "CXX_UNARY_EXPR":
            self._size(part)
        elif part.kind == "UNEXPOSED_EXPR":
            self._fields(part, fields_of(part.type.get_canonical()))
        elif (target := part.referenced) and target not in self._seen:
            self._seen.add(target)
            if not self._is_inside(target):
                self._name(target)

    def _name(self, target: Cursor) -> None:
        name, declarations = target.name, self._declarations
        if self._macros.is_standard(target) or name.startswith("__builtin_"):
            if self._owner and name in self._locals:
                self._pins.unclear[name] = None
            return
        if target.kind == "FUNCTION_DECL" and (body := target.definition):
            if (body in self._inlined or self._is_pure(body)) and body not in self._callees:
                self._callees.append(body)
            if body in self._inlined:
                return
        self._chosen(target)
        if not self._is_visible(target):
            # New code names no typedef, and has a plain integer constant as a number.
            is_number = target.type.is_const_qualified() and isinstance(target.evaluate(), int)
            if not ((is_number or target.kind == "TYPEDEF_DECL") and self._macros.is_plain(target)):
                self._pins.unclear[name] = None
        elif target.kind == "ENUM_CONSTANT_DECL":
            self._constant(name, target.type.get_canonical().spelling)
        elif target.kind in VARIABLES:
            kind = (symbol := declarations.symbol(target)).declared or symbol.type
            self._typed(Typed(name, target.type, kind, target.kind == "PARM_DECL"))
            self._run_time_extents(target, symbol.type)
        elif target.kind in ("TYPEDEF_DECL", "ENUM_DECL"):
            place = f"(*({target.type.spelling} *)0)"
            self._typed(Typed(place, target.type, declarations.type(target.type), by_tag=True))
        elif target.kind == "FUNCTION_DECL" and not target.definition:
            self._result(target)

    def _choose(self, tests: Iterable[str]) -> None:
        self._pins.choices |= dict.fromkeys(Call(self._start, test) for test in tests)

    def _chosen(self, declaration: Cursor) -> None:
        self._choose(choosing(declaration, self._start, self._macros))
        for child in declaration.children:
            if child.kind == "TYPE_REF" and (named := child.referenced) and has_form(named):
                self._chosen(named)

    def _typed(self, typed: Typed) -> None:
        for test in type_pins(typed, self._constant):
            self._test(test)

    def _result(self, function: Cursor) -> None:
        ctype = function.type.get_canonical()
        if ctype.kind.name == "FUNCTIONPROTO":
            kinds = [own.kind.name for own in (ctype.get_result(), *ctype.argument_types())]
            if "RECORD" not in kinds and kinds[0] != "VOID":
                # gcc warns of a null pointer for `memcpy`, even where the call is not made.
                given = (
                    "(void *)1"
                    if own.kind.name == "POINTER" and "FUNCTION" not in own.get_pointee().kind.name
                    else "0"
                    for own in ctype.argument_types()
                )
                call = f"{function.name}({', '.join(given)})"
                result = ctype.get_result()
                self._typed(Typed(call, result, self._declarations.type(result)))

    def _run_time_extents(self, variable: Cursor, kind: Type) -> None:
        """Types do not tell these apart, so the sizes do."""
        if self._macros.is_plain(variable, but_for_variables=True):
            return
        place = variable.name
        while isinstance(kind, Pointer | ArrayOf):
            if isinstance(kind, ArrayOf) and kind.stable and kind.extent:
                own = set(symbols(kind.extent))
                if own and own.isdisjoint(self._changed):
                    self._test(size_pin(place, kind.extent))
            if isinstance(kind, Pointer) and place != variable.name:
                break
            place, kind = f"{place}[0]", pointee(kind)

    def _place(self, node: Cursor) -> str | None:
        """A place of the node's type that can be named where the loop starts."""
        root, place = first_place(node) or (None, "")
        if root and not self._is_inside(root) and self._is_visible(root):
            return place
        spelling = node.stripped().type.spelling
        if _NAMELESS.search(spelling):
            return None
        spelling = f"__typeof__({spelling})" if "[" in spelling else spelling
        return f"(({spelling})0)" if spelling.endswith("*") else f"(*({spelling} *)0)"

    def _fields(self, base: Cursor, fields: list[Cursor]) -> None:
        """With the struct's size too, if it is used as a whole."""
        if (place := self._place(base)) is None:
            self._pins.unclear |= dict.fromkeys(declaration.name for declaration in fields[:1])
            return
        ctype = base.type.get_canonical()
        if ctype.kind.name == "POINTER":
            place, ctype = f"{place}[0]", ctype.get_pointee()
        elif base.is_struct_value:
            ctype = base.stripped().type.get_canonical()
        self._layout(place, ctype, fields, base.is_struct_value)

    def _layout(self, place: str, ctype: CType, fields: list[Cursor], is_whole: bool) -> None:
        if is_whole:
            self._test(f"sizeof {place} == {ctype.get_size()}")
        for declaration in (f for f in fields if f.name and not f.cursor.is_bitfield()):
            own, inner = self._declarations.field(declaration), declaration.type.get_canonical()
            self._chosen(declaration)
            self._typed(
                Typed(part := f"{place}.{own.name}", declaration.type, own.type, within=ctype)
            )
            if own.offset:
                # In a union it would overlap the fields before it.
                test = f"== {own.offset}" if is_whole else "> 0"
                self._test(f"__builtin_offsetof(__typeof__({place}), {own.name}) {test}")
            while is_whole and inner.kind.name == "CONSTANTARRAY":
                self._test(f"sizeof {part} == {inner.get_size()}")
                part, inner = f"{part}[0]", inner.element_type.get_canonical()
            if is_whole and inner.kind.name == "RECORD":
                self._layout(part, inner, fields_of(inner), is_whole)

    def _size(self, node: Cursor) -> None:
        """The size of a local variable is read as a number."""
        for operand in node.children[-1:]:
            root, place = first_place(operand) or (None, "")
            if not root or root.lives_forever or not (root.kind == "VAR_DECL" or self._owner):
                continue
            if self._is_inside(root):
                self._text(root.file, root.start, self._macros.end(root), by_value=True)
            if (named := self._place(operand)) and (named == place or "[" not in named):
                self._test(f"sizeof {named} == {operand.type.get_size()}")


def _bears(node: Cursor) -> bool:
    kinds = ("DECL_REF_EXPR", "TYPE_REF", "MEMBER_REF_EXPR", "CXX_UNARY_EXPR")
    is_place = node.kind == "UNEXPOSED_EXPR" and [c.kind for c in node.children] != ["CALL_EXPR"]
    return node.kind in kinds or (is_place and node.type_kind == "RECORD")
