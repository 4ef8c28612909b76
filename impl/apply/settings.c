/*-------------------------------------------------------------------------
 *
 * settings.c
 *	  The switches of the spec, as settings.
 *
 * Each has the name that models/apply/catalogue.toml gives it.  A leader reads
 * them as it starts and hands its copy to its workers, so a group never runs
 * under two designs at once.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "utils/guc.h"
#include "utils/varlena.h"

#include "pgtla_apply.h"

/* The value of a switch that leaves the choice to pgtla_apply.design. */
#define AS_DESIGNED (-1)

static const struct config_enum_entry design_options[] = {
	{"safe", DESIGN_SAFE, false},
	{"ordered", DESIGN_ORDERED, false},
	{"unordered", DESIGN_UNORDERED, false},
	{"serial", DESIGN_SERIAL, false},
	{NULL, 0, false}
};

static const struct config_enum_entry override_options[] = {
	{"design", AS_DESIGNED, false},
	{"on", true, false},
	{"off", false, false},
	{"true", true, true},
	{"false", false, true},
	{"yes", true, true},
	{"no", false, true},
	{"1", true, true},
	{"0", false, true},
	{NULL, 0, false}
};

static const struct config_enum_entry table_options[] = {
	{"local", TABLE_LOCAL, false},
	{"shared", TABLE_SHARED, false},
	{NULL, 0, false}
};

static const struct config_enum_entry update_options[] = {
	{"both", TRACK_OLD | TRACK_NEW, false},
	{"old", TRACK_OLD, false},
	{"new", TRACK_NEW, false},
	{"none", 0, false},
	{NULL, 0, false}
};

static const struct config_enum_entry cleanup_options[] = {
	{"committed", CLEANUP_COMMITTED, false},
	{"handed-over", CLEANUP_HANDED_OVER, false},
	{"never", CLEANUP_NEVER, false},
	{NULL, 0, false}
};

static const struct config_enum_entry hazard_options[] = {
	{"truncate", HAZARD_TRUNCATE, false},
	{"trigger", HAZARD_TRIGGER, false},
	{"key", HAZARD_KEY, false},
	{"schema", HAZARD_SCHEMA, false},
	{"cap", HAZARD_CAP, false},
	{"index", HAZARD_INDEX, false},
	{NULL, 0, false}
};

/* The guards that are on or off, and on in every design. */
typedef struct Guard
{
	const char *name;
	size_t		offset;
	const char *description;
} Guard;

#define GUARD(name, description) {#name, offsetof(Settings, name), description}
#define GUARD_IN(settings, guard) ((bool *) ((char *) (settings) + (guard)->offset))

static const Guard guards[] = {
	GUARD(track_inserts, "The replica identity of an inserted row is a key."),
	GUARD(track_deletes, "The replica identity of a deleted row is a key."),
	GUARD(know_local_indexes, "A change that frees a value of a local index waits for all before it."),
	GUARD(forward_relations, "A worker is sent a table's description before it needs it."),
	GUARD(leader_waits, "A transaction that the leader applies waits like any other."),
	GUARD(wait_for_lock_owner, "A wait goes on if the awaited transaction has yet to begin."),
	GUARD(check_commit_mark, "A wait goes on if the awaited transaction's worker has exited."),
	GUARD(wait_on_lock, "A waiter sleeps on a lock, which the deadlock detector sees."),
	GUARD(clear_origin_on_abort, "An abort record carries no origin position."),
	GUARD(finish_earlier, "After an error, the transactions before the failed one may finish."),
	GUARD(flush_at_start, "A new leader flushes the WAL of its predecessors."),
	GUARD(resume_from_origin, "A new leader asks for the stream from the origin."),
};

/* GUCs */
static Settings configured = {
	.track_updates = TRACK_OLD | TRACK_NEW,
	.barriers = HAZARD_BARRIERS,
	.cleanup = CLEANUP_COMMITTED,
};
static int	commit_order_override = AS_DESIGNED;
static int	unique_keys_override = AS_DESIGNED;

#ifdef PGTLA_TEST

static char *barriers_string;

