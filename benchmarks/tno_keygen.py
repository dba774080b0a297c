"""One of three parties in TNO's distributed key generation: tno_keygen.py BITS OWN_PORT OTHER_PORT OTHER_PORT.

Prints the seconds that it took.
"""

import asyncio
import sys
import time

from tno.mpc.communication import Pool
from tno.mpc.protocols.distributed_keygen import DistributedPaillier


async def main(bits, own, *others):
    pool = Pool()
    pool.add_http_server(own, addr="127.0.0.1")
    for port in others:
        pool.add_http_client(f"party {port}", "127.0.0.1", port)
    # Every party is listening before the clock starts.
    await asyncio.sleep(2)
    await pool.broadcast(True, "ready")
    await pool.recv_all(msg_id="ready")
    start = time.perf_counter()
    scheme = await DistributedPaillier.from_security_parameter(pool, corruption_threshold=1, key_length=bits)
    seconds = time.perf_counter() - start
    if scheme.public_key.n.bit_length() < bits - 2:
        sys.exit("TNO gave too short a key")
    print(seconds, flush=True)
    await asyncio.sleep(1)
    await pool.shutdown()


asyncio.run(main(*map(int, sys.argv[1:])))
