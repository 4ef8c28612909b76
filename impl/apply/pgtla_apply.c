/*-------------------------------------------------------------------------
 *
 * pgtla_apply.c
 *	  Parallel apply for logical replication: the design, and the module's start.
 *
 * This is specs/apply/Apply.tla in C.  Each action of the spec names the
 * function that mirrors it, and each of those functions logs one event.
 *
 * The publisher sends whole transactions, in commit order.  A LEADER reads them
 * and passes each, message by message, to the queue of one WORKER.  If none has
 * room, it waits for one, or applies the transaction itself.  With each message
 * go the earlier transactions that must finish first.  Rows are changed by
 * PostgreSQL's own apply_dispatch(), so they come out as the built-in worker
 * would leave them.
 *
 *		control.c	take a subscription over, and hand it back
 *		ddl.c		refuse the commands that cannot work meanwhile
 *		launcher.c	keep a leader running for each such subscription
 *		restart.c	start and stop a leader and its workers, a GROUP
 *		stream.c	the connection to the publisher, and the leader's main loop
 *		leader.c	what the leader does with each message
 *		tables.c	the tables that the publisher has described
 *		rules.c		which columns of a table make keys
 *		keys.c		the keys of one change
 *		deptable.c	the dependency table: the last writer of each key
 *		pool.c		the workers, and which of them gets a transaction
 *		queue.c		messages from the leader to a worker
 *		worker.c	what a process does with each message
 *		truncate.c	deferred triggers, before a TRUNCATE
 *		order.c		commit marks, and waiting for them
 *		origin.c	the replication origin that the group shares
 *		feedback.c	what the publisher is told
 *		steer.c		in a test build, the leader's choices as a driver makes them
 *
 * Invariants
 * ----------
 *
 * 1. A change is applied only after every earlier transaction that touched one
 *	  of its keys has committed.  See leader_read_change() and order_await().
 *
 * 2. Two changes that share no key are independent.  Where that cannot be
 *	  shown, the transaction becomes a BARRIER: it waits for all before it, and
 *	  all after it wait for it.  See rules_derive() and tables_verify().  A
 *	  change that frees a unique value without naming it only waits for all
 *	  before it.  See leader_heed_local_indexes().
 *
 * 3. A transaction commits only after its predecessor, so the committed ones are
 *	  a prefix of the stream.  See leader_read_commit().
 *
 * 4. Only a commit mark shows that a transaction has committed.  A free lock
 *	  does not: its owner may not have taken it yet, or may have failed.  See
 *	  order_wait_is_over().
 *
 * 5. Only a commit record moves the origin, so by (3) the origin says exactly
 *	  where to resume.  See origin_expect_commit() and origin_forget().
 *
 * 6. The publisher is told to forget only what is flushed here, be it the work
 *	  of an earlier leader.  See feedback_note_flush() and origin_claim().
 *
 * 7. A key leaves the dependency table only when its writer has finished or a
 *	  barrier stands for it, and the table never exceeds its cap.  See
 *	  deptable_sweep() and leader_raise_barrier().
 *
 * 8. When one process of a group exits, all do, and the leader goes last.  No
 *	  single transaction is retried, but those before a failed one may finish.
 *	  See restart_exit() and restart_after_error().
 *
 * The wait graph
 * --------------
 *
 *		who		waits for					   on					detector sees
 *		------	----------------------------   ------------------	-------------
 *		any		a row or a table			   its lock				yes
 *		any		an earlier transaction		   a transaction lock	yes
 *		worker	its next message			   its latch			no
 *		leader	room in a queue				   its latch			no (*)
 *		leader	a worker with room			   its latch			no (*)
 *		session	the leader, in hand_back()	   the group's lock		yes
 *
 * Waits for transactions point backwards in the stream, and by (1) and (2) no
 * process wants a row that a later transaction holds.  So a cycle needs a local
 * session, which holds a row that T1 wants, and wants a row that T2 holds:
 *
 *		T1 --row--> session --row--> T2 --transaction lock--> T1
 *
 * The deadlock detector sees all of that, and breaks it.  No cycle runs through
 * the waits that it cannot see.  Only the transaction that is being read
 * can hold locks while it waits for a message, and for as long as the leader
 * reads it, the leader waits for nothing here but room in that very queue: it
 * has delivered every earlier transaction in full (queue_direct()), and it
 * never waits for a table's lock (tables_lock()).
 *
 * (*) A session that calls hand_back() could close a cycle through these two, so
 * from then on they are waits for a worker's lock, which the detector does see.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "fmgr.h"
#include "miscadmin.h"
#include "utils/guc.h"

#include "pgtla_apply.h"

#if PG_VERSION_NUM / 10000 != 18
#error "pgtla_apply uses the apply worker's internals, and so needs PostgreSQL 18"
#endif

PG_MODULE_MAGIC;

void
_PG_init(void)
{
	if (!process_shared_preload_libraries_in_progress)
		ereport(ERROR,
				(errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				 errmsg("pgtla_apply must be loaded when the server starts"),
				 errdetail("It needs shared memory and a background worker."),
				 errhint("Add pgtla_apply to \"shared_preload_libraries\", and restart the server.")));

	settings_init();
	tracer_init(EXTENSION_NAME, NULL);
	pause_init(EXTENSION_NAME);
	MarkGUCPrefixReserved(EXTENSION_NAME);

	group_init();
	control_init();
	ddl_init();
	launcher_init();
}
