"""Random nests, written directly as IR, that draw on what IR can say and promise.

Every promise in them is true, so each program has one meaning at every optimisation level.
"""

import random
from dataclasses import dataclass

ROWS = "[16 x [16 x double]]"


@dataclass(frozen=True)
class Feature:
    """`code` computes `{out}` from `{x}`, and may use `{t}` as a prefix for its own values.

    `refusal` is the word that the remark must have, if the nest must be left alone.
    """

    code: str = "{out} = fadd double {x}, 1.0"
    entry: str = ""
    function: str = ""
    array: str = ""
    access: str = ""
    hint: str = ""
    refusal: str = ""


def _call(callee, after="", **more):
    return Feature(f"{{out}} = call {callee}(double {{x}}){after}", **more)


def _beside(instruction, **more):
    return Feature(f"{instruction}\n{Feature.code}", **more)


FEATURES = {
    "nnan": Feature(
        "{t}c = fcmp nnan ogt double {x}, 3.0\n{t}k = select i1 {t}c, i32 5, i32 %flag\n"
        "{out} = sitofp i32 {t}k to double",
        entry="%isnan = fcmp une double %nan, %nan\n%flag = zext i1 %isnan to i32",
    ),
    "ninf": Feature("{out} = fmul nnan ninf double {x}, 0.5"),
    "nsw-and-wrapping": Feature(
        "{t}a = mul i64 %I, 6148914691236517205\n{t}b = add nuw nsw i64 %J, 3\n"
        "{t}c = add i64 {t}a, {t}b\n{t}d = lshr i64 {t}c, 60\n{t}e = uitofp nneg i64 {t}d to double\n"
        "{out} = fadd double {x}, {t}e"
    ),
    "base-out-of-bounds": Feature(array="%far"),
    "low-alignment": Feature(array="%odd"),
    "alias": Feature(array="@alias"),
    "weak": Feature(array="@weak"),
    "common": Feature(array="@common"),
    "section": Feature(array="@placed"),
    "thread-local": Feature(array="@local"),
    "tbaa": Feature(access=", !tbaa !2"),
    "nontemporal": Feature(access=", !nontemporal !7"),
    "scopes": _beside(
        "call void @llvm.experimental.noalias.scope.decl(metadata !5)\n"
        "store i64 %J, ptr @last, !alias.scope !5",
        access=", !noalias !5",
    ),
    "mustprogress": Feature(function="mustprogress", hint='!{!"llvm.loop.mustprogress"}'),
    "pragma": Feature(hint='!{!"llvm.loop.unroll.count", i32 2}'),
    "denormals": Feature(function='"denormal-fp-math"="preserve-sign,preserve-sign"'),
    "libm": _call("double @cbrt"),
    "errno": Feature(
        "{t}p = call ptr @__errno_location()\nstore i32 0, ptr {t}p\n{t}a = fsub double {x}, 6.0\n"
        "{t}l = call double @log(double {t}a)\n{t}e = load i32, ptr {t}p\n"
        "{t}f = sitofp i32 {t}e to double\n{t}m = call double @llvm.maxnum.f64(double {t}l, double 0.0)\n"
        "{out} = fadd double {t}f, {t}m"
    ),
    "own-library-name": _call("double @tan"),
    "nobuiltin": _call("double @atan", " nobuiltin"),
    "calling-convention": _call("fastcc double @half"),
    "interposable": _call("double @replaceable"),
    "ifunc": _call("double @chosen"),
    "intrinsic": _call("double @llvm.floor.f64"),
    "byval": Feature(
        "store double {x}, ptr @cell\n{out} = call double @copied(ptr byval(double) @cell)"
    ),
    "volatile": _beside("store volatile i64 %J, ptr @last"),
    "atomic": _beside("{t}o = atomicrmw xor ptr @last, i64 %I seq_cst"),
    "address-space": _beside(
        "{t}p = addrspacecast ptr %A to ptr addrspace(1)\nstore double {x}, ptr addrspace(1) {t}p"
    ),
    "strictfp": Feature(function="strictfp", refusal="strictfp"),
    "dynamic-denormals": Feature(function='"denormal-fp-math"="dynamic"', refusal="dynamic"),
    "convergent": _call("fastcc double @half", " convergent", refusal="convergent"),
    "noduplicate": _call("fastcc double @half", " noduplicate", refusal="noduplicate"),
    "assembly": _beside('call void asm sideeffect "", ""()', refusal="inline assembly"),
    "unknown-intrinsic": _beside("call void @llvm.sideeffect()", refusal="llvm.sideeffect"),
    "unknown-attribute": Feature(function='"novel"="1"', refusal='"novel"'),
    "unknown-metadata": Feature(access=", !novel !7", refusal="!novel"),
    "unknown-loop-property": Feature(hint='!{!"llvm.loop.novel"}', refusal="llvm.loop.novel"),
}

