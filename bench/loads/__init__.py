"""The parts of load.py: a client, a daemon to aim it at, and one module for each thing that is measured."""
