"""How much bash is followed. Past a `MAX_`, or the simulation's own limit on steps, the call is refused."""

MAX_CALL_DEPTH = 24  # of functions, `eval` and `source`
MAX_VARIABLES = 2_000
MAX_BRACE_WORDS = 20_000
MAX_FOLDER_DEPTH = 64  # of the working directory

# What work costs in the simulation's steps, each of which stands for a few microseconds.
COMMAND_STEPS = 8
DISK_STEPS = 32  # on top of that for a program, a redirection to a file or a change of folder
ITEMS_PER_STEP = 200  # of a table that is copied, or characters of a text
