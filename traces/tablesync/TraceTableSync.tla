--------------------------- MODULE TraceTableSync ---------------------------
(***************************************************************************)
(* A trace of one subscription in PostgreSQL, judged against the protocol  *)
(* of table synchronisation.  An event takes an action of the spec, and    *)
(* its fields are compared with what that does.  tablesync.toml defines    *)
(* the events, and places/ has the code that logs them.                    *)
(*                                                                         *)
(* Only the subscriber's log is read.  So the publisher is taken at its    *)
(* word: each record, and each slot's consistent point, is the event's,    *)
(* and not one from `wal`.                                                 *)
(*                                                                         *)
(* Three events are no steps of the spec, and change only what they name:  *)
(* add_ready_table, move_origin and invalidate.                            *)
(***************************************************************************)
EXTENDS TraceTableSyncState

LogHasStart == begun

Step(e)      == LogHasStart /\ InRange(e) /\ base' = BaseWith(e) /\ UNCHANGED begun
Usual(e)     == Step(e) /\ UNCHANGED <<names, leaving>>
Plain(e)     == Usual(e) /\ UNCHANGED <<older, written>>
NoStep       == UNCHANGED tableSyncVars
T(e)         == Number(e.table)

IsPosition(position, e) == position = At(e)

-----------------------------------------------------------------------------
(* THE CATALOG.  A command that changes several rows has an event for each. *)

OnSubscribe(e) == begun' = TRUE /\ NoStep /\ UNCHANGED <<base, names, older, written, leaving>>

Added(e) == PlaceIn(With(e.table), e.table)

Unlogged(e) ==
    \/ e.event = "add_table" /\ BeginRefresh(Added(e)) /\ UNCHANGED <<begun, base, names, older, written, leaving>>
    \/ e.event = "remove_table" /\ BeginRefresh(T(e)) /\ UNCHANGED <<begun, base, names, older, written, leaving>>

Adds(e) ==
    /\ Step(e) /\ HasRoom(e.table)
    /\ names' = With(e.table) /\ Overwrites(Added(e)) /\ written' = <<>> /\ UNCHANGED leaving

OnAddTable(e) == Adds(e) /\ AddTable(Added(e))

OnAddReadyTable(e) ==
    /\ Adds(e)
    /\ ~IsSubscribed(Added(e))
    /\ Logs(TRUE, [db EXCEPT !.rel[Added(e)] = Rel("READY", 0)], apply, sync)
    /\ UNCHANGED <<publisherVars, pc, refresh>>

\* A worker that was launched after the old one was stopped waits for the removal, and finds no row.
WorkerWasStopped(t) == pc[t] \in {"none", "launched"}

OnRemoveTable(e) ==
    /\ Step(e) /\ RemoveTable(T(e)) /\ WorkerWasStopped(T(e))
    /\ leaving' = IF HasSyncWorker(T(e)) THEN leaving \cup {T(e)} ELSE leaving
    /\ Overwrites(T(e)) /\ written' = <<>> /\ UNCHANGED names

OnVisible(e) == Usual(e) /\ BecomesSeen(T(e)) /\ NoStep /\ UNCHANGED written

-----------------------------------------------------------------------------
(* THE STREAM, in either worker. *)

Record(writes, alters) == [xid |-> NoXid, writes |-> writes, alters |-> alters]
Nothing                == Record({}, {})

StreamAdvances(from, start) == from <= start
HasReceived(received, e)    == At(e) <= received

\* A real worker decides for each change, and the spec for a whole transaction.
DecidesOnce(e) == e.applied \cap e.skipped = {}

-----------------------------------------------------------------------------
(* A SYNC WORKER. *)

Commit(e)   == Usual(e) /\ Overwrites(T(e)) /\ NotesOwn(e, T(e))
LastStep(e) == Step(e) /\ leaving' = leaving \cup {T(e)} /\ UNCHANGED <<names, older, written>>

FlushesAtStart(worker) == FlushAtStart => HasFlushed(worker)
FlushesBeforeDrop(t)   == DropSlotWhen = "after-flush" => HasFlushed(t)

OnNothingToDo(e) == LastStep(e) /\ IF T(e) \in leaving THEN NoStep ELSE FindNothingToDo(T(e))
OnBeginCopy(e)   == LogHasStart /\ BeginCopy(T(e)) /\ Commit(e)
OnCreateSlot(e)  == Plain(e) /\ CreateSlotAt(T(e), At(e))
OnFinishCopy(e)  == LogHasStart /\ FinishCopy(T(e)) /\ Commit(e)

OnResume(e) ==
    Plain(e) /\ ResumeSync(T(e)) /\ FlushesAtStart(T(e)) /\ IsPosition(sync'[T(e)].received, e)

\* With no slot its next step can only be FindSlotGone, which is its exit.
OnWaitOver(e) ==
    Plain(e) /\ IF HasSlot(T(e)) THEN StartStreaming(T(e)) ELSE pc[T(e)] = "waiting" /\ WaitIsOver(T(e)) /\ NoStep

TakesOnlyItsTable(e) == e.applied \subseteq {e.table} /\ e.table \notin e.skipped
WritesOnlyForIt(e)   == Has(e, "wal") => e.applied # {}

\* A change that leaves no WAL, such as an update of a missing row, is as if it had not been sent.
OnSyncReceive(e) ==
    /\ Usual(e) /\ TakesOnlyItsTable(e) /\ WritesOnlyForIt(e)
    /\ SyncReceiveRecord(T(e), IF Has(e, "wal") THEN Record({T(e)}, {}) ELSE Nothing, At(e))
    /\ StreamAdvances(sync[T(e)].received, Position(e, e.start))
    /\ NotesApplied(e, T(e)) /\ UNCHANGED older

OnSyncAdvance(e) ==
    /\ Plain(e)
    /\ IF At(e) = sync[T(e)].sent THEN SyncKeepalive(T(e)) ELSE SyncReceiveRecord(T(e), Nothing, At(e))
    /\ StreamAdvances(sync[T(e)].received, At(e))

\* An earlier position is one that it could have confirmed when it was there.
OnSyncFeedback(e) ==
    /\ Plain(e) /\ HasReceived(sync[T(e)].received, e) /\ CoveredAreFlushed(T(e), At(e))
    /\ IF At(e) = sync[T(e)].received THEN SyncConfirm(T(e)) ELSE NoStep

OnReachTarget(e) == Plain(e) /\ ReachTarget(T(e)) /\ IsPosition(sync'[T(e)].lsn, e)
OnUpdateRow(e)   == Plain(e) /\ UpdateRow(T(e))
OnDropSlot(e)    == Plain(e) /\ DropSlot(T(e)) /\ FlushesBeforeDrop(T(e))

OnCommitSyncDone(e) ==
    LogHasStart /\ CommitSyncDone(T(e)) /\ Commit(e) /\ IsPosition(db'.rel[T(e)].lsn, e)

OnFinishSync(e) == LastStep(e) /\ FinishSync(T(e))

\* The log does not say why.  If the spec has it fail here, that is why.
OnSyncExit(e) ==
    /\ Step(e)
    /\ LET t == T(e) IN
       CASE t \in leaving                                    -> NoStep
         [] pc[t] = "creating" /\ HasSlot(t)                 -> FindSlotTaken(t)
         [] pc[t] = "waiting" /\ WaitIsOver(t) /\ ~HasSlot(t) -> FindSlotGone(t)
         [] OTHER                                            -> SyncExit(t)
    /\ leaving' = leaving \ {T(e)} /\ Bequeaths(T(e)) /\ UNCHANGED <<names, older>>

-----------------------------------------------------------------------------
(* APPLY, and its stream. *)

OnStart(e) == Plain(e) /\ StartApply /\ FlushesAtStart(Apply) /\ IsPosition(apply'.received, e)

\* One whose changes were all rolled back counts as one on a table that is not ours.
RecordOf(e) ==
    Record(IF e.applied \cup e.skipped = {} THEN {Stranger} ELSE Numbers(e.applied \cup e.skipped),
           Numbers(e.described))

CatalogFor(e) ==
    SeenCatalog(LAMBDA t, row :
        (t \in OwnTables(RecordOf(e), Position(e, e.start), [db.rel EXCEPT ![t] = row])) = (t \in Numbers(e.applied)))

Designed(e)          == OwnTables(RecordOf(e), Position(e, e.start), CatalogFor(e))
DecidesAsDesigned(e) == Numbers(e.applied) = Designed(e)

\* A change that it applies may leave no WAL, and to clear a SKIP takes some.
WritesAsDesigned(e) == e.applied = {} /\ ~e.clears_skip => Has(e, "wal") = NeedsCommitRecord(RecordOf(e), {})

Takes(e) ==
    /\ Usual(e) /\ DecidesOnce(e)
    /\ \E record \in {RecordOf(e)}, rel \in {CatalogFor(e)} :
          ReceiveRecord(record, Position(e, e.start), At(e), rel, Has(e, "wal"))
    /\ DecidesAsDesigned(e)
    /\ NotesApplied(e, Apply) /\ LooksAfresh

OnReceive(e) == Takes(e) /\ StreamAdvances(apply.received, Position(e, e.start)) /\ WritesAsDesigned(e)

\* One from before two_phase was on comes late, and so starts behind apply's position.
OnPrepare(e) == Takes(e) /\ StreamAdvances(apply.received, At(e))

OnAdvance(e) ==
    /\ Plain(e)
    /\ IF At(e) = apply.sent THEN Keepalive ELSE ReceiveRecord(Nothing, apply.sent, At(e), db.rel, FALSE)
    /\ StreamAdvances(apply.received, At(e))

OnMoveOrigin(e) ==
    /\ Usual(e)
    /\ db' = [db EXCEPT !.origin = Later(@, At(e))]
    /\ NotesOwn(e, Apply)
    /\ UNCHANGED <<publisherVars, disk, apply, pc, sync, refresh, older>>

OnFeedback(e) ==
    /\ Plain(e) /\ HasReceived(apply.received, e) /\ CoveredAreFlushed(Apply, At(e))
    /\ IF At(e) = apply.received THEN Confirm ELSE NoStep

OnExit(e) ==
    /\ Usual(e)
    /\ CASE ~RowsAreAllHere -> FindRowGone(CHOOSE t \in apply.readying : ~IsSubscribed(t))
         [] AwaitsNobody    -> ApplyExit
         [] OTHER           -> ApplyExitInWait
    /\ Bequeaths(Apply) /\ UNCHANGED older

-----------------------------------------------------------------------------
(* APPLY, and its list. *)

OnInvalidate(e) == Plain(e) /\ ~ApplyIsDown /\ apply' = WithStaleList(apply) /\ OnlyApplyChanges
OnLook(e)       == Usual(e) /\ LooksAfresh /\ NoStep /\ UNCHANGED written

EachIsDated(e) == Len(e.done) = Len(e.done_at)

Listed(e) ==
    LET syncing == Numbers(e.syncing)
        done    == {Number(e.done[i]) : i \in DOMAIN e.done}
        Lsn(t)  == e.done_at[CHOOSE i \in DOMAIN e.done : Number(e.done[i]) = t]
    IN  [t \in Table |-> IF t \in done THEN Rel("SYNCDONE", Position(e, Lsn(t)))
                         ELSE IF t \in syncing THEN Rel("syncing", 0) ELSE NoRow]

ListCatalog(listed) == SeenCatalog(LAMBDA t, row : AsListed(row) = listed[t])
Mislisted(e)        == UNION {{t \in Table : AsListed(rel[t]) # listed[t]} : listed \in {Listed(e)}, rel \in {ListCatalog(Listed(e))}}
ListsWhatItSaw(e)   == Mislisted(e) = {}

\* While two_phase is pending it also reads the list before it commits READY, only to see if that is empty.
OnReadList(e) ==
    /\ Plain(e) /\ EachIsDated(e)
    /\ IF NoReadyOpen THEN (\E rel \in {ListCatalog(Listed(e))} : ReadListFrom(rel)) /\ ListsWhatItSaw(e) ELSE NoStep

OnFinishList(e) == Usual(e) /\ LooksAfresh /\ UNCHANGED written /\ IF NoReadyOpen THEN FinishList ELSE NoStep

BelowLoggedLimit(e) == Cardinality({t \in Table : HasSyncWorker(t)}) < e.limit

OnLaunch(e)     == Plain(e) /\ LaunchSync(T(e)) /\ BelowLoggedLimit(e)
OnHandOver(e)   == Plain(e) /\ HandOver(T(e)) /\ IsPosition(sync'[T(e)].lsn, e)
OnEndWait(e)    == Plain(e) /\ EndWait(T(e))
OnBeginReady(e) == Plain(e) /\ BeginReady(T(e))

\* It makes no difference to a stale list, nor to one that the same SYNCDONE is about to make stale.
OnCopySyncDone(e) ==
    /\ Plain(e)
    /\ IF ListIsStale \/ db.rel[T(e)] = Rel("SYNCDONE", At(e)) THEN MayTend /\ NoStep
       ELSE CopySyncDone(T(e)) /\ IsPosition(sync[T(e)].lsn, e)

CommitsWhatItBegan(e) == e.tables # {} /\ Numbers(e.tables) = apply.readying

OnCommitReady(e) ==
    /\ Usual(e) /\ CommitsWhatItBegan(e)
    /\ CommitReady(CHOOSE t \in apply.readying : TRUE)
    /\ IsPosition(db'.origin, e)
    /\ NotesOwn(e, Apply) /\ UNCHANGED older

-----------------------------------------------------------------------------
(* THE SUBSCRIBER. *)

OnFlush(e) ==
    /\ Usual(e) /\ UNCHANGED older
    /\ \E n \in {Cardinality({i \in DOMAIN written : Le64(written[i].wal, e.wal)})} :
          /\ written' = SubSeq(written, n + 1, Len(written))
          /\ IF n = Len(written) THEN Flush ELSE IF n = 0 THEN NoStep ELSE FlushedEarlier(written[n], written')

OnCrash(e) == Step(e) /\ Crash /\ older' = {} /\ written' = <<>> /\ leaving' = {} /\ UNCHANGED names

EveryTableIsDone == \A t \in Table : IsDoneWith(t)

\* For --coverage: the spec's actions that an event can take.
Traced ==
    \/ StartApply \/ Keepalive \/ Confirm \/ ReadList \/ FinishList
    \/ RefreshStep \/ Flush \/ ApplyExit \/ ApplyExitInWait \/ Crash
    \/ \E t \in Table, lsn \in Nat, record \in {Nothing} :
          \/ ReceiveRecord(record, lsn, lsn, db.rel, TRUE) \/ LaunchSync(t) \/ HandOver(t) \/ EndWait(t)
          \/ CopySyncDone(t) \/ BeginReady(t) \/ CommitReady(t) \/ FindRowGone(t)
          \/ FindNothingToDo(t) \/ BeginCopy(t) \/ CreateSlot(t) \/ FindSlotTaken(t) \/ FinishCopy(t) \/ ResumeSync(t)
          \/ StartStreaming(t) \/ FindSlotGone(t) \/ SyncReceiveRecord(t, record, lsn) \/ SyncKeepalive(t)
          \/ SyncConfirm(t) \/ ReachTarget(t) \/ UpdateRow(t) \/ DropSlot(t) \/ CommitSyncDone(t) \/ FinishSync(t)
          \/ SyncExit(t)

-----------------------------------------------------------------------------
(* Rejections, in words. *)

Name(t)    == IF t = Stranger THEN "a table that has never had a row" ELSE "table " \o Shown(names[t])
RowText(t) == IF ~IsSubscribed(t) THEN "has no row"
              ELSE "is " \o StateOf(t) \o IF StateOf(t) = "SYNCDONE" THEN " at " \o AsLsn(db.rel[t].lsn) ELSE ""
Any(set)   == CHOOSE t \in set : TRUE

Misjudged(e) ==
    LET t == Any((Designed(e) \ Numbers(e.applied)) \cup (Numbers(e.applied) \ Designed(e))) IN
    Name(t) \o " " \o RowText(t) \o ", so this transaction is " \o IF t \in Designed(e) THEN "apply's" ELSE "not apply's"

Waits ==
    "apply is to wait until the sync worker of " \o Name(Any(apply.awaited)) \o " has committed SYNCDONE"
    \o IF WaitAtStart THEN "; with wait_at_start, so is a new apply worker" ELSE ""

ExpectedPosition(e) ==
    CASE e.event = "start"        -> "the origin is at " \o AsLsn(db.origin)
      [] e.event = "commit_ready" -> "this commit leaves the origin at " \o AsLsn(Later(db.origin, apply.lastCommit))
      [] e.event = "resume"       -> "the sync origin is at " \o AsLsn(db.syncOrigin[T(e)].lsn)
      [] e.event = "hand_over"    -> "the target is the later of apply's position, " \o AsLsn(apply.received)
                                     \o ", and the sync worker's, " \o AsLsn(sync[T(e)].lsn)
      [] e.event = "reach_target" -> "the sync worker is at " \o AsLsn(sync[T(e)].received)
      [] OTHER                    -> "the sync worker stopped at " \o AsLsn(sync[T(e)].lsn)

Reached(e) == AsLsn(IF Has(e, "table") THEN sync[T(e)].received ELSE apply.received)

Expected(e, guard) ==
    CASE e.event = "end"              -> LET t == Any({t \in Table : ~IsDoneWith(t)}) IN Name(t) \o " " \o RowText(t)
      [] guard = "LogHasStart"        -> "the log must go back to CREATE SUBSCRIPTION"
      [] guard = "HasRoom"            -> "a subscription may have had at most 100 tables"
      [] guard = "InRange"            -> "positions must be within 1 GB of the first"
      [] guard = "DecidesOnce"        -> "part of this transaction was applied to a table and part skipped, which the spec leaves out"
      [] guard = "DecidesAsDesigned"  -> Misjudged(e)
      [] guard = "WritesAsDesigned"   ->
           IF SkipMovesOrigin THEN "with skip_moves_origin, a transaction that is skipped gets a commit record"
           ELSE "a transaction that is skipped gets no commit record"
      [] guard = "ListsWhatItSaw"     -> Name(Any(Mislisted(e))) \o " " \o RowText(Any(Mislisted(e)))
      [] guard = "HasReachedSyncDone" -> "apply is at " \o AsLsn(apply.received) \o ", and the sync worker stopped at "
                                         \o AsLsn(apply.list[T(e)].lsn)
      [] guard = "HasCaughtUp"        ->
           IF ToldToCatchUp(T(e)) THEN "the sync worker is at " \o Reached(e) \o ", and its target is " \o AsLsn(sync[T(e)].lsn)
           ELSE "the sync worker has not been told to catch up"
      [] guard = "IsPosition"         -> ExpectedPosition(e)
      [] guard = "StreamAdvances"     -> "the worker had already reached " \o Reached(e)
      [] guard = "HasReceived"        -> "the worker has only reached " \o Reached(e)
      [] guard = "CoveredAreFlushed"  -> "the worker has a commit up to there that is not flushed"
      [] guard = "IsTimeToDrop" /\ pc[T(e)] = "updated" -> "with drop_slot = " \o DropSlotWhen \o ", SYNCDONE commits first"
      [] guard = "FlushesAtStart"     -> "with flush_at_start, a new worker flushes its predecessors' commits"
      [] guard \in {"ApplyIsFree", "MayTend"} /\ ~AwaitsNobody -> Waits
      [] OTHER                        -> ""
=============================================================================
