--------------------------- MODULE TableSyncWords ---------------------------
(***************************************************************************)
(* The steps and the state of TableSync in words, for the story module of  *)
(* any system that builds on it.  Nothing here is model-checked.           *)
(***************************************************************************)
EXTENDS TableSync, TLC

RECURSIVE Joined(_, _), Sorted(_)
Joined(texts, gap) ==
    IF Len(texts) <= 1 THEN (IF texts = <<>> THEN "nothing" ELSE texts[1])
    ELSE Head(texts) \o gap \o Joined(Tail(texts), gap)
Sorted(set) ==
    IF set = {} THEN <<>>
    ELSE LET m == CHOOSE a \in set : \A b \in set : a <= b IN <<m>> \o Sorted(set \ {m})

Each(seq, Word(_))     == [i \in DOMAIN seq |-> Word(seq[i])]
All(set, Word(_))      == Joined(Each(Sorted(set), Word), " and ")
When(condition, text)  == IF condition THEN text ELSE ""
Did(who, action, says) == [who |-> who, action |-> action, says |-> says]

TableName(t) == IF Cardinality(Table) = 1 THEN "t" ELSE "t" \o ToString(t)
TxnName(xid) == "T" \o ToString(xid)
Lsn(lsn)     == "LSN " \o ToString(lsn)
Syncer(t)    == IF Cardinality(Table) = 1 THEN "sync worker" ELSE "sync of " \o TableName(t)
Txns(xids)   == Joined(Each(xids, TxnName), ", ")
RelText(rel) == IF rel.state = "UNKNOWN" THEN "not subscribed"
                ELSE rel.state \o When(rel.state = "SYNCDONE", " at " \o Lsn(rel.lsn))

