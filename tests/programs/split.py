"""Python with known answers. Usage: split.py MODE [LIBRARY], where LIBRARY is python_callee.c."""
import ctypes
import os
import sys
import threading
import time


def burn(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        sum(i * i for i in range(200))


def heavy(unit):
    burn(6 * unit)  # heavy


def medium(unit):
    burn(3 * unit)


class Légère:
    def light(self, unit):
        burn(unit)


def nap():
    time.sleep(0.3)  # nap


def split():
    for _ in range(5):
        heavy(0.04)
        medium(0.04)
        Légère().light(0.04)
    nap()


def called_back():
    burn(0.3)


def in_thread():
    burn(0.3)


def in_child():
    burn(0.3)


def mixed():
    library = ctypes.CDLL(sys.argv[2])
    library.call_back(ctypes.CFUNCTYPE(None)(called_back))
    library.left_work(300000)  # native
    thread = threading.Thread(target=in_thread)
    thread.start()
    thread.join()
    if os.fork() == 0:
        in_child()
        os._exit(0)
    os.wait()


def left_leaf():
    for _ in range(2000):
        pass


def right_leaf():
    for _ in range(2000):
        pass


def left(library):
    left_leaf()
    library.left_work(100)


def right(library):
    right_leaf()
    library.right_work(100)


def changing():
    library = ctypes.CDLL(sys.argv[2])
    end = time.thread_time() + 1.5
    while time.thread_time() < end:
        left(library)
        right(library)


def crash():
    ctypes.string_at(0)  # crash


globals()[sys.argv[1]]()
