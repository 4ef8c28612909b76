"""Draw the tables, what only the subscriber has, the settings and the subscriptions."""

from dataclasses import dataclass, field
from random import Random

from pgtla.hunting.episode import ALL, Value
from pgtla.systems.apply.hunt.episode import PUBLISHER, SUBSCRIBER, Subscription

GATES = 4
"""A transaction is held at a row of the table `gate`. A trigger may wait at row 0."""

ROUNDS = 5  # at most
KEYS_APART = 10  # from one round to the next

FILL = "INSERT INTO {} SELECT repeat('x', 1900) FROM generate_series(1, 40)"  # over 64 kB
IMMEDIATE = "debug_logical_replication_streaming"

_KEYS = {"int": "k int", "numeric": "k numeric", "text": "k text", "pair": "k int"}

# By default, a foreign key's triggers do not fire in apply.
_ENFORCE = (
    "DO $$ DECLARE name name; BEGIN"
    " FOR name IN SELECT tgname FROM pg_trigger WHERE tgrelid = '{0}'::regclass AND tgisinternal"
    " LOOP EXECUTE format('ALTER TABLE {0} ENABLE ALWAYS TRIGGER %I', name); END LOOP; END $$"
)


@dataclass
class Table:
    """Its columns are the key k, a small number u, and a text v."""

    name: str
    key_type: str = "int"
    has_key: bool = True
    has_identity: bool = True
    unique: bool = False  # u is, on the publisher
    locally_unique: bool = False
    partitioned: bool = False
    is_mirror: bool = False  # only the publisher has its rows, until a trigger copies their keys
    parent: "Table | None" = None  # u refers to its k

    @property
    def compares_u(self) -> bool:
        return self.unique or self.locally_unique or self.parent is not None

    def key(self, number: int, random: Random) -> str:
        if self.key_type == "numeric":
            return f"{number}{random.choice(['', '.0', '.00'])}"
        return f"'{number}'" if self.key_type == "text" else str(number)


