"""One iteration on a hidden graph in MPyC, as a dense product: mpyc_product.py MATRIX.npy integers|fixed -M3.

Prints the seconds. Only fixed point truncates its result, as a further iteration would need.
"""

import sys
import time

import numpy as np
from mpyc.runtime import mpc

ITERATIONS = 10


async def main(matrix, kind):
    secure, vector = mpc.SecFxp(48, 36), np.linspace(0, 1, len(matrix))
    if kind == "integers":
        secure, matrix, vector = mpc.SecInt(48), (matrix * 2**24).astype(int), np.arange(len(matrix))
    await mpc.start()
    # Sharing the matrix is not timed.
    shared, x = mpc.input(secure.array(matrix), senders=0), mpc.input(secure.array(vector), senders=0)
    await mpc.output(shared[0, 0] + x[0])
    start = time.perf_counter()
    for _ in range(ITERATIONS):
        found = await mpc.output(shared @ x)
    seconds = (time.perf_counter() - start) / ITERATIONS
    if np.abs(found - matrix @ vector).max() > 1e-6:
        sys.exit("MPyC gave a wrong result")
    print(seconds)
    await mpc.shutdown()


mpc.run(main(np.load(sys.argv[1]), sys.argv[2]))
