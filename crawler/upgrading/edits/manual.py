"""An edit that `--fix` leaves to the user."""

import msgspec


class ManualEdit(msgspec.Struct, frozen=True):
    """An include that mends a file, but that `--fix` cannot safely write there."""

    file: str
    include: str
    """The header, as in the finding's `fix`."""
    replaces: str | None
    reason: str

    @property
    def directive(self) -> str:
        """The line to write."""
        return f"#include <{self.include}>"
