"""A language model of the user's choice reads each flag again, with its evidence."""
