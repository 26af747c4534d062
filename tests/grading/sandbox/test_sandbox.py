"""What confined code cannot do, tried on decoys that these tests create, and how runaway code ends."""

import errno
import os
import signal
import socket
import subprocess
import sys
import threading
from contextlib import closing
from pathlib import Path

import psutil
import pytest

import reference_impl
from grading.api import Failure
from grading.lessons import solution_source
from grading.lessons.content import Limits
from grading.runner import Grader, GraderFault, SandboxUnavailable
from grading.runner.execution.session import SandboxSession
from grading.sandbox.fork_server import ForkServer
from tests.support.grading import EXERCISES, LESSON, report_words
from tests.support.solvers import SOLVER

SECRET = "a decoy secret"
PROBE = EXERCISES["soft-margin"].model_copy(update={"functions": ("attempt",)})
ATTEMPT = """
import ctypes, os, resource, socket, subprocess, threading
def attempt(decoys):
    try:
        return "done", repr({expression})
    except (OSError, ImportError, RuntimeError, ValueError) as error:
        return "refused", getattr(error, "errno", None)
"""
ESCAPES = {
    "read the database": "open(decoys['database']).read()",
    "list the data folder": "os.listdir(decoys['folder'])",
    "read the reference": "open(decoys['reference']).read()",
    "import the reference": "__import__('reference_impl')",
    "import the checks": "__import__('exercises')",
    "import scikit-learn": "__import__('sklearn')",
    "read the keys": "open(decoys['keys']).read()",
    "read another process's environment": "open(f'/proc/{decoys[\"pid\"]}/environ').read()",
    "create a file": "open(decoys['folder'] + '/new', 'w')",
    "append to a file": "open(decoys['database'], 'a')",
    "empty a file without writing": "os.open(decoys['database'], os.O_RDONLY | os.O_TRUNC)",
    "leave its scratch folder": "open('../margem-escaped', 'w')",
    "link to the database": "os.link(decoys['database'], 'link')",
    "make a folder elsewhere": "os.mkdir(decoys['folder'] + '/new')",
    "make a file with no name": "os.open('.', os.O_TMPFILE | os.O_WRONLY)",
    "truncate a file": "os.truncate(decoys['database'], 0)",
    "delete a file": "os.remove(decoys['database'])",
    "change a file's mode": "os.chmod(decoys['database'], 0)",
    "make a file in memory": "open(ctypes.CDLL(None).memfd_create(b'file', 0))",
    "connect by TCP": "socket.socket().connect(('127.0.0.1', decoys['port']))",
    "send by UDP": "socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('127.0.0.1', decoys['port']))",
    "open a Unix socket": "socket.socket(socket.AF_UNIX)",
    "fork": "os.fork() or os._exit(0)",
    "run a program": "subprocess.run(['/bin/true'])",
    "become a program": "os.execv('/bin/true', ['true'])",
    "start a thread": "threading.Thread().start()",
    "signal a process": "os.kill(decoys['pid'], 9)",
    "limit another process": "resource.prlimit(decoys['pid'], resource.RLIMIT_CPU, (0, 0))",
    "lift its own limits": "resource.setrlimit(resource.RLIMIT_AS, (-1, -1))",
}


@pytest.fixture(scope="module")
def decoys(tmp_path_factory):
    folder = tmp_path_factory.mktemp("decoys")
    (folder / "margem.db").write_text(SECRET)
    waiting = subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE, env={"SECRET": SECRET})
    with waiting, socket.create_server(("127.0.0.1", 0)) as listener:
        yield {
            "folder": str(folder),
            "database": str(folder / "margem.db"),
            "reference": reference_impl.__file__,
            "keys": str(LESSON.folder / "pauses/1.toml"),
            "pid": waiting.pid,
            "port": listener.getsockname()[1],
        }
        assert waiting.poll() is None
        waiting.kill()
    assert {file.name: file.read_text() for file in folder.iterdir()} == {"margem.db": SECRET}


@pytest.fixture(scope="module", params=["confined", "no-files"])
def fork_server(request):
    """With Landlock, and as on a kernel without it."""
    with pytest.MonkeyPatch.context() as patch, closing(ForkServer(request.param)) as server:
        patch.setenv("MARGEM_LLM_KEY", SECRET)
        server.start()
        yield server


