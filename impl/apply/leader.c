/*-------------------------------------------------------------------------
 *
 * leader.c
 *	  The leader reads the stream, and decides what each message must wait for.
 *
 * Dependencies only point backwards: by the time the leader sees a change, it
 * has passed on the COMMIT of every earlier transaction.
 *
 * Each step decides, logs, and then passes the message on.  Transactions may
 * finish while it decides, whether or not it is traced: see leader_lock_trace().
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "libpq/pqformat.h"
#include "replication/worker_internal.h"
#include "utils/memutils.h"

#include "pgtla_apply.h"

/* The transaction between its BEGIN and its COMMIT in the stream, or NULL. */
static Transaction *reading = NULL;

/* The length of its messages so far, or of those of the last one. */
static Size reading_bytes;

/* The transaction before it, and the last one to become a barrier. */
static Ticket previous = NoTicket;
static Ticket barrier = NoTicket;

static TimestampTz last_commit_time;

/* The table that was described last, if no change has come since. */
static LogicalRepRelId just_described = InvalidOid;

/* What the current message must wait for.  There is room for all that can be unfinished. */
static Dependency *after;

#define Applier() TicketProcess(reading->ticket)

/* A pause point of the leader's names the process that the message is for. */
#define PAUSE_BEFORE_READ(step, ...) \
	PAUSE_BEFORE(step, reading->xid, TRACE_INT("applier", Applier()), __VA_ARGS__)

void
leader_start(void)
{
	after = MemoryContextAllocZero(ApplyContext,
								   (MySettings.workers * MySettings.queue_depth + 1) * sizeof(Dependency));
}

bool
leader_is_between_transactions(void)
{
	return reading == NULL;
}

/* When the latest transaction in the stream committed, by the publisher's clock. */
TimestampTz
leader_last_commit_time(void)
{
	return last_commit_time;
}

static bool
leader_must_wait_for(Ticket ticket)
{
	return ticket != NoTicket && ticket != reading->ticket && !order_is_finished(ticket) &&
		(Applier() != LEADER || MySettings.leader_waits);
}

/* Make a message wait for a transaction, if that is an earlier one and unfinished. */
static void
leader_depend_on(Message *message, Ticket ticket)
{
	if (!leader_must_wait_for(ticket))
		return;
	for (int i = 0; i < message->nafter; i++)
	{
		if (after[i].ticket == ticket)
			return;
	}
	after[message->nafter++] = pool_dependency(ticket);
}

/* Under commit order, the previous transaction stands for all the earlier ones. */
static void
leader_depend_on_all_earlier(Message *message)
{
	if (MySettings.commit_order)
	{
		leader_depend_on(message, previous);
		return;
	}

	for (int worker = 1; worker <= MySettings.workers; worker++)
	{
		uint64		last = TicketOrdinal(pool_last_ticket(worker));

		for (uint64 n = order_finished(worker) + 1; n <= last; n++)
		{
			if (leader_must_wait_for(MakeTicket(worker, n)))
				after[message->nafter++] = pool_dependency(MakeTicket(worker, n));
		}
	}
}

static bool
leader_becomes_barrier(int hazards)
{
	return barrier != reading->ticket && (hazards & MySettings.barriers) != 0;
}

/*
 * From this message on, the transaction runs after all earlier ones and before
 * all later ones.  It so stands for every entry of the dependency table, and
 * emptying that is what enforces the cap (invariant 7).
 */
static void
leader_raise_barrier(Message *message)
{
	leader_depend_on_all_earlier(message);
	barrier = reading->ticket;
	deptable_clear();
	pg_atomic_fetch_add_u64(&MyGroup->barriers, 1);
}

/*
 * Take the tracer's lock, to log what a message waits for.  In the spec a step
 * is one moment, which is now.  What has finished since we looked is moot: its
 * wait is passed on and carried out like any other, but is no part of the trace.
 */
static void
leader_lock_trace(const Message *message)
{
	PAUSE_BEFORE_READ("decided", TRACE_INT("waits", message->nafter));
	tracer_lock();
	for (int i = 0; tracer_enabled() && i < message->nafter; i++)
		after[i].moot = order_is_finished(after[i].ticket);
}

/* The leader's own "queue" is a call: it reads on when the message is applied. */
static void
leader_pass_on(const Message *message)
{
	reading_bytes += message->length;
	if (Applier() == LEADER)
		worker_handle(message);
	else
		queue_send(message);
}

