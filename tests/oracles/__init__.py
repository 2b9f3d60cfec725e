"""Slow, obvious NumPy versions of the algorithms, and the data that they are compared on."""
