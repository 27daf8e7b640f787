"""An expert's check of items drawn at random, which gives figures that do not rest on the model.

A kind of answer is audited by a subclass of `base.Audit`, listed in `drawing.AUDITS`.
"""
