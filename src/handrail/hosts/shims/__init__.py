"""What the hosts that load plugins into their own process share: a JavaScript shim stands in for hook lines."""
