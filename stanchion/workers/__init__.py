"""The Celery app, the process that runs a job, and the sweeper."""
