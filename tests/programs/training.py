"""training.py HABIT [BACKEND]: trains with DistributedDataParallel, under srun or torchrun.

Rank 1 has the habit, from its fourth step on. It prints "troubled" then. A thread of each rank writes a heartbeat.
"""

import os
import pathlib
import queue
import signal
import sys
import threading
import time

import torch
import torch.distributed as dist

habit = sys.argv[1]
backend = sys.argv[2] if len(sys.argv) > 2 else "gloo"
device = "cuda" if backend == "nccl" else "cpu"
rank = int(os.environ.get("RANK", os.environ.get("SLURM_PROCID")))


def has(name, step):
    if habit != name or rank != 1 or step < 3:
        return False
    print("troubled", flush=True)
    return True


def compute(seconds):
    until = time.thread_time() + seconds
    while time.thread_time() < until:
        sum(range(1000))


class Samples(torch.utils.data.IterableDataset):
    def __iter__(self):
        for step in range(10**9):
            if has("killed_worker", step):
                os.kill(os.getpid(), signal.SIGKILL)
            if has("stuck_worker", step):
                queue.Queue().get()  # worker stuck
            yield torch.ones(4, 8)


def batches():
    has_workers = habit in ("healthy", "killed_worker", "stuck_worker")
    return iter(torch.utils.data.DataLoader(Samples(), batch_size=None, num_workers=int(has_workers)))


def next_batch(loader, step):
    if has("stuck", step):
        queue.Queue().get()  # stuck
    if has("raises", step):
        return torch.ones(4, 9)
    return next(loader)  # loads


def augment():
    until = time.thread_time() + 0.1
    while time.thread_time() < until:
        sum(range(1000))


def evaluate(model):
    with torch.no_grad():
        for _ in range(10):
            model(torch.ones(4, 8, device=device))
            compute(0.6)


def save_checkpoint(model):
    with open("checkpoint", "wb", buffering=0) as file:
        for _ in range(12):
            torch.save(model.state_dict(), file)
            os.fsync(file.fileno())
            time.sleep(0.5)


def log_loss():
    dist.barrier()  # extra


def beat():
    while True:
        time.sleep(1)
        print("alive", flush=True)


def train(model, steps):
    loader = batches()
    for step in range(steps):
        loss = model(next_batch(loader, step).to(device)).sum()  # forward
        compute(0.02)
        if has("straggler", step):
            augment()
        if has("extra", step):
            log_loss()
        if step == steps - 1 and has("skip", step):
            continue
        loss.backward()  # backward
        loss.item()  # fetches


def main():
    if "RANK" in os.environ:
        if backend == "nccl":
            # NCCL refuses two ranks on one GPU, unless it takes them for two hosts.
            os.environ.update(NCCL_HOSTID=f"host{rank}", NCCL_SOCKET_IFNAME="lo")
        dist.init_process_group(backend)
    else:
        meeting = pathlib.Path("meeting" + os.environ["SLURM_JOB_ID"]).absolute()
        dist.init_process_group(backend, meeting.as_uri(), rank=rank, world_size=int(os.environ["SLURM_NTASKS"]))
    model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(8, 2).to(device))
    threading.Thread(target=beat, daemon=True).start()
    train(model, 100 if habit in ("straggler", "even") else 6)
    if habit == "healthy":
        print("troubled", flush=True)
        for chore in (evaluate, save_checkpoint):
            if rank == 0:
                chore(model.module)
            dist.barrier()
    dist.barrier()  # last barrier
    dist.destroy_process_group()


main()
