"""What an episode does, in broad words. Findings are grouped, labelled and avoided by these."""

from itertools import pairwise

from pgtla.hunting.episode import ALL, Step
from pgtla.hunting.game import matching
from pgtla.systems.apply.hunt.episode import PUBLISHER, SUBSCRIBER, ApplyEpisode

_STATEMENTS = {
    PUBLISHER: {
        "large": r"generate_series",
        "unpublished": r"^INSERT INTO unpublished",
        "mirror-row": r"^UPDATE mirror",
        "savepoint": r"^SAVEPOINT",
        "rollback": r"^ROLLBACK(?! TO)",
        "rollback-to": r"^ROLLBACK TO",
        "prepare": r"^PREPARE TRANSACTION",
        "truncate": r"^TRUNCATE",
        "alter": r"^ALTER TABLE",
        "checkpoint-publisher": r"^CHECKPOINT",
    },
    SUBSCRIBER: {
        "hold": r"^LOCK|FOR (UPDATE|SHARE)",
        "restart": r"DISABLE$",
        "spill": r"^ALTER SYSTEM SET debug_logical_replication_streaming",
        "checkpoint": r"^CHECKPOINT",
    },
}
# To apply, most faults come to the same thing.
_FAULTS = {
    (PUBLISHER, "cut"): {"restart"},
    (PUBLISHER, "crash"): {"restart", "rollback"},
    (SUBSCRIBER, "restart-apply"): {"restart"},
    (SUBSCRIBER, "end-workers"): {"restart"},
    (SUBSCRIBER, "restart"): {"checkpoint", "restart"},
    (SUBSCRIBER, "crash"): {"crash"},
}
_IN_TURN = ("checkpoint", "restart", "crash")

_TABLES = {
    "numeric-key": r"\bk numeric",
    "text-key": r"\bk text",
    "two-column-key": r"PRIMARY KEY \(\w+,",
    "keyless": r"CREATE TABLE \w+ \(k (?!.*PRIMARY KEY)",
    "unique": r"ADD UNIQUE",
    "exclusion": r"ADD EXCLUDE",
    "identity-full": r"IDENTITY FULL",
    "partitions": r"PARTITION BY",
    "toast": r"STORAGE EXTERNAL",
}
_LOCAL = {
    "foreign-key": r"tgisinternal",
    "child-triggers": r"tgrelid = 'child'.*tgisinternal",
    "parent-triggers": r"tgrelid = '(?!child).*tgisinternal",
    "local-index": r"UNIQUE INDEX",
    "local-default": r"ALTER TABLE .* DEFAULT",
    "trigger": r"CREATE (CONSTRAINT )?TRIGGER",
    "deferred": r"INITIALLY DEFERRED",
    "trigger-updates": r"^\s*UPDATE ",
    "trigger-mirrors": r"INSERT INTO public.mirror",
    "trigger-catches": r"EXCEPTION WHEN",
    "trigger-temporary": r"CREATE TEMP",
    "trigger-fails": r"\bRAISE (?!NOTICE)",
    "trigger-notices": r"\bRAISE NOTICE|CREATE TEMP.* IF NOT EXISTS",
}


def of_step(step: Step) -> set[str]:
    return _FAULTS[step.on, step.do] if step.do else matching(_STATEMENTS[step.on], step.sql)


def of_episode(episode: ApplyEpisode) -> frozenset[str]:
    steps = [of_step(step) for step in episode.step]
    traits = {trait for each in steps for trait in each}
    faults = [next(w for w in _IN_TURN if w in each) for each in steps if each & {*_IN_TURN}]
    if ("restart", "crash") in pairwise(faults):
        traits.add("restart-then-crash")

    local = episode.setup.get(SUBSCRIBER, ())
    traits |= matching(_TABLES, (*episode.setup.get(ALL, ()), *local)) | matching(_LOCAL, local)
    for each in episode.subscription.values():
        for option, value in each.options.items():
            if value not in (False, "off"):
                traits.add("parallel" if value == "parallel" else option.replace("_", "-"))
    if len(episode.subscription) > 1:
        traits.add("two-subscriptions")
    if "lock_timeout" in episode.settings.get(SUBSCRIBER, {}):
        traits.add("lock-timeout")
    if "debug_logical_replication_streaming" in episode.settings.get(PUBLISHER, {}):
        traits.add("large")
    return frozenset(traits)
