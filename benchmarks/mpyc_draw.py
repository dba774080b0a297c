"""The private draw in MPyC: mpyc_draw.py EXPERTS ROUNDS lists|arrays -M PARTIES -T1.

Experts input a score and advice; party 0, the learner, gets the advice with the least score. With fewer
parties than experts, the servers input them on the experts' behalf. Prints milliseconds for each round.
"""

import random
import sys
import time

import numpy as np
from mpyc.runtime import mpc

# As many as the race's scores have in the benchmark.
SCORE_BITS = 23


async def main(experts, rounds, style):
    secure = mpc.SecInt(SCORE_BITS + 1)
    await mpc.start()
    senders = list(range(1, len(mpc.parties)))
    draws, each = random.Random(0), experts // len(senders)
    # The first round is not timed, as naisho's set-up is not.
    for number in range(rounds + 1):
        if number == 1:
            start = time.perf_counter()
        entries = [(score, draws.getrandbits(1)) for score in draws.sample(range(1 << SCORE_BITS), experts)]
        own = entries[(mpc.pid - 1) * each :][:each] if mpc.pid else [(0, 0)] * each
        if style == "arrays":
            table = np.concatenate(mpc.input(secure.array(np.array(own)), senders))
            advice = mpc.np_argmin(table[:, 0], arg_unary=True) @ table[:, 1]
        else:
            shared = mpc.input([secure(value) for entry in own for value in entry], senders)
            pairs = [values[at : at + 2] for values in shared for at in range(0, len(values), 2)]
            advice = mpc.min(pairs, key=lambda pair: pair[0])[1]
        drawn = await mpc.output(advice, receivers=0)
        if mpc.pid == 0 and drawn != min(entries)[1]:
            sys.exit("MPyC gave a wrong result")
        # The outcome: no expert can score the next round before this one is over.
        await mpc.transfer(1, senders=0)
    print((time.perf_counter() - start) * 1000 / rounds)
    await mpc.shutdown()


mpc.run(main(int(sys.argv[1]), int(sys.argv[2]), sys.argv[3]))
