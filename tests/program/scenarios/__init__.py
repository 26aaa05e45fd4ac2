"""Stories about workloads, told to stock Kubernetes once and to Muster at every test run."""

from . import autoscaling, budgets, daemon_sets, deployments, jobs, ownership, services
from . import stateful_sets

MODULES = autoscaling, jobs, deployments, stateful_sets, daemon_sets, budgets, services, ownership

ALL = {
    f"{module.__name__.rpartition('.')[2]}.{name}": story
    for module in MODULES
    for name, story in vars(module).items()
    if getattr(story, "is_scenario", False)
}
