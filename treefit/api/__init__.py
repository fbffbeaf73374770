"""The public functions, which put the steps together."""