@dataclass
class Schema:
    features: frozenset[str]
    random: Random
    major: int
    tables: list[Table] = field(default_factory=list)
    setup: dict[str, list[str]] = field(default_factory=dict)
    settings: dict[str, dict[str, Value]] = field(default_factory=dict)
    subscriptions: dict[str, Subscription] = field(default_factory=dict)
    trigger_waits: bool = False

    def __post_init__(self) -> None:
        if self.major < 16:
            self.features -= {"stream-all", "spill", "workers"}
        has = self.features.__contains__
        first = self._table("t", is_parent=has("foreign-keys"))
        if has("two-tables"):
            self._table("t2")
        if has("foreign-keys"):
            self._child(first)
        if has("mirror"):
            self._mirror(first)
        published = [each.name for each in self.tables]
        if has("streaming"):
            self._add(ALL, "CREATE TABLE bulk (filler text)")
            self._add(PUBLISHER, "CREATE TABLE unpublished (filler text)")
            self._set(PUBLISHER, "logical_decoding_work_mem", "64kB")
            published.append("bulk")
        elif has("stream-all"):
            self._set(PUBLISHER, IMMEDIATE, "immediate")
        if has("workers"):
            workers = self.random.choice([1, 4, 4])
            self._set(SUBSCRIBER, "max_parallel_apply_workers_per_subscription", workers)
        if has("holds"):
            self._add(ALL, "CREATE TABLE gate (id int PRIMARY KEY, n int)")
            self._add(ALL, f"INSERT INTO gate SELECT generate_series(0, {GATES}), 0")
            published.append("gate")
        self._local()
        if has("slow"):
            self._slow(self.random.choice([each for each in published if each != "bulk"]))
        self._subscribe("sub", published)
        if has("two-subscriptions"):
            self._subscribe("sub2", [self._table("other").name])

    def _add(self, server: str, *statements: str) -> None:
        self.setup.setdefault(server, []).extend(statements)

    def _set(self, server: str, name: str, value: Value) -> None:
        self.settings.setdefault(server, {})[name] = value

    def _maybe(self, feature: str, chance: float = 0.9) -> bool:
        return feature in self.features and self.random.random() < chance

    def _table(self, name: str, *, is_parent: bool = False) -> Table:
        table = Table(name)
        if self._maybe("key-types"):
            table.key_type = self.random.choice(
                ["numeric", "numeric", "text", "pair"][: 4 - is_parent]
            )
        full = self._maybe("identity-full")
        if not is_parent:
            table.has_identity = full or not self._maybe("keyless", 0.8)
            table.has_key = table.has_identity and not (full and self.random.random() < 0.5)
            can_split = table.has_key and not full
            table.partitioned = can_split and (self._maybe("partitions") or self._maybe("via-root"))
        columns = f"{_KEYS[table.key_type]}, u int, v text"
        if table.has_key:
            is_pair = table.key_type == "pair"
            columns += ", c int DEFAULT 0, PRIMARY KEY (k, c)" if is_pair else ", PRIMARY KEY (k)"
        create = f"CREATE TABLE {name} ({columns})"
        self.tables.append(table)
        if table.partitioned:
            self._partition(name, create)
            return table
        self._add(ALL, create)
        if full:
            self._add(ALL, f"ALTER TABLE {name} REPLICA IDENTITY FULL")
        if table.has_key and self._maybe("unique"):
            table.unique = True
            kinds = ["UNIQUE (u)", "UNIQUE (u)", "EXCLUDE (u WITH =)"]
            kinds += ["UNIQUE (k)"] * 3 * (table.key_type == "pair")
            self._add(ALL, f"ALTER TABLE {name} ADD {self.random.choice(kinds)}")
        if self._maybe("toast"):
            self._add(ALL, f"ALTER TABLE {name} ALTER v SET STORAGE EXTERNAL")
        return table

    def _partition(self, name: str, create: str) -> None:
        where = ALL if "via-root" in self.features else self.random.choice([ALL, SUBSCRIBER])
        firsts = ", ".join(f"'{KEYS_APART * number + 1}'" for number in range(ROUNDS))
        if where == SUBSCRIBER:
            self._add(PUBLISHER, create)
        self._add(
            where,
            f"{create} PARTITION BY LIST (k)",
            f"CREATE TABLE {name}_one PARTITION OF {name} FOR VALUES IN ({firsts})",
            f"CREATE TABLE {name}_rest PARTITION OF {name} DEFAULT",
        )

    def _child(self, parent: Table) -> None:
        self.tables.append(Table("child", parent=parent))
        timing = self.random.choice(["", "", " INITIALLY DEFERRED"])
        reference = _KEYS[parent.key_type].replace("k", "u", 1)
        self._add(ALL, f"CREATE TABLE child (k int PRIMARY KEY, {reference}, v text)")
        foreign_key = f"ALTER TABLE child ADD FOREIGN KEY (u) REFERENCES {parent.name}"
        self._add(PUBLISHER, foreign_key)
        self._add(SUBSCRIBER, foreign_key + timing)
        for name in self.random.choice([[parent.name], *[["child"], ["child", parent.name]] * 2]):
            self._add(SUBSCRIBER, _ENFORCE.format(name))

    def _mirror(self, table: Table) -> None:
        self.tables.append(Table("mirror", is_mirror=True))
        self._add(ALL, "CREATE TABLE mirror (k int PRIMARY KEY, u int, v text)")
        self._add(PUBLISHER, f"INSERT INTO mirror SELECT generate_series(1, {ROUNDS * KEYS_APART})")
        self._add(
            SUBSCRIBER,
            "CREATE FUNCTION reflect() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN"
            " INSERT INTO public.mirror VALUES (NEW.k::int) ON CONFLICT DO NOTHING;"
            " RETURN NULL; END $$",
            f"CREATE TRIGGER reflect AFTER INSERT OR UPDATE ON {table.name}"
            " FOR EACH ROW EXECUTE FUNCTION reflect()",
            f"ALTER TABLE {table.name} ENABLE ALWAYS TRIGGER reflect",
        )

    def _local(self) -> None:
        random, keyed = self.random, [each for each in self.tables if each.has_key]
        if "alter" in self.features:
            self._add(SUBSCRIBER, *(f"ALTER TABLE {each.name} ADD w int" for each in keyed))
        plain = [each for each in self.tables if not each.partitioned]
        if "local-index" in self.features and plain:
            (indexed := random.choice(plain)).locally_unique = True
            self._add(SUBSCRIBER, f"CREATE UNIQUE INDEX ON {indexed.name} (u)")
        # With two_phase a default is taken at PREPARE, by design, so it is not serial apply's.
        if "local-default" in self.features and "prepare" not in self.features and keyed:
            self._add(
                SUBSCRIBER,
                "CREATE FUNCTION census() RETURNS bigint STABLE LANGUAGE sql"
                f" AS 'SELECT count(*) FROM public.{random.choice(self.tables).name}'",
                f"ALTER TABLE {random.choice(keyed).name}"
                " ADD counted bigint, ALTER counted SET DEFAULT census()",
            )
        if self.features & {"triggers", "deferred-triggers"}:
            self._trigger(random.choice(self.tables))
        if "lock-timeout" in self.features:
            self._set(SUBSCRIBER, "lock_timeout", "50ms")

    def _slow(self, table: str) -> None:
        self._add(
            SUBSCRIBER,
            "CREATE FUNCTION dawdle() RETURNS trigger IMMUTABLE LANGUAGE plpgsql"
            " AS $$ BEGIN PERFORM pg_sleep(0.03); RETURN NULL; END $$",
            f"CREATE TRIGGER dawdle AFTER INSERT OR UPDATE OR DELETE ON {table}"
            " FOR EACH ROW EXECUTE FUNCTION dawdle()",
            f"ALTER TABLE {table} ENABLE ALWAYS TRIGGER dawdle",
        )

    def _trigger(self, table: Table) -> None:
        random = self.random
        seen = ["CREATE TABLE seen (operation text)"]
        # What the trigger may do, and what that needs.
        deeds = {
            "INSERT INTO public.seen VALUES (TG_OP);": seen,
            "UPDATE public.tally SET n = n + 1;": ["CREATE TABLE tally AS SELECT 0 AS n"],
            "BEGIN INSERT INTO public.seen VALUES ('undone'); PERFORM 1 / 0;"
            " EXCEPTION WHEN division_by_zero THEN NULL; END;": seen,
            f"IF nextval('public.tries') = {random.randint(1, 6)} THEN RAISE 'not now'; END IF;": [
                "CREATE SEQUENCE tries"
            ],
        }
        if "prepare" not in self.features:  # PREPARE refuses it
            deeds["CREATE TEMPORARY TABLE IF NOT EXISTS scratch ();"] = []
        if "holds" in self.features:
            deeds["PERFORM FROM public.gate WHERE id = 0 FOR SHARE;"] = []
        if others := [each.name for each in self.tables if each is not table]:
            deeds[f"UPDATE public.{random.choice(others)} SET v = v;"] = []
        body = random.sample(list(deeds), random.randint(2, 4))
        self.trigger_waits = any("gate" in each for each in body)
        events = random.choice(["INSERT", "INSERT OR UPDATE OR DELETE"])
        timing = " INITIALLY DEFERRED" if "deferred-triggers" in self.features else ""
        opening = "CREATE FUNCTION react() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN"
        self._add(
            SUBSCRIBER,
            *dict.fromkeys(need for each in body for need in deeds[each]),
            "\n    ".join([opening, *body, "RETURN NULL; END $$"]),
            f"CREATE CONSTRAINT TRIGGER react AFTER {events} ON {table.name}{timing}"
            " FOR EACH ROW EXECUTE FUNCTION react()",
            f"ALTER TABLE {table.name} ENABLE ALWAYS TRIGGER react",
        )

    def _subscribe(self, name: str, tables: list[str]) -> None:
        options: dict[str, Value] = {}
        modes = ["off", "on", *["parallel" if self.major >= 16 else "on"] * 14]
        if (mode := self.random.choice(modes)) != "off":
            options["streaming"] = mode
        for feature, option in (
            ("prepare", "two_phase"),
            ("binary", "binary"),
            ("disable-on-error", "disable_on_error"),
        ):
            if self._maybe(feature, 0.85):
                options[option] = True
        self.subscriptions[name] = Subscription(
            tables=tuple(tables), options=options, via_root="via-root" in self.features
        )
