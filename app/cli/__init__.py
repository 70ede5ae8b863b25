"""The `casecast` command."""
