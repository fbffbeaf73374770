"""From sequences to distances."""
