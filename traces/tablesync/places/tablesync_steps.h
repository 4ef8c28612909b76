/*-------------------------------------------------------------------------
 *
 * tablesync_steps.h
 *	  What the places of tablesync.toml call.
 *
 * tablesync_steps_body.h has the definitions.  A function that is meant for a
 * worker does nothing in any other process.
 *
 *-------------------------------------------------------------------------
 */
#ifndef PGTLA_TABLESYNC_STEPS_H
#define PGTLA_TABLESYNC_STEPS_H

#include "replication/worker_internal.h"

#define TRACE_SYNC(event, ...)	TRACE(event, TRACE_STR("spec", "tablesync"), __VA_ARGS__)

/* Steps that have at most a table and a position */
extern void tsync_step(const char *event, Oid table);
extern void tsync_step_at(const char *event, Oid table, XLogRecPtr lsn);

/* Workers */
extern void tsync_start(XLogRecPtr origin);
extern void tsync_flush(void);
extern void tsync_launch(const LogicalRepWorker *worker);
extern void tsync_wait_over(void);
extern void tsync_exit(const LogicalRepWorker *worker);

/* The stream */
extern void tsync_heard(XLogRecPtr lsn);
extern void tsync_position(void);
extern void tsync_described(Oid table);
extern void tsync_decided(Oid table, bool applies);
extern void tsync_clears_skip(void);
extern void tsync_ending(XLogRecPtr start, XLogRecPtr end);
extern void tsync_ended(void);
extern void tsync_prepare(XLogRecPtr start);
extern void tsync_feedback(XLogRecPtr lsn);

/* Apply's list */
extern void tsync_invalidated(void);
extern void tsync_look(void);
extern void tsync_listed(List *states);
extern void tsync_list_done(void);

/* Local transactions */
extern void tsync_subscribes(Oid subid, const char *name);
extern void tsync_adds_row(Oid subid, Oid table, char state);
extern void tsync_updates_row(Oid subid, Oid table, char state, XLogRecPtr lsn);
extern void tsync_removes_row(Oid subid, Oid table);
extern void tsync_committing(void);
extern void tsync_committed(void);
extern void tsync_visible(void);
extern void tsync_forget(void);
extern void tsync_origin_moves(XLogRecPtr lsn, XLogRecPtr wal);

#endif							/* PGTLA_TABLESYNC_STEPS_H */
