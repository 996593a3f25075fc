"""The contracts that `shillbench check` and the tests hold components to."""
