"""The dashboard and the HTTP API. Importing this package does not load FastAPI; `serving` does."""

from monitor.web.controls import Controls
from monitor.web.pushing import SessionControls
from monitor.web.server import add_web_options, check_port, serving

__all__ = ["Controls", "SessionControls", "add_web_options", "check_port", "serving"]
