"""What answers a host: the daemon, its pool of guards, and the model's tools over MCP."""