-----------------------------------------------------------------------------
SyncDid(t) ==
    LET Says(action, says) == Did(Syncer(t), action, says)
        lsn == sync'[t].sent
    IN
    CASE FindNothingToDo(t) -> Says("FindNothingToDo", "finds nothing to do, and exits")
      [] BeginCopy(t) ->
           Says("BeginCopy", When(syncSlot' # syncSlot, "drops the old sync slot, and ") \o "commits DATASYNC")
      [] CreateSlot(t)    -> Says("CreateSlot", "creates its slot at " \o Lsn(Len(wal)))
      [] FindSlotTaken(t) -> Says("FindSlotTaken", "fails: its slot already exists")
      [] FinishCopy(t) ->
           Says("FinishCopy", "copies " \o Txns(CommittedOn(t, syncSlot[t]))
                              \o ", commits FINISHEDCOPY, and sets SYNCWAIT")
      [] ResumeSync(t) ->
           Says("ResumeSync", "resumes from its origin, " \o Lsn(sync'[t].lsn)
                              \o When(disk'.syncOrigin[t].lsn < db.syncOrigin[t].lsn, ", which is not flushed")
                              \o ", and sets SYNCWAIT")
      [] StartStreaming(t) ->
           Says("StartStreaming", When(~ToldToCatchUp(t), "finds no apply worker, and ")
                                  \o "streams from " \o Lsn(lsn))
      [] FindSlotGone(t) -> Says("FindSlotGone", "fails: its slot does not exist")
      [] SyncReceive(t) ->
           Says("SyncReceive", When(t \in wal[lsn].writes, "applies " \o TxnName(wal[lsn].xid)))
      [] ReachTarget(t) ->
           Says("ReachTarget", "has reached its target, and sets SYNCDONE in shared memory, at " \o Lsn(sync'[t].lsn))
      [] UpdateRow(t) ->
           Says("UpdateRow", When(~OriginAfterCommit, "updates the table's row and drops its origin, uncommitted"))
      [] DropSlot(t)       -> Says("DropSlot", "drops its slot")
      [] CommitSyncDone(t) -> Says("CommitSyncDone", "commits SYNCDONE")
      [] FinishSync(t)     -> Says("FinishSync", "drops its origin, and exits")
      [] SyncKeepalive(t)  -> Says("SyncKeepalive", "hears that its walsender is at " \o Lsn(lsn))
      [] SyncConfirm(t)    -> Says("SyncConfirm", "confirms " \o Lsn(syncSlot'[t]))

Received ==
    LET record  == wal[apply'.sent]
        applied == TablesToApply(record, apply.sent)
        skipped == record.writes \ applied
        Why(t)  == TableName(t) \o " is " \o RelText(db.rel[t])
        stale   == {t \in applied : StateOf(t) \notin {"READY", "SYNCDONE"}}
    IN  IF record.writes = {} THEN Did("apply", "Receive", "")
        ELSE IF applied = {}
        THEN Did("apply", "Skip", "skips " \o TxnName(record.xid) \o ", since " \o All(skipped, Why))
        ELSE Did("apply", "Receive",
                 "applies " \o TxnName(record.xid) \o When(skipped # {}, " to " \o All(applied, TableName) \o " alone")
                 \o When(stale # {}, ": its relation map still says READY, although " \o All(stale, Why)))

Tended(t) ==
    LET Says(action, says) == Did("apply", action, says)
        name == TableName(t)
    IN
    CASE LaunchSync(t) -> Says("LaunchSync", "launches a sync worker for " \o name)
      [] HandOver(t) ->
           Says("HandOver", "sets CATCHUP for " \o name \o ", with target " \o Lsn(sync'[t].lsn) \o ", and waits"
                            \o When(ApplyHoldsLock /\ WaitHasBegun, ", still holding the subscription's lock"))
      [] CopySyncDone(t) -> Says("CopySyncDone", "copies " \o name \o "'s SYNCDONE from shared memory into its list")
      [] BeginReady(t) ->
           Says("BeginReady", "has " \o name \o " listed as " \o RelText(apply.list[t]) \o ", and drops any sync origin")
      [] CorrectList(t) -> Says("CorrectList", "reads " \o name \o "'s row again, and corrects its list")
      [] CommitReady(t) ->
           Says("CommitReady", "commits READY for " \o All(apply.readying, TableName)
                               \o When(StateOf(t) # "SYNCDONE", ", over " \o StateOf(t)))
      [] FindRowGone(t) -> Says("FindRowGone", "fails: " \o name \o " has no row")
      [] EndWait(t)     -> Says("EndWait", "stops waiting for " \o name)

ApplyDid ==
    CASE StartApply ->
           Did("apply", "StartApply",
               "starts" \o When(apply'.sent > 0, " at its origin, " \o Lsn(db.origin))
               \o When(apply'.sent > db.origin, "; its walsender starts at " \o Lsn(apply'.sent))
               \o When(apply'.awaited # {}, ", and waits for " \o All(apply'.awaited, TableName)))
      [] Receive    -> Received
      [] Keepalive  -> Did("apply", "Keepalive", "hears that its walsender is at " \o Lsn(apply.sent))
      [] ReadList   -> Did("apply", "ReadList", When(~RecheckList, "reads the tables that are not READY"))
      [] FinishList ->
           Did("apply", "FinishList",
               When(ListIsStale /\ ~RecheckList, "marks its list valid, although that was invalidated meanwhile"))
      [] Confirm    -> Did("apply", "Confirm", "confirms " \o Lsn(confirmed'))
      [] OTHER      -> Tended(CHOOSE t \in Table : TendTable(t))

RefreshDid ==
    LET t == CHOOSE t \in refresh \cup refresh' : TRUE IN
    CASE BeginRefresh(t) -> Did("REFRESH", "BeginRefresh", "asks for the subscription's lock")
      [] AddTable(t)     -> Did("REFRESH", "AddTable", "adds " \o TableName(t) \o ", which is empty")
      [] RemoveTable(t)  ->
           Did("REFRESH", "RemoveTable", "removes " \o TableName(t) \o ", which has left the publication"
                                         \o When(HasSyncWorker(t), ", and stops its sync worker"))

Published == LET record == wal'[Len(wal')] IN
    Did("publisher", "Publish",
        "commits " \o TxnName(record.xid) \o When(Cardinality(Table) > 1, " on " \o All(record.writes, TableName))
        \o ", which ends at " \o Lsn(Len(wal')))

(* Any step but a fault. *)
SyncStory ==
    CASE RefreshStep                   -> RefreshDid
      [] Len(wal') > Len(wal)          -> Published
      [] \E t \in Table : SyncStep(t)  -> SyncDid(CHOOSE t \in Table : SyncStep(t))
      [] ApplyStep                     -> ApplyDid
      [] Flush                         -> Did("subscriber", "Flush", "flushes its WAL")

-----------------------------------------------------------------------------
SyncFacts ==
    Each(Sorted(Table), LAMBDA t : <<TableName(t) \o " holds", Txns(db.rows[t])>>)

Faulty(Test(_)) == CHOOSE t \in Subscribed : Test(t)

Stuck ==
    IF ApplyIsDown THEN "No apply worker can start while the sync workers wait for one."
    ELSE IF refresh # {} THEN "REFRESH never ends, and no more is applied."
    ELSE LET t == Faulty(LAMBDA t : ~IsDoneWith(t)) IN
         TableName(t) \o " stays " \o StateOf(t) \o " for ever, and apply skips its changes. "
         \o (IF WasCopied(t) /\ ~HasSlot(t) THEN "Each new sync worker fails for want of the slot."
             ELSE "No sync worker is launched for it.")

SyncOutcome(property) ==
    CASE property = "NoLostTransaction" ->
           LET t == Faulty(LAMBDA t : StateOf(t) = "READY" /\ MissingFrom(t) # {}) IN
           TableName(t) \o " is READY without " \o All(MissingFrom(t), TxnName)
           \o ", which will not be sent again. Nothing reports it."
      [] property \in {"NoDuplicateApply", "CommitOrder"} ->
           LET t == Faulty(LAMBDA t : \E i, j \in DOMAIN db.rows[t] : i < j /\ db.rows[t][i] >= db.rows[t][j]) IN
           TableName(t) \o " has been given " \o Txns(db.rows[t]) \o ", in that order."
      [] property = "NothingLeftBehind" ->
           IF \E t \in Table : IsDoneWith(t) /\ HasSlot(t)
           THEN "Nobody will drop the sync slot, so the publisher keeps its WAL for ever."
           ELSE "The sync origin stays in shared memory, with no name by which to drop it."
      [] property = "NoDeadlock" ->
           IF apply.awaited = {} THEN "Apply has the origin's lock and REFRESH the subscription's, and each needs the other."
           ELSE "Apply waits on a latch for the sync worker, which waits behind REFRESH, which waits for apply. "
                \o "The deadlock detector cannot see it."
      [] property = "Progress" -> Stuck
      [] OTHER -> property \o " is false here."

-----------------------------------------------------------------------------
(* For pictures. *)
SyncLanes ==
    << <<"apply", IF ApplyIsDown THEN "down" ELSE IF ApplyIsFree THEN "idle" ELSE "busy">> >>
    \o Each(Sorted(Table), LAMBDA t : <<Syncer(t), IF HasSyncWorker(t) THEN "busy" ELSE "down">>)

SyncBlocked ==
    {<<"apply", Syncer(t), "SYNCDONE">> : t \in {t \in apply.awaited : ~SyncHasEnded(t)}}
    \cup {<<Syncer(t), "apply", "CATCHUP">> : t \in {t \in Table : pc[t] = "waiting" /\ ~WaitIsOver(t)}}
    \cup {<<Syncer(t), "REFRESH", "the subscription's lock">> : t \in {t \in Table : SyncNeedsLock(t) /\ refresh # {}}}
    \cup (IF RefreshWaitsForApply THEN {<<"REFRESH", "apply", "a lock">>} ELSE {})
    \cup (IF ~NoReadyOpen /\ ~HasOrGetsLock THEN {<<"apply", "REFRESH", "the subscription's lock">>} ELSE {})

Position(lsn) == IF lsn = NoLsn THEN <<>> ELSE <<Lsn(lsn)>>

SyncPanels ==
    LET Of(t) ==
          <<"Table " \o TableName(t),
            << <<"catalog", <<RelText(db.rel[t])>>>>,
               <<"catalog on disk", <<RelText(disk.rel[t])>>>>,
               <<"shared memory", IF sync[t].state = "other" THEN <<>> ELSE <<sync[t].state, Lsn(sync[t].lsn)>>>>,
               <<"sync slot", Position(syncSlot[t])>>,
               <<"sync origin", Position(db.syncOrigin[t].lsn)>>,
               <<"rows", Each(db.rows[t], TxnName)>>,
               <<"rows on disk", Each(disk.rows[t], TxnName)>> >> >>
    IN  << <<"Apply", << <<"slot", Position(confirmed)>>,
                         <<"origin", Position(db.origin)>>,
                         <<"last received", IF ApplyIsDown THEN <<>> ELSE Position(apply.received)>> >> >> >>
        \o Each(Sorted(Table), Of)
=============================================================================
