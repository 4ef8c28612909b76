/*-------------------------------------------------------------------------
 *
 * tablesync_steps_body.h
 *	  The definitions for tablesync_steps.h, compiled into tablesync.c.
 *
 * The lines are in the order of the steps, because:
 *
 *	1. A change to a worker's entry in shared memory is logged under the lock
 *	   that guards it.
 *	2. A commit is logged just after its WAL record, before anyone can see it.
 *	   Until then its event waits here.  A second line says that it is visible.
 *	3. An invalidation is logged by apply, as it takes it in.
 *
 * A worker's position moves with every message, and is logged only when it is
 * about to be used.
 *
 *-------------------------------------------------------------------------
 */
#if defined(PGTLA_TABLESYNC_STEPS_BODY) && !defined(PGTLA_TABLESYNC_STEPS_BODY_H)
#define PGTLA_TABLESYNC_STEPS_BODY_H

#include "access/xact.h"
#include "access/xlog.h"
#include "catalog/pg_subscription_rel.h"
#include "replication/logicallauncher.h"
#include "replication/origin.h"
#include "utils/lsyscache.h"

#define TRACE_OF(subid, event, ...) \
	TRACE_SYNC(event, TRACE_STR("subscription", pgtla_subscription(subid)), __VA_ARGS__)
#define TRACE_OWN(event, ...)	TRACE_OF(MyLogicalRepWorker->subid, event, __VA_ARGS__)

/* An event of the stream names a table if it is a sync worker's. */
#define TRACE_STREAM(event, ...) \
	TRACE_OWN(event, TRACE_INT_IF(!tsync.is_apply, "table", MyLogicalRepWorker->relid), __VA_ARGS__)

/* A set of tables.  Its text is kept ready, for a critical section. */
typedef struct TsyncTables
{
	List	   *oids;
	StringInfoData json;
} TsyncTables;

/* A change to the catalog that has yet to commit. */
typedef struct TsyncChange
{
	const char *event;
	TransactionId xid;			/* of its subtransaction */
	Oid			subid;
	Oid			table;
	XLogRecPtr	lsn;
	char	   *name;
	bool		is_logged;
} TsyncChange;

static struct
{
	bool		is_apply;		/* a leader, from its start to its exit */
	bool		wait_is_over;

	/* positions, as last logged unless it says otherwise */
	XLogRecPtr	heard;			/* not yet logged */
	XLogRecPtr	position;
	XLogRecPtr	reported;
	XLogRecPtr	flushed;
	XLogRecPtr	origin;

	/* the publisher's transaction */
	TsyncTables applied;
	TsyncTables skipped;
	TsyncTables described;
	XLogRecPtr	start;
	XLogRecPtr	end;			/* valid while it is being committed */
	bool		had_changes;
	bool		clears_skip;

	/* apply's list */
	bool		is_reading;
	bool		was_invalidated;	/* while it was reading */
	bool		is_listing;

	/* the local transaction */
	List	   *changes;		/* in TopTransactionContext */
	TsyncTables readied;
	bool		is_committing;
}			tsync;

static void
tsync_include(TsyncTables *tables, Oid table)
{
	MemoryContext caller;

	if (list_member_oid(tables->oids, table))
		return;
	caller = MemoryContextSwitchTo(TopMemoryContext);
	if (tables->json.data == NULL)
		initStringInfo(&tables->json);
	tables->json.len = tables->oids == NIL ? 0 : tables->json.len - 1;
	appendStringInfo(&tables->json, "%c%u]", tables->oids == NIL ? '[' : ',', table);
	tables->oids = lappend_oid(tables->oids, table);
	MemoryContextSwitchTo(caller);
}

static void
tsync_empty(TsyncTables *tables)
{
	list_free(tables->oids);
	tables->oids = NIL;
}

#define TRACE_TABLES(name, tables) \
	{(tables).oids != NIL ? TRACE_FIELD_JSON : TRACE_FIELD_NONE, (name), 0, (tables).json.data}

