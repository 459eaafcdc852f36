"""mismatch.py MODE: rank 2 reduces with another operation, or rank 0 sends with another tag."""
import sys
from array import array

from mpi4py import MPI

world = MPI.COMM_WORLD


def operation():
    total = array("i", [1])
    if world.rank == 2:
        world.Allreduce(MPI.IN_PLACE, total, MPI.MAX)  # odd
    else:
        world.Allreduce(MPI.IN_PLACE, total, MPI.SUM)  # usual


def tag():
    if world.rank == 0:
        world.send("result", dest=1, tag=7)
    if world.rank == 1:
        world.recv(source=0, tag=8)


world.allgather(world.bcast("x" * world.rank) * world.rank)
globals()[sys.argv[1]]()
