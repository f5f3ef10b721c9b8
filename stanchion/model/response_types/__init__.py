"""What a response can be: a number, one of two outcomes, or one of several categories with or without an order."""
