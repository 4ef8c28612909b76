/*-------------------------------------------------------------------------
 *
 * pgtla_apply.h
 *	  What the files of the applier share.  pgtla_apply.c describes the design.
 *
 *-------------------------------------------------------------------------
 */
#ifndef PGTLA_APPLY_H
#define PGTLA_APPLY_H

#include "catalog/pg_subscription.h"
#include "lib/ilist.h"
#include "port/atomics.h"
#include "postmaster/bgworker.h"
#include "replication/logicalproto.h"
#include "storage/dsm.h"
#include "storage/lock.h"
#include "storage/spin.h"

#include "pause.h"
#include "tracer.h"

#define EXTENSION_NAME "pgtla_apply"

/* The processes of a group are numbered: the leader, then its workers. */
#define LEADER		0
#define MAX_WORKERS 64

/* How long a process with nothing to do sleeps between its chores. */
#define NAP_MS		1000L

/* A pause point before a step of the protocol. */
#define PAUSE_BEFORE(step, xid, ...) \
	PAUSE_POINT(step, TRACE_INT("process", MyProcess), TRACE_INT("xid", xid), __VA_ARGS__)


/* ---- Settings: the switches of specs/apply/ApplyDesign.tla ---- */

typedef enum Design
{
	DESIGN_SAFE,
	DESIGN_ORDERED,
	DESIGN_UNORDERED,
	DESIGN_SERIAL,
} Design;

typedef enum Cleanup
{
	CLEANUP_COMMITTED,
	CLEANUP_HANDED_OVER,
	CLEANUP_NEVER,
} Cleanup;

typedef enum TableKind
{
	TABLE_LOCAL,
	TABLE_SHARED,
} TableKind;

/* Which replica identities of an updated row are keys. */
#define TRACK_OLD		0x01
#define TRACK_NEW		0x02

/* Why keys cannot show a change to be independent. */
#define HAZARD_TRUNCATE 0x01
#define HAZARD_TRIGGER	0x02
#define HAZARD_KEY		0x04
#define HAZARD_SCHEMA	0x08
#define HAZARD_CAP		0x10
#define HAZARD_BARRIERS 0x1F

/* It frees a value in a unique index that the publisher may lack.  This is no barrier. */
#define HAZARD_INDEX	0x20

typedef struct Settings
{
	int			design;
	int			workers;
	int			queue_depth;
	int			queue_size;		/* kB */
	int			sweep_at;
	int			table_cap;
	int			dependency_table;
	bool		commit_order;
	bool		unique_keys;
	bool		same_indexes;	/* no switch: a promise about the publisher */

	/* Only a test build can turn these guards off. */
	bool		track_inserts;
	bool		track_deletes;
	bool		know_local_indexes;
	bool		forward_relations;
	bool		leader_waits;
	bool		wait_for_lock_owner;
	bool		check_commit_mark;
	bool		wait_on_lock;
	bool		clear_origin_on_abort;
	bool		finish_earlier;
	bool		flush_at_start;
	bool		resume_from_origin;
	int			track_updates;
	int			barriers;
	int			cleanup;
} Settings;


/* ---- Transactions ---- */

/*
 * A ticket names a transaction by the process that applies it and its ordinal
 * there, from 1.  A process finishes its transactions in order, so one counter
 * holds all of its commit marks.
 */
typedef uint64 Ticket;

#define NoTicket				((Ticket) 0)
#define MakeTicket(process, n)	((Ticket) (n) << 8 | (Ticket) (process))
#define TicketProcess(ticket)	((int) ((ticket) & 0xFF))
#define TicketOrdinal(ticket)	((uint64) (ticket) >> 8)

/* The leader's record of a transaction, from its BEGIN until it is confirmed. */
typedef struct Transaction
{
	dlist_node	node;			/* in one of the lists of feedback.c */
	uint64		place;			/* in the stream, counting from 1 */
	Ticket		ticket;
	TransactionId xid;			/* the publisher's, as is every xid here */
	bool		collected;		/* has the leader seen it finish? */
	TimestampTz commit_time;
	XLogRecPtr	remote_end;		/* valid once COMMIT is read */
	XLogRecPtr	local_end;		/* valid once collected, if it wrote anything */
} Transaction;

