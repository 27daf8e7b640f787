"""Measuring a workbook before it is opened.

The library that reads workbooks makes room for every cell up to the farthest, and for every copy of
a repeated text. If that fails it ends the process, so each kind of workbook is measured first.
"""
