"""Cursor. It cannot run in the tests, so this follows its manual."""
