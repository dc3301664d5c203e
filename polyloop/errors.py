"""The errors that reach users. Each carries a complete message."""


class PolyloopError(Exception):
    """The base of every error that polyloop raises on purpose."""


class InputError(PolyloopError):
    """Bad input or usage: a file that does not compile, an unknown loop, a broken model."""


class Refused(PolyloopError):
    """A transformation was not applied."""


class Unknown(Refused):
    """Neither legality nor illegality could be shown. This never permits a rewrite."""
