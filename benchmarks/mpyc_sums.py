"""A statistic of two sums in MPyC: mpyc_sums.py STATISTIC LENGTH BOUND -M PARTIES. Prints the milliseconds."""

import sys
import time

import numpy as np
from mpyc.runtime import mpc


async def main(statistic, length, bound):
    count = len(mpc.parties)
    bits = (count * bound).bit_length() + 1
    secure = mpc.SecFxp(2 * bits) if statistic == "ratio" else mpc.SecInt(2 * bits if statistic == "product" else bits)
    tables = np.random.default_rng(0).integers(bound // 2, bound, (count, 2, length))
    x, y = tables.sum(axis=0).astype(object)
    await mpc.start()
    times = []
    # The first run is not timed, as naisho's set-up is not.
    for _ in range(2):
        start = time.perf_counter()
        own = tables[mpc.pid, :1] if statistic == "sum" else tables[mpc.pid]
        # Its division is accurate only for a divisor near 1.
        sums = sum(
            mpc.input(
                secure.array(own / 2 ** (bits - 1), integral=False) if statistic == "ratio" else secure.array(own)
            )
        )
        rule = {"sum": lambda a, b: a, "product": np.multiply, "comparison": np.greater, "ratio": np.divide}[statistic]
        found = await mpc.output(rule(sums[0], sums[-1]))
        times.append(time.perf_counter() - start)
        if np.abs(found - rule(x, y)).max() > (1e-3 if statistic == "ratio" else 0):
            sys.exit("MPyC gave a wrong result")
    print(times[-1] * 1000)
    await mpc.shutdown()


mpc.run(main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3])))
