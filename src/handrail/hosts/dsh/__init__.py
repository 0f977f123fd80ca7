"""DeepSeek Harness: a JavaScript bundle that asks a Python sidecar about every call, and its installer."""
