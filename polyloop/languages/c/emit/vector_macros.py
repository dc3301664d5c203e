"""The macros in which C has vectors, for gcc and clang."""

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
                 aligned(sizeof(type)), may_alias))
#define POLYLOOP_PART(type, widest) \\
  __attribute__((vector_size(POLYLOOP_LANES(char) / (widest) * sizeof(type)), \\
                 aligned(sizeof(type)), may_alias))"""
# gcc converts between widths in one instruction only if it is given a list of the lanes.
_RESIZE = """#ifdef __clang__
#define POLYLOOP_RESIZE32(vector, x) __builtin_convertvector(x, vector)
#define POLYLOOP_RESIZE64(vector, x) __builtin_convertvector(x, vector)
#else
#define POLYLOOP_TWO(at) polyloop_old[at], polyloop_old[at + 1]
#define POLYLOOP_FOUR(at) POLYLOOP_TWO(at), POLYLOOP_TWO(at + 2)
#define POLYLOOP_EIGHT(at) POLYLOOP_FOUR(at), POLYLOOP_FOUR(at + 4)
#define POLYLOOP_LISTED(vector, x, lanes) __extension__({ \\
  const __auto_type polyloop_old = (x); \\
  (vector){lanes}; })
#if defined(__AVX512F__)
#define POLYLOOP_ALL32 POLYLOOP_EIGHT(0), POLYLOOP_EIGHT(8)
#define POLYLOOP_ALL64 POLYLOOP_EIGHT(0)
#elif defined(__AVX__)
#define POLYLOOP_ALL32 POLYLOOP_EIGHT(0)
#define POLYLOOP_ALL64 POLYLOOP_FOUR(0)
#else
#define POLYLOOP_ALL32 POLYLOOP_FOUR(0)
#define POLYLOOP_ALL64 POLYLOOP_TWO(0)
#endif
#define POLYLOOP_RESIZE32(vector, x) POLYLOOP_LISTED(vector, x, POLYLOOP_ALL32)
#define POLYLOOP_RESIZE64(vector, x) POLYLOOP_LISTED(vector, x, POLYLOOP_ALL64)
#endif"""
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
_EACH = """#define POLYLOOP_EACH(vector, value) __extension__({ \\
  vector polyloop_all = {0}; \\
  int polyloop_lane; \\
  for (polyloop_lane = 0; polyloop_lane < (int)(sizeof(vector) / sizeof polyloop_all[0]); \\
       polyloop_lane++) \\
    polyloop_all[polyloop_lane] = (value); \\
  polyloop_all; })"""
# From that loop, gcc would put the vector together in memory, which takes four times as long.
_GATHER = """#ifdef __clang__
#define POLYLOOP_GATHER32(vector, cell) POLYLOOP_EACH(vector, cell)
#define POLYLOOP_GATHER64(vector, cell) POLYLOOP_EACH(vector, cell)
#else
#define POLYLOOP_OF1(at, cell) ({ const int polyloop_lane = at; (cell); })
#define POLYLOOP_OF2(at, cell) POLYLOOP_OF1(at, cell), POLYLOOP_OF1(at + 1, cell)
#define POLYLOOP_OF4(at, cell) POLYLOOP_OF2(at, cell), POLYLOOP_OF2(at + 2, cell)
#define POLYLOOP_OF8(at, cell) POLYLOOP_OF4(at, cell), POLYLOOP_OF4(at + 4, cell)
#if defined(__AVX512F__)
#define POLYLOOP_GATHER32(vector, cell) \\
  (__extension__(vector){POLYLOOP_OF8(0, cell), POLYLOOP_OF8(8, cell)})
#define POLYLOOP_GATHER64(vector, cell) (__extension__(vector){POLYLOOP_OF8(0, cell)})
#elif defined(__AVX__)
#define POLYLOOP_GATHER32(vector, cell) (__extension__(vector){POLYLOOP_OF8(0, cell)})
#define POLYLOOP_GATHER64(vector, cell) (__extension__(vector){POLYLOOP_OF4(0, cell)})
#else
#define POLYLOOP_GATHER32(vector, cell) (__extension__(vector){POLYLOOP_OF4(0, cell)})
#define POLYLOOP_GATHER64(vector, cell) (__extension__(vector){POLYLOOP_OF2(0, cell)})
#endif
#endif"""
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


VECTOR_MACROS = {
    "POLYLOOP_LANES": (_LANES,),
    "POLYLOOP_LOAD": (_LOAD,),
    "POLYLOOP_STORE": (_STORE,),
    "POLYLOOP_SPLAT": (_SPLAT,),
    "POLYLOOP_ANY": (_ANY,),
    "POLYLOOP_BLEND": (_BLEND,),
    "POLYLOOP_WHOLE": (_WHOLE,),
    "POLYLOOP_EACH": (_EACH,),
    "POLYLOOP_GATHER32": (_EACH, _GATHER),
    "POLYLOOP_GATHER64": (_EACH, _GATHER),
    "POLYLOOP_RESIZE32": (_RESIZE,),
    "POLYLOOP_RESIZE64": (_RESIZE,),
    "POLYLOOP_FABS": (_MAGNITUDE,),
    "POLYLOOP_SQRT_OF": _root("sqrt", "pd"),
    "POLYLOOP_SQRTF_OF": _root("sqrtf", "ps"),
}
"""The definitions that a call of each needs."""
