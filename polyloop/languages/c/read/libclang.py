"""The only module that talks to libclang."""

from __future__ import annotations

import ctypes
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple

from clang import cindex

from polyloop.errors import InputError

CType = Any
"""A `cindex.Type`."""
SIGNED = {"CHAR_S", "SCHAR", "SHORT", "INT", "LONG", "LONGLONG"}
UNSIGNED = {"CHAR_U", "UCHAR", "USHORT", "UINT", "ULONG", "ULONGLONG"}

# libclang brings no omp.h, so the declarations that programs use come from here.
_OWN_HEADERS = Path(__file__).parent / "include"
_DETAIL = {
    "macros": cindex.TranslationUnit.PARSE_DETAILED_PROCESSING_RECORD,
    "code": cindex.TranslationUnit.PARSE_NONE,
    "outline": cindex.TranslationUnit.PARSE_SKIP_FUNCTION_BODIES,
}
# gcc accepts these old habits with a warning, so files that people compile contain them.
_TOLERATED = (
    "implicit-function-declaration", "implicit-int", "int-conversion",
    "incompatible-pointer-types", "incompatible-function-pointer-types", "return-mismatch",
)  # fmt: skip
_UNARY = (None, "x++", "x--", "++x", "--x", "&", "*", "+", "-", "~", "!", None, None, "+")
_BINARY = (
    None, None, None, "*", "/", "%", "+", "-", "<<", ">>", None, "<", ">", "<=", ">=", "==", "!=",
    "&", "^", "|", "&&", "||", "=", "*=", "/=", "%=", "+=", "-=", "<<=", ">>=", "&=", "^=", "|=",
    ",",
)  # fmt: skip

_WRITTEN = "clang_getFileLocation"
_PARTS_OF_LOCATION = (cindex.SourceLocation, *[ctypes.c_void_p] * 4)


@cache
def _native(name: str, result: Any, *arguments: Any) -> Any:
    """A libclang function that the Python bindings lack, or wrap in several more calls."""
    return ctypes.PYFUNCTYPE(result, *arguments)((name, cindex.conf.lib))


def _visited(visit: Callable[..., Iterable[Any]], *arguments: Any) -> list[Any]:
    """What libclang reports through a callback.

    ctypes drops an exception in a callback, Ctrl-C included, and the list would just end early.
    """
    dropped: list[Any] = []
    hook, sys.unraisablehook = sys.unraisablehook, dropped.append
    try:
        found = list(visit(*arguments))
    finally:
        sys.unraisablehook = hook
    if dropped:
        raise dropped[0].exc_value
    return found


@cindex.cursor_visit_callback  # type: ignore[untyped-decorator]
def _gather(child: Any, _: Any, found: list[Any]) -> int:
    found.append(child)
    return 1


def _children(cursor: Any) -> list[Any]:
    """As `get_children`, which makes a callback for each node, and takes three times as long."""
    found: list[Any] = []
    cindex.conf.lib.clang_visitChildren(cursor, _gather, found)
    return found


def fields_of(record: CType) -> list[Cursor]:
    return [Cursor(cursor) for cursor in _visited(record.get_fields)]


def _offset(location: Any, find: str = "clang_getExpansionLocation") -> int:
    """Inside a macro argument, `_WRITTEN` gives where that is written, and not the macro's use."""
    offset = ctypes.c_uint()
    _native(find, None, *_PARTS_OF_LOCATION)(location, None, None, None, ctypes.addressof(offset))
    return offset.value


@cache
def _kind(number: int) -> str:
    return str(cindex.CursorKind.from_id(number).name)


def _declaration(cursor: Any) -> Cursor:
    """One object for each declaration of a file, so that what is learnt about it is kept."""
    known: dict[tuple[object, ...], Cursor] = vars(cursor._tu).setdefault("known", {})
    # As in `clang_equalCursors`, the second word of a declaration does not count.
    key = (
        cursor._kind_id,
        cursor.data[0],
        None if _kind(cursor._kind_id).endswith("_DECL") else cursor.data[1],
    )
    if key not in known:
        known[key] = Cursor(cursor)
    return known[key]


