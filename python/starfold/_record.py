"""Fitted things that are not estimators, but are saved like them."""

from starfold._state import Sizes, blaming, check_fields, declarations


class Record:
    """A dataclass of plain values, arrays, estimators and other records.

    `starfold.load` builds those that `starfold.workflows` exports, and no others.
    """

    def _check_state(self, sizes: Sizes) -> None:
        """Raise ValueError if fields that fit their annotations do not fit together."""


def check_record(record: Record) -> None:
    name, sizes = type(record).__name__, Sizes()
    check_fields(vars(record), declarations(type(record)), name, sizes)
    with blaming(name):
        record._check_state(sizes)
