---------------------------- MODULE TableSyncDdl ----------------------------
(***************************************************************************)
(* Two ordinary commands that can meet a table's synchronisation, and the  *)
(* guard against each.  No release has either guard, and `safe` has both.  *)
(***************************************************************************)
EXTENDS TableSync

CONSTANTS
    \* After the copy, the sync worker fails if the publisher's table is no longer in the file that
    \* its snapshot knows.
    \* @type: Bool;
    CheckRewrite,
    \* DROP SUBSCRIPTION connects to the publisher before it drops any origin.
    \* @type: Bool;
    ConnectBeforeDrop

ASSUME {CheckRewrite, ConnectBeforeDrop} \subseteq BOOLEAN

SafeDdl == CheckRewrite /\ ConnectBeforeDrop

(* COPY locks the table only after the slot has given it a snapshot.  In between, an ALTER TABLE *)
(* on the publisher has rewritten the table.  The new rows are too young for that snapshot, and  *)
(* are not decoded.  So this is FinishCopy, with no rows.  C: copy_table(), ATRewriteTable().    *)
CopyRewritten(t) ==
    /\ pc[t] = "copying"
    /\ NoRefreshAhead
    /\ IF CheckRewrite THEN SyncExits(t)
       ELSE /\ Commits([db EXCEPT !.rel[t] = Rel("FINISHEDCOPY", 0), !.syncOrigin[t].named = TRUE],
                       Invalidated(apply), Waiting(t, syncSlot[t]))
            /\ Goes(t, "waiting")
            /\ UNCHANGED <<publisherVars, refresh>>

(* An abort brings an origin's catalog row back, and not its position.  C: replorigin_state_clear(). *)
WithoutPositions ==
    LET Cleared(t) == IF db.syncOrigin[t].named THEN [named |-> TRUE, lsn |-> NoLsn] ELSE db.syncOrigin[t]
    IN  [db EXCEPT !.origin = 0, !.syncOrigin = [t \in Table |-> Cleared(t)]]

GetsLock == NoRefreshAhead /\ NoWorkerHoldsLock

(* DROP SUBSCRIPTION stops every worker, and then fails to connect to the publisher. *)
(* C: DropSubscription().                                                            *)
FailDrop ==
    /\ GetsLock
    /\ Logs(FALSE, IF ConnectBeforeDrop THEN db ELSE WithoutPositions, NoApply, [t \in Table |-> NoSync])
    /\ pc' = [t \in Table |-> "none"]
    /\ UNCHANGED <<publisherVars, refresh>>

DdlFault == FailDrop \/ \E t \in Table : CopyRewritten(t)
=============================================================================
