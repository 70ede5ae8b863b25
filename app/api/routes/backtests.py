"""Routes for backtests."""

from app.api.guard import guarded_router

router = guarded_router("Analyses")
