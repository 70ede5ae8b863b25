"""The Python client of a Casecast service. The service itself is the `app` package."""

from casecast.client import CasecastWarning, Client, Posted
from casecast.transport import ServiceError

__all__ = ["CasecastWarning", "Client", "Posted", "ServiceError"]
