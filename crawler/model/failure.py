"""What a result says of a resource that it lacks."""

import msgspec


class Failure(msgspec.Struct, frozen=True):
    """A resource that could not be had, named from its build's folder."""

    resource: str
    cause: str
