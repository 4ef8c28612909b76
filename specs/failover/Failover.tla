------------------------------ MODULE Failover ------------------------------
(***************************************************************************)
(* Failover slots, as a whole: the state, the promotion, every step, what  *)
(* is promised, and when that holds.  Start here.                          *)
(*                                                                         *)
(*   FailoverDesign        the switches in which designs differ            *)
(*   FailoverWal           the WAL, its writers, and the standby           *)
(*   FailoverSlots         slots in memory and on disk; checkpoints        *)
(*   FailoverDecoding      what decoding makes of a record                 *)
(*   FailoverSubscription  the walsender and apply; restarts               *)
(*   FailoverSyncer        the slot sync worker                            *)
(*   FailoverFirstCopy     table synchronisation, beside a standby         *)
(*   FailoverContract      the promise to users, in a page                 *)
(*                                                                         *)
(* An action of those modules speaks of its own variables.  Here it is     *)
(* told to leave the rest alone.  MCFailover adds the bounds for TLC.      *)
(***************************************************************************)
EXTENDS FailoverSubscription, FailoverSyncer, FailoverFirstCopy

vars == <<walVars, slotVars, cleanupVars, senderVars, subscriberVars, syncerVars, firstCopyVars>>

Lsn           == 0..WalEnd
CandidateType == [value : Nat, validAt : Lsn]
SlotType ==
    [persistency : {"none", "ephemeral", "temporary", "persistent"}, invalidated : BOOLEAN,
     restartLsn : Lsn, confirmedFlush : Lsn, catalogXmin : 0..nextXid,
     twoPhase : BOOLEAN, twoPhaseAt : Lsn, nextRestartLsn : CandidateType, nextXmin : CandidateType]

