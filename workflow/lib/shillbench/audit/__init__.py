"""From an export to the config of its audit: what to run, and how much of it fits a budget."""