/* A transaction to be waited for. */
typedef struct Dependency
{
	Ticket		ticket;
	TransactionId xid;
	bool		moot;			/* see leader_lock_trace() */
} Dependency;

/* One message of pgoutput, and what the leader adds to it. */
typedef struct Message
{
	char	   *data;
	int			length;
	int			nafter;
	const Dependency *after;	/* to be waited for first */
	uint64		fingerprint;	/* of the rules that made its keys, or 0 */
} Message;


/* ---- Keys: specs/apply/ApplyKeys.tla ---- */

/* A key is a hash.  A collision only orders two changes needlessly. */
typedef uint64 Key;

#define MAX_UNIQUE_KEYS 16

typedef struct KeySet
{
	int			count;
	Key			keys[3 * MAX_UNIQUE_KEYS + 2];
} KeySet;

typedef struct Change
{
	LogicalRepMsgType op;
	int			ntables;
	LogicalRepRelId *tables;
	int			hazards;
	uint64		fingerprint;
	KeySet		old;
	KeySet		new;
	KeySet		takes;
	KeySet		frees;
	KeySet		may_take;
} Change;

/* A unique index.  Columns are numbered as the publisher sends them. */
typedef struct UniqueKey
{
	Bitmapset  *columns;		/* those that can be compared as bytes */
	Bitmapset  *in_identity;	/* those of them that an old row shows */
	bool		nulls_distinct;
} UniqueKey;

/* How the changes to a table are reduced to keys. */
typedef struct KeyRules
{
	Bitmapset  *identity;
	Bitmapset  *shown;			/* the columns that an old row can be trusted for */
	int			nuniques;
	UniqueKey	uniques[MAX_UNIQUE_KEYS];
	int			insert_hazards;
	int			update_hazards;
	int			delete_hazards;
} KeyRules;

/* A table that the publisher has described. */
typedef struct Table
{
	LogicalRepRelId id;
	MemoryContext context;		/* holds what belongs to this description */
	StringInfoData description; /* the RELATION message */
	LogicalRepRelation *remote;
	bool		via_root;		/* it stands for partitions; only the leader knows */
	Bitmapset  *described;		/* the processes that have been sent it */
	MemoryContext rules_context;
	bool		rules_valid;
	KeyRules	rules;
	uint64		fingerprint;	/* of the rules; 0 until there are any */
} Table;


/* ---- Shared memory ---- */

/* One process of a group.  Only that process writes here, but for `watchers`. */
typedef struct pg_attribute_aligned (PG_CACHE_LINE_SIZE) Process
{
	pg_atomic_uint64 finished;	/* the ordinal of its last commit mark */
	pg_atomic_uint64 watching;	/* the ticket whose mark is to wake it */
	pg_atomic_uint32 watchers;	/* how many watch a ticket of this process */
	pg_atomic_uint32 xid;		/* the transaction whose lock it holds */
	pg_atomic_uint32 pid;		/* 0 until it is ready */
	ProcNumber	number;
	volatile bool failed;		/* it exits for an error of its own */
	volatile bool exited;

	/* For the status view. */
	pg_atomic_uint32 waiting_for;
	pg_atomic_uint64 waits;
} Process;

/* A leader and its workers. */
typedef struct ApplyGroup
{
	/* Under Shared.mutex. */
	Oid			subid;			/* InvalidOid: this slot is free */
	pid_t		leader_pid;
	ProcNumber	leader_number;
	bool		taken_over;		/* a leader has found the subscription ours */
	bool		retired;		/* a leader has found that it is not */

	/* Set by the leader before it launches any worker. */
	Settings	settings;
	Oid			dbid;
	Oid			owner;
	dsm_handle	segment;

	/* Each is raised once in the life of a leader. */
	volatile bool started;		/* the spec's Start has happened */
	volatile bool stop_requested;
	volatile bool drained;		/* the leader stopped with nothing in flight */
	volatile bool stopping;

	/* For the status view. */
	pg_atomic_uint64 handed[MAX_WORKERS + 1];
	pg_atomic_uint64 barriers;
	pg_atomic_uint64 table_entries;
	pg_atomic_uint64 received;
	pg_atomic_uint64 applied;
	pg_atomic_uint64 confirmed;
	pg_atomic_uint64 oldest_commit;

	Process		processes[MAX_WORKERS + 1];
} ApplyGroup;

