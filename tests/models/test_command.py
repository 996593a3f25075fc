"""A recommender that is a program. Each is a few lines, written to the test's own folder."""

import shutil
import sys

import numpy as np
import psutil
import pytest

from shillbench.core.arrays import positions
from shillbench.core.errors import InputError
from shillbench.data.prepare import prepare
from shillbench.evaluation.metrics import evaluation_set
from shillbench.models.command import Command
from tests.samples import from_ids, random_ratings

PRELUDE = """
import os, subprocess, sys, time
rated, users, items = (
    [line.rstrip("\\n").split("\\t") for line in open(path, encoding="utf-8")]
    for path in sys.argv[1:4]
)
users, items = [row[0] for row in users], [row[0] for row in items]
"""
TINY = from_ids(["ann", "ann", "bob"], ["x", "y", "z"], [1, 2.5, 5])


@pytest.fixture
def program(tmp_path):
    def made(body, *arguments, **settings):
        (tmp_path / "program.py").write_text(PRELUDE + body, encoding="utf-8")
        python = [sys.executable, "-SI", "-Xutf8", str(tmp_path / "program.py")]
        return Command(run=[*python, "{ratings}", "{users}", "{items}", *arguments], **settings)

    return made


def scores_of(model, ratings=TINY, seed=0):
    return model.fit(ratings, seed).scores(positions(len(ratings.users)))


def test_odd_ids_and_ratings_pass_there_and_back(program):
    ids = ["007", "7", "NA", 'a "b"', "a, b", " é ", "$(x)", "=1"]
    ratings = from_ids(ids, ids[::-1], np.arange(8) / 3)
    scores = scores_of(program("for row in rated: print(*row, sep='\\t')"), ratings)
    assert np.array_equal(scores[ratings.user, ratings.item], ratings.value)
    assert np.sum(scores < 0) == 8 * 7


def test_ids_with_tabs_and_line_breaks_are_quoted(program):
    ratings = from_ids(["a\tb", "c\nd", "e\rf"], ["x", "y", "z"], [1, 2, 3])
    model = program("sys.stdout.buffer.write(open(sys.argv[1], 'rb').read())")
    assert np.diag(scores_of(model, ratings)).tolist() == [1, 2, 3]


def test_lists_rank_by_line_and_leave_the_rest_tied_below(program):
    model = program(r"print('bob\ty\r\nann\tz\r\nbob\tx\r\n')", returns="lists")
    ann, bob = scores_of(model)
    assert bob[1] > bob[0] > bob[2]
    assert ann[2] > ann[0] == ann[1]
    assert ann[2] == bob[1]


def test_arguments_never_meet_a_shell(program, tmp_path):
    words = ["two words", "$HOME; echo *", "{print $1}", "--seed={seed}", "{answer}"]
    body = f"""
assert sys.argv[4:8] == {[*words[:3], "--seed=5"]}
print("chatter")
open(sys.argv[8], "w").write("ann\\tz\\t4")
"""
    assert scores_of(program(body, *words), seed=2**31 + 5)[0, 2] == 4


def test_it_runs_once_a_fit_and_only_for_the_audience(program, tmp_path, monkeypatch):
    monkeypatch.setattr("shillbench.models.base.BLOCK_SCORES", 70)
    body = """
print(len(users), file=open(sys.argv[4], "a"))
for user in users:
    for n, item in enumerate(items): print(user, item, n, sep="\\t")
"""
    dataset = prepare(random_ratings(0), sample_users=9)
    fit = program(body, str(tmp_path / "runs"), returns="ratings").fit(dataset.train, 0)
    answer = fit.answer(evaluation_set(dataset, [3]), positions(1) + 34)
    assert answer.ranks.hits(1).all()
    assert (tmp_path / "runs").read_text() == "9\n"


def test_lists_shorter_than_top_k_are_refused(program):
    dataset = prepare(random_ratings(0, density=0.05))
    model = program("for user in users: print(user, items[0], sep='\\t')", returns="lists")
    with pytest.raises(InputError, match="no user more than 1 unrated items, and `top_k` needs 3"):
        model.fit(dataset.train, 0).answer(evaluation_set(dataset, [3]), positions(1))


