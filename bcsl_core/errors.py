"""The errors that users are meant to see."""


class InputError(ValueError):
    """A file, table or setting cannot be used. The message names the cause and the remedy."""


class Cancelled(Exception):
    """The user stopped the work."""


def require(condition: object, message: str) -> None:
    """Raise an InputError unless the condition holds."""
    if not condition:
        raise InputError(message)


def require_choice(what: str, value: object, choices: tuple[str, ...]) -> None:
    require(value in choices, f"{what} must be one of {', '.join(choices)}, not {value!r}.")


def require_between(what: str, value: float, low: float, high: float) -> None:
    require(low <= value <= high, f"{what} must be between {low:,} and {high:,}, not {value}.")


def require_whole(what: str, value: int, low: int, high: int) -> None:
    require(hasattr(value, "__index__"), f"{what} must be a whole number, not {value!r}.")
    require_between(what, value, low, high)


def require_seed(seed: int) -> None:
    require_whole("The seed", seed, 0, 2**63 - 1)
