"""One iteration on a hidden graph in MPyC, as a dense product: mpyc_product.py MATRIX.npy -M3. Prints the seconds."""

import sys
import time

import numpy as np
from mpyc.runtime import mpc

ITERATIONS = 10


async def main(matrix):
    secure, vector = mpc.SecInt(48), np.arange(len(matrix))
    await mpc.start()
    # Sharing the matrix is not timed, and nor is the truncation that a second iteration would need.
    shared, x = mpc.input(secure.array(matrix), senders=0), mpc.input(secure.array(vector), senders=0)
    await mpc.output(shared[0, 0] + x[0])
    start = time.perf_counter()
    for _ in range(ITERATIONS):
        found = await mpc.output(shared @ x)
    seconds = (time.perf_counter() - start) / ITERATIONS
    if (found != matrix @ vector).any():
        sys.exit("MPyC gave a wrong result")
    print(seconds)
    await mpc.shutdown()


mpc.run(main(np.load(sys.argv[1])))
