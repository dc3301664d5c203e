"""Valid IR that is very large or very deep in one respect each."""


def _loop(body, before="", name="f"):
    return f"""
define void @{name}(ptr %p, i64 %n) {{
entry:
{before}
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %at = getelementptr i64, ptr %p, i64 %i
  %v0 = load i64, ptr %at
{body}
  br label %latch
latch:
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}}
"""


def long_sum(count):
    steps = (f"  %v{k + 1} = add i64 %v{k}, %i" for k in range(count))
    return _loop("\n".join([*steps, f"  store i64 %v{count}, ptr %at"]))


def long_address(count):
    steps = (f"  %a{k + 1} = getelementptr i64, ptr %a{k}, i64 %i" for k in range(count))
    first = "  %a0 = getelementptr i64, ptr %p, i64 1"
    return _loop("\n".join([first, *steps, f"  store i64 %v0, ptr %a{count}"]))


def many_arms(count):
    arms = (
        f"  %c{k} = icmp eq i64 %v0, {k}\n  br i1 %c{k}, label %then{k}, label %else{k}\n"
        f"then{k}:\n  store i64 {k + 1}, ptr %at\n  br label %latch\nelse{k}:"
        for k in range(count)
    )
    return _loop("\n".join(arms))


def wide_switch(count):
    table = "".join(f"    i64 {k}, label %then\n" for k in range(count))
    store = "then:\n  store i64 1, ptr %at\n  br label %else\nelse:"
    return _loop(f"  switch i64 %v0, label %else [\n{table}  ]\n{store}")


def deep_loops(count):
    heads = (f"  br label %head{k}\nhead{k}:" for k in range(count))
    tails = (
        f"  %x{k} = load volatile i1, ptr %p\n"
        f"  br i1 %x{k}, label %head{k}, label %tail{k}\ntail{k}:"
        for k in reversed(range(count))
    )
    return _loop("\n".join([*heads, *tails]))


def many_loops(count):
    loops = (
        f"  br label %head{k}\nhead{k}:\n  %x{k} = load volatile i1, ptr %p\n"
        f"  br i1 %x{k}, label %head{k}, label %head{k + 1}\nunused{k}:"
        for k in range(count)
    )
    return _loop("\n".join([*loops, f"  br label %head{count}\nhead{count}:"]))


def deep_type(count):
    kind = "[1 x " * count + "i64" + "]" * count
    return _loop(f"  %a = getelementptr {kind}, ptr %p, i64 %i\n  store i64 %v0, ptr %a")


def deep_named_type(count):
    types = "".join(f"%t{k + 1} = type {{ %t{k} }}\n" for k in range(count))
    body = f"  %a = getelementptr %t{count}, ptr %p, i64 %i\n  store i64 %v0, ptr %a"
    return f"%t0 = type {{ i64 }}\n{types}{_loop(body)}"


def deep_constant(count):
    address = "getelementptr (i64, ptr " * count + "@g" + ", i64 ptrtoint (ptr @g to i64))" * count
    return "@g = global i64 0\n" + _loop(f"  store i64 %v0, ptr {address}")


def deep_calls(count):
    functions = "".join(
        f"define i64 @g{k}(i64 %x) {{\n  %y = call i64 @g{k + 1}(i64 %x)\n  ret i64 %y\n}}\n"
        for k in range(count)
    )
    body = "  %v = call i64 @g0(i64 %v0)\n  store i64 %v, ptr %at"
    return f"{functions}define i64 @g{count}(i64 %x) {{\n  ret i64 %x\n}}\n{_loop(body)}"


SMALL = _loop("  store i64 %i, ptr %at", name="small")
