"""Spotting many inputs: on every core or on a cluster, past bad files, and resuming."""

from .plan import Job, plan_jobs
from .run import Batch
from .worker import JobConfig, Outcome, Worker

__all__ = ["Batch", "Job", "JobConfig", "Outcome", "Worker", "plan_jobs"]