static bool
tsync_reads_stream(void)
{
	return tsync.is_apply || tsync.wait_is_over;
}

static void
tsync_note(const char *event)
{
	TRACE_SYNC(event, TRACE_STR("subscription", pgtla_subscription(MyLogicalRepWorker->subid)));
}

void
tsync_step(const char *event, Oid table)
{
	TRACE_OWN(event, TRACE_INT("table", table));
}

void
tsync_step_at(const char *event, Oid table, XLogRecPtr lsn)
{
	TRACE_OWN(event, TRACE_INT("table", table), TRACE_LSN("lsn", lsn));
}

/* ---- Workers */

void
tsync_flush(void)
{
	XLogRecPtr	flushed = GetFlushRecPtr(NULL);

	if (flushed != tsync.flushed)
		TRACE_OWN("flush", TRACE_LSN("wal", flushed));
	tsync.flushed = flushed;
}

void
tsync_start(XLogRecPtr origin)
{
	tsync_flush();
	TRACE_OWN("start", TRACE_LSN("lsn", origin));
	tsync.is_apply = true;
	tsync.position = tsync.origin = origin;
}

void
tsync_launch(const LogicalRepWorker *worker)
{
	if (OidIsValid(worker->relid))
		TRACE_OF(worker->subid, "launch", TRACE_INT("table", worker->relid),
				 TRACE_INT("limit", max_sync_workers_per_subscription));
}

void
tsync_wait_over(void)
{
	if (tsync.wait_is_over)
		return;
	tsync.wait_is_over = true;

	/* The worker reads CATCHUP with no lock, so apply's line may be under way. */
	SpinLockAcquire(&MyLogicalRepWorker->relmutex);
	SpinLockRelease(&MyLogicalRepWorker->relmutex);
	tsync_step("wait_over", MyLogicalRepWorker->relid);
}

/* A sync worker that never ran has its entry cleared by another process. */
void
tsync_exit(const LogicalRepWorker *worker)
{
	if (OidIsValid(worker->relid))
		TRACE_OF(worker->subid, "sync_exit", TRACE_INT("table", worker->relid));
	else if (worker == MyLogicalRepWorker && tsync.is_apply)
	{
		tsync_note("exit");
		tsync.is_apply = false;
	}
}

/* ---- The stream */

void
tsync_heard(XLogRecPtr lsn)
{
	tsync.heard = lsn;
}

void
tsync_position(void)
{
	if (!tsync_reads_stream() || tsync.heard <= tsync.position)
		return;
	TRACE_STREAM(tsync.is_apply ? "advance" : "sync_advance", TRACE_LSN("lsn", tsync.heard));
	tsync.position = tsync.heard;
}

void
tsync_described(Oid table)
{
	if (tsync.is_apply && OidIsValid(table))
		tsync_include(&tsync.described, table);
}

void
tsync_decided(Oid table, bool applies)
{
	if (tsync_reads_stream())
		tsync_include(applies ? &tsync.applied : &tsync.skipped, table);
}

void
tsync_clears_skip(void)
{
	tsync.clears_skip = tsync.end != InvalidXLogRecPtr;
}

static void
tsync_log_transaction(const char *event, XLogRecPtr wal)
{
	TRACE_STREAM(event, TRACE_LSN("start", tsync.start), TRACE_LSN("lsn", tsync.end),
				 TRACE_TABLES("applied", tsync.applied), TRACE_TABLES("skipped", tsync.skipped),
				 TRACE_TABLES("described", tsync.described),
				 {tsync.clears_skip ? TRACE_FIELD_BOOL : TRACE_FIELD_NONE, "clears_skip", 1, NULL},
				 TRACE_LSN_IF(wal != InvalidXLogRecPtr, "wal", wal));
	tsync_empty(&tsync.applied);
	tsync_empty(&tsync.skipped);
	tsync_empty(&tsync.described);
	tsync.position = tsync.end;
	tsync.end = InvalidXLogRecPtr;
	tsync.clears_skip = false;
}

