"""Ways to run the services that distributed mode needs."""
