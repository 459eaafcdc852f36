"""Trains a small network for 200 steps. Prints its loss, then the microseconds that a step took.

With the argument `profile`, it prints the number of kernels that torch.profiler saw in one step instead.
"""

import sys
import time

import torch

torch.manual_seed(0)
network = torch.nn.Sequential(torch.nn.Linear(1024, 4096), torch.nn.Tanh(), torch.nn.Linear(4096, 1)).cuda()
optimiser = torch.optim.SGD(network.parameters(), lr=1e-4)
batch = torch.randn(2048, 1024).cuda()


def train(steps):
    for _ in range(steps):
        optimiser.zero_grad()
        loss = network(batch).square().mean()
        loss.backward()
        optimiser.step()
    return loss.item()


train(20)
if sys.argv[1:] == ["profile"]:
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        train(1)
    print(sum(event.device_type == torch.autograd.DeviceType.CUDA for event in profile.events()))
else:
    start = time.perf_counter()
    print(f"{train(180):.5g}")
    print(f"{(time.perf_counter() - start) / 180 * 1e6:.1f}")
