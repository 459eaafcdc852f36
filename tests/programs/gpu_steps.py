"""gpu_steps.py lines | long_kernel | stuck | straggler: launches kernels through the driver, from Python.

In the last two, the ranks have a mock of NCCL, and a kernel of rank 0 waits for rank 1.
"""

import ctypes
import os
import queue
import sys
import time

cuda = ctypes.CDLL("libcuda.so.1")
context, module, spin = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_void_p()
cuda.cuInit(0)
cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
cuda.cuCtxSetCurrent(context)
with open("spin.cubin", "rb") as file:
    cuda.cuModuleLoadData(ctypes.byref(module), file.read())
cuda.cuModuleGetFunction(ctypes.byref(spin), module, b"spin")


def launch(seconds):
    nanoseconds = ctypes.c_uint64(int(seconds * 1e9))
    cuda.cuLaunchKernel(spin, 1, 1, 1, 1, 1, 1, 0, None, ctypes.byref(ctypes.pointer(nanoseconds)), None)  # launches


def step(seconds):
    launch(seconds)
    cuda.cuStreamSynchronize(None)  # waits


def augment():
    until = time.monotonic() + 0.1
    while time.monotonic() < until:
        sum(range(1000))


def lines():
    for _ in range(3):
        step(0.001)  # forward
        step(0.001)  # backward
        step(0.001)  # backward again


mode = sys.argv[1]
is_odd = os.environ.get("SLURM_PROCID") == "1"
print("started", flush=True)
if mode == "lines":
    lines()
if mode in ("stuck", "straggler"):
    ctypes.CDLL("libnccl.so.2").ncclCommInitAll()
if mode == "stuck" and is_odd:
    queue.Queue().get()  # stuck
if mode in ("stuck", "long_kernel"):
    step(600)
for _ in range(30 if mode == "straggler" else 0):
    if is_odd:
        augment()
    step(0.01 if is_odd else 0.11)
