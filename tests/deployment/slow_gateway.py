"""Forwards port 7000 to 127.0.0.1:7001, with a delay in each direction. Runs inside a test's namespace."""

import asyncio
import sys
from contextlib import suppress


async def carry(reader, writer):
    with suppress(OSError):
        while data := await reader.read(1 << 20):
            await asyncio.sleep(float(sys.argv[1]))
            writer.write(data)
    writer.close()


async def forward(outer_reader, outer_writer):
    with suppress(OSError):
        inner_reader, inner_writer = await asyncio.open_connection("127.0.0.1", 7001)
        await asyncio.gather(carry(outer_reader, inner_writer), carry(inner_reader, outer_writer))
    outer_writer.close()


async def main():
    await (await asyncio.start_server(forward, "0.0.0.0", 7000)).serve_forever()


asyncio.run(main())
