"""slow_habits.py HABIT [NUMBER]: a Python job that is slow for one reason, or its twin that is not."""
import hashlib
import importlib.util
import sys
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor


def score(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        total = 0
        for i in range(20_000):
            total += i * i % 7


def digest(seconds):
    block = bytes(4 << 20)
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        hashlib.sha256(block)


def threads():
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(score, [0.5] * 3))


def processes():
    with ProcessPoolExecutor(2) as pool:
        list(pool.map(score, [1.1] * 2))


def threads_without_gil():
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(digest, [1.1] * 2))


def imports():
    sys.path[:0] = [f"packages/{'deep/' * 100}{i}" for i in range(50)]
    end = time.monotonic() + 2
    while time.monotonic() < end:
        sys.path_importer_cache.clear()
        importlib.util.find_spec("absent")


def augment():
    time.sleep(0.02)
    return 1.0


def train(workers):
    from torch.utils.data import DataLoader, Dataset

    class Images(Dataset):
        def __len__(self):
            return 400

        def __getitem__(self, index):
            return augment()

    for _ in DataLoader(Images(), batch_size=4, num_workers=workers):  # asks
        score(0.02)


def multiply():
    import torch

    values = torch.ones(4_000_000)
    end = time.monotonic() + 6
    while time.monotonic() < end:
        torch.sin(values, out=values)


def solve():
    import numpy

    field = numpy.random.default_rng(1).random((300, 300))
    end = time.thread_time() + 3
    while time.thread_time() < end:
        field = numpy.linalg.solve(field + 300 * numpy.eye(300), field.T) + numpy.sin(field)


if __name__ == "__main__":
    globals()[sys.argv[1]](*map(int, sys.argv[2:]))