static void
tsync_log_commit(XLogRecPtr wal)
{
	tsync_log_transaction(tsync.is_apply ? "receive" : "sync_receive", wal);
}

void
tsync_ending(XLogRecPtr start, XLogRecPtr end)
{
	if (!tsync_reads_stream())
		return;
	tsync.start = start;
	tsync.end = end;
	tsync.had_changes = IsTransactionState();
}

/* If it is still to be logged, it has left no commit record. */
void
tsync_ended(void)
{
	if (tsync.end != InvalidXLogRecPtr && tsync.had_changes)
		tsync_log_commit(InvalidXLogRecPtr);
	tsync.end = InvalidXLogRecPtr;
}

void
tsync_prepare(XLogRecPtr start)
{
	if (!tsync.is_apply)
		return;
	tsync_ending(start, tsync.heard);
	tsync_log_transaction("prepare", InvalidXLogRecPtr);
}

void
tsync_feedback(XLogRecPtr lsn)
{
	if (!tsync_reads_stream() || lsn == tsync.reported)
		return;
	tsync_position();
	tsync_flush();
	TRACE_STREAM(tsync.is_apply ? "feedback" : "sync_feedback", TRACE_LSN("lsn", lsn));
	tsync.reported = lsn;
}

/* ---- Apply's list */

/* The spec reads the list in one step, so one that comes meanwhile is logged after that. */
void
tsync_invalidated(void)
{
	if (tsync.is_reading)
		tsync.was_invalidated = true;
	else if (tsync.is_apply)
		tsync_note("invalidate");
}

void
tsync_look(void)
{
	if (!tsync.is_apply)
		return;
	tsync_note("look");
	tsync.is_reading = tsync.is_listing = true;
	tsync.was_invalidated = false;
}

void
tsync_listed(List *states)
{
	static TsyncTables syncing;
	StringInfoData done;
	StringInfoData done_at;
	ListCell   *cell;

	if (!tsync.is_reading)
		return;
	initStringInfo(&done);
	initStringInfo(&done_at);
	foreach(cell, states)
	{
		SubscriptionRelState *row = lfirst(cell);
		const char *comma = done.len > 0 ? "," : "";

		if (row->state == SUBREL_STATE_SYNCDONE)
		{
			appendStringInfo(&done, "%s%u", comma, row->relid);
			appendStringInfo(&done_at, "%s\"%X/%X\"", comma, LSN_FORMAT_ARGS(row->lsn));
		}
		else
			tsync_include(&syncing, row->relid);
	}
	TRACE_OWN("read_list", TRACE_TABLES("syncing", syncing),
			  TRACE_JSON("done", psprintf("[%s]", done.data)),
			  TRACE_JSON("done_at", psprintf("[%s]", done_at.data)));
	tsync_empty(&syncing);
	tsync.is_reading = false;
	if (tsync.was_invalidated)
		tsync_invalidated();
}

void
tsync_list_done(void)
{
	if (tsync.is_listing)
		tsync_note("finish_list");
	tsync.is_listing = false;
}

/* ---- Local transactions */

static TsyncChange *
tsync_announce(const char *event, Oid subid, Oid table)
{
	MemoryContext caller = MemoryContextSwitchTo(TopTransactionContext);
	TsyncChange *change = palloc0(sizeof(TsyncChange));

	change->event = event;
	change->xid = GetCurrentTransactionId();
	change->subid = subid;
	change->table = table;
	tsync.changes = lappend(tsync.changes, change);
	MemoryContextSwitchTo(caller);
	return change;
}

/* From PostgreSQL 19 sequences have rows there too. */
static bool
tsync_is_table(Oid relation)
{
	return get_rel_relkind(relation) != RELKIND_SEQUENCE;
}

