"""One function for each thing that a person or a model can do. Each returns records."""
