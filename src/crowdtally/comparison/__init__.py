"""Whether one group of workers, such as models, can replace people, for every kind of answer."""
