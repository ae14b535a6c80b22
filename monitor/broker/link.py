"""The connection to the broker, which waits out any outage."""

import asyncio
import contextlib
import ssl
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from typing import Any, TypeVar

import nats.errors
from faststream.nats import NatsBroker
from faststream.nats.security import NatsSecurity, NatsToken, NatsUserPassword
from nats.js.errors import APIError, NoStreamResponseError, NotFoundError, ServiceUnavailableError
from nats.js.kv import KeyValue

from monitor.broker import layout
from monitor.config.broker import BrokerSettings, tls_context
from monitor.core.errors import InputError, Problem
from monitor.core.secrets import redact
from monitor.sources.broker_address import BrokerAddress, parse_address

T = TypeVar("T")
Report = Callable[[Problem], None]

BROKER_ERRORS = (nats.errors.Error, OSError)  # A time-out is one of the latter.
PAUSE = 0.25  # Seconds between tries.
_TIMEOUT = 5.0
_REMINDER = 60.0  # Seconds before the same trouble is told again.
_FULL = 10077


class Link:
    """Get one from `connected`."""

    def __init__(
        self, url: str, settings: BrokerSettings, report: Report, tasks: asyncio.TaskGroup, name: str
    ) -> None:
        self.settings = settings
        self.buckets: dict[str, KeyValue] = {}
        self.patience = settings.patience  # Replaced by the broker's own.
        self._address = parse_address(url, {"nats": 4222, "tls": 4222})
        self._report = report
        self._tasks = tasks
        self._spawned: set[asyncio.Task[None]] = set()
        self._told: dict[str, float] = {}
        self._up = asyncio.Event()
        self._up_since = 0.0
        self._doubt = asyncio.Event()  # Set when the broker may have lost its queues.
        self._refusal: asyncio.Future[str] = asyncio.Future()
        self.broker = NatsBroker(
            self._address.url,
            name=name,  # The broker's own monitoring shows it.
            security=_security(self._address, settings),
            max_reconnect_attempts=-1,
            reconnect_time_wait=1,
            ping_interval=5,  # A cut cable is noticed in seconds, not minutes.
            max_outstanding_pings=3,
            error_cb=self._on_error,
            disconnected_cb=self._on_lost,
            reconnected_cb=self._on_back,
            closed_cb=self._on_closed,
            graceful_timeout=None,
            logger=None,
        )

    @property
    def up_for(self) -> float:
        """Seconds since the connection was last made; 0 while it is down."""
        return time.monotonic() - self._up_since if self._up.is_set() else 0.0

    def spawn(self, work: Coroutine[Any, Any, None]) -> None:
        """Run beside the caller until the link closes. A failure ends them both."""
        task = self._tasks.create_task(work)
        self._spawned.add(task)
        task.add_done_callback(self._spawned.discard)

    async def persist(self, action: Callable[[], Awaitable[T]]) -> T:
        """Try until the broker has done it. It may have done it more than once."""
        while True:
            await self._up.wait()
            try:
                return await action()
            except BROKER_ERRORS as error:
                await self.recover_from(error)

    async def recover_from(self, error: Exception) -> None:
        if isinstance(error, APIError) and error.err_code == _FULL:
            self.warn("it is full, so this waits. Are the workers and the collector running?")
        elif isinstance(error, NoStreamResponseError | NotFoundError | nats.errors.NoRespondersError):
            self._doubt.set()
        elif self.up_for > _TIMEOUT:
            self.warn(f"trying again after: {_cause(error)}")
        await asyncio.sleep(PAUSE)

    async def store(
        self, queue: str, subject: str, data: bytes, headers: dict[str, str] | None = None
    ) -> None:
        """Return once the broker has stored this."""
        await self.persist(
            lambda: self.broker.publish(data, subject, headers=headers, stream=queue, timeout=_TIMEOUT)
        )

    def warn(self, message: str) -> None:
        now = time.monotonic()
        self._told = {told: at for told, at in self._told.items() if now - at < _REMINDER}
        if message not in self._told:
            self._told[message] = now
            self._report(Problem(self._address.url, redact(message, self._address.secrets)))

    async def _open(self) -> None:
        self.spawn(self._stop_when_refused())
        try:
            self.client = await self.broker.connect()
        except BROKER_ERRORS as error:
            self._refuse(_cause(error))
            await asyncio.Future()  # Until that refusal ends the wait.
        await self.broker.start()
        self.js = self.client.jetstream(timeout=_TIMEOUT)
        self.spawn(self._keep_provisioned())
        await self._up.wait()

    async def _close(self) -> None:
        for task in self._spawned:
            task.cancel()
        if self._spawned:
            await asyncio.wait(self._spawned, timeout=_TIMEOUT)
        # Not FastStream's stop, which drains: that can't be done while the broker is away.
        with contextlib.suppress(AttributeError, *BROKER_ERRORS):  # The first, if it never connected.
            await asyncio.wait_for(self.client.close(), 1.0)

    async def _keep_provisioned(self) -> None:
        while True:
            self._doubt.clear()
            try:
                await layout.provision(self.js, self.settings)
                for name in (layout.RECORDS, layout.FRAMES, layout.PRESENCE, layout.LEDGER):
                    self.buckets[name] = await self.js.key_value(name)
                self.oversize = await self.js.object_store(layout.OVERSIZE)
                self.patience = (await self.buckets[layout.PRESENCE].status()).ttl or self.patience
            except BROKER_ERRORS as error:
                if isinstance(error, ServiceUnavailableError) and not self.buckets:
                    self._refuse("it has no JetStream: start nats-server with -js")
                elif isinstance(error, APIError):
                    self.warn(f"can't create the queues, whose size is broker.queue_mb: {_cause(error)}")
            else:
                if not self._up.is_set():
                    self._up_since = time.monotonic()
                    self._up.set()
                await self._doubt.wait()
            await asyncio.sleep(PAUSE)

    async def _stop_when_refused(self) -> None:
        cause = redact(await asyncio.shield(self._refusal), self._address.secrets)
        raise InputError(f"can't use the broker at {self._address.url}: {cause}")

    def _refuse(self, cause: str) -> None:
        if not self._refusal.done():
            self._refusal.set_result(cause)

    async def _on_error(self, error: Exception) -> None:
        hopeless = isinstance(error, ssl.SSLCertVerificationError | nats.errors.SecureConnWantedError)
        if hopeless or "violation" in str(error).lower():  # Of authorization, or of permissions.
            self._refuse(_cause(error))
        elif not self._up.is_set():
            self.warn(f"waiting for the broker: {_cause(error)}")

    async def _on_lost(self) -> None:
        self._up.clear()

    async def _on_back(self) -> None:
        self._doubt.set()

    async def _on_closed(self) -> None:
        self._refuse(f"it closed the connection: {_cause(self.client.last_error)}")


@contextlib.asynccontextmanager
async def connected(
    url: str, settings: BrokerSettings, report: Report, name: str = "monitor"
) -> AsyncIterator[Link]:
    """Waits for a broker that is not there yet. Raises InputError, then or later, if it refuses us."""
    async with asyncio.TaskGroup() as tasks:
        link = Link(url, settings, report, tasks, name)
        try:
            await link._open()
            yield link
        finally:
            await link._close()


def _security(address: BrokerAddress, settings: BrokerSettings) -> NatsSecurity:
    wants_tls = address.scheme == "tls" or settings.ca_file or settings.cert_file
    context = tls_context(settings) if wants_tls else None
    if address.user is None:
        return NatsSecurity(ssl_context=context)
    if address.password is None:
        return NatsToken(address.user, ssl_context=context)
    return NatsUserPassword(address.user, address.password, ssl_context=context)


def _cause(error: Exception | None) -> str:
    return str(error or "").removeprefix("nats: ") or type(error).__name__
