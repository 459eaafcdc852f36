"""Rank 2 never comes to the others' allreduce."""
import os

from mpi4py import MPI


def load():
    os.read(os.pipe()[0], 1)  # stuck


def main(world):
    if world.rank == 2:
        load()
    world.allreduce(1)  # agree


main(MPI.COMM_WORLD)