static bool
settings_check_barriers(char **newval, void **extra, GucSource source)
{
	List	   *names;
	int			hazards = 0;

	if (!SplitIdentifierString(pstrdup(*newval), ',', &names))
	{
		GUC_check_errdetail("List syntax is invalid.");
		return false;
	}
	foreach_ptr(char, name, names)
	{
		const struct config_enum_entry *option = hazard_options;

		while (option->name != NULL && strcmp(option->name, name) != 0)
			option++;
		if ((option->val & HAZARD_BARRIERS) == 0)
		{
			GUC_check_errdetail("Unrecognized barrier: \"%s\".", name);
			GUC_check_errhint("Available values: truncate, trigger, key, schema, cap.");
			return false;
		}
		hazards |= option->val;
	}

	*extra = guc_malloc(LOG, sizeof(int));
	if (*extra == NULL)
		return false;
	*(int *) *extra = hazards;
	return true;
}

static void
settings_assign_barriers(const char *newval, void *extra)
{
	configured.barriers = *(int *) extra;
}

static void
settings_define_guards(void)
{
	for (const Guard *guard = guards; guard < guards + lengthof(guards); guard++)
		DefineCustomBoolVariable(psprintf(EXTENSION_NAME ".%s", guard->name),
								 guard->description, NULL,
								 GUARD_IN(&configured, guard), true,
								 PGC_SIGHUP, 0, NULL, NULL, NULL);
	DefineCustomEnumVariable(EXTENSION_NAME ".track_updates",
							 "Which replica identities of an updated row are keys.", NULL,
							 &configured.track_updates, TRACK_OLD | TRACK_NEW, update_options,
							 PGC_SIGHUP, 0, NULL, NULL, NULL);
	DefineCustomEnumVariable(EXTENSION_NAME ".cleanup",
							 "When a transaction's entries may leave the dependency table.", NULL,
							 &configured.cleanup, CLEANUP_COMMITTED, cleanup_options,
							 PGC_SIGHUP, 0, NULL, NULL, NULL);
	DefineCustomStringVariable(EXTENSION_NAME ".barriers",
							   "The reasons for which a transaction runs in order, alone.", NULL,
							   &barriers_string, "truncate, trigger, key, schema, cap",
							   PGC_SIGHUP, GUC_LIST_INPUT,
							   settings_check_barriers, settings_assign_barriers, NULL);
}

#endif							/* PGTLA_TEST */

void
settings_init(void)
{
	DefineCustomEnumVariable(EXTENSION_NAME ".design",
							 "The design of parallel apply to run.",
							 "Under \"ordered\" and \"unordered\", apply can fail or lose transactions.",
							 &configured.design, DESIGN_SAFE, design_options,
							 PGC_SIGHUP, 0, NULL, NULL, NULL);
	DefineCustomEnumVariable(EXTENSION_NAME ".commit_order",
							 "Whether each commit waits for the previous transaction.",
							 "Without that, a restart can lose transactions.",
							 &commit_order_override, AS_DESIGNED, override_options,
							 PGC_SIGHUP, 0, NULL, NULL, NULL);
	DefineCustomEnumVariable(EXTENSION_NAME ".unique_keys",
							 "Whether the values of other unique indexes are keys.",
							 "Without that, apply can fail with false duplicate key errors.",
							 &unique_keys_override, AS_DESIGNED, override_options,
							 PGC_SIGHUP, 0, NULL, NULL, NULL);
	DefineCustomBoolVariable(EXTENSION_NAME ".same_indexes",
							 "Promises that the publisher has each unique index of the subscriber.",
							 "If it has not, a duplicate key can first show as a deadlock.",
							 &configured.same_indexes, false,
							 PGC_SIGHUP, 0, NULL, NULL, NULL);
	DefineCustomEnumVariable(EXTENSION_NAME ".dependency_table",
							 "Whether the leader sweeps a local table, or workers clean a shared one.",
							 NULL,
							 &configured.dependency_table, TABLE_LOCAL, table_options,
							 PGC_SIGHUP, 0, NULL, NULL, NULL);
	DefineCustomIntVariable(EXTENSION_NAME ".workers",
							"Workers for each subscription, besides its leader.", NULL,
							&configured.workers, 4, 0, MAX_WORKERS,
							PGC_SIGHUP, 0, NULL, NULL, NULL);
	DefineCustomIntVariable(EXTENSION_NAME ".queue_depth",
							"Unfinished transactions that one worker may have been handed.", NULL,
							&configured.queue_depth, 128, 1, 4096,
							PGC_SIGHUP, 0, NULL, NULL, NULL);
	DefineCustomIntVariable(EXTENSION_NAME ".queue_size",
							"Shared memory for the messages to one worker.", NULL,
							&configured.queue_size, 2048, 64, 1024 * 1024,
							PGC_SIGHUP, GUC_UNIT_KB, NULL, NULL, NULL);
	DefineCustomIntVariable(EXTENSION_NAME ".sweep_at",
							"Entries from which the leader sweeps a local table between feedbacks.",
							NULL,
							&configured.sweep_at, 1024, 1, INT_MAX,
							PGC_SIGHUP, 0, NULL, NULL, NULL);
	DefineCustomIntVariable(EXTENSION_NAME ".table_cap",
							"Entries that the dependency table may not exceed.",
							"A transaction that finds it full runs in order, alone.",
							&configured.table_cap, 500000, 0, 16 * 1024 * 1024,
							PGC_SIGHUP, 0, NULL, NULL, NULL);

	for (const Guard *guard = guards; guard < guards + lengthof(guards); guard++)
		*GUARD_IN(&configured, guard) = true;
#ifdef PGTLA_TEST
	settings_define_guards();
#endif
}

