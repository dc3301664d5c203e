"""The macros that generated code uses. Each nest defines those that it needs."""

from polyloop.tree.program import ADD_SPAN, APART, SPAN

EXTREMA = {
    "min": "#define POLYLOOP_MIN(a, b) ((a) < (b) ? (a) : (b))",
    "max": "#define POLYLOOP_MAX(a, b) ((a) > (b) ? (a) : (b))",
}

# clang's counterpart also demands vector code, and warns where no pragma in the nest can stop it.
INDEPENDENT = """#if defined(__GNUC__) && !defined(__clang__)
#define POLYLOOP_INDEPENDENT _Pragma("GCC ivdep")
#else
#define POLYLOOP_INDEPENDENT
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
