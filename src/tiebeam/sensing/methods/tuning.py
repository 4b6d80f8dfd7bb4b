"""Searching for settings."""

from collections.abc import Callable, Mapping, Sequence

_WORTHWHILE = 0.999


def descend(
    error_of: Callable[[dict[str, float]], float],
    ladders: Mapping[str, Sequence[float]],
    start: Mapping[str, float],
) -> dict[str, float]:
    """Move one setting at a time along its ladder, while that lowers the error by 0.1% or more."""
    errors: dict[tuple[float, ...], float] = {}

    def cached(settings: dict[str, float]) -> float:
        if (key := tuple(settings.values())) not in errors:
            errors[key] = error_of(settings)
        return errors[key]

    best, previous = dict(start), None
    while best != previous:
        previous = best
        for name, ladder in ladders.items():
            for direction in (1, -1):
                while 0 <= (rung := ladder.index(best[name]) + direction) < len(ladder):
                    candidate = best | {name: ladder[rung]}
                    if not cached(candidate) < _WORTHWHILE * cached(best):
                        break
                    best = candidate
    return best