def test_an_answer_for_few_of_the_users_is_refused(program):
    dataset = prepare(random_ratings(0))
    body = "for user in users[:5]:\n    for item in items: print(user, item, 1, sep='\\t')"
    with pytest.raises(InputError, match=r"answered for only \d of \d\d users"):
        program(body).fit(dataset.train, 0).answer(evaluation_set(dataset, [3]), positions(1))


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("sys.exit('no licence')", "ended with status 1.\nIt said:\nno licence"),
        ("os.kill(os.getpid(), 9)", "killed by signal 9"),
        ("", "wrote no answer"),
        ("print()", "wrote no answer"),
        ("print('ann,z,4')", "malformed answer.*ann,z,4"),
        (r"print('user\titem\tscore')", "malformed answer.*no header"),
        (r"sys.stdout.buffer.write(b'\xff\tz\t4')", "malformed answer"),
        (r"print('eve\tz\t4')", "unknown user 'eve'"),
        (r"print('ann\tw\t4')", "unknown item 'w'"),
        (r"print('ann\tz\tnan')", "user 'ann' and item 'z' the score nan"),
        (r"print('ann\tz\t4\nann\tz\t3')", "twice for user 'ann' and item 'z'"),
        (r"print('ann\tz\t4\nbob\tx\t3\nbob\tz\t3')", "no rating for 1 items that user 'bob'"),
    ],
)
def test_a_failure_gives_the_command_and_the_cause(program, body, cause):
    with pytest.raises(InputError, match=f"program.py.*{cause}"):
        scores_of(program(body, returns="ratings"))


def test_a_time_out_ends_the_program_and_its_children(program, tmp_path):
    body = (
        "child = subprocess.Popen(['sleep', '60']); print(child.pid, file=sys.stderr); child.wait()"
    )
    with pytest.raises(InputError, match="stopped after 2 s") as error:
        scores_of(program(body, timeout=2))
    try:
        child = psutil.Process(int(str(error.value).split()[-1]))
        psutil.wait_procs([child], timeout=0.5)
        assert child.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        pass


def test_a_program_that_cannot_start_says_why(tmp_path):
    (tmp_path / "plain").write_text("no first line names an interpreter")
    (tmp_path / "plain").chmod(0o700)
    with pytest.raises(InputError, match="could not start: Exec format error"):
        scores_of(Command(run=[str(tmp_path / "plain"), "{ratings}"]))


def test_its_files_and_traits_follow_its_settings(program, tmp_path):
    (tmp_path / "weights").touch()
    model = program("", f"--weights={tmp_path}/weights", str(tmp_path), reads=["src"])
    named = [str(tmp_path / name) for name in ("program.py", "weights")]
    assert model.files() == [shutil.which(sys.executable), *named, "src"]
    assert (model.predicts_ratings, model.seeded) == (False, False)
    model = program("", "{seed}", returns="ratings")
    assert (model.predicts_ratings, model.seeded) == (True, True)


def test_a_script_inside_a_shell_line_is_among_its_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("fit.R", "my.conf", "log.txt"):
        (tmp_path / name).touch()
    model = Command(run=["sh", "-c", "Rscript 'fit.R' {ratings} --with=my.conf 2> log.txt|sort"])
    assert model.files() == [shutil.which("sh"), "fit.R", "my.conf"]


@pytest.mark.parametrize(
    ("run", "cause"),
    [
        ("cat {ratings}", "expected a list"),
        (["cat", {"ratings": None}], "placeholders in quotes"),
        (["cat"], "no argument holds"),
        (["./not-there", "{ratings}"], "neither an executable file nor a program"),
    ],
)
def test_a_bad_command_is_refused_before_any_job(run, cause):
    with pytest.raises(InputError, match=f"^models.mine.run: .*{cause}"):
        Command.parse({"run": run}, "models.mine")
