import io

import pytest
from rich.console import Console

from tiebeam.progress import show_progress, task

HIDE_CURSOR, SHOW_CURSOR = "\x1b[?25l", "\x1b[?25h"


@pytest.fixture
def log():
    with show_progress(Console(file=(text := io.StringIO()), force_terminal=False)):
        yield text


@pytest.fixture
def screen():
    text = io.StringIO()
    with show_progress(Console(file=text, force_terminal=True, _environ={"TERM": "xterm"})):
        yield text


def test_the_library_is_silent_unless_asked(capsys):
    with task("Working", 2) as advance:
        advance()
    assert capsys.readouterr() == ("", "")


def test_progress_goes_to_standard_error_and_ends_with_its_block(capsys):
    with show_progress(), task("Shown"):
        pass
    with task("Hidden"):
        pass
    assert capsys.readouterr() == ("", "Shown...\n")


def test_a_log_gets_one_line_for_each_outermost_task(log):
    with task("Outer", 2) as advance, task("Inner"):
        advance(2)
    with task("Next"):
        pass
    assert log.getvalue() == "Outer...\nNext...\n"


def test_a_log_goes_on_after_a_failed_task(log):
    with pytest.raises(KeyError), task("Failing"):
        raise KeyError
    with task("Next"):
        pass
    assert log.getvalue() == "Failing...\nNext...\n"


@pytest.mark.parametrize("place", ["log", "screen"])
def test_names_are_not_read_as_markup(request, place):
    text = request.getfixturevalue(place)
    with task("[/bold] :smile:"):
        pass
    assert "[/bold] :smile:" in text.getvalue()


def test_nested_bars_share_one_display_and_show_the_share_done(screen):
    with task("Outer", 4) as advance:
        advance()
        advance(2)
        with task("Inner"):  # a new bar redraws the display
            pass
    assert all(part in screen.getvalue() for part in ("Outer", "75%", "Inner"))
    assert screen.getvalue().count(HIDE_CURSOR) == 1


def test_the_cursor_comes_back_after_an_interruption(screen):
    with pytest.raises(KeyboardInterrupt), task("Working", 2):
        raise KeyboardInterrupt
    assert screen.getvalue().rindex(SHOW_CURSOR) > screen.getvalue().rindex(HIDE_CURSOR)


def test_results_stay_on_standard_output_while_a_bar_shows(screen, capsys):
    with task("Working", 2):
        print("result")
    assert capsys.readouterr().out == "result\n"