class Cursor:
    """A syntax node. Offsets count bytes; code from a macro lies where the macro is used.

    `opened_at` is where the innermost parenthesis around it is written.
    """

    def __init__(self, cursor: Any, opened_at: int | None = None) -> None:
        self.cursor, self.opened_at = cursor, opened_at
        self.kind = _kind(cursor._kind_id)

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, Cursor) and bool(self.cursor == other.cursor))

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        return int(self._ask("hashCursor", ctypes.c_uint))

    def _ask(self, name: str, result: Any = ctypes.c_int) -> Any:
        return _native(f"clang_{name}", result, cindex.Cursor)(self.cursor)

    def _related(self, name: str) -> Cursor | None:
        found = self._ask(name, cindex.Cursor)
        found._tu = self.cursor._tu
        return None if _kind(found._kind_id) == "INVALID_FILE" else _declaration(found)

    @cached_property
    def children(self) -> list[Cursor]:
        found = _visited(_children, self.cursor)
        for child in found:
            child._tu = self.cursor._tu
        opened_at = self.written_at if self.kind == "PAREN_EXPR" else self.opened_at
        return [Cursor(child, opened_at) for child in found]

    @cached_property
    def name(self) -> str:
        return str(self._ask("getCursorSpelling", cindex._CXString).spelling or b"", "utf-8")

    @cached_property
    def type(self) -> CType:
        found = self._ask("getCursorType", cindex.Type)
        found._tu = self.cursor._tu
        return found

    @property
    def type_kind(self) -> str:
        """Such as `POINTER`, whatever typedefs lead to that."""
        return str(self.type.get_canonical().kind.name)

    @property
    def is_struct_value(self) -> bool:
        return self.is_implicit and self.type_kind == "RECORD"

    @property
    def type_key(self) -> int:
        """The same for nodes of one file whose types are written alike."""
        return int(self.type.data[0] or 0)

    @property
    def pretty(self) -> bytes:
        """A declaration as clang would print it, after macros."""
        kinds = cindex._CXString, cindex.Cursor, ctypes.c_void_p
        text = _native("clang_getCursorPrettyPrinted", *kinds)(self.cursor, None)
        return bytes(text.spelling or b"")

    @cached_property
    def named_at(self) -> int:
        """Where it is written; for a part of a macro's body, where that macro is named."""
        return _offset(self._location, _WRITTEN)

    @property
    def _location(self) -> Any:
        return self._ask("getCursorLocation", cindex.SourceLocation)

    @cached_property
    def _start(self) -> Any:
        return cindex.conf.lib.clang_getRangeStart(self._ask("getCursorExtent", cindex.SourceRange))

    @cached_property
    def _end(self) -> Any:
        return cindex.conf.lib.clang_getRangeEnd(self._ask("getCursorExtent", cindex.SourceRange))

    @cached_property
    def file(self) -> str | None:
        if (file := self._start.file) is None:
            return None
        known: dict[int, str] = vars(self.cursor._tu).setdefault("files", {})
        if (address := ctypes.addressof(file.obj.contents)) not in known:
            known[address] = str(file.name)
        return known[address]

    @cached_property
    def start(self) -> int:
        return _offset(self._start)

    @property
    def position(self) -> tuple[int, int]:
        return self._start.line, self._start.column

    @property
    def written_at(self) -> int:
        return _offset(self._start, _WRITTEN)

    @cached_property
    def end(self) -> int:
        """Where `ends_in_argument`, this is the start of that macro's use instead."""
        return _offset(self._end)

    @cached_property
    def ends_in_argument(self) -> bool:
        return _offset(self._end, _WRITTEN) != self.end

    @property
    def name_at(self) -> int:
        return _offset(self._location)

    @property
    def is_system(self) -> bool:
        return bool(self._location.is_in_system_header)

    @property
    def is_expression(self) -> bool:
        return bool(cindex.CursorKind[self.kind].is_expression())

    @property
    def is_function_like(self) -> bool:
        return bool(self._ask("Cursor_isMacroFunctionLike"))

    @cached_property
    def lives_forever(self) -> bool:
        return bool(self._ask("Cursor_hasVarDeclGlobalStorage") == 1)

    @property
    def is_per_thread(self) -> bool:
        return bool(self.cursor.tls_kind.name != "NONE")

    @property
    def is_underaligned(self) -> bool:
        return bool(0 < self.type.get_align() < self.type.get_canonical().get_align())

    @property
    def is_local(self) -> bool:
        """Whether the declaration has no linkage, as parameters and static locals have none."""
        return bool(self.cursor.linkage.name == "NO_LINKAGE")

    @property
    def is_internal(self) -> bool:
        return bool(self.cursor.linkage.name == "INTERNAL")

    @cached_property
    def referenced(self) -> Cursor | None:
        return self._related("getCursorReferenced")

    @property
    def callee(self) -> Cursor | None:
        """The function that it calls by name."""
        found = self.children[0].stripped().referenced if self.kind == "CALL_EXPR" else None
        return found if found and found.kind == "FUNCTION_DECL" else None

    @cached_property
    def definition(self) -> Cursor | None:
        return self._related("getCursorDefinition")

    @cached_property
    def first_declaration(self) -> Cursor:
        return _declaration(self.cursor.canonical)

    @cached_property
    def initializer(self) -> Cursor | None:
        found = self._ask("Cursor_getVarDeclInitializer", cindex.Cursor)
        return None if found.is_null() else self.children[-1]

    @cached_property
    def operator(self) -> str | None:
        """The operator's spelling; increments are `x++` and `++x`."""
        if self.kind == "UNARY_OPERATOR":
            return _UNARY[int(self._ask("getCursorUnaryOperatorKind"))]
        if self.kind in ("BINARY_OPERATOR", "COMPOUND_ASSIGNMENT_OPERATOR"):
            return _BINARY[int(self._ask("getCursorBinaryOperatorKind"))]
        return None

    def evaluate(self) -> int | float | str | None:
        """The value of a constant expression."""
        handle = ctypes.c_void_p
        # A list inside another has no type, and libclang would crash on it.
        result = None if self.kind == "INIT_LIST_EXPR" else self._ask("Cursor_Evaluate", handle)
        if not result:
            return None

        def ask(name: str, kind: Any) -> Any:
            return _native(f"clang_EvalResult_{name}", kind, handle)(result)

        value: int | float | str | None = None
        match ask("getKind", ctypes.c_int):
            case 1 if ask("isUnsignedInt", ctypes.c_uint):
                value = ask("getAsUnsigned", ctypes.c_ulonglong)
            case 1:
                value = ask("getAsLongLong", ctypes.c_longlong)
            case 2:
                value = ask("getAsDouble", ctypes.c_double)
            case 4:
                value = ask("getAsStr", ctypes.c_char_p).decode(errors="replace")
        ask("dispose", None)
        return value

    @cached_property
    def words(self) -> list[str]:
        """The spellings of the node's tokens."""
        return [t.spelling for t in self.cursor.get_tokens() if t.kind.name != "COMMENT"]

    @property
    def named(self) -> list[Cursor]:
        """The declarations of the variables, functions and enumerators that it uses."""
        uses = (part for part in self.descendants() if part.kind == "DECL_REF_EXPR")
        return [use.referenced for use in uses if use.referenced]

    def descendants(self) -> Iterator[Cursor]:
        stack = [self]
        while stack:
            node = stack.pop()
            yield node
            stack.extend(reversed(node.children))

    @cached_property
    def is_implicit(self) -> bool:
        """Whether it is a conversion that is not written. libclang gives `va_arg` the same kind."""
        is_wrapper = self.kind == "UNEXPOSED_EXPR" and len(self.children) == 1
        return is_wrapper and bool(self._start == self.children[0]._start)

    def stripped(self) -> Cursor:
        """The expression inside parentheses and implicit conversions."""
        node = self
        while node.kind == "PAREN_EXPR" or node.is_implicit:
            node = node.children[0]
        return node


