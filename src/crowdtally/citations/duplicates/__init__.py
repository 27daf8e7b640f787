"""Finding the records of one paper.

`matching.py` has the steps in order: reduce each record to a profile, choose the pairs that are
worth a look, judge each pair, and gather the sure ones into studies.
"""
