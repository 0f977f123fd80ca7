"""Following Python and JavaScript without running them.

The `machine` evaluates the tree that both are parsed to, over `values` that may be partly unknown. A language is a
table of library functions, built from the shared ones in `operators`, `texts`, `lists` and `files`.
"""
