"""Files as people save and type them, and files that are wrong."""

from pathlib import Path

import pytest
from llvm_ir.compiling import CASES, COMMANDS, outermost_loops, read, to_ir

import polyloop
from polyloop.errors import InputError
from polyloop.languages.llvm.emit.splice import splice
from polyloop.languages.llvm.language import LANGUAGE
from polyloop.languages.llvm.read.reader import read_llvm
from polyloop.languages.llvm.text import check
from polyloop.languages.llvm.text.parse import parse_module

HEAD = """; Größe
%pair = type {
  i32, i32 }
@"odd name" = global %pair zeroinitializer ; stays
define void @other() { ; stays too
  ret void
}
"""
LOOP = """define i32 @count(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %more = icmp slt i32 %i, %n
  br i1 %more, label %body, label %done
body:
  %next = add nsw i32 %i, 1
  br label %loop
done:
  ret i32 %i
}
"""
SPELLINGS = {
    "plain": LOOP,
    "Windows": "\ufeff" + LOOP.replace("\n", "\r\n"),
    "one line": LOOP.replace("\n", " "),
    "no final newline": LOOP.strip(),
    "split instruction": LOOP.replace("nsw i32", "nsw\n i32").replace("], [", "],\n ["),
    "brace below": LOOP.replace(" {", "\n{"),
    "code after label": LOOP.replace(":\n", ": "),
    "needless quotes": LOOP.replace("%next = ", '%"next" = '),
    "odd names": LOOP.replace("%next", '%"a; %i, b"').replace("%i ", "%i\t"),
    "broken phi": LOOP.replace("phi ", "phi\n"),
    "block comments": LOOP.replace(", [", ", /* ; */ [").replace("body:", "body: /*\n}\n*/"),
    "old Mac": LOOP.replace("\n", " ; a note\r"),
    "escapes": LOOP.replace("%next = ", '%"\\6Eext" = '),
    "hexadecimal": LOOP.replace("%i, 1", "%i, u0x01").replace("i32 [", "i032 ["),
    "implicit names": LOOP.replace("entry:\n", "")
    .replace("%entry", "%1")
    .replace("(i32 %n)", "(i32)")
    .replace("%n\n", "%0\n"),
    "numbered type": "%0 = type { i8 }\n"
    + LOOP.replace("done:", "done:\n load volatile %0, ptr null"),
    "value named like a type": "%next = type { i8 }\n@g = global %next zeroinitializer\n" + LOOP,
}


def rotated(source):
    return polyloop.read("a.ll", source=source).optimize("rotate")


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_is_read_and_rewritten(spelling):
    program = read(SPELLINGS[spelling])
    [before], [after] = (
        LANGUAGE.graphs.natural_loops(program, None),
        rotated(program.source).program().natural_loops(),
    )
    assert (before.header, before.rotated, after.rotated) == ("loop", False, True)
    [loop] = outermost_loops(program.functions[0].body)
    assert b"add nsw i32" in splice(program, {loop: (loop,)})


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_the_rest_of_the_file_keeps_its_bytes(ending):
    head, tail = HEAD.replace("\n", ending).encode(), b"; Latin-1: \xe9"
    program = read_llvm(Path("a.ll"), source=head + LOOP.replace("\n", ending).encode() + tail)
    assert splice(program, {}) == program.source
    after = rotated(program.source).code
    assert after != program.source and after.startswith(head) and after.endswith(tail)
    assert after.count(b"\n") == after.count(ending.encode())


def test_statements_outside_functions_need_no_line_of_their_own():
    head = (
        'target\ndatalayout = "p:32:32" %t = type { i8 } @a\n= global %t undef @b = constant i8 1\n'
    )
    module = read(head + LOOP).module
    assert (module.data_layout, module.types) == ("p:32:32", {"%t": "{ i8 }"})
    assert {name: g.initializer for name, g in module.globals.items()} == {"@a": "undef", "@b": "1"}


@pytest.mark.parametrize("level", COMMANDS)
def test_what_a_compiler_wrote_is_edited_in_place(level):
    ir = to_ir((CASES / "assorted.c").read_text(), level)
    assert "\n".join(parse_module(ir.encode(), "a.ll").lines) == ir


def test_bitcode_is_read_and_written():
    bitcode = LANGUAGE.encoded((CASES / "exits.ll").read_bytes(), Path("exits.bc"))
    assert bitcode.startswith(b"BC")
    facts = LANGUAGE.graphs.natural_loops(read_llvm(Path("exits.bc"), source=bitcode), None)
    assert [loop.header for loop in facts] == ["outer", "inner"]
    with pytest.raises(InputError, match=r"^cut\.bc: error"):
        read_llvm(Path("cut.bc"), source=bitcode[:200])


def test_a_syntax_error_has_llvms_message_and_position():
    with pytest.raises(InputError, match=r"^input\.ll:9:11: error: expected instruction opcode"):
        read(LOOP.replace("add nsw", "plus"))


@pytest.mark.parametrize(
    "flags", ["", '!llvm.module.flags = !{!0}\n!0 = !{i32 2, !"Debug Info Version", i32 3}']
)
def test_a_verifier_error_has_its_line_even_where_llvm_aborts(flags):
    with pytest.raises(InputError, match=r"^input\.ll:12: .*does not dominate all uses"):
        read(LOOP.replace("ret i32 %i", "ret i32 %next") + flags)


def test_utf16_is_named():
    with pytest.raises(InputError, match="UTF-8"):
        read_llvm(Path("a.ll"), source=LOOP.encode("utf-16"))


def test_an_empty_file_has_no_functions():
    assert read("").functions == ()


def test_without_llvmlite_the_message_says_how_to_get_it(monkeypatch):
    monkeypatch.setattr(check, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"polyloop\[llvm\]"):
        read(LOOP)
