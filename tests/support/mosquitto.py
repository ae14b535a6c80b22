"""A real Mosquitto on loopback, and a subscriber to it."""

import getpass
import queue
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager

import pytest
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion


class Mosquitto:
    """Its port is known before it starts, so that a test can start it late."""

    def __init__(self, folder, *, anonymous=True, acl=None, more=""):
        self._program = shutil.which("mosquitto") or pytest.skip("mosquitto is not installed")
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.url = f"mqtt://127.0.0.1:{self.port}"
        self._config = folder / "mosquitto.conf"
        self._config.write_text(
            f"listener {self.port} 127.0.0.1\nallow_anonymous {str(anonymous).lower()}\n"
            f"user {getpass.getuser()}\n{more}\n" + (f"acl_file {folder / 'acl'}\n" if acl else "")
        )
        (folder / "acl").write_text(acl or "")

    def __enter__(self):
        self._process = subprocess.Popen([self._program, "-c", self._config], stderr=subprocess.DEVNULL)
        while self._process.poll() is None:
            try:
                socket.create_connection(("127.0.0.1", self.port)).close()
                return self
            except ConnectionError:
                time.sleep(0.02)
        raise RuntimeError("mosquitto did not start")

    def __exit__(self, *_):
        self._process.terminate()
        self._process.wait()

    @contextmanager
    def subscriber(self):
        """Gives `take(topic)`: the next message on that topic. Messages before it are passed over."""
        heard = queue.Queue()
        client = Client(CallbackAPIVersion.VERSION2)
        client.on_connect = lambda *_: client.subscribe("#", qos=1)
        client.on_subscribe = lambda *_: heard.put(None)
        client.on_message = lambda _client, _data, message: heard.put(message)
        client.connect("127.0.0.1", self.port)
        client.loop_start()
        assert heard.get(timeout=30) is None

        def take(topic):
            while (message := heard.get(timeout=30)).topic != topic:
                pass
            return message

        try:
            yield take
        finally:
            client.disconnect()
            client.loop_stop()
