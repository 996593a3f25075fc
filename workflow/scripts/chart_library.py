"""Bundle the chart library that the page embeds. This is slow, and the same for every sweep."""

import vl_convert

from shillbench.pipeline.job import running

with running(globals()) as job:
    bundle = vl_convert.javascript_bundle()  # type: ignore[call-arg]  # The stub has no default.
    job.output.script.write_text(bundle, encoding="utf-8")