class _Ranges(ctypes.Structure):
    _fields_ = (("count", ctypes.c_uint), ("ranges", ctypes.POINTER(cindex.SourceRange)))


class Place(NamedTuple):
    file: str | None
    line: int
    column: int
    offset: int


class Parsed:
    """A parsed file. Its `code` has no record of macros, and an `outline` no bodies either."""

    def __init__(
        self,
        path: Path,
        source: bytes,
        flags: Sequence[str],
        detail: Literal["macros", "code", "outline"] = "macros",
    ) -> None:
        self.file, self.source, self.flags = str(path), source, tuple(flags)
        arguments = ["-x", "c", *flags, "-idirafter", str(_OWN_HEADERS), "-w"]
        arguments += (f"-Wno-{name}" for name in _TOLERATED)
        try:
            self._unit = cindex.Index.create().parse(
                self.file,
                arguments,
                [(self.file, source)],
                _DETAIL[detail],
            )
        except cindex.TranslationUnitLoadError:
            raise InputError(
                f"{path}: the C reader does not accept the flags: {' '.join(flags)}"
            ) from None

    @cached_property
    def nodes(self) -> list[Cursor]:
        """Declarations at file scope, with macro definitions and uses, headers included."""
        found = Cursor(self._unit.cursor).children
        return [_declaration(n.cursor) if n.kind == "FUNCTION_DECL" else n for n in found]

    def skipped(self, file: str) -> list[tuple[int, int]]:
        """The bytes of the file that its `#if`s leave out, each from the start of a directive."""
        pointer, unit = ctypes.POINTER(_Ranges), self._unit
        find = _native("clang_getSkippedRanges", pointer, cindex.TranslationUnit, cindex.File)
        listed = find(unit, unit.get_file(file))
        found = [(r.start.offset, r.end.offset) for r in listed[0].ranges[: listed[0].count]]
        _native("clang_disposeSourceRangeList", None, pointer)(listed)
        return found

    def errors(self) -> Iterator[tuple[Place, str]]:
        """The place and the message of each."""
        for note in self._unit.diagnostics:
            if note.severity >= cindex.Diagnostic.Error:
                at = note.location
                yield Place(at.file and at.file.name, at.line, at.column, at.offset), note.spelling

    @cached_property
    def _includes(self) -> list[Any]:
        return _visited(self._unit.get_includes)

    @cached_property
    def own_headers(self) -> list[str]:
        """Those that are not the system's."""
        files = {str(i.include.name): i.include for i in self._includes}
        start = cindex.SourceLocation.from_offset
        return [
            n for n, file in files.items() if not start(self._unit, file, 0).is_in_system_header
        ]

    @property
    def includes(self) -> list[tuple[str, int, str]]:
        """Each time that a header is read: the including file, the offset in it, and the header."""
        found = (i for i in self._includes if i.location.file)
        return [(i.location.file.name, i.location.offset, i.include.name) for i in found]

    @cached_property
    def includers(self) -> dict[str, tuple[str, int]]:
        """For each header, the file and the offset that first include it."""
        found = reversed(self.includes)
        return {header: (file, at) for file, at, header in found if header != self.file}
