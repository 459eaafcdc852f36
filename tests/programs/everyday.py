"""everyday.py MODE: Python jobs with nothing wrong in them."""
import sys
import time


def crunch(count):
    total = 0
    for i in range(count):
        total += i % 5
    return total


def rest():
    time.sleep(0.002)


def bursts():
    """Prints the share of its CPU time that crunch has, in calls of a millisecond."""
    start = time.thread_time()
    crunch(200_000)
    count = int(200 / (time.thread_time() - start))
    start = time.thread_time()
    crunching = 0
    while crunching < 1.5:
        before = time.thread_time()
        crunch(count)
        crunching += time.thread_time() - before
        rest()
    print(crunching / (time.thread_time() - start))


def crunch_for(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        crunch(20_000)


def pool():
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    with ProcessPoolExecutor(1, get_context("spawn")) as workers:
        list(workers.map(crunch_for, [0.25] * 14))


def manager():
    from mpi4py.futures import MPICommExecutor

    with MPICommExecutor() as workers:
        if workers:
            list(workers.map(crunch_for, [0.25] * 14))


def compress():
    import h5py
    import numpy

    field = numpy.random.default_rng(1).integers(0, 1000, 400_000) / 1000
    end = time.thread_time() + 3
    while time.thread_time() < end:
        with h5py.File("field.h5", "w") as file:
            file.create_dataset("field", data=field, compression="gzip", compression_opts=9)


class Particle:
    def __init__(self):
        self.mass = crunch(2000)


def construct():
    end = time.thread_time() + 0.5
    while time.thread_time() < end:
        Particle()


if __name__ == "__main__":
    globals()[sys.argv[1]]()
