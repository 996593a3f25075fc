import subprocess
import sys

import numpy as np
import pandas as pd

from shillbench.core.storage import Coded, read_parquet, write_parquet
from tests.samples import ROOT


def test_columns_come_back_verbatim_here_and_in_pandas(tmp_path):
    text = np.array(["007", "", "é\t=1", "NA"])
    columns = {"id": text, "x": np.array([0.1, np.nan, 3, 4]), "n": np.arange(8)[::2]}
    write_parquet(
        tmp_path / "t", columns | {"coded": Coded(text, np.array([3, 0, 0, 1], np.int32))}
    )
    expected = pd.DataFrame(columns | {"coded": ["NA", "007", "007", ""]})
    pd.testing.assert_frame_equal(pd.DataFrame(read_parquet(tmp_path / "t")), expected)
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "t"), expected)


def test_pandas_is_not_imported(tmp_path):
    program = """
import sys, numpy as np
from shillbench.core.storage import read_parquet, write_parquet
write_parquet(sys.argv[1], dict(a=np.array(["x"]), b=np.array([np.nan]), c=np.ones(1)))
read_parquet(sys.argv[1])
sys.exit("pandas" in sys.modules)
"""
    assert (
        subprocess.run(
            [sys.executable, "-c", program, tmp_path / "t"], cwd=ROOT / "workflow/lib"
        ).returncode
        == 0
    )
