"""Under torchrun, the last rank feeds its model a batch of the wrong width."""
import torch
import torch.distributed as dist

dist.init_process_group("gloo")
model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(8, 2))
for step in range(5):
    is_odd = step == 3 and dist.get_rank() == dist.get_world_size() - 1
    model(torch.ones(4, 9 if is_odd else 8)).sum().backward()  # forward
