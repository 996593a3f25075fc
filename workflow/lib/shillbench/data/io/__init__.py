"""Read ratings files, and fetch those of the built-in datasets."""
