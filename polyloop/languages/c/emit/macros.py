"""The macros that generated code uses. A file defines those that it needs, once."""

from polyloop.languages.c.emit.vector_macros import VECTOR_MACROS
from polyloop.tree.program import ADD_SPAN, ALWAYS, APART, LIKELY, PAYS, SPAN
from polyloop.tree.slices import TEAM_SIZE

QUOTING = """#define POLYLOOP_QUOTE(code) #code
#define POLYLOOP_TEXT(code) POLYLOOP_QUOTE(code)"""
IS = "POLYLOOP_IS"

PINNING = {
    IS: f"""{QUOTING}
#define {IS}(code, text) (__builtin_strcmp(POLYLOOP_TEXT(code), text) == 0)""",
    # Pointers are compared, since the qualifiers of the types themselves would be ignored.
    "POLYLOOP_TYPE": """#define POLYLOOP_TYPE(x, type) \\
  __builtin_types_compatible_p(__typeof__(x) *, __typeof__(type) *)""",
    # `sizeof` takes only the first operand of a bare `10 + 1`.
    "POLYLOOP_NUMBER": """#define POLYLOOP_NUMBER(x, type) (__builtin_constant_p(x) && \\
  __builtin_types_compatible_p(__typeof__(x), type) && sizeof +x == sizeof +(x))""",
}
"""What pins test: code expands to this text, a place has this type, or a name is a constant."""

CELLS = "POLYLOOP_CELLS"
# A kernel's parameters have no qualifiers, and a build that its pins turn away must still compile.
_CELLS = f"#define {CELLS}(pointer) ((void *)(__UINTPTR_TYPE__)(pointer))"
KERNEL_HEAD = (
    "#define POLYLOOP_KERNEL __extension__ static __attribute__((__noinline__, __unused__))"
)

# gcc 12.2 at -O2 turns several copies in one loop into calls of memcpy in the wrong order. Before
# gcc 12, this attribute would reset the function's other flags.
AS_LOOPS = """#if defined(__GNUC__) && __GNUC__ >= 12 && !defined(__clang__)
#define POLYLOOP_AS_LOOPS __attribute__((__optimize__("no-tree-loop-distribute-patterns")))
#else
#define POLYLOOP_AS_LOOPS
#endif"""

EXTREMA = {
    "min": "#define POLYLOOP_MIN(a, b) ((a) < (b) ? (a) : (b))",
    "max": "#define POLYLOOP_MAX(a, b) ((a) > (b) ? (a) : (b))",
}

# clang's counterpart also demands vector code, and warns where no pragma in the nest can stop it.
# Unlike clang, gcc runs one vector in each turn unless it is told otherwise.
INDEPENDENT = """#if defined(__GNUC__) && __GNUC__ >= 8 && !defined(__clang__)
#define POLYLOOP_INDEPENDENT _Pragma("GCC ivdep") _Pragma("GCC unroll 2")
#else
#define POLYLOOP_INDEPENDENT
#endif"""

WORTHWHILE = f"""#ifdef {ALWAYS}
#define {PAYS}(test) 1
#else
#define {PAYS}(test) (test)
#endif"""

# An `inline` function can call none that is `static`, which rules out qsort.
# This is Shell's sort, and a sweep
# that keeps the end of all spans so far and that of the written ones. `$` keeps the names unique.
SPANS = rf"""#define {SPAN.name} struct {{ unsigned long $at, $bytes, $written; }}
#define {ADD_SPAN}(s, n, at, bytes, written) \
  ((s)[n].$at = (at), (s)[n].$bytes = (bytes), (s)[(n)++].$written = (written))
#define {APART}(s, n) __extension__({{ \
  unsigned long $gap = (n), $i, $j, $ends[2] = {{0, 0}}; \
  while ($gap > 1) \
    for ($i = $gap = $gap / 3 + 1; $i < (n); $i++) {{ \
      __auto_type $span = (s)[$i]; \
      for ($j = $i; $j >= $gap; $j -= $gap) {{ \
        if ((s)[$j - $gap].$at <= $span.$at) break; \
        (s)[$j] = (s)[$j - $gap]; \
      }} \
      (s)[$j] = $span; \
    }} \
  for ($i = 0; $i < (n); $i++) {{ \
    unsigned long $start = (s)[$i].$at; \
    unsigned long $end = $start + (s)[$i].$bytes; \
    unsigned long $written = (s)[$i].$written; \
    if ($end < $start || $start < $ends[!$written]) break; \
    for ($j = 0; $j <= $written; $j++) \
      if ($end > $ends[$j]) $ends[$j] = $end; \
  }} \
  $i == (n); }})""".replace("$", "polyloop_")

# With leave to reorder sums, clang has a better way to vectors, which this would bar.
_ALONE = """#if defined(__clang__) && defined(__AVX512F__) && !defined(__FAST_MATH__)
#define POLYLOOP_ALONE(cell) (*(volatile __typeof__(cell) *)&(cell))
#else
#define POLYLOOP_ALONE(cell) (cell)
#endif"""
_SCALAR = """#if defined(__GNUC__) && !defined(__clang__) && defined(__SSE2_MATH__) && \\
  !defined(__FAST_MATH__)
#define POLYLOOP_SCALAR(sum) (__extension__({ __typeof__(sum) polyloop_sum = (sum); \\
  __asm__("" : "+x"(polyloop_sum)); polyloop_sum; }))
#else
#define POLYLOOP_SCALAR(sum) (sum)
#endif"""
_ERRNO = """#ifdef errno
#define POLYLOOP_ERRNO() (&errno)
#elif defined(__linux__)
#define POLYLOOP_ERRNO() \\
  (__extension__({ extern int *__errno_location(void); __errno_location(); }))
#else
#define POLYLOOP_ERRNO() (__extension__({ extern int *__error(void); __error(); }))
#endif"""
_TEAM = f"""#ifndef _OPENMP
#define {TEAM_SIZE}() 1
#elif defined(__clang__)
#define {TEAM_SIZE}() \\
  (__extension__({{ extern int omp_get_num_threads(void); omp_get_num_threads(); }}))
#else
#define {TEAM_SIZE}() __builtin_omp_get_num_threads()
#endif"""

NEEDED = {
    TEAM_SIZE: (_TEAM,),
    APART: (SPANS,),
    PAYS: (WORTHWHILE,),
    LIKELY: (f"#define {LIKELY}(test) (int)__builtin_expect(test, 1)",),
    CELLS: (_CELLS,),
    "POLYLOOP_ERRNO": (_ERRNO,),
    "POLYLOOP_ALONE": (_ALONE,),
    "POLYLOOP_SCALAR": (_SCALAR,),
    **VECTOR_MACROS,
}
"""The definitions that a call of each needs."""