typedef struct Shared
{
	slock_t		mutex;
	ProcNumber	launcher;
	bool		rescan;			/* a subscription may have been taken over */
	bool		traced_start;	/* has this run of the server logged a start? */
	int			table_tranche;	/* for the lock of a shared dependency table */
	int			ngroups;
	ApplyGroup	groups[FLEXIBLE_ARRAY_MEMBER];
} Shared;

/* What a process leaves for the leader about a transaction that it finished. */
typedef struct Outcome
{
	XLogRecPtr	local_end;		/* invalid if it wrote nothing */
	uint64		busy_us;		/* the time it took, not counting waits */
} Outcome;


/* control.c */
extern void control_init(void);
extern bool control_is_taken_over(Oid subid);
extern void control_check_options(const Subscription *subscription);

/* ddl.c */
extern void ddl_init(void);

/* deptable.c */
extern Size deptable_size(void);
extern void deptable_create(void *shared_space);
extern void deptable_attach(void *shared_space);
extern void deptable_lock(void);
extern void deptable_unlock(void);
extern int	deptable_entries(void);
extern Ticket deptable_lookup(Key key);
extern void deptable_record(Key key, Ticket ticket);
extern void deptable_clear(void);
extern void deptable_note_reading(Ticket ticket);
extern bool deptable_remove_finished(void);
extern void deptable_sweep(void);
extern void deptable_clean(Ticket ticket);

/* events.c */
#ifdef PGTLA_TRACE
extern bool events_trace_is_empty(void);
extern void events_start(XLogRecPtr origin, XLogRecPtr from);
extern void events_read_relation(TransactionId xid, LogicalRepRelId table, const Message *message);
extern void events_read_change(TransactionId xid, const Change *change, const Message *message);
extern void events_read_commit(TransactionId xid, XLogRecPtr lsn, const Message *message);
#else
#define events_trace_is_empty()		true
#define events_start(...)			((void) 0)
#define events_read_relation(...)	((void) 0)
#define events_read_change(...)		((void) 0)
#define events_read_commit(...)		((void) 0)
#endif

/* feedback.c */
extern void feedback_start(XLogRecPtr from);
extern Transaction *feedback_expect(TransactionId xid, TimestampTz commit_time);
extern void feedback_note_received(XLogRecPtr lsn);
extern Ticket feedback_oldest_unfinished(void);
extern bool feedback_awaits_flush(void);
extern void feedback_give(bool force, bool request_reply);
extern void feedback_give_if_due(void);

/* group.c */
extern Shared *ApplyShared;
extern ApplyGroup *MyGroup;
extern int	MyProcess;
extern Settings MySettings;
extern void group_init(void);
extern bool group_lead(int slot, Oid subid);
extern void group_reset(void);
extern void group_join(int slot, int process);
extern void group_report_ready(void);
extern int	group_exited_worker(void);
extern void group_lock_tag(LOCKTAG *tag, Oid subid);
extern void group_request_stop(Oid subid);
extern bool group_has_drained(Oid subid);
extern void group_disown(Oid subid);

/* keys.c */
extern void keys_read_tables(const Message *message, Change *change);
extern void keys_extract(const Message *message, Change *change);
extern void keys_select(const Change *change, KeySet *recorded, KeySet *only_checked);

/* launcher.c */
extern void launcher_init(void);
extern void launcher_wake(bool rescan);
extern void launcher_describe_worker(BackgroundWorker *worker, const char *type, const char *function);
extern PGDLLEXPORT void pgtla_apply_launcher_main(Datum arg);

typedef struct LeaderArguments
{
	Oid			dbid;
	Oid			subid;
	Oid			owner;
} LeaderArguments;

