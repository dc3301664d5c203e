"""The words of C itself."""

TYPE_WORDS = frozenset("char short int long signed unsigned float double".split())  # noqa: SIM905
KEYWORDS = TYPE_WORDS | frozenset(
    """auto break case const continue default do else enum extern for goto if inline register
    restrict return sizeof static struct switch typedef typeof union void volatile while _Bool
    _Complex _Alignas _Alignof _Generic _Noreturn _Pragma _Static_assert""".split()  # noqa: SIM905
)
