------------------------------ MODULE TableSync -----------------------------
(***************************************************************************)
(* Table synchronisation: its parts put together, the world around them,   *)
(* and the guarantees.  TableSyncSystem makes a specification of this, and *)
(* so may any system that has a subscriber.                                *)
(***************************************************************************)
EXTENDS TableSyncWorker, TableSyncApply, TableSyncRefresh

IsNewXid(xid) == \A i \in DOMAIN wal : wal[i].xid # xid

(* A transaction commits on the publisher.  C: RecordTransactionCommit(). *)
Publish(xid, tables) ==
    /\ IsNewXid(xid)
    /\ wal' = Append(wal, [xid |-> xid, writes |-> tables, alters |-> {}])
    /\ UNCHANGED <<confirmed, syncSlot, subscriberVars>>

(* The subscriber's WAL reaches its disk.  C: XLogBackgroundFlush(), or anyone's commit. *)
Flush == Logs(TRUE, db, apply, sync) /\ UNCHANGED <<publisherVars, pc, refresh>>

-----------------------------------------------------------------------------
(* FAULTS.  C: logicalrep_worker_onexit(), for the first three. *)

(* Apply exits on an error, a lost connection, a signal, or a change to the subscription. *)
ApplyExit == ~ApplyIsDown /\ AwaitsNobody /\ ApplyExits

(* While it waits it reads neither its socket nor the subscription, so it takes a signal. *)
ApplyExitInWait == ~AwaitsNobody /\ ApplyExits

(* A sync worker exits on an error or a signal, and its open transaction aborts. *)
SyncExit(t) == HasSyncWorker(t) /\ SyncExits(t)

(* The subscriber crashes, and recovers what it had flushed.  C: StartupXLOG(). *)
Crash ==
    /\ db' = disk
    /\ apply' = NoApply
    /\ pc' = [t \in Table |-> "none"]
    /\ sync' = [t \in Table |-> NoSync]
    /\ refresh' = {}
    /\ UNCHANGED <<publisherVars, disk>>

NeedsPublisher(t) == pc[t] \notin {"dropped", "finishing"}

(* A waiting apply worker notices nothing until its wait is over, and then it is as if the *)
(* publisher went at that moment.                                                         *)
NoWaitOutlastsPublisher == \A t \in apply.awaited : pc[t] # "dropped"

(* The publisher goes away, and each worker that still needs it exits. *)
Disconnect ==
    /\ NoWaitOutlastsPublisher
    /\ apply' = NoApply
    /\ pc' = [t \in Table |-> IF NeedsPublisher(t) THEN "none" ELSE pc[t]]
    /\ sync' = [t \in Table |-> IF NeedsPublisher(t) THEN NoSync ELSE sync[t]]
    /\ UNCHANGED <<db, disk, refresh>>

(* Feedback does not save a slot, so after a crash the subscription's slot is back at some earlier *)
(* position.  C: RestoreSlotFromDisk().                                                            *)
PublisherCrash ==
    /\ confirmed' \in 0..confirmed
    /\ Disconnect
    /\ UNCHANGED <<wal, syncSlot>>

-----------------------------------------------------------------------------
(* Each process goes on, and apply attends to each of its duties.  Nothing else has to happen. *)
TableSyncFairness ==
    /\ WF_tableSyncVars(StartApply \/ Receive \/ Keepalive)
    /\ WF_tableSyncVars(ReadList \/ FinishList)
    /\ WF_tableSyncVars(FinishRefresh)
    /\ \A t \in Table : WF_tableSyncVars(TendTable(t)) /\ WF_tableSyncVars(SyncWork(t))

-----------------------------------------------------------------------------
(* THE GUARANTEES. *)

Subscribed == {t \in Table : IsSubscribed(t)}

\* @type: Seq(Int) => Set(Int);
XidsIn(xids) == {xids[i] : i \in DOMAIN xids}

(* What apply has left behind it, and the table does not have. *)
MissingFrom(t) == XidsIn(CommittedOn(t, apply.sent)) \ XidsIn(db.rows[t])

(* A table that is READY has every transaction up to apply's place in the stream. *)
NoLostTransaction == \A t \in Table : StateOf(t) = "READY" => MissingFrom(t) = {}

(* No transaction reaches a table twice, whether by the copy, the sync worker or apply. *)
NoDuplicateApply == \A t \in Subscribed : Cardinality(XidsIn(db.rows[t])) = Len(db.rows[t])

CommitsBefore(a, b) == \E i, j \in DOMAIN wal : i < j /\ wal[i].xid = a /\ wal[j].xid = b

(* No transaction reaches a table after one that committed later. *)
CommitOrder ==
    \A t \in Subscribed : \A i, j \in DOMAIN db.rows[t] :
        i < j => ~CommitsBefore(db.rows[t][j], db.rows[t][i])

IsDoneWith(t) == StateOf(t) \in {"READY", "UNKNOWN"} /\ ~HasSyncWorker(t)

(* A table that is READY, or has been removed, has no sync slot to hold WAL, and no sync origin. *)
NothingLeftBehind == \A t \in Table : IsDoneWith(t) => ~HasSlot(t) /\ db.syncOrigin[t] = NoOrigin

SyncNeedsLock(t)     == pc[t] = "caught-up"
RefreshWaitsForApply == \E t \in refresh : ApplyHoldsLock \/ (IsSubscribed(t) /\ ~OriginIsUnlocked(t))
ApplyWaitsForRefresh == \/ ~NoReadyOpen /\ ~HasOrGetsLock
                        \/ WaitHasBegun /\ \E t \in apply.awaited : SyncNeedsLock(t)

(* REFRESH and apply never wait for each other, directly or through a sync worker. *)
NoDeadlock == ~(RefreshWaitsForApply /\ ApplyWaitsForRefresh)

AllIsDone == /\ \A t \in Table : IsDoneWith(t)
             /\ IsRunning /\ ~ApplyHasWalToRead /\ refresh = {}

(* Once faults, commits and REFRESHes stop, every table becomes READY, and apply catches up. *)
Progress == <>[]AllIsDone
=============================================================================