_ARRAYS = ("first", "second", "weak", "common", "placed", "local")
_MODULE = f"""
@first = global {ROWS} zeroinitializer
@second = global {ROWS} zeroinitializer
@alias = alias {ROWS}, ptr @first
@weak = weak global {ROWS} zeroinitializer
@common = common global {ROWS} zeroinitializer
@placed = global {ROWS} zeroinitializer, section ".data.own"
@local = thread_local global {ROWS} zeroinitializer
@bytes = global [2064 x i8] zeroinitializer, align 16
@last = global i64 0
@cell = global double 0.0
@chosen = ifunc double (double), ptr @resolver
declare double @cbrt(double)
declare double @log(double)
declare double @atan(double)
define internal double @tan(double %x) noinline {{
  %old = load double, ptr @cell
  store double %x, ptr @cell
  ret double %old
}}
define internal fastcc double @half(double %x) {{
  %y = fmul double %x, 0.5
  ret double %y
}}
define weak double @replaceable(double %x) {{
  ret double %x
}}
define internal ptr @resolver() {{
  ret ptr @replaceable
}}
define double @copied(ptr byval(double) %p) memory(argmem: read) willreturn nounwind noinline {{
  %x = load double, ptr %p
  ret double %x
}}
!0 = !{{!"root"}}
!1 = !{{!"double", !0, i64 0}}
!2 = !{{!1, !1, i64 0}}
!3 = distinct !{{!3}}
!4 = distinct !{{!4, !3}}
!5 = !{{!4}}
!7 = !{{i32 1}}
"""

DRIVER = f"""
#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
extern double {", ".join(f"{name}[256]" for name in _ARRAYS[:-1])}, cell;
extern _Thread_local double local[256];
extern char bytes[2064];
extern long last;
typedef void Kernel(double *, double *, char *, char *, long, long, double);
extern Kernel *kernels[];
#define FAR ((char *)((unsigned long)second + 4096 * 128))
void ran(int k) {{ static char was[99]; if (!was[k]) fprintf(stderr, "%d ", k); was[k] = 1; }}
void numbers(double x, double y) {{ assert(!isnan(x) && !isnan(y)); }}
void aligned(char *p, long bytes) {{ assert((long)p % bytes == 0); }}
void inside(char *p) {{ assert((unsigned long)p - (unsigned long)FAR > 4096); }}
void exact_add(long a, long b) {{ assert(!__builtin_add_overflow(a, b, &a)); }}
void exact_sub(long a, long b) {{ assert(!__builtin_sub_overflow(a, b, &a)); }}
void exact_mul(long a, long b) {{ assert(!__builtin_mul_overflow(a, b, &a)); }}
int main(void) {{
  char *all[] = {{{", ".join(f"(char *){name}" for name in _ARRAYS)}, bytes + 4}};
  for (int k = 0; kernels[k]; k++)
    for (int run = 0; run < 8; run++) {{
      for (int t = 0; t < 7 * 256; t++)
        memcpy(all[t / 256] + t % 256 * 8, &(double){{t * 7 % 13}}, 8);
      cell = last = 0;
      long n = (long[]){{1, 2, 7, 12}}[run / 2];
      kernels[k](first, run % 2 ? first + 17 : second, FAR, bytes + 4, n, 14 - n, NAN);
      unsigned long sum = last + (long)cell, word;
      for (int t = 0; t < 7 * 256; t++)
        memcpy(&word, all[t / 256] + t % 256 * 8, 8), sum = (sum ^ word ^ word >> 32) * 1000003;
      printf("%d %d %lx\\n", k, run, sum);
    }}
}}
"""


