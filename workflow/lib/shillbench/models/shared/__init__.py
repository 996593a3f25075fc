"""Parts that several models use: biases, factorisation, Pearson correlation and kNN."""
