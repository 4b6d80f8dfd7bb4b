"""Following several records through their windows at once, wherever the workers are."""

from collections.abc import Iterable

from tiebeam.errors import DataError
from tiebeam.parallel import run_tasks
from tiebeam.sensing.in_time.course import Course, Followed


def follow_ahead(courses: Iterable[Course]) -> None:
    """Make each record's pass over its samples now, which it would otherwise make when asked."""
    waiting = [c for c in courses if c.can_follow and "followed" not in vars(c)]
    if len(waiting) < 2:
        return
    for course, found in zip(
        waiting, run_tasks(_follow, waiting, "Following records"), strict=True
    ):
        if found is not None:
            vars(course)["followed"] = found  # where the cached property keeps it


def _follow(course: Course) -> Followed | None:
    try:
        return course.followed
    except DataError:
        # A cluster's worker may not see the file. The caller then reads it, or meets the error.
        return None
