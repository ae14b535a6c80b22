"""A real nats-server on loopback, with the `monitor` commands round it."""

import asyncio

import nats
from nats.js.errors import NotFoundError

from monitor.broker import layout
from tests.support.clips import program
from tests.support.site import Site


class BrokerSite(Site):
    """A site that a test can also speak to as another program would."""

    def __init__(self, folder):
        program("nats-server")
        super().__init__(folder)

    def send(self, subject, *bodies):
        async def publish(js):
            for body in bodies:
                await js.publish(subject, body if isinstance(body, bytes) else body.encode())

        self.wait_for(lambda: layout.INPUT_QUEUE in self.queues())
        self.ask(publish)

    def dead_letters(self):
        """Each one's body and cause."""

        async def read(js):
            letters = []
            while True:
                try:
                    letter = await js.get_msg(layout.DEAD_QUEUE, len(letters) + 1)
                except NotFoundError:
                    return letters
                letters.append((letter.data, letter.headers["Monitor-Cause"]))

        return self.ask(read)

    def ask(self, question):
        """What an async function of the JetStream context returns."""

        async def run():
            async with await nats.connect(self.url) as client:
                return await question(client.jetstream())

        return asyncio.run(run())

    def bodies(self, *types):
        return [entry.body for entry in self.entries(*types)]
