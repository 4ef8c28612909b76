--------------------------- MODULE TableSyncState ---------------------------
(***************************************************************************)
(* The state of table synchronisation, by how long each part lasts.        *)
(*                                                                         *)
(*   the publisher's   takes effect at once, and no local abort undoes it  *)
(*   db                what the subscriber has committed                   *)
(*   disk              as much of that as a crash would leave              *)
(*   apply, sync       a worker's own, and gone when it exits              *)
(*                                                                         *)
(* An LSN counts the publisher's commit records.  Record i starts at i - 1 *)
(* and ends at i.  A position of 0 is also InvalidXLogRecPtr.              *)
(***************************************************************************)
EXTENDS TableSyncDesign, Sequences, FiniteSets

\* @typeAlias: walRecord = {xid: Int, writes: Set(Int), alters: Set(Int)};
\* @typeAlias: relState = {state: Str, lsn: Int};
\* @typeAlias: syncOrigin = {named: Bool, lsn: Int};
\* @typeAlias: database = {rel: Int -> $relState, rows: Int -> Seq(Int), origin: Int, syncOrigin: Int -> $syncOrigin};
\* @typeAlias: applyWorker = {phase: Str, sent: Int, received: Int, lastCommit: Int, pending: Bool, list: Int -> $relState, validity: Str, knownReady: Set(Int), awaited: Set(Int), readying: Set(Int)};
\* @typeAlias: syncWorker = {state: Str, lsn: Int, sent: Int, received: Int, pending: Bool};
TableSyncAliases == TRUE

CONSTANTS
    \* The published tables.
    \* @type: Set(Int);
    Table,
    \* Those that CREATE SUBSCRIPTION found.  REFRESH may add the others.
    \* @type: Set(Int);
    InitialTables,
    \* Names for the publisher's transactions.
    \* @type: Set(Int);
    Xid

VARIABLES
    \* The publisher's commits.  One `writes` to tables, or `alters` the publication for them.
    \* @type: Seq($walRecord);
    wal,
    \* The confirmed_flush of the subscription's own slot.
    \* @type: Int;
    confirmed,
    \* That of each table's sync slot, or NoLsn if there is no such slot.
    \* @type: Int -> Int;
    syncSlot

VARIABLES
    \* The subscriber's tables, pg_subscription_rel and origins.
    \* @type: $database;
    db,
    \* The same, as of the last flush of its WAL.
    \* @type: $database;
    disk,
    \* The apply worker.
    \* @type: $applyWorker;
    apply,
    \* What each table's sync worker does next; "none" if there is no worker.
    \* @type: Int -> Str;
    pc,
    \* That worker's state.
    \* @type: Int -> $syncWorker;
    sync,
    \* The table, if any, for which a REFRESH holds or awaits the subscription's lock.
    \* @type: Set(Int);
    refresh

publisherVars  == <<wal, confirmed, syncSlot>>
subscriberVars == <<db, disk, apply, pc, sync, refresh>>
tableSyncVars  == <<publisherVars, subscriberVars>>

NoLsn == -1
NoXid == 0

CatalogStates == {"UNKNOWN", "INIT", "DATASYNC", "FINISHEDCOPY", "SYNCDONE", "READY"}
SyncLabels    == {"none", "launched", "creating", "copying", "waiting", "streaming",
                  "caught-up", "updated", "dropped", "committed", "finishing"}

DatabaseType ==
    [rel        : [Table -> [state : CatalogStates, lsn : Nat]],  \* UNKNOWN if it has no row
     rows       : [Table -> Seq(Xid)],          \* the transactions that have reached it
     origin     : Nat,                          \* the position of apply's origin
     syncOrigin : [Table -> [named : BOOLEAN,   \* it has a row in pg_replication_origin
                             lsn   : Nat \cup {NoLsn}]]]   \* its position in shared memory, if any

TableSyncTypeOK ==
    /\ wal \in Seq([xid : Xid \cup {NoXid}, writes : SUBSET Table, alters : SUBSET Table])
    /\ confirmed \in Nat
    /\ syncSlot \in [Table -> Nat \cup {NoLsn}]
    /\ db \in DatabaseType
    /\ disk \in DatabaseType
    /\ apply \in
          [phase      : {"down", "running", "listing"},
           sent       : Nat,                    \* where its walsender goes on from
           received   : Nat,                    \* last_received, which starts at the origin
           lastCommit : Nat,                    \* replorigin_xact_state.origin_lsn
           pending    : BOOLEAN,                \* lsn_mapping has an unflushed commit
           list       : [Table -> [state : {"UNKNOWN", "syncing", "SYNCDONE"}, lsn : Nat]],
                                                \* table_states_not_ready
           validity   : {"stale", "rebuilding", "valid"},   \* relation_states_validity
           knownReady : SUBSET Table,           \* READY in the relation map
           awaited    : SUBSET Table,           \* it waits for their sync workers
           readying   : SUBSET Table]           \* it has yet to commit READY
    /\ pc \in [Table -> SyncLabels]
    /\ sync \in [Table ->
          [state    : {"other", "SYNCWAIT", "CATCHUP", "SYNCDONE"},   \* relstate, which apply sees
           lsn      : Nat,                                            \* relstate_lsn, likewise
           sent     : Nat,                      \* these three are as in apply
           received : Nat,
           pending  : BOOLEAN]]
    /\ refresh \in SUBSET Table

-----------------------------------------------------------------------------
\* @type: (Str, Int) => $relState;
Rel(state, lsn) == [state |-> state, lsn |-> lsn]

NoRow    == Rel("UNKNOWN", 0)
NoList   == [t \in Table |-> NoRow]
NoOrigin == [named |-> FALSE, lsn |-> NoLsn]
NoSync   == [state |-> "other", lsn |-> 0, sent |-> 0, received |-> 0, pending |-> FALSE]

\* @type: $applyWorker;
NoApply == [phase |-> "down", sent |-> 0, received |-> 0, lastCommit |-> 0, pending |-> FALSE,
            list |-> NoList, validity |-> "stale", knownReady |-> {}, awaited |-> {}, readying |-> {}]

(* CREATE SUBSCRIPTION has just committed, and its slot is at 0. *)
TableSyncInit ==
    /\ wal = <<>> /\ confirmed = 0 /\ syncSlot = [t \in Table |-> NoLsn]
    /\ db = [rel        |-> [t \in Table |-> IF t \in InitialTables THEN Rel("INIT", 0) ELSE NoRow],
             rows       |-> [t \in Table |-> <<>>],
             origin     |-> 0,
             syncOrigin |-> [t \in Table |-> NoOrigin]]
    /\ disk = db
    /\ apply = NoApply
    /\ pc = [t \in Table |-> "none"]
    /\ sync = [t \in Table |-> NoSync]
    /\ refresh = {}

-----------------------------------------------------------------------------
Later(a, b) == IF a > b THEN a ELSE b

StateOf(t)       == db.rel[t].state
IsSubscribed(t)  == StateOf(t) # "UNKNOWN"
HasSlot(t)       == syncSlot[t] # NoLsn
HasSyncWorker(t) == pc[t] # "none"
ApplyIsDown      == apply.phase = "down"

BelowSyncLimit == Cardinality({t \in Table : HasSyncWorker(t)}) < MaxSyncWorkers

(* The transactions on a table that a snapshot at `lsn` sees, in commit order. *)
\* @type: (Int, Int) => Seq(Int);
CommittedOn(t, lsn) ==
    LET \* @type: $walRecord => Bool;
        Writes(record) == t \in record.writes
        seen == SelectSeq(SubSeq(wal, 1, IF lsn < Len(wal) THEN lsn ELSE Len(wal)), Writes)
        upTo[n \in 0..Len(seen)] == IF n = 0 THEN <<>> ELSE Append(upTo[n - 1], seen[n].xid)
    IN  upTo[Len(seen)]

(* A slot's position after feedback.  C: LogicalConfirmReceivedLocation(). *)
AfterFeedback(position, reported) == IF ConfirmOnlyForward THEN Later(position, reported) ELSE reported

-----------------------------------------------------------------------------
(***************************************************************************)
(* A step writes WAL on the subscriber, which makes it `newDb`, and may    *)
(* flush.  There is one WAL, so a flush covers every worker's commits.     *)
(* But for that, the workers become `newApply` and `newSync`.              *)
(***************************************************************************)
\* @type: (Bool, $database, $applyWorker, Int -> $syncWorker) => Bool;
Logs(flush, newDb, newApply, newSync) ==
    /\ db' = newDb
    /\ disk' = IF flush THEN newDb ELSE disk
    /\ apply' = IF flush THEN [newApply EXCEPT !.pending = FALSE] ELSE newApply
    /\ sync' = IF flush THEN [t \in Table |-> [newSync[t] EXCEPT !.pending = FALSE]] ELSE newSync

(* A worker's commit. *)
Commits(newDb, newApply, newSync) == Logs(SynchronousCommit, newDb, newApply, newSync)

(* Apply, once it hears of a change to pg_subscription_rel.  C: InvalidateSyncingRelStates(). *)
\* @type: $applyWorker => $applyWorker;
WithStaleList(worker) ==
    [worker EXCEPT !.validity = "stale", !.knownReady = IF ForgetReady THEN {} ELSE @]

(* It hears as the change commits.  If a real one hears later, it has not looked in between. *)
\* @type: $applyWorker => $applyWorker;
Invalidated(worker) == WithStaleList(worker)

-----------------------------------------------------------------------------
(***************************************************************************)
(* The subscription's lock.  A worker shares it from its update of         *)
(* pg_subscription_rel to its commit.  REFRESH needs it alone, and workers *)
(* queue behind a REFRESH that is itself still waiting.                    *)
(***************************************************************************)
NoRefreshAhead == refresh = {}

ApplyHoldsLock   == LockSubscriptionFirst /\ apply.readying # {}
SyncHoldsLock(t) == pc[t] \in {"updated", "dropped"}
=============================================================================
