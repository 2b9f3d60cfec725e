"""Replaces itself with the compiled core of the chosen SIMD level; the stubs here describe that."""

import sys
from importlib.machinery import ExtensionFileLoader
from importlib.util import module_from_spec, spec_from_loader

from starfold._simd import binary, chosen_level

loader = ExtensionFileLoader(__name__, str(binary(chosen_level())))
core = module_from_spec(spec_from_loader(__name__, loader))
loader.exec_module(core)
sys.modules[__name__] = core
