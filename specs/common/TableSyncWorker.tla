--------------------------- MODULE TableSyncWorker --------------------------
(***************************************************************************)
(* The sync worker of one table.  It copies the table as of a new slot's   *)
(* consistent point, applies that slot's changes until it has caught up    *)
(* with apply, and records where it stopped.  The rest is apply's.         *)
(*                                                                         *)
(*   pc          next step         catalog        shared memory            *)
(*   launched    BeginCopy         INIT                                    *)
(*   creating    CreateSlot        DATASYNC                                *)
(*   copying     FinishCopy        DATASYNC                                *)
(*   waiting     StartStreaming    FINISHEDCOPY   SYNCWAIT, then CATCHUP   *)
(*   streaming   ReachTarget       FINISHEDCOPY   SYNCWAIT or CATCHUP      *)
(*   caught-up   UpdateRow         FINISHEDCOPY   SYNCDONE                 *)
(*   updated     DropSlot          FINISHEDCOPY   SYNCDONE                 *)
(*   dropped     CommitSyncDone    FINISHEDCOPY   SYNCDONE                 *)
(*   finishing   FinishSync        SYNCDONE       SYNCDONE                 *)
(*                                                                         *)
(* A design that commits before it drops has "committed" for "dropped".    *)
(***************************************************************************)
EXTENDS TableSyncState

Goes(t, label) == pc' = [pc EXCEPT ![t] = label]

(* Its entry in shared memory goes with it.  C: logicalrep_worker_onexit(). *)
SyncExits(t) ==
    /\ Goes(t, "none")
    /\ sync' = [sync EXCEPT ![t] = NoSync]
    /\ UNCHANGED <<publisherVars, db, disk, apply, refresh>>

Waiting(t, lsn) == [sync EXCEPT ![t] = [NoSync EXCEPT !.state = "SYNCWAIT", !.lsn = lsn, !.received = lsn]]

-----------------------------------------------------------------------------
(* THE START. *)

NeedsCopy(t)   == StateOf(t) \in {"INIT", "DATASYNC"}
WasCopied(t)   == StateOf(t) = "FINISHEDCOPY"
NeedsNoSync(t) == ~NeedsCopy(t) /\ ~WasCopied(t)

(* Apply's list was out of date.  C: LogicalRepSyncTableStart(), FinishSyncWorker(). *)
FindNothingToDo(t) ==
    /\ pc[t] = "launched"
    /\ NeedsNoSync(t)
    /\ SyncExits(t)

(* It commits DATASYNC.  If that is what it found, it first drops the slot of the last attempt. *)
(* C: LogicalRepSyncTableStart().                                                               *)
BeginCopy(t) ==
    /\ pc[t] = "launched"
    /\ NeedsCopy(t)
    /\ NoRefreshAhead
    /\ syncSlot' = [syncSlot EXCEPT ![t] = IF StateOf(t) = "DATASYNC" THEN NoLsn ELSE @]
    /\ Commits([db EXCEPT !.rel[t] = Rel("DATASYNC", 0), !.syncOrigin[t].named = OriginBeforeCopy],
               Invalidated(apply), sync)
    /\ Goes(t, "creating")
    /\ UNCHANGED <<wal, confirmed, refresh>>

CreateSlotAt(t, lsn) ==
    /\ pc[t] = "creating"
    /\ ~HasSlot(t)
    /\ syncSlot' = [syncSlot EXCEPT ![t] = lsn]
    /\ db' = [db EXCEPT !.syncOrigin[t].lsn = lsn]
    /\ Goes(t, "copying")
    /\ UNCHANGED <<wal, confirmed, disk, apply, sync, refresh>>

(* The slot's consistent point is the end of the publisher's WAL, and the origin is set to it. *)
(* C: walrcv_create_slot(), replorigin_advance().                                              *)
CreateSlot(t) == CreateSlotAt(t, Len(wal))

(* A crash has undone DATASYNC, so the old slot was not dropped.  The next attempt drops it. *)
(* C: walrcv_create_slot().                                                                  *)
FindSlotTaken(t) ==
    /\ pc[t] = "creating"
    /\ HasSlot(t)
    /\ SyncExits(t)

(* One transaction has the rows and FINISHEDCOPY.  C: LogicalRepSyncTableStart(), copy_table(). *)
FinishCopy(t) ==
    /\ pc[t] = "copying"
    /\ NoRefreshAhead
    /\ Commits([db EXCEPT !.rows[t] = @ \o CommittedOn(t, syncSlot[t]),
                          !.rel[t] = Rel("FINISHEDCOPY", 0),
                          !.syncOrigin[t].named = TRUE],
               Invalidated(apply), Waiting(t, syncSlot[t]))
    /\ Goes(t, "waiting")
    /\ UNCHANGED <<publisherVars, refresh>>

(* It goes on from its predecessor's origin, flushed or not.  An origin that has no position in *)
(* shared memory gets one of 0.  C: replorigin_session_get_progress(false).                     *)
ResumeSync(t) ==
    /\ pc[t] = "launched"
    /\ WasCopied(t)
    /\ LET lsn == Later(db.syncOrigin[t].lsn, 0)
       IN  Logs(FlushAtStart, [db EXCEPT !.syncOrigin[t].lsn = lsn], apply, Waiting(t, lsn))
    /\ Goes(t, "waiting")
    /\ UNCHANGED <<publisherVars, refresh>>

-----------------------------------------------------------------------------
(* THE CATCH-UP.  C: run_tablesync_worker(), LogicalRepApplyLoop(). *)

ToldToCatchUp(t) == sync[t].state = "CATCHUP"
HasCaughtUp(t)   == ToldToCatchUp(t) /\ sync[t].received >= sync[t].lsn

(* The wait also ends if there is no apply worker, and its caller goes on just the same. *)
(* C: wait_for_worker_state_change().                                                    *)
WaitIsOver(t) == ToldToCatchUp(t) \/ ApplyIsDown

(* The walsender starts no earlier than the slot's confirmed_flush.  C: CreateDecodingContext(). *)
StartStreaming(t) ==
    /\ pc[t] = "waiting"
    /\ WaitIsOver(t)
    /\ HasSlot(t)
    /\ sync' = [sync EXCEPT ![t].sent = Later(sync[t].received, syncSlot[t])]
    /\ Goes(t, "streaming")
    /\ UNCHANGED <<publisherVars, db, disk, apply, refresh>>

(* The slot is gone.  Every later attempt will end here too.  C: walrcv_startstreaming(). *)
FindSlotGone(t) ==
    /\ pc[t] = "waiting"
    /\ WaitIsOver(t)
    /\ ~HasSlot(t)
    /\ SyncExits(t)

\* @type: (Int, $walRecord, Int) => Bool;
SyncReceiveRecord(t, record, lsn) ==
    /\ pc[t] = "streaming"
    /\ LET read == [sync EXCEPT ![t].sent = lsn, ![t].received = lsn]
       IN  IF t \in record.writes
           THEN Commits([db EXCEPT !.rows[t] = Append(@, record.xid), !.syncOrigin[t].lsn = lsn],
                        apply, [read EXCEPT ![t].pending = TRUE])
           ELSE sync' = read /\ UNCHANGED <<db, disk, apply>>
    /\ UNCHANGED <<publisherVars, pc, refresh>>

HasWalToRead(t) == sync[t].sent < Len(wal)

(* It applies the next transaction, if that wrote to its table.  It may be past its target, since *)
(* it reads what has come before it looks at that.  C: apply_handle_commit().                     *)
SyncReceive(t) ==
    /\ HasWalToRead(t)
    /\ SyncReceiveRecord(t, wal[sync[t].sent + 1], sync[t].sent + 1)

(* It learns where its walsender is.  C: WalSndKeepalive(). *)
SyncKeepalive(t) ==
    /\ pc[t] = "streaming"
    /\ sync' = [sync EXCEPT ![t].received = sync[t].sent]
    /\ UNCHANGED <<publisherVars, db, disk, apply, pc, refresh>>

OwnCommitsFlushed(t) == ~sync[t].pending

(* With no commit of its own to flush, it confirms all that it has received.  C: send_feedback(). *)
SyncConfirm(t) ==
    /\ pc[t] = "streaming"
    /\ OwnCommitsFlushed(t)
    /\ syncSlot' = [syncSlot EXCEPT ![t] = AfterFeedback(@, sync[t].received)]
    /\ UNCHANGED <<wal, confirmed, subscriberVars>>

-----------------------------------------------------------------------------
(* THE END.  All but the exit is in ProcessSyncingTablesForSync(). *)

(* Shared memory says SYNCDONE before the catalog does.  C: ProcessSyncingTablesForSync(). *)
ReachTarget(t) ==
    /\ pc[t] = "streaming"
    /\ HasCaughtUp(t)
    /\ sync' = [sync EXCEPT ![t] = [NoSync EXCEPT !.state = "SYNCDONE", !.lsn = sync[t].received]]
    /\ Goes(t, "caught-up")
    /\ UNCHANGED <<publisherVars, db, disk, apply, refresh>>

(* It takes the lock and updates the row, which nobody sees yet.  C: UpdateSubscriptionRelState(). *)
(* An origin that is dropped here loses its position at once, and an abort does not give it back.  *)
UpdateRow(t) ==
    /\ pc[t] = "caught-up"
    /\ NoRefreshAhead
    /\ db' = IF OriginAfterCommit THEN db ELSE [db EXCEPT !.syncOrigin[t].lsn = NoLsn]
    /\ Goes(t, "updated")
    /\ UNCHANGED <<publisherVars, disk, apply, sync, refresh>>

DropsFirst        == DropSlotWhen = "before-commit"
IsTimeToDrop(t)   == pc[t] = IF DropsFirst THEN "updated" ELSE "committed"
IsTimeToCommit(t) == pc[t] = IF DropsFirst THEN "dropped" ELSE "updated"

(* Neither an abort nor a crash brings the slot back.  C: ReplicationSlotDropAtPubNode(). *)
DropSlot(t) ==
    /\ IsTimeToDrop(t)
    /\ syncSlot' = [syncSlot EXCEPT ![t] = NoLsn]
    /\ Goes(t, IF DropsFirst THEN "dropped" ELSE "finishing")
    /\ UNCHANGED <<wal, confirmed, db, disk, apply, sync, refresh>>

(* From here on apply takes the changes that lie past that position.  C: CommitTransactionCommand(). *)
CommitSyncDone(t) ==
    /\ IsTimeToCommit(t)
    /\ Logs(SynchronousCommit \/ DropSlotWhen = "after-flush",
            [db EXCEPT !.rel[t] = Rel("SYNCDONE", sync[t].lsn), !.syncOrigin[t].named = OriginAfterCommit],
            Invalidated(apply), sync)
    /\ Goes(t, IF DropsFirst THEN "finishing" ELSE "committed")
    /\ UNCHANGED <<publisherVars, refresh>>

(* It drops its origin, and exits.  Its last flush covers only WAL that has been written out, *)
(* which need not include any of its commits.  C: FinishSyncWorker().                         *)
FinishSync(t) ==
    /\ pc[t] = "finishing"
    /\ Commits([db EXCEPT !.syncOrigin[t] = NoOrigin], apply, [sync EXCEPT ![t] = NoSync])
    /\ Goes(t, "none")
    /\ UNCHANGED <<publisherVars, refresh>>

-----------------------------------------------------------------------------
(* All but feedback, for which nothing waits. *)
SyncWork(t) ==
    \/ FindNothingToDo(t) \/ BeginCopy(t) \/ CreateSlot(t) \/ FindSlotTaken(t) \/ FinishCopy(t)
    \/ ResumeSync(t) \/ StartStreaming(t) \/ FindSlotGone(t) \/ SyncReceive(t) \/ SyncKeepalive(t)
    \/ ReachTarget(t) \/ UpdateRow(t) \/ DropSlot(t) \/ CommitSyncDone(t) \/ FinishSync(t)

SyncStep(t) == SyncWork(t) \/ SyncConfirm(t)
=============================================================================
