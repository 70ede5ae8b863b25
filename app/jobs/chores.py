"""What a worker does on a timer, each in a thread of its own."""

from collections.abc import Callable

from app.services import training_queue, upkeep
from app.services.context import Context

# Seconds between runs. Every worker runs every chore, so each must be safe to run twice at once.
CHORES: dict[Callable[[Context], object], float] = {
    training_queue.queue_due_training: 0.5,
    upkeep.refit_unusable_models: 3600,
    upkeep.prune: 3600,
}
