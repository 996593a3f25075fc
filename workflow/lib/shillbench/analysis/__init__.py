"""From per-target rows to the result tables: pooling, intervals and tests."""
