"""The one error family. Each message says where, what, and how to mend it."""

from os import PathLike, fspath
from typing import TYPE_CHECKING, Any, Literal, Self


class CrowdtallyError(Exception):
    """A fault that the user can mend. The command line prints it and exits with status 2.

    Args:
        problem: What is wrong, as a sentence.
        remedy: What to do about it, as a sentence.
        source: The file, or the name of the argument, that holds the fault.
        line: The line or row of `source`, counted from 1.
    """

    def __init__(
        self,
        problem: str,
        remedy: str = "",
        *,
        source: str | PathLike[str] | None = None,
        line: int | None = None,
    ) -> None:
        super().__init__(problem, remedy)
        self.problem = problem
        self.remedy = remedy
        self.source = None if source is None else fspath(source)
        self.line = line

    def __str__(self) -> str:
        return located(f"{self.problem} {self.remedy}".strip(), self.source, self.line)


class InputError(CrowdtallyError, ValueError):
    """A file, table or setting cannot be used as it is."""


class OutputError(CrowdtallyError):
    """A result could not be written. Earlier results are left whole."""


class NotFittedError(CrowdtallyError, AttributeError):
    """A model was used before it was fitted. As an AttributeError, it lets `hasattr` say no."""

    @classmethod
    def of(cls, model: object) -> Self:
        """The error for this unfitted model."""
        return cls(f"This {type(model).__name__} has not been fitted yet.", "Call `fit` first.")


RefusalCode = Literal[
    "unknown_token",
    "not_invited",
    "id_taken",
    "not_found",
    "wrong_stage",
    "already_answered",
    "lease_expired",
    "too_many_joins",
    "invalid",
]


class Refusal(CrowdtallyError):
    """A request that the protocol does not allow. `code` says why, for a program."""

    def __init__(
        self, code: RefusalCode, problem: str, remedy: str = "", *, retry_seconds: float = 0
    ) -> None:
        super().__init__(problem, remedy)
        self.code = code
        self.retry_seconds = retry_seconds


class Fittable:
    """A model whose results end in `_`. To ask for one before `fit` is a `NotFittedError`."""

    if not TYPE_CHECKING:  # mypy would let any misspelt attribute pass.

        def __getattr__(self, name: str) -> Any:
            fitted = any(attribute.endswith("_") for attribute in vars(self))
            if name.endswith("_") and not name.startswith("_") and not fitted:
                raise NotFittedError.of(self)
            return object.__getattribute__(self, name)


class CrowdtallyWarning(UserWarning):
    """The work went on, but the user should know something about it."""


def located(message: str, source: str | PathLike[str] | None, line: int | None = None) -> str:
    """Put the file and line, where known, in front of a message."""
    place = [] if source is None else [fspath(source)]
    if line is not None:
        place.append(f"line {line}")
    return f"{', '.join(place)}: {message}" if place else message
