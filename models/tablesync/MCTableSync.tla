----------------------------- MODULE MCTableSync ----------------------------
(***************************************************************************)
(* TableSyncSystem, made finite.  The bounds are on commits, REFRESHes and *)
(* faults, and never on what the workers do about them.                    *)
(*                                                                         *)
(* Every model is this module with other constants; see catalogue.toml.    *)
(* MCTableSync.cfg is one of them, for plain TLC.                          *)
(***************************************************************************)
EXTENDS TableSyncSystem

(* The environment: what may happen. *)
CONSTANTS
    \* The kinds of fault.
    Faults,
    \* A new apply worker may hand a table over before its first keepalive has come.
    LateKeepalive

ASSUME LateKeepalive \in BOOLEAN
ASSUME Faults \subseteq {"apply-exit", "apply-exit-in-wait", "sync-exit", "crash", "publisher-crash",
                        "rewrite", "failed-drop", "orphaned-drop"}

(* The bounds. *)
CONSTANTS
    \* Published tables.
    TableCount,
    \* How many of them the subscription has from the start.
    InitialCount,
    \* Transactions on the publisher. Each writes to any of the tables.
    MaxTxns,
    \* REFRESHes. Each adds a table or removes one.
    MaxRefreshes,
    \* Faults in the whole run.
    MaxFaults

ASSUME {TableCount, InitialCount, MaxTxns, MaxRefreshes, MaxFaults} \subseteq Nat

VARIABLES refreshes, faults

allVars == <<tableSyncVars, refreshes, faults>>

MCTable         == 1..TableCount
MCInitialTables == MCTable \cap 1..InitialCount
MCXid           == 1..MaxTxns

MCInit == Init /\ refreshes = 0 /\ faults = 0

-----------------------------------------------------------------------------
MayStrike(kind) == kind \in Faults /\ faults < MaxFaults

MCPublish ==
    \E xid \in Xid, tables \in SUBSET Table \ {{}} :
        (xid = 1 \/ ~IsNewXid(xid - 1)) /\ Publish(xid, tables)

HandsOverUninformed(t) == BehindWalsender /\ sync'[t].state # sync[t].state

MCTendTable(t) == TendTable(t) /\ (HandsOverUninformed(t) => LateKeepalive)

MCFault ==
    \/ MayStrike("apply-exit") /\ ApplyExit
    \/ MayStrike("apply-exit-in-wait") /\ ApplyExitInWait
    \/ MayStrike("sync-exit") /\ \E t \in Table : SyncExit(t)
    \/ MayStrike("crash") /\ Crash
    \/ MayStrike("publisher-crash") /\ PublisherCrash
    \/ MayStrike("rewrite") /\ \E t \in Table : CopyRewritten(t)
    \/ MayStrike("failed-drop") /\ FailDrop
    \/ MayStrike("orphaned-drop") /\ \E t \in Table : OrphanDrop(t)

(***************************************************************************)
(* Two economies, which hide nothing.  A slot's position is read only by a *)
(* worker that starts, so feedback stops when no worker can exit any more. *)
(* And only a crash can tell that a flush was late, so with none to come   *)
(* the WAL is flushed at once.                                             *)
(***************************************************************************)
FeedbackMatters == faults < MaxFaults \/ MaxRefreshes > 0
FlushesAtOnce   == disk # db /\ ~MayStrike("crash")

Work ==
    \/ MCPublish
    \/ StartApply \/ Receive \/ Keepalive \/ ReadList \/ FinishList
    \/ \E t \in Table : MCTendTable(t) \/ SyncWork(t)
    \/ FeedbackMatters /\ (Confirm \/ \E t \in Table : SyncConfirm(t))
    \/ FinishRefresh
    \/ Flush

MCNext ==
    IF FlushesAtOnce THEN Flush /\ UNCHANGED <<refreshes, faults>>
    ELSE \/ Work /\ UNCHANGED <<refreshes, faults>>
         \/ /\ refreshes < MaxRefreshes
            /\ \E t \in Table : BeginRefresh(t)
            /\ refreshes' = refreshes + 1 /\ UNCHANGED faults
         \/ MCFault /\ faults' = faults + 1 /\ UNCHANGED refreshes

MCSpec     == MCInit /\ [][MCNext]_allVars
MCFairSpec == MCSpec /\ TableSyncFairness /\ WF_tableSyncVars(FlushesAtOnce /\ Flush)

THEOREM MCSpec => Spec
=============================================================================
