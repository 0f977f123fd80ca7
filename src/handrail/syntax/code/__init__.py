"""Python and JavaScript, each reduced to one small tree, so that one machine can follow both."""
