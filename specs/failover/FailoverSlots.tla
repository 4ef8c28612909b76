---------------------------- MODULE FailoverSlots ---------------------------
(***************************************************************************)
(* A logical slot on each server: in memory and on disk; how its positions *)
(* move; and the checkpoints and vacuums that remove what it has passed.   *)
(*                                                                         *)
(* The standby's slot is the synced copy of the primary's.  Its            *)
(* checkpoints are restartpoints, which take the same steps.               *)
(***************************************************************************)
EXTENDS FailoverWal

(* @typeAlias: candidate = { value: Int, validAt: Int };
   @typeAlias: slot = { persistency: Str, restartLsn: Int, confirmedFlush: Int, catalogXmin: Int,
                        twoPhase: Bool, twoPhaseAt: Int, invalidated: Bool,
                        nextRestartLsn: $candidate, nextXmin: $candidate };
   @typeAlias: checkpointer = { step: Str, redo: Int, horizon: Int, endedOwner: Bool }; *)
SlotAliases == TRUE

VARIABLES
    \* Each server's slot, in shared memory.
    \* @type: Str -> $slot;
    slot,
    \* The same, in pg_replslot.
    \* @type: Str -> $slot;
    onDisk,
    \* The LSNs that have a file in each server's pg_logical/snapshots.
    \* @type: Str -> Set(Int);
    snapshots,
    \* Each checkpointer's next step, its redo pointer, and the oldest LSN that it will keep.
    \* @type: Str -> $checkpointer;
    checkpointer,
    \* The oldest LSN that each server still has.
    \* @type: Str -> Int;
    oldestWal,
    \* Catalog rows that were deleted by an xid below this one are gone.
    \* @type: Int;
    vacuumedBelow

slotVars    == <<slot, onDisk, snapshots>>
cleanupVars == <<checkpointer, oldestWal, vacuumedBelow>>

\* @type: $candidate;
NoCandidate == [value |-> 0, validAt |-> 0]

\* @type: $slot;
NoSlot == [persistency |-> "none", restartLsn |-> 0, confirmedFlush |-> 0, catalogXmin |-> 0,
           twoPhase |-> FALSE, twoPhaseAt |-> 0, invalidated |-> FALSE,
           nextRestartLsn |-> NoCandidate, nextXmin |-> NoCandidate]

\* @type: $slot => Bool;
Exists(s) == s.persistency # "none"
\* @type: $slot => Bool;
IsValid(s) == Exists(s) /\ ~s.invalidated
\* @type: $slot => Bool;
LooksReady(s) == s.persistency = "persistent" /\ ~s.invalidated

\* What outlives a restart, and what pg_replication_slots shows.  C: SaveSlotToPath().
\* @type: $slot => $slot;
Saved(s) == IF s.persistency # "persistent" THEN NoSlot
            ELSE [s EXCEPT !.nextRestartLsn = NoCandidate, !.nextXmin = NoCandidate]

\* @type: Int => $checkpointer;
IdleSince(redo) == [step |-> "idle", redo |-> redo, horizon |-> 0, endedOwner |-> FALSE]

SlotsInit ==
    LET first == [NoSlot EXCEPT !.persistency = "persistent", !.restartLsn = 1, !.confirmedFlush = 2,
                                !.catalogXmin = 1, !.twoPhase = TwoPhaseFromStart,
                                !.twoPhaseAt = IF TwoPhaseFromStart THEN 2 ELSE 0]
    IN  /\ slot = [server \in Server |-> IF server = "primary" THEN first ELSE NoSlot]
        /\ onDisk = slot
        /\ snapshots = [server \in Server |-> {}]
        /\ checkpointer = [server \in Server |-> IdleSince(1)]
        /\ oldestWal = [server \in Server |-> 1]
        /\ vacuumedBelow = 1

-----------------------------------------------------------------------------
(***************************************************************************)
(* HOW POSITIONS MOVE.  At a running-xacts record, decoding proposes a new *)
(* restart_lsn and catalog_xmin.  Each is a candidate until the client has *)
(* confirmed that record.  Candidates outlive the walsender.               *)
(***************************************************************************)
\* @type: ($candidate, Int) => Bool;
IsDue(candidate, lsn) == candidate # NoCandidate /\ candidate.validAt <= lsn

