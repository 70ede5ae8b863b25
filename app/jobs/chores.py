"""What a worker does on a timer, each in a thread of its own."""

from collections.abc import Callable

from app.services import training_queue, upkeep, webhook_sending
from app.services.alert_watch import AlertWatch
from app.services.context import Context

# Seconds between runs. Every worker runs every chore, so each must be safe to run twice at once.
CHORES: dict[Callable[[Context], object], float] = {
    training_queue.queue_due_training: 0.5,
    AlertWatch().evaluate_changed_groups: 0.5,
    webhook_sending.send_due_messages: 0.5,
    webhook_sending.prune_delivery_log: 3600,
    upkeep.refit_unusable_models: 3600,
    upkeep.prune: 3600,
    upkeep.set_repeats_aside: 3600,
}
