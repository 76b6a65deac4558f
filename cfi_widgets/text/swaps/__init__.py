"""Put each term of a group in the place of the terms that a text holds."""
