"""What a worker does: jobs from the queue, and chores on a timer."""

from collections.abc import Callable

from app.services import training_queue, upkeep
from app.services.context import Context
from app.services.jobs import RunningJob
from app.services.training import run_training

# A worker runs one job of each kind at a time, so that a long job of one kind delays no other.
HANDLERS: dict[str, Callable[[RunningJob], None]] = {
    "train": run_training,
}

# Seconds between runs. Every worker runs every chore, so each must be safe to run twice at once.
CHORES: dict[Callable[[Context], object], float] = {
    training_queue.queue_due_training: 0.5,
    upkeep.refit_unusable_models: 3600,
    upkeep.prune: 3600,
}