void
tsync_subscribes(Oid subid, const char *name)
{
	tsync_announce("subscribe", subid, InvalidOid)->name =
		MemoryContextStrdup(TopTransactionContext, name);
}

void
tsync_adds_row(Oid subid, Oid table, char state)
{
	if (tsync_is_table(table))
		tsync_announce(state == SUBREL_STATE_READY ? "add_ready_table" : "add_table", subid, table);
}

void
tsync_updates_row(Oid subid, Oid table, char state, XLogRecPtr lsn)
{
	if (!tsync_is_table(table))
		return;
	if (state == SUBREL_STATE_DATASYNC)
		tsync_announce("begin_copy", subid, table);
	else if (state == SUBREL_STATE_FINISHEDCOPY)
		tsync_announce("finish_copy", subid, table);
	else if (state == SUBREL_STATE_SYNCDONE)
	{
		TRACE_OF(subid, "update_row", TRACE_INT("table", table));
		tsync_announce("commit_syncdone", subid, table)->lsn = lsn;
	}
	else if (state == SUBREL_STATE_READY)
		tsync_include(&tsync.readied, table);
}

void
tsync_removes_row(Oid subid, Oid table)
{
	if (tsync_is_table(table))
		tsync_announce("remove_table", subid, table);
}

void
tsync_committing(void)
{
	tsync.is_committing = true;
}

/* In the critical section of the commit record, once that has moved the origin. */
void
tsync_committed(void)
{
	ListCell   *cell;

	foreach(cell, tsync.changes)
	{
		TsyncChange *change = lfirst(cell);

		change->is_logged = TransactionIdIsCurrentTransactionId(change->xid);
		if (change->is_logged)
			TRACE_OF(change->subid, change->event, TRACE_STR_IF_ANY("name", change->name),
					 TRACE_INT_IF(OidIsValid(change->table), "table", change->table),
					 TRACE_LSN_IF(change->lsn != InvalidXLogRecPtr, "lsn", change->lsn),
					 TRACE_LSN("wal", XactLastRecEnd));
	}
	if (tsync.end != InvalidXLogRecPtr)
	{
		tsync.origin = tsync.end;
		tsync_log_commit(XactLastRecEnd);
	}
	if (tsync.is_apply && tsync.readied.oids != NIL)
	{
		tsync.origin = replorigin_session_get_progress(false);
		TRACE_OWN("commit_ready", TRACE_TABLES("tables", tsync.readied),
				  TRACE_LSN("lsn", tsync.origin), TRACE_LSN("wal", XactLastRecEnd));
	}
	tsync_empty(&tsync.readied);
	tsync.is_committing = false;
}

/* The commit has sent its invalidations. */
void
tsync_visible(void)
{
	ListCell   *cell;

	foreach(cell, tsync.changes)
	{
		TsyncChange *change = lfirst(cell);

		if (change->is_logged && OidIsValid(change->table))
			TRACE_OF(change->subid, "visible", TRACE_INT("table", change->table));
	}
	tsync.changes = NIL;
}

/* The local transaction aborts, or is prepared. */
void
tsync_forget(void)
{
	tsync.changes = NIL;
	tsync.end = InvalidXLogRecPtr;
	tsync_empty(&tsync.readied);
}

/* Any record moves apply's origin.  Only those that have no event of their own are logged here. */
void
tsync_origin_moves(XLogRecPtr lsn, XLogRecPtr wal)
{
	bool		is_apply = MyLogicalRepWorker != NULL && (tsync.is_apply || am_parallel_apply_worker());
	bool		has_event = tsync.is_committing &&
		(tsync.end != InvalidXLogRecPtr || tsync.readied.oids != NIL);

	if (!is_apply || has_event || lsn <= tsync.origin)
		return;
	TRACE_OWN("move_origin", TRACE_LSN("lsn", lsn), TRACE_LSN("wal", wal));
	tsync.origin = lsn;
}

#endif							/* PGTLA_TABLESYNC_STEPS_BODY */