/* Action ReadBegin: choose the process to apply the transaction. */
static void
leader_read_begin(Message *message)
{
	StringInfoData in;
	LogicalRepBeginData begin;
	bool		locked;

	message_open(message, &in);
	logicalrep_read_begin(&in, &begin);
	last_commit_time = begin.committime;

	pool_wait_for_room();
	deptable_sweep();
	PAUSE_BEFORE("read_begin", begin.xid);

	reading = feedback_expect(begin.xid, begin.committime);

	/* The spec lets the leader choose itself only at a moment when no worker has room. */
	locked = tracer_enabled() && pool_is_full();
	if (locked)
		tracer_lock();
	pool_assign(reading, reading_bytes);
	if (!locked)
		tracer_lock();
	deptable_note_reading(reading->ticket);
	TRACE("read_begin", TRACE_INT("xid", begin.xid), TRACE_INT("process", Applier()));
	tracer_unlock();

	reading_bytes = 0;
	queue_direct(Applier());
	leader_pass_on(message);
}

/*
 * Action ReadRelation: take note of a table's description.  A new one may
 * change which columns make a key, so that old entries no longer match.
 */
static void
leader_read_relation(Message *message)
{
	StringInfoData in;
	LogicalRepRelId id;
	bool		known;
	Table	   *table;
	MemoryContext caller;

	message_open(message, &in);
	id = pq_getmsgint(&in, 4);
	PAUSE_BEFORE_READ("read_relation", TRACE_INT("table", id));

	known = tables_find(id) != NULL;
	table = tables_learn(message);
	just_described = id;
	caller = MemoryContextSwitchTo(table->context);
	table->described = bms_add_member(bms_make_singleton(LEADER), Applier());
	MemoryContextSwitchTo(caller);

	deptable_lock();
	if (known && leader_becomes_barrier(HAZARD_SCHEMA))
		leader_raise_barrier(message);
	else
		leader_depend_on(message, barrier);
	leader_lock_trace(message);
	events_read_relation(reading->xid, id, message);
	tracer_unlock();
	deptable_unlock();

	leader_pass_on(message);
}

/*
 * Action ForwardRelation: repeat a description to a worker that lacks it.  To
 * send it to all at once could block the leader on any worker's queue.
 */
static void
leader_forward_relation(Table *table)
{
	Message		message = {.data = table->description.data, .length = table->description.len};

	PAUSE_BEFORE_READ("forward_relation", TRACE_INT("table", table->id));
	table->described = bms_add_member(table->described, Applier());
	TRACE("forward_relation", TRACE_INT("xid", reading->xid), TRACE_INT("table", table->id));
	leader_pass_on(&message);
}

static void
leader_describe_tables(const Change *change)
{
	for (int i = 0; i < change->ntables; i++)
	{
		Table	   *table = tables_find(change->tables[i]);

		if (table == NULL)
			ereport(ERROR,
					(errcode(ERRCODE_PROTOCOL_VIOLATION),
					 errmsg_internal("publisher has not described relation %u", change->tables[i])));
		if (MySettings.forward_relations && !bms_is_member(Applier(), table->described))
			leader_forward_relation(table);
	}
}

/*
 * Before a partition's first change, the publisher describes the root that it is
 * sent as, and then the partition.  Nothing else tells a root from a plain table.
 * The root's new description has voided its rules and the keys made under them.
 */
static void
leader_notice_root(const Change *change)
{
	if (OidIsValid(just_described) && change->op != LOGICAL_REP_MSG_TRUNCATE &&
		change->tables[0] != just_described)
		tables_find(change->tables[0])->via_root = true;
	just_described = InvalidOid;
}

/* The spec's WithLocalIndexes.  Unlike a barrier, this holds up no later transaction. */
static void
leader_heed_local_indexes(Message *message, const Change *change)
{
	Assert(message->nafter == 0);
	if (MySettings.know_local_indexes && (change->hazards & HAZARD_INDEX))
		leader_depend_on_all_earlier(message);
}

