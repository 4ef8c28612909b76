--------------------------- MODULE FailoverSyncer ---------------------------
(***************************************************************************)
(* The slot sync worker on the standby.  In each round it asks the primary *)
(* for its failover slots, and brings its own copy up to the answer, which *)
(* is stale by then.  A copy is temporary until it is safe to decode from. *)
(* It is matched with the primary's slot by name alone.                    *)
(***************************************************************************)
EXTENDS FailoverDecoding

VARIABLES
    \* "off", "starting", "napping", "asking", "syncing"; or "failed" if an ERROR ended it.
    \* @type: Str;
    syncer,
    \* The primary's answer, while the syncer is "syncing".
    \* @type: $slot;
    remote,
    \* The startup process has told the syncer to stop, and it had a handler for that.
    \* @type: Bool;
    toldToStop

syncerVars == <<syncer, remote, toldToStop>>

SyncerInit == syncer = "off" /\ remote = NoSlot /\ toldToStop = FALSE

Copy == slot["standby"]

SyncerIs(step)   == syncer = step
SyncerHasStopped == syncer \in {"off", "failed"}
MovesOnTo(step)  == syncer' = step /\ UNCHANGED <<remote, toldToStop, slotVars>>
RoundEnds        == syncer' = "napping" /\ remote' = NoSlot /\ UNCHANGED toldToStop

\* A temporary copy goes with its process.  C: slotsync_worker_onexit().
ExitsAs(step) ==
    /\ syncer' = step /\ remote' = NoSlot
    /\ Store("standby", onDisk["standby"])
    /\ UNCHANGED <<toldToStop, snapshots>>

-----------------------------------------------------------------------------
(* ITS LIFE. *)

(* It publishes its pid, unless a promotion has begun.  C: check_and_set_sync_info(). *)
StartSyncer ==
    /\ StandbyIsFollowing
    /\ SyncerHasStopped
    /\ MovesOnTo(IF HandlerBeforePid THEN "napping" ELSE "starting")

(* Only with HandlerBeforePid off.  C: ReplSlotSyncWorkerMain(). *)
InstallHandler == SyncerIs("starting") /\ MovesOnTo("napping")

NotToldToStop == ~toldToStop
WantsAnswer   == syncer \in {"napping", "asking"}

(* It sends its query, and the answer does not come at once.  C: fetch_remote_slots(). *)
AskPrimary == SyncerIs("napping") /\ NotToldToStop /\ MovesOnTo("asking")

(* A slot that is still being created is left out.  A lost primary never answers.  C: fetch_remote_slots(). *)
FetchSlot ==
    /\ WantsAnswer
    /\ StandbyIsFollowing
    /\ syncer' = "syncing"
    /\ remote' = Saved(slot["primary"])
    /\ UNCHANGED <<toldToStop, slotVars>>

NoticesSignal == toldToStop /\ (SyncerIs("napping") \/ (SyncerIs("asking") /\ StopInterruptsWait))

(* C: ProcessSlotSyncMessage(). *)
StopSyncer == NoticesSignal /\ ExitsAs("off")

-----------------------------------------------------------------------------
(* A ROUND. *)

\* C: local_sync_slot_required().
CopyIsObsolete == Exists(Copy) /\ (~Exists(remote) \/ (Copy.invalidated /\ ~remote.invalidated))

\* A crash of the primary takes its confirmed_flush back to what was on disk.
RemoteHasRetreated == Copy.persistency = "persistent" /\ remote.confirmedFlush < Copy.confirmedFlush

\* Decoding can take a copy further than the primary's slot has got.
RemotePrecedes == remote.restartLsn < Copy.restartLsn \/ remote.catalogXmin < Copy.catalogXmin

RemoteIsAhead == \/ remote.confirmedFlush > Copy.confirmedFlush
                 \/ remote.restartLsn > Copy.restartLsn
                 \/ remote.catalogXmin > Copy.catalogXmin

MayCopyPositions == SyncByDecoding => remote.restartLsn \in snapshots["standby"]

\* C: xlog_decode().
DecodingFails ==
    RemoteIsAhead /\ ~MayCopyPositions /\ LevelChangesIn(Copy.restartLsn, remote.confirmedFlush) # {}

\* What the round has to do next.  C: synchronize_slots(), synchronize_one_slot().
Task ==
    IF CopyIsObsolete THEN "drop"
    ELSE IF ~Exists(remote) \/ remote.confirmedFlush > standbyLsn THEN "skip"
    ELSE IF remote.invalidated THEN (IF IsValid(Copy) THEN "invalidate" ELSE "skip")
    ELSE IF ~Exists(Copy) THEN "create"
    ELSE IF RemoteHasRetreated THEN (IF SkipRetreatedSlot THEN "skip" ELSE "fail")
    ELSE IF RemotePrecedes THEN "keep"
    ELSE IF DecodingFails THEN "fail"
    ELSE "update"

TaskIs(task) == SyncerIs("syncing") /\ Task = task

\* @type: $slot => $slot;
WithRemoteFlags(s) ==
    [s EXCEPT !.twoPhase = remote.twoPhase, !.twoPhaseAt = IF SyncTwoPhaseAt THEN remote.twoPhaseAt ELSE @]

(* C: drop_local_obsolete_slots(). *)
DropCopy == TaskIs("drop") /\ Store("standby", NoSlot) /\ UNCHANGED <<snapshots, syncerVars>>

(* The next round may do better.  C: synchronize_one_slot(). *)
SkipSlot == TaskIs("skip") /\ RoundEnds /\ UNCHANGED slotVars

(* An ERROR, so no slot after this one is synced either.  C: synchronize_one_slot(). *)
FailRound == TaskIs("fail") /\ ExitsAs("failed")

(* C: synchronize_one_slot(). *)
CopyInvalidation ==
    /\ TaskIs("invalidate")
    /\ Store("standby", [Copy EXCEPT !.invalidated = TRUE])
    /\ RoundEnds
    /\ UNCHANGED snapshots

(* The remote's positions are older than the copy can keep.  C: update_local_synced_slot(). *)
KeepPositions ==
    /\ TaskIs("keep")
    /\ Store("standby", IF SkipFlagsWithPositions THEN Copy ELSE WithRemoteFlags(Copy))
    /\ RoundEnds
    /\ UNCHANGED snapshots

\* The standby's next xid, unless another slot there holds catalog rows back.
\* C: GetOldestSafeDecodingTransactionId().
SafeXmins == {NextXidAt(standbyLsn), vacuumedBelow}

OldestSafeLsn == IF SyncReservesFromRedo THEN checkpointer["standby"].redo ELSE oldestWal["standby"]

\* Where the standby's WAL has been logical ever since.
LogicalSince == Least({lsn \in 1..standbyLsn : LevelChangesIn(lsn, standbyLsn) = {}})

FirstRestartLsn == Max(remote.restartLsn, Max(OldestSafeLsn, IF SyncReservesLogicalWal THEN LogicalSince ELSE 0))

(* C: synchronize_one_slot(), reserve_wal_for_local_slot(). *)
CreateCopy ==
    /\ TaskIs("create")
    /\ \E xmin \in SafeXmins :
          Store("standby", [NoSlot EXCEPT !.persistency = "temporary", !.twoPhase = remote.twoPhase,
                                          !.restartLsn = FirstRestartLsn, !.catalogXmin = xmin])
    /\ UNCHANGED <<snapshots, syncerVars>>

\* @type: ($slot, Bool) => Bool;
Updated(s, foundSnapshot) ==
    Store("standby", [WithRemoteFlags(s) EXCEPT !.persistency = IF foundSnapshot THEN "persistent" ELSE @])

(* The copy takes the remote's positions, or decodes its way to them.  It becomes persistent if *)
(* decoding from it is consistent by then.                                                      *)
(* C: update_local_synced_slot(), update_and_persist_local_synced_slot().                       *)
UpdateCopy ==
    /\ TaskIs("update")
    /\ RoundEnds
    /\ IF ~RemoteIsAhead
       THEN Updated(Copy, ~PersistNeedsSnapshot) /\ UNCHANGED snapshots
       ELSE IF MayCopyPositions
       THEN /\ Updated([Copy EXCEPT !.restartLsn = remote.restartLsn, !.catalogXmin = remote.catalogXmin,
                                    !.confirmedFlush = remote.confirmedFlush], TRUE)
            /\ UNCHANGED snapshots
       ELSE \E ctx \in {FastForwarded("standby", remote.confirmedFlush)} :
               /\ Updated(ctx.slot, IsConsistent(ctx.decoder))
               /\ snapshots' = [snapshots EXCEPT !["standby"] = ctx.snapshots]
=============================================================================