static bool
design_has_commit_order(int design)
{
	return design != DESIGN_UNORDERED;
}

static bool
design_has_unique_keys(int design)
{
	return design == DESIGN_SAFE || design == DESIGN_SERIAL;
}

/* The settings now in force. */
void
settings_read(Settings *settings)
{
	*settings = configured;
	if (settings->design == DESIGN_SERIAL)
		settings->workers = 0;
	settings->commit_order = commit_order_override == AS_DESIGNED ?
		design_has_commit_order(settings->design) : commit_order_override;
	settings->unique_keys = unique_keys_override == AS_DESIGNED ?
		design_has_unique_keys(settings->design) : unique_keys_override;
}

static const char *
settings_option_name(const struct config_enum_entry *option, int value)
{
	while (option->val != value)
		option++;
	return option->name;
}

const char *
settings_design_name(const Settings *settings)
{
	return settings_option_name(design_options, settings->design);
}

/* Append a set of hazards, as a JSON array. */
void
settings_append_hazards(StringInfo out, int hazards)
{
	const char *separator = "";

	appendStringInfoChar(out, '[');
	for (const struct config_enum_entry *option = hazard_options; option->name; option++)
	{
		if (hazards & option->val)
		{
			appendStringInfo(out, "%s\"%s\"", separator, option->name);
			separator = ",";
		}
	}
	appendStringInfoChar(out, ']');
}

static void
settings_append_bool(StringInfo out, const char *name, bool value, bool as_designed)
{
	if (value != as_designed)
		appendStringInfo(out, ",\"%s\":%s", name, value ? "true" : "false");
}

/* The first option is that of every design. */
static void
settings_append_enum(StringInfo out, const char *name, int value,
					 const struct config_enum_entry *options)
{
	if (value != options[0].val)
		appendStringInfo(out, ",\"%s\":\"%s\"", name, settings_option_name(options, value));
}

/* Append the bounds, and the switches that differ from the design, as a JSON object. */
void
settings_append_json(StringInfo out, const Settings *settings)
{
	appendStringInfo(out, "{\"workers\":%d,\"queue_depth\":%d,\"sweep_at\":%d,\"table_cap\":%d",
					 settings->workers, settings->queue_depth,
					 settings->sweep_at, settings->table_cap);
	settings_append_bool(out, "commit_order", settings->commit_order,
						 design_has_commit_order(settings->design));
	settings_append_bool(out, "unique_keys", settings->unique_keys,
						 design_has_unique_keys(settings->design));
	for (const Guard *guard = guards; guard < guards + lengthof(guards); guard++)
		settings_append_bool(out, guard->name, *GUARD_IN(settings, guard), true);
	settings_append_enum(out, "dependency_table", settings->dependency_table, table_options);
	settings_append_enum(out, "track_updates", settings->track_updates, update_options);
	settings_append_enum(out, "cleanup", settings->cleanup, cleanup_options);
	if (settings->barriers != HAZARD_BARRIERS)
	{
		appendStringInfoString(out, ",\"barriers\":");
		settings_append_hazards(out, settings->barriers);
	}
	appendStringInfoChar(out, '}');
}

bool
settings_differ(const Settings *a, const Settings *b)
{
	StringInfo	switches_a = makeStringInfo();
	StringInfo	switches_b = makeStringInfo();

	settings_append_json(switches_a, a);
	settings_append_json(switches_b, b);
	return a->design != b->design || a->queue_size != b->queue_size ||
		a->same_indexes != b->same_indexes || strcmp(switches_a->data, switches_b->data) != 0;
}
