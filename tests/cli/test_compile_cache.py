import os
import subprocess
import sys

import platformdirs
import pytest

from tiebeam.cli.compile_cache import enable_compile_cache

FOLDER = "JAX_COMPILATION_CACHE_DIR"
posix = pytest.mark.skipif(os.name != "posix", reason="tests POSIX owners and rights")


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """Where the cache would go, with an environment that is thrown away after the test."""
    clean = {name: value for name, value in os.environ.items() if "_CACHE_" not in name}
    monkeypatch.setattr(os, "environ", clean)
    monkeypatch.setattr(platformdirs, "user_cache_path", lambda name: tmp_path / name)
    return tmp_path / "tiebeam" / "compiled"


@posix
def test_the_cache_is_private_and_bounded(folder):
    enable_compile_cache()
    assert os.environ[FOLDER] == str(folder)
    assert folder.stat().st_mode & 0o777 == 0o700
    assert 0 < int(os.environ["JAX_COMPILATION_CACHE_MAX_SIZE"]) <= 2**30


def test_the_users_own_folder_wins(folder):
    os.environ[FOLDER] = "mine"
    enable_compile_cache()
    assert os.environ[FOLDER] == "mine"
    assert not folder.exists()


def test_the_users_own_size_limit_wins(folder):
    os.environ["JAX_COMPILATION_CACHE_MAX_SIZE"] = "1000"
    enable_compile_cache()
    assert os.environ["JAX_COMPILATION_CACHE_MAX_SIZE"] == "1000"


@posix
@pytest.mark.parametrize("mode", [0o770, 0o707])
def test_a_folder_that_others_can_write_is_not_used(folder, mode):
    folder.mkdir(parents=True)
    folder.chmod(mode)
    enable_compile_cache()
    assert FOLDER not in os.environ


@posix
def test_another_users_folder_is_not_used(folder, monkeypatch, tmp_path):
    monkeypatch.setattr(os, "getuid", lambda: tmp_path.stat().st_uid + 1)
    enable_compile_cache()
    assert FOLDER not in os.environ


@posix
def test_a_link_is_not_followed(folder, tmp_path):
    (tmp_path / "elsewhere").mkdir(mode=0o700)
    folder.parent.mkdir()
    folder.symlink_to(tmp_path / "elsewhere")
    enable_compile_cache()
    assert FOLDER not in os.environ


def test_a_folder_that_cannot_be_made_costs_only_the_cache(folder):
    folder.parent.touch()
    enable_compile_cache()
    assert FOLDER not in os.environ


def test_a_second_process_finds_what_the_first_compiled(folder):
    script = (
        "import jax, numpy; events = []\n"
        "jax.monitoring.register_event_listener(lambda event, **_: events.append(event))\n"
        "jax.jit(lambda x: x + 1)(numpy.ones(3))\n"
        "print(*(event.rpartition('/')[2] for event in events))"
    )
    enable_compile_cache()
    first, second = (
        subprocess.check_output([sys.executable, "-c", script], env=os.environ, text=True).split()
        for _ in range(2)
    )
    assert "cache_hits" not in first
    assert "cache_hits" in second
    assert "cache_misses" not in second


@pytest.mark.parametrize("spoil", ["cut short", "no time stamp"])
def test_an_entry_that_a_full_disk_spoilt_heals_in_silence(folder, tmp_path, spoil):
    script = (
        "import sys; from tiebeam.cli.main import app, run\n"
        "from tiebeam.cli.compile_cache import enable_compile_cache\n"
        "@app.command\n"
        "def add(size: int):\n"
        "    enable_compile_cache(); import jax, numpy\n"
        "    jax.monitoring.register_event_listener(lambda event, **_: print(event))\n"
        "    jax.jit(lambda x: x + 1)(numpy.ones(size))\n"
        "import platformdirs, pathlib\n"
        f"platformdirs.user_cache_path = lambda name: pathlib.Path({str(tmp_path)!r}, name)\n"
        "run(['add', sys.argv[1]])"
    )

    def run(size):
        command = [sys.executable, "-c", script, str(size)]
        done = subprocess.run(command, env=os.environ, capture_output=True, text=True, check=True)
        assert "warning" not in done.stderr.lower()
        return "cache_hits" in done.stdout

    run(3)
    if spoil == "cut short":
        (entry,) = folder.glob("*-cache")
        entry.write_bytes(entry.read_bytes()[:100])
        assert [run(3), run(3)] == [False, True]
    else:
        next(folder.glob("*-atime")).unlink()
        assert [run(4), run(4), run(4)] == [False, False, True]
