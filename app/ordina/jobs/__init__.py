"""The durable job queue: submission, workers, compute processes and stored results."""