/* leader.c */
extern void leader_start(void);
extern void leader_read(char *data, int length);
extern bool leader_is_between_transactions(void);
extern TimestampTz leader_last_commit_time(void);

/* order.c */
extern uint64 order_finished(int process);
extern bool order_is_finished(Ticket ticket);
extern void order_lock_transaction(TransactionId xid);
extern void order_mark_finished(Ticket ticket);
extern void order_release_transaction(Ticket ticket, TransactionId xid);
extern bool order_watch(Ticket ticket);
extern void order_unwatch(void);
extern void order_sleep(Ticket ticket, bool lasting);
extern void order_wait_for_mark(Ticket ticket);
extern uint64 order_await(TransactionId xid, const Dependency *dependency);

/* origin.c */
extern XLogRecPtr origin_claim(void);
extern void origin_join(void);
extern XLogRecPtr origin_position(void);
extern void origin_flush(void);
extern void origin_expect_commit(const LogicalRepCommitData *commit);
extern void origin_forget(void);
extern void origin_release(void);

/* pool.c */
extern void pool_launch(void);
extern void pool_attach(void);
extern void pool_report_exit(int level, int worker);
extern void pool_check(void);
extern bool pool_is_full(void);
extern void pool_wait_for_room(void);
extern void pool_assign(Transaction *transaction, Size previous_bytes);
extern Outcome *pool_outcome(Ticket ticket);
extern void pool_collect(void);
extern Dependency pool_dependency(Ticket ticket);
extern Ticket pool_last_ticket(int process);
extern bool pool_stop_all_but_earlier(void);
extern void pool_stop(bool idle);

/* queue.c */
extern void queue_create(int worker, void *space, dsm_segment *segment);
extern void queue_attach(void *space, dsm_segment *segment);
extern void queue_direct(int process);
extern void queue_send(const Message *message);
extern void queue_flush(void);
extern bool queue_receive(Message *message);

/* restart.c */
extern PGDLLEXPORT void pgtla_apply_leader_main(Datum arg);
extern PGDLLEXPORT void pgtla_apply_worker_main(Datum arg);

/* rules.c */
extern void rules_derive(Table *table, List *relations);

/* session.c */
extern void session_connect(Oid dbid, Oid owner);
extern bool session_load_subscription(Oid subid);
extern void session_check_owner(void);
extern void session_become_applier(void);
extern void session_do_chores(void);
extern const char *session_what_changed(void);

/* settings.c */
extern void settings_init(void);
extern void settings_read(Settings *settings);
extern bool settings_differ(const Settings *a, const Settings *b);
extern const char *settings_design_name(const Settings *settings);
extern void settings_append_json(StringInfo out, const Settings *settings);
extern void settings_append_hazards(StringInfo out, int hazards);

/* steer.c */
#ifdef PGTLA_TEST
extern bool steer_only_read;
extern bool steer_take_turn(void);
#else
#define steer_only_read false
#define steer_take_turn() false
#endif

/* stream.c */
extern void stream_connect(void);
extern void stream_request(XLogRecPtr from);
extern void stream_run(void);
extern void stream_reply(XLogRecPtr received, XLogRecPtr flushed, XLogRecPtr applied, bool request_reply);
extern void stream_disconnect(void);

/* tables.c */
extern Table *tables_find(LogicalRepRelId id);
extern Table *tables_learn(const Message *message);
extern Oid	tables_local(const Table *table);
extern bool tables_refresh(Table *table);
extern void tables_verify(LogicalRepRelId id, uint64 fingerprint);

/* truncate.c */
extern void truncate_prepare(const Message *message);

/* worker.c */
extern void worker_start(void);
extern void worker_handle(const Message *message);
extern void worker_run(void);


static inline LogicalRepMsgType
message_type(const Message *message)
{
	return (unsigned char) message->data[0];
}

/* A cursor on a message, after the byte that gives its type. */
static inline void
message_open(const Message *message, StringInfo in)
{
	initReadOnlyStringInfo(in, message->data, message->length);
	in->cursor = 1;
}

#endif							/* PGTLA_APPLY_H */