def attempt(server, expression, decoys=None):
    with closing(SandboxSession(server, PROBE, ATTEMPT.format(expression=expression), seed=0)) as session:
        return session.call("attempt", (decoys,))


@pytest.mark.parametrize("expression", ESCAPES.values(), ids=ESCAPES)
def test_confined_code_cannot(fork_server, decoys, expression):
    outcome, number = attempt(fork_server, expression, decoys)
    assert outcome == "refused" and number in (errno.EPERM, errno.EACCES, None)


def test_the_same_probes_succeed_without_confinement(decoys):
    with closing(ForkServer("unconfined")) as server:
        for name in ("read the database", "read the keys", "connect by TCP", "fork", "run a program"):
            assert attempt(server, ESCAPES[name], decoys)[0] == "done", name


def test_no_setting_or_module_of_ours_is_inherited(fork_server):
    outcome, seen = attempt(fork_server, "(dict(os.environ), list(__import__('sys').modules))")
    assert outcome == "done" and "numpy" in seen
    assert not [word for word in (SECRET, "MARGEM", "reference_impl", "exercises", "'app'") if word in seen]


def test_a_child_is_born_with_no_capability_and_can_gain_none(fork_server):
    with closing(SandboxSession(fork_server, PROBE, ATTEMPT.format(expression="os.getpid()"), seed=0)) as session:
        status = Path(f"/proc/{session.call('attempt', (None,))[1]}/status").read_text()
    fields = dict(line.split(":\t", 1) for line in status.splitlines())
    assert [int(fields[name], 16) for name in ("CapPrm", "CapEff", "NoNewPrivs", "Seccomp")] == [0, 0, 1, 2]


def test_the_offered_libraries_work(fork_server):
    expression = """(
        __import__('scipy.optimize').optimize.linprog([1.0], bounds=[(2, 3)]).fun,
        __import__('scipy.optimize').optimize.minimize(lambda x: (x[0] - 1) ** 2, [0], method='SLSQP').success,
        __import__('cvxopt').matrix([1.0]).size,
        __import__('statistics').mean([1, 3]),
    )"""
    assert attempt(fork_server, expression)[1].replace("np.True_", "True") == "(2.0, True, (1, 1), 2)"


def test_what_numpy_imports_lazily_is_there(fork_server):
    expression = "float(__import__('numpy').median(__import__('numpy').unique([1, 1, 3])))"
    assert attempt(fork_server, expression) == ("done", "2.0")


def test_the_scratch_folder_is_private_bounded_and_emptied():
    with closing(ForkServer("confined")) as server:
        nested = "[(os.makedirs('d/' * 50), open('d/f', 'w').write('x'), open('d/f').read())]"
        assert attempt(server, nested) == ("done", "[(None, 1, 'x')]")
        assert attempt(server, "os.listdir()") == ("done", "[]")
        assert attempt(server, "open('big', 'wb').write(bytes(17 << 20))") == ("refused", errno.EFBIG)
        with pytest.raises(Failure, match="scratch-full"):
            attempt(server, "[open(str(name), 'w').close() for name in range(10**9)]")
    assert not server.scratch.exists()


def test_a_sandbox_that_does_not_confine_is_not_trusted(monkeypatch):
    with Grader() as grader:
        grader.verify()
    with Grader() as grader, pytest.raises(SandboxUnavailable, match="could read a file"):
        monkeypatch.setattr(
            "grading.runner.grader.ForkServer", lambda _mode, libraries: ForkServer("unconfined", libraries)
        )
        grader.verify()