/* Wait for the last writer of each key, and for the last barrier; become the last writer. */
static void
leader_track(Message *message, const KeySet *recorded, const KeySet *only_checked)
{
	leader_depend_on(message, barrier);
	for (int i = 0; i < only_checked->count; i++)
		leader_depend_on(message, deptable_lookup(only_checked->keys[i]));
	for (int i = 0; i < recorded->count; i++)
	{
		leader_depend_on(message, deptable_lookup(recorded->keys[i]));

		/* The leader finishes its own transaction before it reads another. */
		if (Applier() != LEADER)
			deptable_record(recorded->keys[i], reading->ticket);
	}
}

static bool
leader_would_exceed_cap(const KeySet *recorded)
{
	return Applier() != LEADER && deptable_entries() + recorded->count > MySettings.table_cap;
}

/* Action ReadChange: find the transactions that a change depends on (invariant 1). */
static void
leader_read_change(Message *message)
{
	Change		change;
	KeySet		recorded;
	KeySet		only_checked;

	keys_read_tables(message, &change);
	leader_describe_tables(&change);
	leader_notice_root(&change);

	/* With no worker, or within a barrier, nothing runs beside this change. */
	if (MySettings.workers == 0 || barrier == reading->ticket)
	{
		PAUSE_BEFORE_READ("read_change");
		events_read_change(reading->xid, &change, message);
		leader_pass_on(message);
		return;
	}

	keys_extract(message, &change);
	keys_select(&change, &recorded, &only_checked);
	if (leader_would_exceed_cap(&recorded))
		deptable_sweep();
	PAUSE_BEFORE_READ("read_change");

	deptable_lock();
	if (leader_becomes_barrier(change.hazards | (leader_would_exceed_cap(&recorded) ? HAZARD_CAP : 0)))
		leader_raise_barrier(message);
	else
	{
		leader_heed_local_indexes(message, &change);
		leader_track(message, &recorded, &only_checked);
		message->fingerprint = change.fingerprint;
	}
	leader_lock_trace(message);
	events_read_change(reading->xid, &change, message);
	tracer_unlock();
	deptable_unlock();

	leader_pass_on(message);
}

/* Action ReadCommit: commit order is one more dependency (invariant 3). */
static void
leader_read_commit(Message *message)
{
	StringInfoData in;
	LogicalRepCommitData commit;

	message_open(message, &in);
	logicalrep_read_commit(&in, &commit);
	PAUSE_BEFORE_READ("read_commit");

	if (MySettings.commit_order)
		leader_depend_on(message, previous);
	reading->remote_end = commit.end_lsn;
	feedback_note_received(commit.end_lsn);

	leader_lock_trace(message);
	deptable_note_reading(NoTicket);
	events_read_commit(reading->xid, commit.end_lsn, message);
	tracer_unlock();

	previous = reading->ticket;
	leader_pass_on(message);
	reading = NULL;
}

/* Take the next message of pgoutput. */
void
leader_read(char *data, int length)
{
	Message		message = {.data = data, .length = length, .after = after};
	LogicalRepMsgType type = message_type(&message);

	/*
	 * PostgreSQL 18.6 can send this for a large transaction that rolled back,
	 * though we ask for no streams.  We have had none of its changes.
	 */
	if (type == LOGICAL_REP_MSG_STREAM_ABORT)
		return;

	if ((type == LOGICAL_REP_MSG_BEGIN) != (reading == NULL))
		ereport(ERROR,
				(errcode(ERRCODE_PROTOCOL_VIOLATION),
				 errmsg_internal("logical replication message \"%s\" is out of place",
								 logicalrep_message_type(type))));

	switch (type)
	{
		case LOGICAL_REP_MSG_BEGIN:
			leader_read_begin(&message);
			break;
		case LOGICAL_REP_MSG_RELATION:
			leader_read_relation(&message);
			break;
		case LOGICAL_REP_MSG_INSERT:
		case LOGICAL_REP_MSG_UPDATE:
		case LOGICAL_REP_MSG_DELETE:
		case LOGICAL_REP_MSG_TRUNCATE:
			leader_read_change(&message);
			break;
		case LOGICAL_REP_MSG_COMMIT:
			leader_read_commit(&message);
			break;
		case LOGICAL_REP_MSG_TYPE:
		case LOGICAL_REP_MSG_ORIGIN:
			/* The built-in worker makes no use of these either. */
			break;
		default:
			ereport(ERROR,
					(errcode(ERRCODE_PROTOCOL_VIOLATION),
					 errmsg_internal("logical replication message \"%s\" was not asked for",
									 logicalrep_message_type(type))));
	}
}
