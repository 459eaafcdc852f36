"""Spends seconds in a function that numba has compiled, and then crashes in another."""

import numba
import numpy


@numba.njit
def pairs(values):
    total = 0.0
    for first in values:
        for second in values:
            total += numpy.sqrt(abs(first - second))
    return total


@numba.njit
def poke(values, place):
    values[place] = 1.0


def main():
    pairs(numpy.random.rand(35000))
    poke(numpy.zeros(3), 1 << 40)


main()
