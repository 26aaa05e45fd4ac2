from .stage import scenario


def job(stage, image, **spec):
    template = stage.template("work", image, restartPolicy="Never")
    stage.create("jobs", "work", spec={"template": template} | spec)


def has_ended(stage):
    def condition():
        conditions = stage.get("jobs", "work")["status"].get("conditions", [])
        return any(each["type"] in ("Complete", "Failed") for each in conditions)

    return condition


@scenario
def completions(stage):
    job(stage, "exit:0", completions=5, parallelism=2)
    stage.check("complete", has_ended(stage))
    stage.patch("jobs", "work", spec={"ttlSecondsAfterFinished": 1})
    stage.check("collected", lambda: not stage.list("jobs"))


@scenario
def work_queue(stage):
    job(stage, "app:1", parallelism=2)
    stage.check("running")
    stage.end(stage.list("pods")[0], 0)
    stage.check("no more are started")
    stage.end(stage.list("pods")[1], 0)
    stage.check("complete", has_ended(stage))


@scenario
def indexed(stage):
    job(stage, "exit:0", completions=4, parallelism=2, completionMode="Indexed")
    stage.check("complete", has_ended(stage))


@scenario
def back_off(stage):
    job(stage, "exit:1", backoffLimit=1)
    stage.check("failed", has_ended(stage))


@scenario
def back_off_per_index(stage):
    spec = {"completionMode": "Indexed", "backoffLimitPerIndex": 1}
    job(stage, "exit:1@1", completions=3, parallelism=3, **spec)
    stage.check("failed", has_ended(stage))


@scenario
def deadline(stage):
    job(stage, "app:1", activeDeadlineSeconds=3, parallelism=2)
    stage.check("failed", has_ended(stage))


@scenario
def failure_policy(stage):
    rule = {"action": "FailJob", "onExitCodes": {"operator": "In", "values": [42]}}
    job(stage, "exit:42", podFailurePolicy={"rules": [rule]})
    stage.check("failed", has_ended(stage))


@scenario
def success_policy(stage):
    spec = {"completionMode": "Indexed", "successPolicy": {"rules": [{"succeededIndexes": "0"}]}}
    job(stage, "app:1", completions=2, parallelism=2, **spec)
    stage.check("running")
    stage.end(stage.list("pods")[0], 0)
    stage.check("complete", has_ended(stage))


@scenario
def suspend(stage):
    job(stage, "app:1", suspend=True, parallelism=2)
    stage.check("held")
    stage.patch("jobs", "work", spec={"suspend": False})
    stage.check("running")
    stage.patch("jobs", "work", spec={"suspend": True})
    stage.check("suspended")
    stage.patch("jobs", "work", spec={"suspend": False})
    stage.check("running again")
    stage.delete("jobs", "work")
    stage.check("its pods go")


@scenario
def cron(stage):
    """A yearly schedule whose last run is long ago is due at once, and not again."""
    template = stage.template("work", "app:1", restartPolicy="Never")
    spec = {"schedule": "@yearly", "timeZone": "Europe/Oslo", "suspend": True}
    spec["jobTemplate"] = {"metadata": {"labels": {"a": "b"}}, "spec": {"template": template}}
    stage.create("cronjobs", "yearly", spec=spec)
    stage.patch("cronjobs", "yearly/status", status={"lastScheduleTime": "2020-06-01T00:00:00Z"})
    stage.check("suspended")
    stage.patch("cronjobs", "yearly", spec={"suspend": False})
    stage.check("started", lambda: stage.list("pods"))
    stage.end(stage.list("pods")[0], 0)
    stage.check("complete", lambda: "active" not in stage.get("cronjobs", "yearly")["status"])
    stage.patch("cronjobs", "yearly", spec={"successfulJobsHistoryLimit": 0})
    stage.check("trimmed", lambda: not stage.list("jobs"))
