"""The encoders, one for each family of features.

A new type of feature is a class in `spec/features.py` and an `Encoder` that is listed here.
"""

from widedeep.preprocessing.encoders.base import Encoder
from widedeep.preprocessing.encoders.numbers import NumberEncoder
from widedeep.preprocessing.encoders.times import TimeEncoder
from widedeep.preprocessing.encoders.tokens import TokenEncoder

ENCODERS: list[type[Encoder]] = [TokenEncoder, NumberEncoder, TimeEncoder]