def _access(rng, features, name):
    """Code that puts an address into `name`, and the end of a load or store there."""
    array = rng.choice(["%A", "%B", *(f.array for f in features if f.array for _ in range(3))])
    row, column = rng.choice([("%I", "%J"), ("%J", "%I"), ("%J", "%I")])
    shift = rng.choice([0, 0, 1]) - 4096 * (array == "%far")
    inbounds = "" if array == "%far" else rng.choice(["", "inbounds", "inbounds nuw"])
    code = f"{name}.row = add nsw i64 {row}, {shift}\n"
    if rng.random() < 0.5:
        code += f"{name} = getelementptr {inbounds} [16 x double], ptr {array}, i64 {name}.row, i64 {column}"
    else:
        code += f"{name}.start = shl nsw i64 {name}.row, 4\n{name}.flat = add nsw i64 {name}.start, {column}\n"
        code += f"{name} = getelementptr {inbounds} double, ptr {array}, i64 {name}.flat"
    return (
        code,
        f"ptr {name}, align {4 if array == '%odd' else 8}{''.join(f.access for f in features)}",
    )


def _kernel(rng, number, features):
    (source, loaded), (target, stored) = (_access(rng, features, name) for name in ("%from", "%to"))
    body = [source, f"%x0 = load double, {loaded}"]
    for at, feature in enumerate(features):
        body.append(feature.code.format(x=f"%x{at}", out=f"%x{at + 1}", t=f"%t{at}."))
    body += [target, f"store double %x{len(features)}, {stored}"]
    node = 100 + 10 * number
    hints = [f"!{node + 1 + at} = {f.hint}" for at, f in enumerate(features) if f.hint]
    listed = "".join(f", {hint.split()[0]}" for hint in hints)
    test, end = (
        "br label %body",
        "%more = icmp slt i64 %J.next, %m\nbr i1 %more, label %inner, label %latch",
    )
    if rng.random() < 0.5:
        test, end = (
            "%more = icmp slt i64 %J, %m\nbr i1 %more, label %body, label %latch",
            "br label %inner",
        )
    lines = [
        f"define void @k{number}(ptr %A, ptr %B, ptr %far, ptr %odd, i64 %n, i64 %m, double %nan)"
        f" {' '.join(f.function for f in features)} {{",
        "entry:", *(f.entry for f in features), "br label %outer",
        "outer:", "%I = phi i64 [ 0, %entry ], [ %I.next, %latch ]", "br label %inner",
        "inner:", "%J = phi i64 [ 0, %outer ], [ %J.next, %body ]", test,
        "body:", *body, "%J.next = add nuw nsw i64 %J, 1", f"{end}, !llvm.loop !{node}",
        "latch:", "%I.next = add nsw i64 %I, 1", "%again = icmp slt i64 %I.next, %n",
        "br i1 %again, label %outer, label %done",
        "done:", "ret void", "}",
        f"!{node} = distinct !{{!{node}{listed}}}", *hints,
    ]  # fmt: skip
    text = "\n".join(lines).replace("%I", f"%i{number}").replace("%J", f"%j{number}")
    return text.replace("!5", f"!{node + 9}") + f"\n!{node + 9} = !{{!4}}"


def random_module(seed, kernels):
    """The module, and the names of the features in each kernel, `k0` and so on.

    The first feature of each goes round the list, so that a few seeds in a row draw them all.
    """
    rng, names = random.Random(seed), list(FEATURES)
    # `errno` would change the whole module, and `denormals` would override another mode.
    accepted = [n for n in names if not FEATURES[n].refusal and n not in ("errno", "denormals")]
    drawn = [
        list(dict.fromkeys([names[at % len(names)], *rng.sample(accepted, rng.randint(0, 2))]))
        for at in range(seed * kernels, (seed + 1) * kernels)
    ]
    parts = [_kernel(rng, at, [FEATURES[name] for name in own]) for at, own in enumerate(drawn)]
    table = "".join(f"ptr @k{at}, " for at in range(kernels))
    parts.append(f"@kernels = global [{kernels + 1} x ptr] [{table}ptr null]")
    if any("errno" in own for own in drawn):
        parts.append("declare ptr @__errno_location() memory(none) willreturn nounwind")
    return "\n".join([_MODULE, *parts, ""]), drawn
