--------------------------- MODULE TableSyncSystem --------------------------
(***************************************************************************)
(* A table from its first copy until it is READY, as a whole.  Start here. *)
(*                                                                         *)
(*   TableSyncContract  the promise to users, in a page                    *)
(*   TableSyncDesign    the switches in which designs differ               *)
(*   TableSyncState     the variables, and what is durable when            *)
(*   TableSyncWorker    the sync worker: copy, catch-up, SYNCDONE          *)
(*   TableSyncApply     the apply worker: skipping, hand-over, READY       *)
(*   TableSyncRefresh   adding and removing a table                        *)
(*   TableSync          the faults, fairness, and the guarantees           *)
(*   TableSyncDdl       a rewrite of the table, and a DROP that fails      *)
(*   TableSyncOrphan    a dead sync worker's drop of its slot              *)
(*                                                                         *)
(* Other systems build on TableSync and its parts, which are therefore in  *)
(* specs/common.  MCTableSync bounds this module for TLC.                  *)
(*                                                                         *)
(* Left out:                                                               *)
(*   - A worker applies a transaction in one step.  A real one looks at    *)
(*     the table's state for each change, so where the spec loses a        *)
(*     transaction, a server may lose only its first part.                 *)
(*   - Apply looks at its list when it likes, and at its tables in any     *)
(*     order.  A real one looks after each commit, and when it is idle.    *)
(*   - Streamed and prepared transactions, parallel apply, and sequences.  *)
(*   - A REFRESH that fails half way, a DROP SUBSCRIPTION that is rolled   *)
(*     back or fails once it has connected, and copy_data = false.         *)
(*   - Partitions that are copied through their root.                      *)
(*   - A walsender that outlives its sync worker and then creates a slot,  *)
(*     or that cannot tell that the worker has gone.                       *)
(*   - A sync slot that falls back when the publisher crashes.             *)
(*   - The wait for open transactions while a slot is created, and the     *)
(*     locks that apply holds while it waits for an origin to be free.     *)
(***************************************************************************)
EXTENDS TableSyncDdl, TableSyncOrphan

Init == TableSyncInit

Fault ==
    \/ ApplyExit \/ ApplyExitInWait \/ Crash \/ PublisherCrash \/ DdlFault
    \/ \E t \in Table : SyncExit(t) \/ OrphanDrop(t)

Next ==
    \/ \E xid \in Xid, tables \in SUBSET Table : Publish(xid, tables)
    \/ ApplyStep
    \/ \E t \in Table : SyncStep(t)
    \/ RefreshStep
    \/ Flush
    \/ Fault

Spec == Init /\ [][Next]_tableSyncVars

-----------------------------------------------------------------------------
(* What users see: each table's rows, and whether it is READY. *)
StatusOf(t) ==
    IF ~IsSubscribed(t) THEN "unsubscribed" ELSE IF StateOf(t) = "READY" THEN "ready" ELSE "syncing"

Contract == INSTANCE TableSyncContract WITH
    published <- [t \in Table |-> CommittedOn(t, Len(wal))],
    rows      <- [t \in Table |-> IF IsSubscribed(t) THEN db.rows[t] ELSE <<>>],
    status    <- [t \in Table |-> StatusOf(t)]

(* This is Contract!Spec.  Most steps change nothing that users see, and TLC can tell that quickly. *)
Refinement ==
    Contract!Init /\ [][UNCHANGED <<wal, db.rel, db.rows>> \/ UNCHANGED Contract!vars \/ Contract!Next]_tableSyncVars

(* With Progress, this gives the contract's ending. *)
DoneIsSettled == AllIsDone => Contract!Settled

-----------------------------------------------------------------------------
(* Why it works.  These three lemmas are the hand-over. *)

(* From CATCHUP until the catalog says SYNCDONE, any apply worker is waiting, and so skips nothing. *)
CatchUpIsAwaited == \A t \in CatchingUp : WasCopied(t) => ApplyIsDown \/ IsAwaited(t)

(* Until SYNCDONE, the table holds just what lies before the sync origin. *)
SyncOriginIsExact ==
    \A t \in Table : WasCopied(t) => db.rows[t] = CommittedOn(t, db.syncOrigin[t].lsn)

(* From then on it holds what lies before that point or apply's origin, whichever is later; and *)
(* apply has passed nothing else.                                                               *)
HandOverIsExact ==
    \A t \in Table : StateOf(t) = "SYNCDONE" =>
        /\ db.rows[t] = CommittedOn(t, Later(db.rel[t].lsn, db.origin))
        /\ MissingFrom(t) = {}

(* TLC checks this within the bounds of its models; there is no proof. *)
THEOREM ASSUME SafeTableSync, SafeDdl, DropNeedsClient, InitialTables \subseteq Table, NoXid \notin Xid
        PROVE  Spec => /\ Refinement /\ []DoneIsSettled
                       /\ []NoLostTransaction /\ []NoDuplicateApply /\ []CommitOrder
                       /\ []NothingLeftBehind /\ []NoDeadlock
                       /\ (/\ TableSyncFairness
                           /\ <>[][~Fault /\ wal' = wal /\ refresh' \subseteq refresh]_tableSyncVars)
                          => Progress
=============================================================================
