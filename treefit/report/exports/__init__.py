"""A tree and what is known of its taxa, in the forms that other viewers read."""
