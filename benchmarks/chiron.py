"""Time a Chiron fit beside Surprise's SVD fit, on one thread.

    python -m benchmarks.chiron RATINGS...

Chiron has lambda 0.5 and three starts, and builds its graphs. Each figure is the median processor
time over five seeded 20% holdouts. Surprise's leaves out the building of its trainset.
"""

import argparse
from time import process_time

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.oracle import surprise_algorithm, trainset
from shillbench.data.io.read import read_ratings
from shillbench.data.settings import RatingsSource
from shillbench.data.split import held_out
from shillbench.models.chiron import Chiron


def seconds(call, *arguments):
    began = process_time()
    call(*arguments)
    return process_time() - began


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ratings", nargs="+")
    ratings = read_ratings(RatingsSource(ratings=parser.parse_args().ratings)).ratings
    Chiron().fit(ratings, 0)  # Compiles or loads the kernels.
    times = []
    for seed in range(5):
        train = ratings.where(~held_out(ratings, 0.2, seed))
        ours = seconds(Chiron().fit, train, seed)
        times.append([ours, seconds(surprise_algorithm("mf", seed).fit, trainset(train))])
    ours, theirs = np.median(times, axis=0)
    print(f"Chiron {ours:.3f} s, Surprise's SVD {theirs:.3f} s, ratio {ours / theirs:.2f}")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
