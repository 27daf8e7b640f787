"""A campaign's items: adding them, and settling them."""
