"""Real servers for the tests, and the means to drive them."""
