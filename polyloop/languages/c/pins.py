"""The macros with which a guard tests that another build means the same."""

BUILD_MACROS = {
    "POLYLOOP_IS": """#define POLYLOOP_QUOTE(code) #code
#define POLYLOOP_TEXT(code) POLYLOOP_QUOTE(code)
#define POLYLOOP_IS(code, text) (__builtin_strcmp(POLYLOOP_TEXT(code), text) == 0)""",
    # `sizeof` takes only the first operand of a bare `10 + 1`.
    "POLYLOOP_NUMBER": """#define POLYLOOP_NUMBER(x, type) (__builtin_constant_p(x) && \\
  __builtin_types_compatible_p(__typeof__(x), type) && sizeof +x == sizeof +(x))""",
}
"""The definitions that pins need: a macro expands to this text, or is a constant of this type."""
