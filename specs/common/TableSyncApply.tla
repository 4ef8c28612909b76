--------------------------- MODULE TableSyncApply ---------------------------
(***************************************************************************)
(* The apply worker, as far as it concerns tables that are not yet READY.  *)
(*                                                                         *)
(* It skips a table's changes until the catalog says that they are its     *)
(* own, and what it has skipped and confirmed is never sent again.  So the *)
(* sync worker must not stop short of anything that apply has skipped.     *)
(* Two things see to that: the target is no earlier than apply's position, *)
(* and apply reads no more until SYNCDONE.  Both are in its own memory,    *)
(* and its successor has neither.                                          *)
(***************************************************************************)
EXTENDS TableSyncState

(* It is between two transactions, with none of its own open, and waits for nobody. *)
IsRunning    == apply.phase = "running"
AwaitsNobody == apply.awaited = {}
NoReadyOpen  == apply.readying = {}
ApplyIsFree  == IsRunning /\ AwaitsNobody /\ NoReadyOpen

(* Once it has the lock and has updated a row to READY, it goes on through its list before it commits. *)
RowsAreAllHere == \A t \in apply.readying : IsSubscribed(t)
MayTend        == IsRunning /\ AwaitsNobody /\ (NoReadyOpen \/ (ApplyHoldsLock /\ RowsAreAllHere))

OnlyApplyChanges == UNCHANGED <<publisherVars, db, disk, pc, sync, refresh>>

(* Sync workers live on.  C: logicalrep_worker_onexit(). *)
ApplyExits == apply' = NoApply /\ OnlyApplyChanges

-----------------------------------------------------------------------------
(* THE STREAM.  C: run_apply_worker(), LogicalRepApplyLoop(). *)

MayLaunchApply == ApplyExempt \/ BelowSyncLimit
CatchingUp     == {t \in Table : sync[t].state \in {"CATCHUP", "SYNCDONE"}}

(* It takes its origin for its position.  The walsender starts at confirmed_flush if that is *)
(* later, and does not say so.  C: logicalrep_worker_launch(), CreateDecodingContext().      *)
StartApply ==
    /\ ApplyIsDown
    /\ MayLaunchApply
    /\ Logs(FlushAtStart, db,
            [NoApply EXCEPT !.phase = "running", !.received = db.origin,
                            !.sent = Later(db.origin, confirmed),
                            !.awaited = IF WaitAtStart THEN CatchingUp ELSE {}],
            sync)
    /\ UNCHANGED <<publisherVars, pc, refresh>>

(* Apply, on a message.  It will not use a stale list again without building it anew. *)
\* @type: Int => $applyWorker;
Advanced(lsn) ==
    [apply EXCEPT !.sent = lsn, !.received = lsn,
                  !.list = IF apply.validity = "valid" THEN @ ELSE NoList]

(* A change to the publication is followed by a Relation message, which resets the table's entry *)
(* in the relation map.  Else READY stays there.  C: logicalrep_rel_open().                      *)
\* @type: ($walRecord, Int -> $relState) => Set(Int);
ReadyIn(record, rel) ==
    (apply.knownReady \ record.alters) \cup {t \in record.writes : rel[t].state = "READY"}

(* For the record that starts at `start`, if the catalog is `rel`.  C: should_apply_changes_for_rel(). *)
\* @type: ($walRecord, Int, Int -> $relState) => Set(Int);
OwnTables(record, start, rel) ==
    {t \in record.writes : t \in ReadyIn(record, rel) \/ (rel[t].state = "SYNCDONE" /\ rel[t].lsn <= start)}

\* @type: ($walRecord, Int) => Set(Int);
TablesToApply(record, start) == OwnTables(record, start, db.rel)

(* With nothing to apply it writes no commit record, and its origin stays behind. *)
\* @type: ($walRecord, Set(Int)) => Bool;
NeedsCommitRecord(record, tables) == tables # {} \/ (SkipMovesOrigin /\ record.writes # {})

(* It applies the record from `start` to `lsn` to the tables that are its own.  C: apply_handle_commit(). *)
\* @type: ($walRecord, Int, Int, Int -> $relState, Bool) => Bool;
ReceiveRecord(record, start, lsn, rel, hasCommitRecord) ==
    /\ ApplyIsFree
    /\ LET tables == OwnTables(record, start, rel)
           read   == [Advanced(lsn) EXCEPT !.knownReady = ReadyIn(record, rel),
                                           !.lastCommit = IF record.writes # {} THEN lsn ELSE @]
           rows   == [t \in Table |-> IF t \in tables THEN Append(db.rows[t], record.xid) ELSE db.rows[t]]
       IN  IF hasCommitRecord
           THEN Commits([db EXCEPT !.rows = rows, !.origin = lsn], [read EXCEPT !.pending = TRUE], sync)
           ELSE apply' = read /\ UNCHANGED <<db, disk, sync>>
    /\ UNCHANGED <<publisherVars, pc, refresh>>

ApplyHasWalToRead == apply.sent < Len(wal)

(* It takes the publisher's next record.  C: apply_dispatch(). *)
Receive ==
    /\ ApplyHasWalToRead
    /\ \E record \in {wal[apply.sent + 1]} :
          ReceiveRecord(record, apply.sent, apply.sent + 1, db.rel,
                        NeedsCommitRecord(record, TablesToApply(record, apply.sent)))

BehindWalsender == apply.received < apply.sent

(* It learns where its walsender is.  C: WalSndKeepalive(). *)
Keepalive ==
    /\ ApplyIsFree
    /\ BehindWalsender
    /\ apply' = Advanced(apply.sent)
    /\ OnlyApplyChanges

ApplyCommitsFlushed == ~apply.pending

(* With no commit of its own to flush, it confirms all that it has received.  C: send_feedback(). *)
Confirm ==
    /\ ApplyIsFree
    /\ ApplyCommitsFlushed
    /\ confirmed' = AfterFeedback(confirmed, apply.received)
    /\ UNCHANGED <<wal, syncSlot, subscriberVars>>

-----------------------------------------------------------------------------
(* THE LIST of tables that are not READY. *)

\* @type: $relState => $relState;
AsListed(row) ==
    CASE row.state \in {"UNKNOWN", "READY"} -> NoRow
      [] row.state = "SYNCDONE"             -> row
      [] OTHER                              -> Rel("syncing", 0)

\* @type: Int => $relState;
ListEntry(t) == AsListed(db.rel[t])

ListIsStale == apply.validity = "stale"
IsListing   == apply.phase = "listing"

\* @type: (Int -> $relState) => Bool;
ReadListFrom(rel) ==
    /\ ApplyIsFree
    /\ ListIsStale
    /\ apply' = [apply EXCEPT !.phase = "listing", !.validity = "rebuilding",
                              !.list = [t \in Table |-> AsListed(rel[t])]]
    /\ OnlyApplyChanges

(* It reads the catalog as of one snapshot.  C: FetchRelationStates(), GetSubscriptionRelations(). *)
ReadList == ReadListFrom(db.rel)

(* An invalidation may have come meanwhile.  C: FetchRelationStates(). *)
FinishList ==
    /\ IsListing
    /\ apply' = [apply EXCEPT !.phase = "running",
                              !.validity = IF RecheckList /\ ListIsStale THEN "stale" ELSE "valid"]
    /\ OnlyApplyChanges

-----------------------------------------------------------------------------
(* THE HAND-OVER, for each table in the list.  All is in or under ProcessSyncingTablesForApply(). *)

ListedAsSyncing(t) == apply.list[t].state = "syncing"
ListedAsDone(t)    == apply.list[t].state = "SYNCDONE"

(* The first attempt, or another.  C: launch_sync_worker(). *)
LaunchSync(t) ==
    /\ MayTend
    /\ ListedAsSyncing(t)
    /\ ~HasSyncWorker(t)
    /\ BelowSyncLimit
    /\ pc' = [pc EXCEPT ![t] = "launched"]
    /\ UNCHANGED <<publisherVars, db, disk, apply, sync, refresh>>

InSyncWait(t) == sync[t].state = "SYNCWAIT"

(* It tells the sync worker to catch up with it, and begins to wait.  C: ProcessSyncingTablesForApply(). *)
HandOver(t) ==
    /\ MayTend
    /\ ListedAsSyncing(t)
    /\ InSyncWait(t)
    /\ sync' = [sync EXCEPT ![t].state = "CATCHUP", ![t].lsn = Later(@, apply.received)]
    /\ apply' = [apply EXCEPT !.awaited = {t}]
    /\ UNCHANGED <<publisherVars, db, disk, pc, refresh>>

IsAwaited(t)    == t \in apply.awaited
WaitHasBegun    == UnlockBeforeWait => NoReadyOpen
SyncHasEnded(t) == StateOf(t) \in {"SYNCDONE", "UNKNOWN"} \/ ~HasSyncWorker(t)

(* If the worker has died, apply goes on skipping, and tries again.  C: wait_for_table_state_change(). *)
EndWait(t) ==
    /\ IsAwaited(t)
    /\ WaitHasBegun
    /\ SyncHasEnded(t)
    /\ apply' = [apply EXCEPT !.awaited = @ \ {t}]
    /\ OnlyApplyChanges

SaysSyncDone(t) == sync[t].state = "SYNCDONE"

(* It copies any other state from shared memory into its list, and goes on.  Only SYNCDONE, which *)
(* may not have committed, makes a difference: at the next look, if the list lasts until then.    *)
(* C: ProcessSyncingTablesForApply().                                                             *)
CopySyncDone(t) ==
    /\ MayTend
    /\ ~ListIsStale
    /\ ListedAsSyncing(t)
    /\ SaysSyncDone(t)
    /\ apply' = [apply EXCEPT !.list[t] = Rel("SYNCDONE", sync[t].lsn)]
    /\ OnlyApplyChanges

HasReachedSyncDone(t) == apply.received >= apply.list[t].lsn
RowIsAsListed(t)      == apply.list[t] = db.rel[t]
TrustsList(t)         == RereadBeforeReady => RowIsAsListed(t)
GetsLockIfFirst       == LockSubscriptionFirst => ApplyHoldsLock \/ NoRefreshAhead
OriginIsFree(t)       == pc[t] \in {"none", "launched", "creating"}

(* Apply has reached the point at which the sync worker stopped.  It drops the sync origin, once *)
(* no worker has that, and the position is gone at once.  C: replorigin_drop_by_name().          *)
BeginReady(t) ==
    /\ MayTend
    /\ ListedAsDone(t)
    /\ HasReachedSyncDone(t)
    /\ GetsLockIfFirst
    /\ TrustsList(t)
    /\ OriginIsFree(t)
    /\ db' = [db EXCEPT !.syncOrigin[t].lsn = NoLsn]
    /\ syncSlot' = [syncSlot EXCEPT ![t] = IF SweepSlot THEN NoLsn ELSE @]
    /\ apply' = [apply EXCEPT !.readying = @ \cup {t}, !.list[t] = NoRow]
    /\ UNCHANGED <<wal, confirmed, disk, pc, sync, refresh>>

(* In no release.  If the row says something else, the list is put right. *)
CorrectList(t) ==
    /\ MayTend
    /\ ListedAsDone(t)
    /\ ~TrustsList(t)
    /\ apply' = [apply EXCEPT !.list[t] = ListEntry(t)]
    /\ OnlyApplyChanges

IsReadying(t) == t \in apply.readying
HasOrGetsLock == ApplyHoldsLock \/ NoRefreshAhead
MayCommit     == UnlockBeforeWait \/ AwaitsNobody

(* READY is written over whatever the row says, for this table and any others of the same pass.  *)
(* Like each of apply's commits, this one moves the origin to the last transaction that this     *)
(* worker was sent.  C: UpdateSubscriptionRelState().                                            *)
CommitReady(t) ==
    /\ IsReadying(t)
    /\ MayCommit
    /\ HasOrGetsLock
    /\ RowsAreAllHere
    /\ Commits([db EXCEPT !.rel = [u \in Table |-> IF IsReadying(u) THEN Rel("READY", 0) ELSE db.rel[u]],
                          !.syncOrigin = [u \in Table |-> [db.syncOrigin[u] EXCEPT !.named = @ /\ ~IsReadying(u)]],
                          !.origin = Later(@, apply.lastCommit)],
               Invalidated([apply EXCEPT !.readying = {}]), sync)
    /\ UNCHANGED <<publisherVars, pc, refresh>>

(* REFRESH has removed the row, which is an error.  C: UpdateSubscriptionRelState(). *)
FindRowGone(t) ==
    /\ IsReadying(t)
    /\ ~IsSubscribed(t)
    /\ ApplyExits

-----------------------------------------------------------------------------
TendTable(t) ==
    \/ LaunchSync(t) \/ HandOver(t) \/ EndWait(t) \/ CopySyncDone(t)
    \/ BeginReady(t) \/ CorrectList(t) \/ CommitReady(t) \/ FindRowGone(t)

ApplyStep ==
    \/ StartApply \/ Receive \/ Keepalive \/ Confirm \/ ReadList \/ FinishList
    \/ \E t \in Table : TendTable(t)

-----------------------------------------------------------------------------
(* Names that modules written against a release may use. *)
\* @type: $walRecord => Set(Int);
ReadyFor(record) == ReadyIn(record, db.rel)
MayWait          == NoReadyOpen \/ (ApplyHoldsLock /\ RowsAreAllHere)
=============================================================================
