"""Use cases, shared by the API, the worker and the command line."""
