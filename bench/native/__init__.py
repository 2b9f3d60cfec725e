"""The C++ calls, timed beside the Python ones."""
