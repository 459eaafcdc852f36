"""torch_bench.py SECONDS: trains a small network on one CPU, for so long from its start."""

import sys
import time

end = time.time() + float(sys.argv[1])

import torch  # noqa: E402

torch.set_num_threads(1)
layers = [torch.nn.Conv2d(3, 16, 3), torch.nn.BatchNorm2d(16), torch.nn.ReLU(), torch.nn.MaxPool2d(2), torch.nn.Flatten()]
model = torch.nn.Sequential(*layers, torch.nn.Linear(3600, 128), torch.nn.Dropout(), torch.nn.Linear(128, 10))
optimizer = torch.optim.Adam(model.parameters())
while time.time() < end:
    loss = torch.nn.functional.cross_entropy(model(torch.randn(32, 3, 32, 32)), torch.randint(10, (32,)))
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
