"""The methods of the sweep. Their sizes keep each peer to about a second."""

from bench.sweep.families import groups, linear, maps, near, others

METHODS = [method for family in (near, groups, linear, maps, others) for method in family.methods()]
