"""Config, the building of parts from it, and the drivers of the Watcher."""
