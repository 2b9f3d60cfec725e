"""``python -m starfold`` runs the command line."""

import sys

from starfold.cli import main

sys.exit(main())
