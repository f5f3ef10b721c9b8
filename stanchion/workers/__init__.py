"""Workers, the processes that run their jobs, and the Celery app that wakes them."""