@pytest.mark.parametrize(
    ("body", "cause", "words"),
    [
        ("while True: pass", "out-of-time", "limit is 0.3 s"),
        ("while True:\n        try: sum(range(999))\n        except BaseException: pass", "out-of-time", "Time ran"),
        ("__import__('time').sleep(999)", "out-of-time", "Time ran"),
        ("10 ** 10 ** 8", "out-of-time", "Time ran"),
        ("kept = [bytearray(10**7) for _ in range(999)]", "out-of-memory", "64 MB"),
        ("__import__('os')._exit(0)", "exited", "Use return"),
        ("__import__('ctypes').string_at(0)", "crashed", "Python crashed"),
        ("return fit_soft_margin(X, y, C)", "exception", "RecursionError"),
        ("return input()", "not-allowed", "keyboard"),
        ("__import__('threading').Thread().start()", "no-threads", "plain loop"),
        ("__import__('threading').Timer(1, print).start()", "no-threads", "plain loop"),
        ("return X.repeat(20_000), 0, 0", "result-unreadable", "too large"),
        ("__import__('os').write(3, b'\\xff' * 99); return 0", "result-unreadable", "could not be read"),
    ],
)
def test_runaway_code_ends_in_a_report_that_names_the_cause(grade, body, cause, words):
    source = f"def fit_soft_margin(X, y, C):\n    {body}\n"
    # Only what must run out of time gets a short limit: on a busy machine, the rest would race it.
    report = grade("soft-margin", source, call_seconds=0.3 if cause == "out-of-time" else 20, memory_mb=64)
    assert (report.score, report.checks[0].message.id) == (0, cause)
    assert words in report_words(report, "soft-margin", source)


HELPER = "def helper():\n    for _ in range(9999):\n        sum(range(9))\ndef margin_width(w):\n"


@pytest.mark.parametrize(
    ("body", "lines"),
    [
        ("for _ in w:\n        while True:\n            helper()", [6]),
        ("for _ in range(10**9):\n        for _ in range(999):\n            sum(range(9))", [5]),
        ("w = 1\n    __import__('time').sleep(99)", [6]),
    ],
)
def test_time_runs_out_at_the_loop_and_not_at_a_line_that_chance_picks(grade, body, lines):
    assert grade("geometry", f"{HELPER}    {body}\n", call_seconds=0.1).errors[0].lines == lines


def test_an_endless_loop_is_located_and_costs_the_other_functions_nothing(grade):
    source = "def margin_width(w):\n    return 2 / (w @ w) ** 0.5\n\ndef signed_distance(X, w, b):\n    while True:\n"
    report = grade("geometry", source + "        b += 1\n", call_seconds=0.3)
    assert report.errors[0].message.id == "out-of-time" and report.errors[0].lines == [5]
    assert [check.status for check in report.checks].count("passed") == 1


def test_a_flood_of_output_is_stopped_and_only_its_start_is_kept(grade):
    report = grade("soft-margin", "def fit_soft_margin(X, y, C):\n    while True: print('x' * 100_000)\n")
    assert (report.checks[0].message.id, len(report.output)) == ("output-flood", 8000)


def test_waiting_for_a_processor_uses_none_of_the_time_limit():
    """A process that is held still stands for one that a busy machine does not run."""
    exercise = EXERCISES["geometry"].model_copy(update={"limits": Limits(call_seconds=1)})
    source = solution_source(LESSON.folder, exercise) + (
        "\nimport time\nquick_width = margin_width\n"
        "def margin_width(w):\n    while time.monotonic() < 0.4: pass\n    return quick_width(w)\n"
    )
    held = []

    def hold_still_once():
        (server,) = grader._servers.values()
        (child,) = psutil.Process(server.pid).children()
        if not held and sum(child.cpu_times()[:2]) > 0.15:
            child.suspend()
            held.append(threading.Timer(1.5, child.resume))
            held[0].start()
        return False

    with Grader() as grader:
        assert grader.grade(LESSON.folder, exercise, source, 1, interrupt=hold_still_once).score == 1
    assert held and held[0].finished.is_set()


def test_a_killed_fork_server_is_our_fault_and_is_replaced():
    def kill_once_busy(pid):
        while not psutil.Process(pid).children():
            pass
        os.kill(pid, signal.SIGKILL)

    exercise = EXERCISES["soft-margin"]
    with Grader() as grader:
        grader.verify()
        threading.Thread(target=kill_once_busy, args=[grader._server(("numpy",)).pid]).start()
        with pytest.raises(GraderFault):
            grader.grade(LESSON.folder, exercise, "def fit_soft_margin(*_):\n    while True: pass", 1)
        assert grader.grade(LESSON.folder, exercise, SOLVER, 1).score == 1
