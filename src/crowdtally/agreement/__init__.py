"""How far workers agree with each other, for every kind of answer."""