\* C: LogicalConfirmReceivedLocation().
\* @type: ($slot, Int) => $slot;
Confirmed(s, lsn) ==
    [s EXCEPT !.confirmedFlush = IF ConfirmedOnlyRises THEN Max(@, lsn) ELSE lsn,
              !.catalogXmin    = IF IsDue(s.nextXmin, lsn) THEN s.nextXmin.value ELSE @,
              !.nextXmin       = IF IsDue(@, lsn) THEN NoCandidate ELSE @,
              !.restartLsn     = IF IsDue(s.nextRestartLsn, lsn) THEN s.nextRestartLsn.value ELSE @,
              !.nextRestartLsn = IF IsDue(@, lsn) THEN NoCandidate ELSE @]

\* C: LogicalIncreaseXminForSlot().
\* @type: ($slot, Int, Int) => $slot;
WithXmin(s, lsn, xmin) ==
    LET proposed == [s EXCEPT !.nextXmin = [value |-> xmin, validAt |-> lsn]] IN
    IF xmin <= s.catalogXmin THEN s
    ELSE IF lsn <= s.confirmedFlush THEN Confirmed(proposed, s.confirmedFlush)
    ELSE IF s.nextXmin = NoCandidate THEN proposed
    ELSE s

\* C: LogicalIncreaseRestartDecodingForSlot().
\* @type: ($slot, Int, Int) => $slot;
WithRestartLsn(s, lsn, restartLsn) ==
    LET proposed == [s EXCEPT !.nextRestartLsn = [value |-> restartLsn, validAt |-> lsn]]
        isNewer  == restartLsn > s.restartLsn
    IN  IF isNewer /\ lsn <= s.confirmedFlush THEN Confirmed(proposed, s.confirmedFlush)
        ELSE IF s.nextRestartLsn = NoCandidate /\ (CandidateIsNewer => isNewer) THEN proposed
        ELSE s

\* A move of confirmed_flush alone does not make a slot dirty.
IsDirty(server) ==
    /\ LooksReady(slot[server])
    /\ \/ slot[server].restartLsn # onDisk[server].restartLsn
       \/ slot[server].catalogXmin # onDisk[server].catalogXmin

\* @type: (Str, $slot) => Bool;
Store(server, s) == slot' = [slot EXCEPT ![server] = s] /\ onDisk' = [onDisk EXCEPT ![server] = Saved(s)]

