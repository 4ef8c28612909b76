/*-------------------------------------------------------------------------
 *
 * keys.c
 *	  Reduce a change to keys, as specs/apply/ApplyKeys.tla describes.
 *
 * A key is a hash of the table, the columns and their bytes on the wire.
 * tables.c has chosen columns whose values are equal only if those bytes are,
 * trailing blanks aside.
 *
 * If the publisher lacks a unique index, a change may take a value that is not
 * free, and must fail.  A later change must not free that value first.  Where the
 * old row shows the value, its key orders the two.  Where it does not, the later
 * change has the hazard "index".  Any index may be one that the publisher lacks:
 * the stream names none, and its catalogs say what it has now, not what it had
 * when it made the change.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "libpq/pqformat.h"

#include "pgtla_apply.h"

/* One column of a row, where it lies in the message. */
typedef struct Value
{
	int			status;			/* LOGICALREP_COLUMN_* */
	int			length;
	const char *bytes;
} Value;

typedef enum KeyKind
{
	KEY_IDENTITY = 1,
	KEY_UNIQUE_VALUE,
	KEY_SOME_VALUE,				/* stands for the values that an old row hides */
} KeyKind;

static void
keys_add(KeySet *set, Key key)
{
	for (int i = 0; i < set->count; i++)
	{
		if (set->keys[i] == key)
			return;
	}
	Assert(set->count < lengthof(set->keys));
	set->keys[set->count++] = key;
}

static void
keys_add_all(KeySet *set, const KeySet *more)
{
	for (int i = 0; i < more->count; i++)
		keys_add(set, more->keys[i]);
}

/* Start a change: its operation and its tables, and as yet no keys. */
void
keys_read_tables(const Message *message, Change *change)
{
	StringInfoData in;

	message_open(message, &in);
	change->op = message_type(message);
	change->ntables = 1;
	if (change->op == LOGICAL_REP_MSG_TRUNCATE)
	{
		change->ntables = (int) pq_getmsgint(&in, 4);
		(void) pq_getmsgbyte(&in);
	}
	change->tables = palloc_array(LogicalRepRelId, change->ntables);
	for (int i = 0; i < change->ntables; i++)
		change->tables[i] = pq_getmsgint(&in, 4);

	change->hazards = 0;
	change->fingerprint = 0;
	change->old.count = change->new.count = 0;
	change->takes.count = change->frees.count = change->may_take.count = 0;
}

/* Unlike logicalrep_read_tuple(), this copies nothing. */
static Value *
keys_read_row(StringInfo in, const Table *table)
{
	int			count = (int) pq_getmsgint(in, 2);
	Value	   *row;

	if (count != table->remote->natts)
		ereport(ERROR,
				(errcode(ERRCODE_PROTOCOL_VIOLATION),
				 errmsg_internal("row of relation %u has %d columns, and its description has %d",
								 table->id, count, table->remote->natts)));

	row = palloc_array(Value, count);
	for (Value *value = row; value < row + count; value++)
	{
		value->status = pq_getmsgbyte(in);
		if (value->status == LOGICALREP_COLUMN_TEXT || value->status == LOGICALREP_COLUMN_BINARY)
		{
			value->length = (int) pq_getmsgint(in, 4);
			value->bytes = pq_getmsgbytes(in, value->length);
		}
	}
	return row;
}

static bool
keys_has_null(const Bitmapset *columns, const Value *row)
{
	for (int column = -1; (column = bms_next_member(columns, column)) >= 0;)
	{
		if (row[column].status == LOGICALREP_COLUMN_NULL)
			return true;
	}
	return false;
}

/* The key that these columns of a row make.  `index` tells unique indexes apart. */
static Key
keys_hash(Change *change, KeyKind kind, int index, const Bitmapset *columns, const Value *row)
{
	Key			hash = murmurhash64((uint64) change->tables[0] << 32 | (uint64) index << 8 | kind);

	for (int column = -1; (column = bms_next_member(columns, column)) >= 0;)
	{
		const Value *value = &row[column];

		if (value->status == LOGICALREP_COLUMN_UNCHANGED)
			change->hazards |= HAZARD_KEY;	/* a TOASTed value that was not sent */
		else if (value->status == LOGICALREP_COLUMN_NULL)
			hash = murmurhash64(hash + 1);
		else
		{
			int			length = value->length;

			/* char(n) ignores trailing blanks, and varchar(n) may cut them off. */
			while (length > 0 && value->bytes[length - 1] == ' ')
				length--;
			hash = hash_bytes_extended((const unsigned char *) value->bytes, length, hash);
		}
	}
	return hash;
}

