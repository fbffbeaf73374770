"""From a user's file to a `Dataset`. Light to import, since the workflow plans from sizes alone."""
