"""The page of `handrail open`. It parses requests and renders records; `actions` does all the rest."""
