"""The local page. Only `sidelong app` imports it."""
