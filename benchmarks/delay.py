"""A relay from loopback to a PostgreSQL socket, which adds a delay to every round trip."""

import asyncio
import multiprocessing
import socket
from contextlib import contextmanager

from sqlalchemy import make_url


@contextmanager
def delayed(url, seconds):
    """Yield another URL for the same database."""
    url = make_url(url)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        target = f"{url.query['host']}/.s.PGSQL.5432"
        relay = multiprocessing.Process(target=_relay, args=(listener, target, seconds / 2))
        relay.start()
        try:
            yield str(url.set(host="127.0.0.1", port=listener.getsockname()[1], query={}))
        finally:
            relay.kill()
            relay.join()


def _relay(listener, target, seconds):
    async def pass_on(reader, writer):
        later = asyncio.get_running_loop().call_later
        try:
            while data := await reader.read(1 << 16):
                later(seconds, writer.write, data)
        except ConnectionError:
            pass
        later(2 * seconds, writer.close)

    async def connect(reader, writer):
        writer.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        back, on = await asyncio.open_unix_connection(target)
        await asyncio.gather(pass_on(reader, on), pass_on(back, writer))

    async def run():
        await (await asyncio.start_server(connect, sock=listener)).serve_forever()

    asyncio.run(run())
