"""What surrounds a run: the lock on its results, its console and its last words."""

import logging
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from shillbench.config.layout import Layout
from shillbench.config.plan import Plan
from shillbench.core.errors import InputError
from shillbench.pipeline.launch import plain_errors
from shillbench.pipeline.needs import request_resources
from shillbench.pipeline.receipts import SIGNAL

SNAKEMAKES_LIMIT = (100, 1)
"""Its default limit of jobs started, and in how many seconds."""


def attend(workflow: Any, plan: Plan) -> None:
    """Wrap the workflow's execution. Snakemake's own hooks miss a run with nothing to do."""
    execute = workflow.execute

    def attended(**arguments: Any) -> None:
        for line in plan.left_out_lines():
            print(line, file=sys.stderr)
        request_resources(workflow, plan)
        _lift_rate_limit(workflow.scheduling_settings)
        if workflow.output_settings.dryrun:
            execute(**arguments)
            return
        with (
            plain_errors(),
            _locked(plan.layout),
            _last_words(workflow, plan.layout),
            _console(workflow),
        ):
            execute(**arguments)
            _require_signals_heeded(workflow.dag)

    if workflow.is_main_process:
        workflow.execute = attended


def _require_signals_heeded(dag: Any) -> None:
    """Receipts reach Snakemake through dates, so this checks that it took the hint."""
    signalled = (job for job in dag.jobs if any(path.endswith(SIGNAL) for path in job.input))
    if passed_over := sum(not dag.finished(job) for job in signalled):
        raise InputError(
            f"Snakemake passed over {passed_over} jobs that are out of date. Add --forceall."
        )


def _lift_rate_limit(scheduling: Any) -> None:
    """Under a limit, each finished job adds a timer that makes the scheduler plan once a second."""
    limit = scheduling.max_jobs_per_timespan
    if limit and (limit.max_jobs, limit.timespan) == SNAKEMAKES_LIMIT:
        scheduling.max_jobs_per_timespan = None


@contextmanager
def _locked(layout: Layout) -> Iterator[None]:
    """The system releases this lock however the process ends, so nothing is ever to unlock."""
    from filelock import FileLock, Timeout

    try:
        held = FileLock(f"{layout.cache}/lock", blocking=False).acquire()
    except Timeout:
        raise InputError(
            f"Another run is using {layout.results}. "
            "Wait for it, or set `results` to another folder."
        ) from None
    with held:
        shutil.rmtree(f"{layout.cache}/partial", ignore_errors=True)
        yield


@contextmanager
def _console(workflow: Any) -> Iterator[None]:
    """Stand in for Snakemake's block of text per job, unless the user has asked for some of it."""
    from shillbench.pipeline.console import Console

    settings, logger = workflow.output_settings, logging.getLogger("snakemake.logging")
    usual = [handler for handler in logger.handlers if handler.name == "DefaultStreamHandler"]
    if settings.verbose or settings.printshellcmds or settings.debug_dag:
        usual = []
    console = Console(bar=bool(usual) and not settings.quiet, warnings=bool(usual))
    logger.addHandler(console)
    for handler in usual:
        logger.removeHandler(handler)
    try:
        yield
    except Exception as error:
        if "At least one job did not complete" not in str(error):
            raise
        sys.exit(1)  # The console has shown why.
    finally:
        logger.removeHandler(console)
        console.close()
        for handler in usual:
            logger.addHandler(handler)


@contextmanager
def _last_words(workflow: Any, layout: Layout) -> Iterator[None]:
    results = Path(layout.results)
    try:
        yield
    except BaseException:
        words = "The run did not finish. Running it again keeps the jobs that did."
        print(words, _leftovers(workflow, results), file=sys.stderr)
        raise
    if _done(workflow, "all"):
        from shillbench.report.digest import closing_text

        print(closing_text(results))
    else:
        print("Done.", _leftovers(workflow, results), file=sys.stderr)


def _leftovers(workflow: Any, results: Path) -> str:
    """A warning about the final results that this run has not brought up to date."""
    old = [
        rule
        for rule, file in (("tables", "summary.tsv"), ("report", "report.html"))
        if (results / file).exists() and not _done(workflow, rule)
    ]
    verb = "is" if old == ["report"] else "are"
    return f"The {' and the '.join(old)} in {results}/ {verb} from an earlier run." if old else ""


def _done(workflow: Any, rule: str) -> bool:
    """Whether this run covered the rule's job, and the job is now up to date."""
    dag = workflow.dag
    jobs = [job for job in dag.jobs if job.rule.name == rule] if dag is not None else []
    return not workflow.touch and any(dag.finished(job) or not dag.needrun(job) for job in jobs)