(* Every variable of this system's own. *)
TypeOK ==
    \* -- The WAL ------------------------------------------------------------
    /\ wal \in Seq([kind : Kind, xid : Xid \cup {0}])
    /\ nextXid \in Nat
    /\ standbyLsn \in Lsn
    /\ phase \in {"normal", "promoting", "promoted", "unready"}
    \* -- Each server --------------------------------------------------------
    /\ slot \in [Server -> SlotType]
    /\ onDisk \in [Server -> SlotType]
    /\ snapshots \in [Server -> SUBSET Lsn]
    /\ checkpointer \in [Server -> [step : {"idle", "save", "horizon", "invalidate"}, redo : Lsn,
                                    horizon : Lsn, endedOwner : BOOLEAN]]
    /\ oldestWal \in [Server -> Lsn]
    /\ vacuumedBelow \in 1..nextXid
    \* -- The subscription ---------------------------------------------------
    /\ walsender \in {"off", "tested", "reserving", "creating", "streaming"}
    /\ decoder.at \in Lsn /\ (decoder = NoDecoder <=> ~HoldsSlot)
    /\ stream \in Seq([kind : Commits \cup Outcomes \cup {"prepare"}, xid : Xid, end : Lsn, whole : BOOLEAN])
    /\ origin \in Nat
    /\ twoPhaseState \in {"disabled", "pending", "enabled"}
    /\ applied \in Seq(Xid)
    /\ prepared \subseteq Xid
    \* -- The syncer ---------------------------------------------------------
    /\ syncer \in {"off", "starting", "napping", "asking", "syncing", "failed"}
    /\ remote \in SlotType
    /\ toldToStop \in BOOLEAN

Init == WalInit /\ SlotsInit /\ SubscriptionInit /\ SyncerInit /\ Workers!TableSyncInit

-----------------------------------------------------------------------------
(* THE STANDBY, AND ITS PROMOTION. *)

CopyLosesLogicalWal == Exists(Copy) /\ LevelChangesIn(standbyLsn, WalEnd) # {}

(* A change of the WAL's level invalidates the copy, if there is one by then.  C: xlog_redo(). *)
ReplayWal ==
    /\ ReceiveWal
    /\ IF CopyLosesLogicalWal THEN Store("standby", [Copy EXCEPT !.invalidated = TRUE])
                              ELSE UNCHANGED <<slot, onDisk>>
    /\ UNCHANGED <<snapshots, cleanupVars, senderVars, subscriberVars, syncerVars, firstCopyVars>>

SubscriptionExists == slot["primary"].persistency = "persistent"

\* All that is remembered of a lost primary's slot.
\* @type: $slot => $slot;
FlagsOf(s) == [NoSlot EXCEPT !.twoPhase = s.twoPhase, !.twoPhaseAt = s.twoPhaseAt]

(* The primary falls silent for good, and the standby is told to take over.  It sets the stop *)
(* flag, and signals the syncer.  C: ShutDownSlotSync().                                      *)
LosePrimary ==
    /\ StandbyIsFollowing
    /\ SubscriptionExists
    /\ phase' = "promoting"
    /\ UNCHANGED <<wal, nextXid, standbyLsn, vacuumedBelow, subscriberVars, syncer, remote>>
    /\ toldToStop' = (~SyncerHasStopped /\ ~SyncerIs("starting"))
    /\ Store("primary", FlagsOf(MySlot))
    /\ snapshots' = [snapshots EXCEPT !["primary"] = {}]
    /\ checkpointer' = [checkpointer EXCEPT !["primary"] = IdleSince(1)]
    /\ oldestWal' = [oldestWal EXCEPT !["primary"] = 1]
    /\ Disconnected
    /\ WorkersLosePrimary

\* The manual's test: synced, not temporary, and not invalidated.
CopyIsReady == LooksReady(Copy) /\ (ReadyNeedsTwoPhase => FlagsOf(Copy) = slot["primary"])

SlotsAreReady     == IF FirstCopy THEN SyncSlotIsReady' ELSE CopyIsReady
PromotionHasBegun == phase = "promoting"

(* Recovery ends, and what the standby lacks is gone.  If its slots are ready, the subscription *)
(* is pointed at it.  C: FinishWalRecovery().                                                   *)
Promote ==
    /\ PromotionHasBegun
    /\ SyncerHasStopped
    /\ UNCHANGED <<nextXid, standbyLsn, slotVars, cleanupVars, senderVars, subscriberVars, syncerVars>>
    /\ IF FirstCopy THEN SlotsFallBack ELSE UNCHANGED firstCopyVars
    /\ IF SlotsAreReady
       THEN phase' = "promoted" /\ wal' = RecoveredTo(standbyLsn)
       ELSE phase' = "unready" /\ wal' = wal

-----------------------------------------------------------------------------
(* EVERY STEP.  First, what each kind leaves alone. *)

OfWal(step)     == step /\ UNCHANGED <<slotVars, cleanupVars, senderVars, subscriberVars, syncerVars,
                                       firstCopyVars>>
OfSlots(step)   == step /\ UNCHANGED <<walVars, senderVars, subscriberVars, syncerVars, firstCopyVars>>
OfSender(step)  == step /\ UNCHANGED <<walVars, cleanupVars, syncerVars, firstCopyVars>>
OfSyncer(step)  == step /\ UNCHANGED <<walVars, cleanupVars, senderVars, subscriberVars, firstCopyVars>>

OfRestart(step) ==
    /\ step
    /\ wal' = RecoveredTo(WalEnd)
    /\ UNCHANGED <<nextXid, standbyLsn, phase, syncerVars, firstCopyVars>>

OfWorkers(step) ==
    /\ PublisherIsUp
    /\ UNCHANGED <<walVars, slotVars, cleanupVars, senderVars, subscriberVars, syncerVars>>
    /\ step

\* The syncer holds its copy only within a step.
IsInUse(server)             == server = Publisher /\ HoldsSlot
HoldsAllocationLock(server) == server = Publisher /\ IsReserving /\ ReserveUnderLock

CheckpointStep(server) ==
    OfSlots(\/ CheckpointSlots(server, ~HoldsAllocationLock(server))
            \/ ChooseHorizon(server)
            \/ TerminateOwner(server, IsInUse(server))
            \/ Invalidate(server, ~IsInUse(server))
            \/ RemoveWal(server))

CreationStep ==
    \/ OfSender(BeginSlot \/ CreateSubscription)
    \/ ReserveWal /\ UNCHANGED <<cleanupVars, syncerVars, firstCopyVars>>

SubscriptionStep ==
    \/ OfSender(TestSlot \/ StartReplication \/ ReadRecord \/ Apply \/ Confirm \/ ExitWalsender)
    \/ OfSlots(SaveSlot)
    \/ CreationStep

RoundStep ==
    OfSyncer(\/ DropCopy \/ SkipSlot \/ FailRound \/ CopyInvalidation
             \/ CreateCopy \/ KeepPositions \/ UpdateCopy)

SyncerStep == OfSyncer(StartSyncer \/ InstallHandler \/ AskPrimary \/ FetchSlot \/ StopSyncer) \/ RoundStep

WorkersStep == OfWorkers(ApplyStreams \/ ApplyLists \/ ApplyTends \/ SyncWorks)

Next ==
    \/ \E kind \in Kind \ {"level-change"}, xid \in Xid \cup {0} : OfWal(Write(kind, xid))
    \/ OfWal(ChangeWalLevel)
    \/ ReplayWal
    \/ \E server \in Server : OfSlots(BeginCheckpoint(server)) \/ CheckpointStep(server)
    \/ OfSlots(Vacuum)
    \/ IF FirstCopy THEN WorkersStep ELSE SubscriptionStep \/ SyncerStep
    \/ OfSender(Disconnect \/ EnableTwoPhase \/ DisableTwoPhase \/ DropSubscription)
    \/ \E lsn \in DOMAIN wal : OfSender(AdvanceSlot(lsn + 1) \/ OtherSlotSavesSnapshot(lsn))
    \/ OfRestart(Crash \/ Restart)
    \/ LosePrimary
    \/ Promote

Spec == Init /\ [][Next]_vars

(* Each process goes on.  No user has to do anything, but finish creating a subscription. *)
Fairness ==
    /\ WF_vars(\/ ReplayWal \/ Promote
               \/ ~FirstCopy /\ (SubscriptionStep \/ (PromotionHasBegun /\ SyncerStep)))
    /\ WF_vars(FirstCopy /\ OfWorkers(ApplyStreams \/ ApplyLists))
    /\ WF_vars(FirstCopy /\ OfWorkers(ApplyTends))
    /\ WF_vars(FirstCopy /\ OfWorkers(SyncWorks))

-----------------------------------------------------------------------------
(* THE GUARANTEES. *)

\* What the subscriber's table has, in order of arrival.
Rows == IF FirstCopy THEN db.rows[TheTable] ELSE applied

\* @type: Seq(Int) => Set(Int);
XidsIn(xids) == {xids[i] : i \in DOMAIN xids}

Phantoms == (XidsIn(Rows) \ XidsBefore(WalEnd, Commits)) \cup (prepared \ XidsBefore(WalEnd, Prepares))

(* The subscriber has no commit and no PREPARE that the new primary lacks. *)
NoPhantomRows == Phantoms = {}

\* What the walsender has read, or will never read, and has not sent.
PassedOver ==
    IF FirstCopy THEN (IF Workers!NoLostTransaction THEN {} ELSE Workers!MissingFrom(TheTable))
    ELSE IF IsStreaming /\ AllApplied
    THEN XidsIn(CommittedBefore(Max(decoder.at, decoder.startAt))) \ XidsIn(applied)
    ELSE {}

Torn == {stream[i].xid : i \in {j \in DOMAIN stream : ~stream[j].whole}}

(* No committed transaction is passed over, and none is sent without some of its changes. *)
NoLostTransaction == PassedOver = {} /\ Torn = {}

PreparesAgain == stream # <<>> /\ IsKnownPrepare(Head(stream)) /\ ~SkipKnownPrepare

(* No transaction is applied twice, prepared twice, or applied beside its own PREPARE. *)
NoDuplicateApply ==
    /\ Cardinality(XidsIn(Rows)) = Len(Rows)
    /\ XidsIn(Rows) \cap prepared = {}
    /\ ~PreparesAgain

(* An outcome follows its PREPARE.  A rollback need not, if the PREPARE lies before two_phase_at. *)
PrepareBeforeOutcome ==
    stream # <<>> /\ Head(stream).kind \in Outcomes =>
        \/ Head(stream).xid \in prepared
        \/ /\ Head(stream).kind = "rollback-prepared"
           /\ Head(stream).xid \in XidsBefore(MySlot.twoPhaseAt, Prepares)

Unusable == {server \in Server : /\ LooksReady(slot[server]) \/ (server = Publisher /\ IsStreaming)
                                 /\ ~CanBeDecoded(server)}

(* A slot that looks ready, or is being read, has WAL that can be decoded, and its catalog rows. *)
ReadySlotWorks == Unusable = {}

IsInvalidatedHere(server) ==
    IsValid(slot[server]) /\ slot'[server].invalidated /\ UNCHANGED <<syncer, standbyLsn>>

(* A checkpoint invalidates a slot only for being further behind than max_slot_wal_keep_size. *)
NoNeedlessInvalidation ==
    [][\A server \in Server : IsInvalidatedHere(server) => SavedRestartLsn(server) < KeepLimit(server)]_slot

(* No round of slot synchronisation ends in an error, which would stop it for other slots too. *)
SyncNeverFails == ~SyncerIs("failed")

HasCaughtUp   == XidsIn(CommittedBefore(WalEnd)) \subseteq XidsIn(Rows)
NothingIsOwed == phase = "unready" \/ (PublisherIsUp /\ (MySlot.invalidated \/ HasCaughtUp))

(* A promotion ends.  Unless its slot is unready or invalidated, the subscriber catches up. *)
Progress == <>[]NothingIsOwed

-----------------------------------------------------------------------------
(* LEMMAS. *)

Contract == INSTANCE FailoverContract WITH
    Txn <- Xid, committed <- CommittedBefore(WalEnd), everPrepared <- XidsBefore(WalEnd, Prepares),
    applied <- Rows

\* This is Contract!Spec.  Most steps are dismissed by the first test, which is the cheaper.
Refinement ==
    /\ Contract!Init
    /\ [][IF UNCHANGED <<wal, Rows, prepared>> THEN TRUE ELSE [Contract!Next]_Contract!vars]_vars

(* A synced slot never points past the standby's WAL, nor past a commit that the subscriber lacks. *)
CopyIsBehind ==
    phase = "normal" /\ SubscriptionExists =>
        /\ Copy.confirmedFlush <= standbyLsn
        /\ XidsIn(CommittedBefore(Copy.confirmedFlush)) \subseteq XidsIn(applied)

(***************************************************************************)
(* TLC checks this within the bounds of its models, each of which has a    *)
(* few kinds of event; there is no proof.  A client with no origin gets    *)
(* repeats after anything but a clean restart, by design.                  *)
(***************************************************************************)
THEOREM ASSUME SafeDesign, ClientHasOrigin, Xid = Nat \ {0}
        PROVE  Spec => /\ Refinement /\ NoNeedlessInvalidation
                       /\ [](NoPhantomRows /\ NoLostTransaction /\ NoDuplicateApply)
                       /\ [](PrepareBeforeOutcome /\ ReadySlotWorks /\ SyncNeverFails)
=============================================================================
