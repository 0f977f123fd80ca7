"""The data of the JavaScript dsh-safety, and importing it."""
