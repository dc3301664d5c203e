"""What each pointer points to. An opaque `ptr` does not say, so its uses must."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import replace

from polyloop.languages.handles import Handle
from polyloop.languages.llvm.read.addresses import Addresses, BaseAndOffset
from polyloop.languages.llvm.read.declared import part_at
from polyloop.languages.llvm.text.code import Routine
from polyloop.languages.llvm.text.layout import BYTE, Layout, size_of
from polyloop.languages.llvm.text.ops import Access, Compute
from polyloop.tree.expr import Const
from polyloop.tree.types import LONG, ArrayOf, Field, Float, Int, Pointer, Record, Type

_DEEPEST_POINTER = 4


class Shapes:
    """The innermost element is the struct, or else the scalar, that is accessed. Each larger
    stride that a subscript has is the size of a row. Where the source's type is `declared`, and
    has parts, it is taken instead.
    """

    def __init__(
        self,
        routine: Routine,
        layout: Layout,
        addresses: Addresses,
        declared: Callable[[str], Type | None],
    ) -> None:
        self._routine, self._addresses, self._declared = routine, addresses, declared
        self._elements: dict[str, Type] = {}
        self._aliases = {
            self._key(value): kind for value in routine.types if (kind := declared(value))
        }
        self._uses: dict[str, list[tuple[BaseAndOffset, Type]]] = defaultdict(list)
        for instruction in routine.instructions():
            if (memory := instruction.access) and size_of(layout.type(memory.type)):
                address, kind = addresses.of(memory.address), layout.type(memory.type)
                for origin in self._origins(address, set()):
                    self._uses[self._key(origin.base)].append((origin, kind))

    def _origins(self, address: BaseAndOffset, seen: set[str]) -> list[BaseAndOffset]:
        """An access through a phi or a `select` also tells about the pointers that flow into it."""
        base, sources = address.base, []
        seen.add(base)
        if phi := self._routine.phis.get(base):
            sources = [self._addresses.of(value) for value in phi.incoming.values()]
        elif isinstance(made := self._routine.op(base), Compute) and made.opcode == "select":
            sources = [self._addresses.of(side) for side in made.values[1:]]
        elif computed := self._addresses.computed(base):
            sources = [computed]
        found = [address]
        for source in (source for source in sources if source.base not in seen):
            terms, records = source.terms + address.terms, source.records + address.records
            found += self._origins(BaseAndOffset(source.base, terms, address.offset, records), seen)
        return found

    def _key(self, base: str) -> str:
        """Pointers that are loaded from one array, or one field, have one shape."""
        if isinstance(memory := self._routine.op(base), Access):
            slot = self._addresses.of(memory.address)
            return f"*{self._key(slot.base)}+{slot.offset}"
        return base

    def pointee(self, base: str) -> Type:
        return self._element(self._key(base))

    def _element(self, key: str) -> Type:
        if key not in self._elements:
            declared = self._stated(key)
            has_parts = isinstance(declared, Record | Handle | ArrayOf) and key in self._uses
            self._elements[key] = (
                self._as_used(declared, key, 0) if declared and has_parts else self._inferred(key)
            )
        return self._elements[key]

    def _stated(self, key: str) -> Type | None:
        if key[0] != "*":
            return self._declared(key)
        owner, _, offset = key[1:].rpartition("+")
        holder = self._stated(owner)
        pointer = holder and part_at(holder, int(offset) % size_of(holder))[1]
        return pointer.target if isinstance(pointer, Pointer) else self._aliases.get(key)

    def _as_used(self, kind: Type, key: str, offset: int) -> Type:
        """With each pointer in it leading to what this function reaches through it."""
        if isinstance(kind, Record | Handle):
            parts = (
                replace(f, type=self._as_used(f.type, key, offset + f.offset)) for f in kind.fields
            )
            kind = replace(kind, fields=tuple(parts))
        if isinstance(kind, Pointer):
            slot = f"*{key}+{offset}"
            is_scalar = isinstance(kind.target, Int | Float) and slot not in self._uses
            return kind if is_scalar else replace(kind, target=self._element(slot))
        if isinstance(kind, ArrayOf):
            return replace(kind, element=self._as_used(kind.element, key, offset))
        return kind

    def _inferred(self, key: str) -> Type:
        uses = self._uses.get(key)
        if not uses:
            return BYTE
        records = [record for address, _ in uses for record in address.records]
        kind = max(records, key=size_of) if records else _fields(uses) or _commonest(uses)
        if isinstance(kind, Pointer) and key.count("*") < _DEEPEST_POINTER:
            kind = replace(kind, target=self._element(f"*{key}+0"))
        for stride in sorted({stride for address, _ in uses for _, stride in address.terms}):
            if stride > size_of(kind) and stride % size_of(kind) == 0:
                kind = ArrayOf(kind, Const(stride // size_of(kind), LONG))
        return kind

    def object(self, base: str, declared: Type) -> Type:
        """The type of a variable. Some compilers declare all as bytes or as nameless structs."""
        used, size = self.pointee(base), size_of(declared)
        stated = self._stated(base)
        if stated and isinstance(stated, Record | Handle | ArrayOf) and size % size_of(stated) == 0:
            kind, count = self._as_used(stated, base, 0), size // size_of(stated)
            # A variable that is a pointer could be given a closed form, which has no fields.
            return (
                kind
                if count == 1 and not isinstance(kind, Handle)
                else ArrayOf(kind, Const(count, LONG))
            )
        match declared:
            case Pointer():
                return used if isinstance(used, Pointer) else declared
            case ArrayOf(Pointer(), extent) if isinstance(used, Pointer):
                return ArrayOf(used, extent)
            case ArrayOf(element) if element == BYTE:
                pass
            case Record(name) if name.startswith("<{"):
                pass
            case _:
                return declared
        return (
            declared if size % size_of(used) else ArrayOf(used, Const(size // size_of(used), LONG))
        )


def _commonest(uses: list[tuple[BaseAndOffset, Type]]) -> Type:
    indexed = [kind for address, kind in uses if address.fixed_offset is None]
    return Counter(indexed or [kind for _, kind in uses]).most_common(1)[0][0]


def _fields(uses: list[tuple[BaseAndOffset, Type]]) -> Record | None:
    """A struct for a pointer through which several types are accessed, each at fixed offsets."""
    if len({kind for _, kind in uses}) == 1 or any(a.terms or a.offset < 0 for a, _ in uses):
        return None
    slots = sorted(dict.fromkeys((a.offset, kind) for a, kind in uses), key=lambda slot: slot[0])
    end = 0
    for offset, kind in slots:
        if offset < end:
            return None
        end = offset + size_of(kind)
    fields = tuple(Field(f"at{offset}", kind, offset) for offset, kind in slots)
    return Record(f"[{end} x i8]", end, fields)