static void
keys_of_unique_index(Change *change, const KeyRules *rules, int index, const Value *old, const Value *new)
{
	const UniqueKey *unique = &rules->uniques[index];
	bool		old_shows_value = bms_equal(unique->in_identity, unique->columns);

	if (old != NULL && !old_shows_value)
	{
		keys_add(&change->frees, keys_hash(change, KEY_SOME_VALUE, index, unique->in_identity, old));
		if (MySettings.unique_keys && !MySettings.same_indexes)
			change->hazards |= HAZARD_INDEX;
	}
	else if (old != NULL && !(unique->nulls_distinct && keys_has_null(unique->columns, old)))
		keys_add(&change->frees, keys_hash(change, KEY_UNIQUE_VALUE, index, unique->columns, old));

	if (new != NULL && !(unique->nulls_distinct && keys_has_null(unique->columns, new)))
	{
		keys_add(&change->takes, keys_hash(change, KEY_UNIQUE_VALUE, index, unique->columns, new));
		if (!old_shows_value)
			keys_add(&change->may_take, keys_hash(change, KEY_SOME_VALUE, index, unique->in_identity, new));
	}
}

/* Find the rows of an INSERT, UPDATE or DELETE.  Either may be NULL. */
static void
keys_read_rows(const Message *message, const Table *table, Value **old, Value **new)
{
	StringInfoData in;

	message_open(message, &in);
	(void) pq_getmsgint(&in, 4);
	*old = *new = NULL;
	while (in.cursor < in.len)
	{
		bool		is_new = pq_getmsgbyte(&in) == 'N';

		*(is_new ? new : old) = keys_read_row(&in, table);
	}

	if (message_type(message) != LOGICAL_REP_MSG_UPDATE || *new == NULL)
		return;

	/* The old row comes only if the identity is FULL, has changed, or is TOASTed. */
	if (*old == NULL)
		*old = *new;
	else
	{
		for (int column = -1; (column = bms_next_member(table->rules.shown, column)) >= 0;)
		{
			if ((*new)[column].status == LOGICALREP_COLUMN_UNCHANGED)
				(*new)[column] = (*old)[column];
		}
	}
}

/* Fill in the keys and hazards of a change that keys_read_tables() has started. */
void
keys_extract(const Message *message, Change *change)
{
	Table	   *table;
	const KeyRules *rules;
	Value	   *old;
	Value	   *new;

	if (change->op == LOGICAL_REP_MSG_TRUNCATE)
	{
		change->hazards = HAZARD_TRUNCATE;
		return;
	}

	table = tables_find(change->tables[0]);
	if (!tables_refresh(table))
	{
		change->hazards = HAZARD_SCHEMA;
		return;
	}

	rules = &table->rules;
	change->fingerprint = table->fingerprint;
	change->hazards = change->op == LOGICAL_REP_MSG_INSERT ? rules->insert_hazards :
		change->op == LOGICAL_REP_MSG_UPDATE ? rules->update_hazards : rules->delete_hazards;

	keys_read_rows(message, table, &old, &new);
	if (rules->identity != NULL)
	{
		if (new != NULL)
			keys_add(&change->new, keys_hash(change, KEY_IDENTITY, 0, rules->identity, new));
		if (old == new)
			keys_add_all(&change->old, &change->new);
		else if (old != NULL)
			keys_add(&change->old, keys_hash(change, KEY_IDENTITY, 0, rules->identity, old));
	}
	for (int index = 0; index < rules->nuniques; index++)
		keys_of_unique_index(change, rules, index, old, new);
}

/* The spec's Recorded(c), and the rest of its Checked(c). */
void
keys_select(const Change *change, KeySet *recorded, KeySet *only_checked)
{
	bool		update = change->op == LOGICAL_REP_MSG_UPDATE;

	recorded->count = only_checked->count = 0;
	if (update ? MySettings.track_updates & TRACK_OLD : MySettings.track_deletes)
		keys_add_all(recorded, &change->old);
	if (update ? MySettings.track_updates & TRACK_NEW : MySettings.track_inserts)
		keys_add_all(recorded, &change->new);
	if (MySettings.unique_keys)
	{
		keys_add_all(recorded, &change->takes);
		keys_add_all(recorded, &change->frees);
		keys_add_all(only_checked, &change->may_take);
	}
}
