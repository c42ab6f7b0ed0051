"""The parts of import_sbml.py."""
