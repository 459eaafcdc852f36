"""waits.py HABIT [START_METHOD]: waits in one way for ever, or only seems to."""

import asyncio
import concurrent.futures
import ctypes
import fcntl
import http.server
import multiprocessing
import os
import queue
import signal
import socket
import subprocess
import sys
import threading
import time


def task(number):
    if number == 2 and sys.argv[1] == "crashed_worker":
        ctypes.string_at(0)  # worker crashes
    if number == 2 and sys.argv[1] == "killed_worker":
        os.kill(os.getpid(), signal.SIGKILL)
    if number == 2 and sys.argv[1] == "stuck_worker":
        queue.Queue().get()  # worker stuck
    if number == 2 and sys.argv[1] == "slow_worker":
        time.sleep(600)
    return number


def pool():
    with multiprocessing.Pool(2) as workers:
        workers.map(task, range(4), 1)  # maps


def dead_producer():
    batches = multiprocessing.Queue()
    producer = multiprocessing.Process(target=ctypes.string_at, args=(0,))
    producer.start()
    batches.get()


def slow_thread_pool():
    concurrent.futures.ThreadPoolExecutor().submit(time.sleep, 600).result()


def put_much(results):
    results.put(bytes(10_000_000))


def join_first():
    results = multiprocessing.Queue()
    child = multiprocessing.Process(target=put_much, args=(results,))
    child.start()
    child.join()  # joins


def join_stuck():
    child = multiprocessing.Process(target=starve)
    child.start()
    child.join()


def join_slow():
    child = multiprocessing.Process(target=time.sleep, args=(600,))
    child.start()
    child.join()


def surviving_reader():
    parents, own = os.pipe(), os.pipe()
    if os.fork() == 0:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        os.close(parents[1])
        for pipe in (parents, own):
            os.read(pipe[0], 1)
            signal.alarm(2)
    os.wait()


def full_pipe():
    sum(range(10**7))
    subprocess.Popen(["seq", "1000000"], stdout=subprocess.PIPE).wait()  # never reads


def slow_child():
    subprocess.run(["sleep", "600"], stdout=subprocess.PIPE, check=True)


def starve():
    queue.Queue().get()  # starves


def stuck_thread():
    thread = threading.Thread(target=starve)
    thread.start()
    thread.join()


async def consume(items):
    await items.get()  # consumes


async def gather():
    await asyncio.gather(consume(asyncio.Queue()), consume(asyncio.Queue()))


def coroutines():
    asyncio.run(gather())


def sleeping_coroutine():
    asyncio.run(asyncio.sleep(600))


def file_lock():
    with open("lock", "w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)  # locks


def lock_of_parent():
    with open("lock", "w") as file:
        fcntl.lockf(file, fcntl.LOCK_EX)
        subprocess.run([sys.executable, "-c", "import fcntl; fcntl.lockf(open('lock', 'w'), fcntl.LOCK_EX)"], check=True)


def fifo():
    os.mkfifo("results")
    open("results")  # opens


def web_server():
    http.server.HTTPServer(("127.0.0.1", 0), http.server.BaseHTTPRequestHandler).serve_forever()


def plain_server():
    socket.create_server(("127.0.0.1", 0)).accept()


async def serve():
    await (await asyncio.start_server(print, "127.0.0.1", 0)).serve_forever()


def asyncio_server():
    asyncio.run(serve())


if __name__ == "__mp_main__":
    # A fork server or a spawned worker thus takes more CPU time than the program.
    sum(range(10**7))

if __name__ == "__main__":
    if len(sys.argv) > 2:
        multiprocessing.set_start_method(sys.argv[2])
    print("started", flush=True)
    (pool if sys.argv[1].endswith("_worker") else globals()[sys.argv[1]])()
