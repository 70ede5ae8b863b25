"""Casecast: forecasts of disease incidence."""
