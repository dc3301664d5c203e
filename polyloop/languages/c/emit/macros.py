"""The macros that generated code uses. Each nest defines those that it needs."""

from polyloop.tree.program import ADD_SPAN, ALWAYS, APART, PAYS, SPAN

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

# No function can be defined inside a nest, which rules out qsort. This is Shell's sort, and a sweep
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

# The build chooses the width, so the code suits whatever it is compiled for.
_LANES = """#if defined(__AVX512F__)
#define POLYLOOP_LANES(type) (64 / (int)sizeof(type))
#elif defined(__AVX__)
#define POLYLOOP_LANES(type) (32 / (int)sizeof(type))
#else
#define POLYLOOP_LANES(type) (16 / (int)sizeof(type))
#endif
#define POLYLOOP_VECTOR(type) \\
  __attribute__((vector_size(POLYLOOP_LANES(type) * sizeof(type)), \\
                 aligned(sizeof(type)), may_alias))"""
_LOAD = "#define POLYLOOP_LOAD(vector, cell) (*(const vector *)&(cell))"
_STORE = "#define POLYLOOP_STORE(vector, cell) (*(vector *)&(cell))"
_SPLAT = """#define POLYLOOP_SPLAT(vector, value) \\
  (__extension__((__typeof__(((vector){0})[0]))(value) - (vector){0}))"""
_BLEND = """#define POLYLOOP_BLEND(vector, mask, a, b) __extension__({ \\
  const __auto_type polyloop_mask = (mask); \\
  (vector)(((__typeof__(polyloop_mask))(a) & polyloop_mask) | \\
           ((__typeof__(polyloop_mask))(b) & ~polyloop_mask)); })"""
# clang would store only the lanes that change, which some processors take ten times as long for.
_WHOLE = """#if defined(__clang__) && defined(__AVX__)
#define POLYLOOP_WHOLE(value) __extension__({ \\
  __auto_type polyloop_whole = (value); \\
  __asm__("" : "+v"(polyloop_whole)); \\
  polyloop_whole; })
#else
#define POLYLOOP_WHOLE(value) (value)
#endif"""
# With leave to reorder sums, clang has a better way to vectors, which this would bar.
_ALONE = """#if defined(__clang__) && defined(__AVX512F__) && !defined(__FAST_MATH__)
#define POLYLOOP_ALONE(cell) (*(volatile __typeof__(cell) *)&(cell))
#else
#define POLYLOOP_ALONE(cell) (cell)
#endif"""
_EACH = """#define POLYLOOP_EACH(vector, value) __extension__({ \\
  vector polyloop_all = {0}; \\
  int polyloop_lane; \\
  for (polyloop_lane = 0; polyloop_lane < POLYLOOP_LANES(polyloop_all[0]); polyloop_lane++) \\
    polyloop_all[polyloop_lane] = (value); \\
  polyloop_all; })"""
_ANY = """#if defined(__AVX512F__) && !defined(__clang__)
#define POLYLOOP_SOME(m) __builtin_ia32_ptestmd512( \\
  (int __attribute__((vector_size(64))))(m), (int __attribute__((vector_size(64))))(m), -1)
#elif defined(__AVX512F__)
#define POLYLOOP_SOME(m) __builtin_reduce_or(m)
#elif defined(__AVX__)
#define POLYLOOP_SOME(m) __builtin_ia32_movmskps256((float __attribute__((vector_size(32))))(m))
#else
#define POLYLOOP_SOME(m) (((long __attribute__((vector_size(16))))(m))[0] | \\
                          ((long __attribute__((vector_size(16))))(m))[1])
#endif
#define POLYLOOP_ANY(mask) __extension__({ \\
  const __auto_type polyloop_mask = (mask); \\
  POLYLOOP_SOME(polyloop_mask); })"""
_ERRNO = """#ifdef errno
#define POLYLOOP_ERRNO() (&errno)
#elif defined(__linux__)
#define POLYLOOP_ERRNO() \\
  (__extension__({ extern int *__errno_location(void); __errno_location(); }))
#else
#define POLYLOOP_ERRNO() (__extension__({ extern int *__error(void); __error(); }))
#endif"""
_FAILED = """#ifdef __NO_MATH_ERRNO__
#define POLYLOOP_FAILED(x) 0
#else
#define POLYLOOP_FAILED(x) __builtin_expect(POLYLOOP_ANY((x) != (x)) != 0, 0)
#endif"""
_MAGNITUDE = """#define POLYLOOP_FABS(vector, x) \\
  ((vector)((__typeof__((x) < (x)))(x) & ~(__typeof__((x) < (x)))-__extension__(vector){0}))"""


def _root(name: str, kind: str) -> tuple[str, ...]:
    """Compilers take no vector of roots by themselves, since each could set `errno`.

    Only a root that is no number can have done so, and then the library takes them all again.
    """
    fast, call = f"#define POLYLOOP_{name.upper()}_ALL(vector, x)", f"__builtin_ia32_sqrt{kind}"
    each = f"POLYLOOP_EACH(vector, __builtin_{name}(polyloop_square[polyloop_lane]))"
    return _EACH, _ANY, _FAILED, f"""#if defined(__clang__) && __clang_major__ >= 18
{fast} __builtin_elementwise_sqrt(x)
#elif !defined(__clang__) && defined(__AVX512F__)
{fast} {call}512_mask(x, __extension__(vector){{0}}, -1, 4)
#elif !defined(__clang__) && defined(__AVX__)
{fast} {call}256(x)
#else
{fast} {each}
#endif
#define POLYLOOP_{name.upper()}_OF(vector, x) __extension__({{ \\
  const vector polyloop_square = (x); \\
  vector polyloop_root = POLYLOOP_{name.upper()}_ALL(vector, polyloop_square); \\
  if (POLYLOOP_FAILED(polyloop_root)) polyloop_root = {each}; \\
  polyloop_root; }})"""  # fmt: skip


NEEDED = {
    APART: (SPANS,),
    PAYS: (WORTHWHILE,),
    "POLYLOOP_ERRNO": (_ERRNO,),
    "POLYLOOP_LANES": (_LANES,),
    "POLYLOOP_LOAD": (_LOAD,),
    "POLYLOOP_STORE": (_STORE,),
    "POLYLOOP_SPLAT": (_SPLAT,),
    "POLYLOOP_ANY": (_ANY,),
    "POLYLOOP_BLEND": (_BLEND,),
    "POLYLOOP_WHOLE": (_WHOLE,),
    "POLYLOOP_ALONE": (_ALONE,),
    "POLYLOOP_EACH": (_EACH,),
    "POLYLOOP_FABS": (_MAGNITUDE,),
    "POLYLOOP_SQRT_OF": _root("sqrt", "pd"),
    "POLYLOOP_SQRTF_OF": _root("sqrtf", "ps"),
}
"""The definitions that a call of each needs."""
