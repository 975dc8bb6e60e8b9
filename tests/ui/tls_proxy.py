"""A TLS proxy on this machine: `python tls_proxy.py PORT TO_PORT PEM`.

It is a process of its own, since connections that are open at its end would raise warnings in some later test.
"""

import asyncio
import ssl
import sys
from contextlib import closing, suppress


async def copy(reader, writer):
    with suppress(OSError), closing(writer):
        while data := await reader.read(65_536):
            writer.write(data)
            await writer.drain()


async def serve(port, to_port, pem):
    async def relay(reader, writer):
        with suppress(OSError), closing(writer):
            inner_reader, inner_writer = await asyncio.open_connection("127.0.0.1", int(to_port))
            await asyncio.gather(copy(reader, inner_writer), copy(inner_reader, writer))

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pem)
    server = await asyncio.start_server(relay, "127.0.0.1", int(port), ssl=context)
    print("ready", flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(serve(*sys.argv[1:]))
