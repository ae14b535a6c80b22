"""The config: its sections put together, and the loading of users' classes."""
