"""Dies in one of the ways in which Python programs do, or only talks of errors. Usage: deaths.py WAY [ARGUMENT...]"""
import multiprocessing
import os
import subprocess
import sys
import threading
import time
import traceback


def load_settings(key="learning_rate"):
    return {}[key]  # load_settings


def one_rank():
    if os.environ["SLURM_PROCID"] == "2":
        load_settings()
    time.sleep(60)


def chained():
    try:
        load_settings()
    except KeyError as error:
        raise RuntimeError("the settings are incomplete") from error  # chained


def imports():
    __import__("scipi")  # imports


def opens(name="input.csv"):
    open(name).close()  # opens


def divides():
    return 1 / 0  # divides


def in_thread():
    thread = threading.Thread(target=load_settings)
    thread.start()
    thread.join()


def in_pool():
    with multiprocessing.Pool(2) as pool:
        pool.map(load_settings, ["learning_rate"])


def in_child():
    child = multiprocessing.Process(target=load_settings)
    child.start()
    child.join()
    sys.exit(child.exitcode)


def gives_up():
    sys.exit("error: no GPU was given")


def drives(*command):
    subprocess.run(command, check=True)


def probes_and_fails():
    subprocess.run([sys.executable, "-c", "import scipi"], capture_output=True, check=False)
    load_settings()


def probes():
    subprocess.run([sys.executable, "-c", "import scipi"], capture_output=True, check=False)


def catches():
    try:
        load_settings()
    except KeyError:
        traceback.print_exc()


def logs_and_exits():
    catches()
    sys.exit(2)


def raises_in_mpi():
    from mpi4py import MPI
    if MPI.COMM_WORLD.rank == 1:
        load_settings()
    MPI.COMM_WORLD.Barrier()


if sys.argv[1] == "recovers_in_mpi":
    try:
        __import__("mpi4py.MPI")
        load_settings()
    except KeyError:
        traceback.print_exc()
else:
    globals()[sys.argv[1]](*sys.argv[2:])
