"""The home folder as a root: a selection of it, kept within an allowance, beside other programs that write there."""
