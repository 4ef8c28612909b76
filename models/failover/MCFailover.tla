----------------------------- MODULE MCFailover -----------------------------
(***************************************************************************)
(* Failover, made finite.  The bounds are on what sessions write, on       *)
(* checkpoints and on faults, and never on what is done about them.        *)
(*                                                                         *)
(* Every failover model is this module with other constants; see           *)
(* catalogue.toml.  MCFailover.cfg is one of them, for plain TLC.          *)
(***************************************************************************)
EXTENDS Failover

(* The environment: what may happen. *)
CONSTANTS
    \* The kinds of record that transactions write.
    Records,
    \* What else may happen. A "cut" is a disconnection between the messages of one WAL record.
    Events,
    \* Others may run between the steps of a checkpoint, of a slot's saving, or of the syncer.
    Interleaved,
    \* All the WAL is written, and the standby has it, before anything else happens.
    WalFirst

ASSUME Records \subseteq Kind \ {"running-xacts", "level-change"}
ASSUME Events \subseteq {"disconnect", "cut", "crash", "restart", "resubscribe", "promotion", "enable-two-phase",
                         "disable-two-phase", "checkpoint", "restartpoint", "vacuum", "advance", "other-slots",
                         "wal-level"}
ASSUME Interleaved \subseteq {"checkpoint", "save", "syncer"}
ASSUME WalFirst \in BOOLEAN

(* The bounds. *)
CONSTANTS
    \* Transactions, on both servers together. Each has one record at most before its last change.
    MaxTxns,
    \* Running-xacts records, besides that of the first slot. A new slot always logs its own.
    MaxRunningXacts,
    \* Checkpoints and restartpoints.
    MaxCheckpoints,
    \* Disconnections, cuts, crashes, restarts, new subscriptions, and switching two_phase off. A
    \* promotion is not counted.
    MaxFaults

ASSUME {MaxTxns, MaxRunningXacts, MaxCheckpoints, MaxFaults} \subseteq Nat

VARIABLES checkpoints, faults

allVars == <<vars, checkpoints, faults>>

MCXid  == 1..MaxTxns
MCInit == Init /\ checkpoints = 0 /\ faults = 0

Free(step)        == step /\ UNCHANGED <<checkpoints, faults>>
Event(kind, step) == kind \in Events /\ Free(step)
Fault(kind, step) == kind \in Events /\ faults < MaxFaults /\ step /\ faults' = faults + 1 /\ UNCHANGED checkpoints

MCCheckpoint(kind, server) ==
    /\ kind \in Events /\ checkpoints < MaxCheckpoints
    /\ OfSlots(BeginCheckpoint(server))
    /\ checkpoints' = checkpoints + 1 /\ UNCHANGED faults

Writable ==
    {<<kind, xid>> \in Records \X Xid : MayWrite(kind, xid) /\ (kind = "change" => xid = nextXid)}
    \cup (IF Cardinality(LsnsOf(0, Kind)) <= MaxRunningXacts THEN {<<"running-xacts", 0>>} ELSE {})

MCWrite == \E <<kind, xid>> \in Writable : OfWal(Write(kind, xid))

-----------------------------------------------------------------------------
(***************************************************************************)
(* Economies.  Apply takes each message at once, unless a cut comes first. *)
(* What is not Interleaved runs to its end, and then a round that would    *)
(* change nothing is not begun.  Vacuum comes as early as it can, and      *)
(* another slot's snapshot just when a builder could use it.               *)
(***************************************************************************)
SaveHurries   == "save" \notin Interleaved /\ IsDirty(Publisher)
VacuumHurries == "vacuum" \in Events /\ CatalogHorizon > vacuumedBelow
SeeksSnapshot == HoldsSlot /\ ~IsConsistent(decoder) /\ decoder.at \in 2..Len(wal)

CheckpointHurries(server) ==
    "checkpoint" \notin Interleaved /\ ~CheckpointAt(server, "idle") /\ ~checkpointer[server].endedOwner
                                    /\ ~HoldsAllocationLock(server)

SyncerHurries ==
    /\ "syncer" \notin Interleaved /\ ~FirstCopy
    /\ SyncerIs("syncing") \/ NoticesSignal \/ (StandbyIsFollowing /\ SyncerIs("off"))

BringsNews == CASE Task = "skip"   -> FALSE
                [] Task = "keep"   -> ~SkipFlagsWithPositions
                [] Task = "update" -> remote # Saved(Copy)
                [] OTHER           -> TRUE

MCSyncerStep ==
    IF "syncer" \in Interleaved THEN SyncerStep
    ELSE OfSyncer(StartSyncer \/ InstallHandler) \/ (OfSyncer(FetchSlot) /\ BringsNews')

AnyStep ==
    \/ Free(MCWrite \/ ReplayWal \/ Promote)
    \/ Free(IF FirstCopy THEN WorkersStep ELSE SubscriptionStep \/ MCSyncerStep)
    \/ \E server \in Server : Free(CheckpointStep(server))
    \/ MCCheckpoint("checkpoint", Publisher)
    \/ phase = "normal" /\ MCCheckpoint("restartpoint", "standby")
    \/ Event("promotion", LosePrimary)
    \/ Event("enable-two-phase", OfSender(EnableTwoPhase))
    \/ Event("advance", \E lsn \in MySlot.confirmedFlush + 1..WalEnd : OfSender(AdvanceSlot(lsn)))
    \/ Event("other-slots", SeeksSnapshot /\ OfSender(OtherSlotSavesSnapshot(decoder.at)))
    \/ Event("wal-level", LevelChangesIn(1, WalEnd) = {} /\ OfWal(ChangeWalLevel))
    \/ Fault("disable-two-phase", twoPhaseState # "disabled" /\ OfSender(DisableTwoPhase))
    \/ Fault("disconnect", OfSender(Disconnect))
    \/ Fault("resubscribe", OfSender(DropSubscription))
    \/ Fault("crash", OfRestart(Crash))
    \/ Fault("restart", OfRestart(Restart))

MCNext ==
    IF WalFirst /\ Writable # {} THEN Free(MCWrite)
    ELSE IF WalFirst /\ StandbyIsFollowing /\ standbyLsn < WalEnd THEN Free(ReplayWal)
    ELSE IF MessageToApply THEN Free(OfSender(Apply)) \/ Fault("cut", OfSender(Disconnect))
    ELSE IF SaveHurries THEN Free(OfSlots(SaveSlot))
    ELSE IF VacuumHurries THEN Free(OfSlots(Vacuum))
    ELSE IF SyncerHurries THEN Free(OfSyncer(StartSyncer \/ StopSyncer) \/ RoundStep)
    ELSE IF \E server \in Server : CheckpointHurries(server)
    THEN \E server \in Server : Free(CheckpointStep(server))
    ELSE AnyStep

MCSpec     == MCInit /\ [][MCNext]_allVars
MCFairSpec == MCSpec /\ Fairness

THEOREM MCSpec => Spec
=============================================================================
