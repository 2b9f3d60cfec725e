"""Races against the fastest other libraries. Run `./dev bench --help`."""