(* The slot's owner writes what a confirmation has changed, before it does anything else. *)
(* C: ReplicationSlotSave(), from LogicalConfirmReceivedLocation().                       *)
SaveSlot ==
    /\ IsDirty(Publisher)
    /\ Store(Publisher, slot[Publisher])
    /\ UNCHANGED <<snapshots, cleanupVars>>

-----------------------------------------------------------------------------
(***************************************************************************)
(* A CHECKPOINT, in five steps.  Any process may compute the slots' oldest *)
(* LSN anew at any time, so the third step reads the slot as it is then.   *)
(***************************************************************************)
IsRunning(server)          == IF server = "primary" THEN phase = "normal" ELSE HasStandby
CheckpointAt(server, step) == checkpointer[server].step = step

\* The older of a slot's two restart_lsns.
SavedRestartLsn(server) ==
    IF onDisk[server].restartLsn = 0 THEN slot[server].restartLsn
    ELSE Min(slot[server].restartLsn, onDisk[server].restartLsn)

\* C: ReplicationSlotsComputeRequiredLSN().
RequiredLsn(server) ==
    IF ~IsValid(slot[server]) \/ slot[server].restartLsn = 0 THEN EndOn(server)
    ELSE IF KeepSavedRestartLsn THEN SavedRestartLsn(server)
    ELSE slot[server].restartLsn

\* No slot can keep WAL from before this.
KeepLimit(server) == IF server = "primary" /\ MaxSlotWalKeep > 0 THEN WalEnd - MaxSlotWalKeep ELSE 0

(* C: CreateCheckPoint(), CreateRestartPoint(). *)
BeginCheckpoint(server) ==
    /\ IsRunning(server)
    /\ CheckpointAt(server, "idle")
    /\ checkpointer' = [checkpointer EXCEPT ![server].step = "save", ![server].redo = EndOn(server)]
    /\ UNCHANGED <<slotVars, oldestWal, vacuumedBelow>>

(* It takes ReplicationSlotAllocationLock, which a new slot may hold.  C: CheckPointReplicationSlots(). *)
CheckpointSlots(server, AllocationLockIsFree) ==
    /\ CheckpointAt(server, "save")
    /\ AllocationLockIsFree
    /\ checkpointer' = [checkpointer EXCEPT ![server].step = "horizon"]
    /\ onDisk' = IF IsDirty(server) THEN [onDisk EXCEPT ![server] = Saved(slot[server])] ELSE onDisk
    /\ UNCHANGED <<slot, snapshots, oldestWal, vacuumedBelow>>

(* C: KeepLogSeg(). *)
ChooseHorizon(server) ==
    /\ CheckpointAt(server, "horizon")
    /\ checkpointer' = [checkpointer EXCEPT ![server].step = "invalidate", ![server].horizon =
                           Min(checkpointer[server].redo, Max(RequiredLsn(server), KeepLimit(server)))]
    /\ UNCHANGED <<slotVars, oldestWal, vacuumedBelow>>

\* C: DetermineSlotInvalidationCause().
IsObsolete(server) ==
    /\ IsValid(slot[server])
    /\ \/ slot[server].restartLsn \in 1..checkpointer[server].horizon - 1
       \/ checkpointer[server].endedOwner /\ ~RecheckBeforeInvalidating

(* The slot is obsolete and in use, so its owner is sent SIGTERM.  C: InvalidatePossiblyObsoleteSlot(). *)
TerminateOwner(server, SlotIsInUse) ==
    /\ CheckpointAt(server, "invalidate")
    /\ IsObsolete(server)
    /\ SlotIsInUse
    /\ checkpointer' = [checkpointer EXCEPT ![server].endedOwner = TRUE]
    /\ UNCHANGED <<slotVars, oldestWal, vacuumedBelow>>

\* @type: $slot => $slot;
WithoutWal(s) == [s EXCEPT !.invalidated = TRUE, !.restartLsn = 0]

(* It is obsolete and free.  C: InvalidatePossiblyObsoleteSlot(). *)
Invalidate(server, SlotIsFree) ==
    /\ CheckpointAt(server, "invalidate")
    /\ IsObsolete(server)
    /\ SlotIsFree
    /\ slot' = [slot EXCEPT ![server] = WithoutWal(@)]
    /\ onDisk' = IF SaveInvalidation THEN [onDisk EXCEPT ![server] = Saved(slot'[server])] ELSE onDisk
    /\ UNCHANGED <<snapshots, cleanupVars>>

NoSlotIsObsolete(server) == ~IsObsolete(server)

(* C: RemoveOldXlogFiles(). *)
RemoveWal(server) ==
    /\ CheckpointAt(server, "invalidate")
    /\ NoSlotIsObsolete(server)
    /\ oldestWal' = [oldestWal EXCEPT ![server] = Max(@, checkpointer[server].horizon)]
    /\ checkpointer' = [checkpointer EXCEPT ![server] = IdleSince(@.redo)]
    /\ UNCHANGED <<slotVars, vacuumedBelow>>

-----------------------------------------------------------------------------
\* A slot's catalog_xmin counts once it is on disk, and the standby's by hot_standby_feedback.
\* C: ComputeXidHorizons().
CatalogHorizon ==
    LET Held(s) == IF Exists(onDisk[s]) THEN onDisk[s].catalogXmin ELSE slot[s].catalogXmin
    IN  Least({Held(s) : s \in {server \in Server : IsValid(slot[server])}} \cup {OldestRunningAt(WalEnd)})

(* VACUUM removes the catalog rows that no transaction and no slot needs.  C: heap_page_prune_and_freeze(). *)
Vacuum ==
    /\ vacuumedBelow' = Max(vacuumedBelow, CatalogHorizon)
    /\ UNCHANGED <<slotVars, checkpointer, oldestWal>>

\* To decode a change takes the catalog as it was then, and any transaction may have run DDL.
CatalogIsKeptFor(lsn) == \A xid \in RunningAt(lsn) \ {wal[lsn].xid} : xid >= vacuumedBelow

(* The slot's server has all that it takes to decode from it. *)
CanBeDecoded(server) ==
    /\ slot[server].restartLsn >= oldestWal[server]
    /\ LevelChangesIn(slot[server].restartLsn, EndOn(server)) = {}
    /\ vacuumedBelow > 1 =>
          \A lsn \in 1..EndOn(server) - 1 :
              (/\ wal[lsn].kind \in Changes
               /\ wal[lsn].xid \notin XidsBefore(slot[server].confirmedFlush, Endings)) => CatalogIsKeptFor(lsn)
=============================================================================
