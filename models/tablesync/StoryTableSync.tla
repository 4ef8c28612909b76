--------------------------- MODULE StoryTableSync ---------------------------
(***************************************************************************)
(* A behaviour of MCTableSync, in words and as a picture.  TableSyncWords  *)
(* has all that other systems share.  Nothing here is model-checked.       *)
(***************************************************************************)
EXTENDS MCTableSync, TableSyncWords

Setting ==
    <<"The subscription has just been created"
      \o (IF InitialTables = {} THEN ", with no tables." ELSE ", for " \o All(InitialTables, TableName) \o "."),
      "Its workers " \o (IF SynchronousCommit THEN "flush" ELSE "do not flush") \o " their commits.">>

Facts == SyncFacts

\* Two faults may leave the same state.  The milder one is told.
FaultDid ==
    CASE MayStrike("apply-exit") /\ ApplyExit -> Did("apply", "ApplyExit", "exits")
      [] MayStrike("apply-exit-in-wait") /\ ApplyExitInWait ->
           Did("apply", "ApplyExitInWait", "is terminated while it waits")
      [] MayStrike("sync-exit") /\ \E t \in Table : SyncExit(t) ->
           Did(Syncer(CHOOSE t \in Table : SyncExit(t)), "SyncExit", "exits")
      [] MayStrike("crash") /\ Crash ->
           Did("subscriber", "Crash", "crashes" \o When(db' # db, ", and loses what it had not flushed"))
      [] MayStrike("rewrite") /\ \E t \in Table : CopyRewritten(t) ->
           Did(Syncer(CHOOSE t \in Table : CopyRewritten(t)), "CopyRewritten",
               "waits while ALTER TABLE rewrites the publisher's table, and then "
               \o (IF CheckRewrite THEN "fails" ELSE "copies no rows, and commits FINISHEDCOPY"))
      [] MayStrike("failed-drop") /\ FailDrop ->
           Did("subscriber", "FailDrop",
               "runs DROP SUBSCRIPTION, which stops the workers"
               \o When(db' # db, ", erases the origins' positions,") \o " and fails to connect")
      [] MayStrike("orphaned-drop") /\ \E t \in Table : OrphanDrop(t) ->
           Did("publisher", "OrphanDrop",
               "drops the sync slot of " \o TableName(CHOOSE t \in Table : OrphanDrop(t))
               \o ", for an earlier sync worker that exited while it waited to drop one of that name")
      [] OTHER ->
           Did("publisher", "PublisherCrash",
               "crashes" \o When(confirmed' # confirmed, ", and the subscription's slot is back at " \o Lsn(confirmed')))

Step == IF faults' # faults THEN FaultDid
        ELSE IF FlushesAtOnce THEN Did("subscriber", "Flush", "")
        ELSE SyncStory

Outcome(property) ==
    IF property = "Refinement" THEN "The contract does not allow the last step." ELSE SyncOutcome(property)

-----------------------------------------------------------------------------
(* THE PICTURE.  A walsender is a position in the WAL, so nothing is in transit. *)
Lanes ==
    << <<"publisher", "idle">> >> \o SyncLanes \o << <<"subscriber", "idle">> >>
    \o (IF MaxRefreshes = 0 THEN <<>> ELSE << <<"REFRESH", IF refresh = {} THEN "idle" ELSE "busy">> >>)

InTransit       == <<>>
IsLost(message) == FALSE
Blocked         == SyncBlocked

Panels ==
    LET Record(record) == IF record.writes = {} THEN "ALTER PUBLICATION" ELSE TxnName(record.xid)
    IN  << <<"Publisher", << <<"WAL", Each(wal, Record)>> >> >> >> \o SyncPanels

IsFault(step) == step.action \in {"ApplyExit", "ApplyExitInWait", "SyncExit", "Crash", "PublisherCrash",
                                  "CopyRewritten", "FailDrop", "OrphanDrop"}

DefinitionOf(action) == IF action = "Skip" THEN "Receive" ELSE action
=============================================================================
