------------------------ MODULE FailoverSubscription ------------------------
(***************************************************************************)
(* The walsender and the apply worker at the two ends of one subscription, *)
(* the creation of its slot, and the restarts of the publisher.            *)
(*                                                                         *)
(* Apply is serial, and what it commits is durable at once: the system     *)
(* `apply` is about what happens when it is not.                           *)
(***************************************************************************)
EXTENDS FailoverDecoding

VARIABLES
    \* The walsender: "off", "tested" (its slot, which it has yet to acquire), "streaming"; or,
    \* for a new slot, "reserving" and then "creating".
    \* @type: Str;
    walsender,
    \* Its snapshot builder and reorder buffer.
    \* @type: $decoder;
    decoder,
    \* Sent, and not yet applied.
    \* @type: Seq($message);
    stream,
    \* The subscription's replication origin: the end of what it last applied.
    \* @type: Int;
    origin,
    \* pg_subscription.subtwophasestate: "disabled", "pending" or "enabled".
    \* @type: Str;
    twoPhaseState,
    \* The transactions that the subscriber's table has, in order of arrival.
    \* @type: Seq(Int);
    applied,
    \* Those that are prepared on the subscriber.
    \* @type: Set(Int);
    prepared

senderVars     == <<walsender, decoder, stream>>
subscriberVars == <<origin, twoPhaseState, applied, prepared>>

NoDecoder == NewDecoder("none", 0, 0)

SubscriptionInit ==
    /\ walsender = "off" /\ decoder = NoDecoder /\ stream = <<>>
    /\ origin = 0 /\ applied = <<>> /\ prepared = {}
    /\ twoPhaseState = IF TwoPhaseFromStart THEN "enabled" ELSE "disabled"

MySlot        == slot[Publisher]
IsStreaming   == walsender = "streaming"
HoldsSlot     == walsender \in {"reserving", "creating", "streaming"}
NoWalsender   == PublisherIsUp /\ walsender = "off"
NothingToSave == ~IsDirty(Publisher)
AllApplied    == stream = <<>>
Disconnected  == walsender' = "off" /\ decoder' = NoDecoder /\ stream' = <<>>

\* @type: $context => Bool;
Keep(ctx) ==
    /\ slot' = [slot EXCEPT ![Publisher] = ctx.slot]
    /\ snapshots' = [snapshots EXCEPT ![Publisher] = ctx.snapshots]

-----------------------------------------------------------------------------
(* STREAMING. *)

TestsFirst     == ~TestAfterAcquiring /\ LooksReady(MySlot)
MayAcquireSlot == IF TestAfterAcquiring THEN NoWalsender /\ LooksReady(MySlot) ELSE walsender = "tested"

(* Only with TestAfterAcquiring off.  C: ReplicationSlotAcquire(). *)
TestSlot ==
    /\ NoWalsender
    /\ TestsFirst
    /\ walsender' = "tested"
    /\ UNCHANGED <<decoder, stream, slotVars, subscriberVars>>

(* Apply connects, and asks for what follows its origin.  It asks for two_phase only while that *)
(* is pending; from then on it counts on the slot.  C: run_apply_worker(), CreateDecodingContext(). *)
StartReplication ==
    LET startAt == Max(origin, MySlot.confirmedFlush)
        enables == twoPhaseState = "pending" /\ ~MySlot.twoPhase
    IN  /\ MayAcquireSlot
        /\ NothingToSave
        /\ walsender' = "streaming"
        /\ decoder' = NewDecoder("stream", MySlot.restartLsn, startAt)
        /\ IF enables THEN Store(Publisher, [MySlot EXCEPT !.twoPhase = TRUE, !.twoPhaseAt = startAt])
                      ELSE UNCHANGED <<slot, onDisk>>
        /\ twoPhaseState' = IF twoPhaseState = "pending" THEN "enabled" ELSE twoPhaseState
        /\ UNCHANGED <<stream, snapshots, origin, applied, prepared>>

IsDecoding    == IsStreaming \/ (walsender = "creating" /\ ~IsConsistent(decoder))
RecordIsThere == decoder.at \in oldestWal[Publisher]..Len(wal) /\ wal[decoder.at].kind # "level-change"

\* The wait is for streaming only: replication_active is false while a slot is being created.
StandbyHasRecord == IsStreaming => MayStreamTo(decoder.at + 1)

(* C: XLogSendLogical() or DecodingContextFindStartpoint(); WalSndWaitForWal(). *)
ReadRecord ==
    /\ IsDecoding
    /\ NothingToSave
    /\ RecordIsThere
    /\ StandbyHasRecord
    /\ \E ctx \in {AfterRecord([decoder |-> decoder, slot |-> MySlot, snapshots |-> snapshots[Publisher]])} :
          decoder' = ctx.decoder /\ Keep(ctx)
    /\ \E replay \in ReplayEndings(decoder) : stream' = stream \o Output(decoder, MySlot, replay)
    /\ UNCHANGED <<walsender, onDisk, subscriberVars>>

\* @type: $message => Bool;
IsKnownPrepare(m) == m.kind = "prepare" /\ m.xid \in prepared

\* Otherwise apply raises an error: the GID is in use, or does not exist.
\* @type: $message => Bool;
CanApply(m) ==
    /\ IsKnownPrepare(m) => SkipKnownPrepare
    /\ m.kind = "commit-prepared" => m.xid \in prepared

MessageToApply == stream # <<>> /\ CanApply(Head(stream))

(* C: apply_handle_commit(), apply_handle_prepare(), apply_handle_commit_prepared(), *)
(* apply_handle_rollback_prepared().                                                 *)
Apply ==
    LET m == Head(stream) IN
    /\ MessageToApply
    /\ applied' = IF m.kind \in Commits THEN Append(applied, m.xid) ELSE applied
    /\ prepared' = CASE m.kind = "prepare" -> prepared \cup {m.xid}
                     [] m.kind = "commit"  -> prepared
                     [] OTHER              -> prepared \ {m.xid}
    /\ origin' = IF ClientHasOrigin /\ (m.kind = "rollback-prepared" => m.xid \in prepared)
                 THEN Max(origin, m.end) ELSE origin
    /\ stream' = Tail(stream)
    /\ UNCHANGED <<walsender, decoder, slotVars, twoPhaseState>>

(* With nothing in hand, apply confirms the position of the last keepalive, which it does not *)
(* store.  After a reconnection that can be an old one.                                       *)
(* C: send_feedback(), ProcessStandbyReplyMessage().                                          *)
Confirm ==
    /\ IsStreaming
    /\ NothingToSave
    /\ AllApplied
    /\ slot' = [slot EXCEPT ![Publisher] = Confirmed(@, Max(origin, decoder.at))]
    /\ UNCHANGED <<onDisk, snapshots, senderVars, subscriberVars>>

(* The connection is cut, or either end exits.  C: ReplicationSlotRelease(). *)
Disconnect ==
    /\ IsStreaming
    /\ NothingToSave
    /\ Disconnected
    /\ UNCHANGED <<slotVars, subscriberVars>>

MustExit == checkpointer[Publisher].endedOwner \/ decoder.at < oldestWal[Publisher]

(* The walsender obeys SIGTERM, or finds that restart_lsn has overtaken it and its next record *)
(* is gone.  C: ProcessInterrupts(), WalSndSegmentOpen().                                      *)
ExitWalsender == MustExit /\ Disconnect

-----------------------------------------------------------------------------
(* WHAT USERS DO, while nothing streams. *)

TwoPhaseIsDisabled == twoPhaseState = "disabled"

(* ALTER SUBSCRIPTION SET (two_phase).  In 17, a first copy ends.  C: AlterSubscription(). *)
EnableTwoPhase ==
    /\ NoWalsender
    /\ TwoPhaseIsDisabled
    /\ twoPhaseState' = "pending"
    /\ UNCHANGED <<slotVars, senderVars, origin, applied, prepared>>

SlotIsIdle        == NoWalsender /\ LooksReady(MySlot) /\ NothingToSave
NothingIsPrepared == prepared = {}

(* From 18 it can be switched off too, and the slot hears of that at once.  C: ReplicationSlotAlter(). *)
DisableTwoPhase ==
    /\ SlotIsIdle
    /\ NothingIsPrepared
    /\ twoPhaseState' = "disabled"
    /\ Store(Publisher, [MySlot EXCEPT !.twoPhase = FALSE])
    /\ UNCHANGED <<snapshots, senderVars, origin, applied, prepared>>

SkipsNothingOwed(lsn) == CommittedBefore(lsn) = applied /\ XidsBefore(lsn, Prepares) = {}

(* pg_replication_slot_advance(), over WAL that has nothing new for the subscriber. *)
AdvanceSlot(lsn) ==
    /\ SlotIsIdle
    /\ SkipsNothingOwed(lsn)
    /\ MayStreamTo(lsn)
    /\ \E ctx \in {FastForwarded(Publisher, lsn)} : Keep(ctx)
    /\ UNCHANGED <<onDisk, senderVars, subscriberVars>>

IsRunningXacts(lsn) == wal[lsn].kind = "running-xacts"

(* Another slot on the publisher reads a running-xacts record.  C: SnapBuildSerialize(). *)
OtherSlotSavesSnapshot(lsn) ==
    /\ IsRunningXacts(lsn)
    /\ snapshots' = [snapshots EXCEPT ![Publisher] = @ \cup {lsn}]
    /\ UNCHANGED <<slot, onDisk, senderVars, subscriberVars>>

-----------------------------------------------------------------------------
(***************************************************************************)
(* THE SUBSCRIPTION IS DROPPED, AND CREATED AGAIN with the same name.  Its *)
(* table is emptied, and copied as of the new slot's consistent point.     *)
(***************************************************************************)

(* Its owner has first ended what it had prepared.  C: DropSubscription(). *)
DropSubscription ==
    /\ SlotIsIdle
    /\ NothingIsPrepared
    /\ Store(Publisher, NoSlot)
    /\ origin' = 0
    /\ UNCHANGED <<snapshots, senderVars, twoPhaseState, applied, prepared>>

NameIsFree == NoWalsender /\ ~Exists(MySlot)

(* From 19, with wal_level = replica, the last slot takes logical WAL with it.  C: DisableLogicalDecoding(). *)
ChangeWalLevel == NameIsFree /\ Write("level-change", 0)

(* The new slot picks the end of the WAL.  C: ReplicationSlotCreate(), ReplicationSlotReserveWal(). *)
BeginSlot ==
    /\ NameIsFree
    /\ slot' = [slot EXCEPT ![Publisher] = [NoSlot EXCEPT !.persistency = "ephemeral",
                                                          !.catalogXmin = OldestRunningAt(WalEnd)]]
    /\ walsender' = "reserving"
    /\ decoder' = NewDecoder("create", WalEnd, 0)
    /\ UNCHANGED <<onDisk, snapshots, stream, subscriberVars>>

IsReserving == walsender = "reserving"

(* It stores that as its restart_lsn, and logs the running transactions.  C: ReplicationSlotReserveWal(). *)
ReserveWal ==
    /\ IsReserving
    /\ Write("running-xacts", 0)
    /\ slot' = [slot EXCEPT ![Publisher].restartLsn = decoder.at]
    /\ walsender' = "creating"
    /\ UNCHANGED <<onDisk, snapshots, decoder, stream, subscriberVars>>

FoundStartpoint == walsender = "creating" /\ IsConsistent(decoder)

(* C: CreateReplicationSlot(), CreateSubscription(). *)
CreateSubscription ==
    /\ FoundStartpoint
    /\ MayCreateSlotAt(decoder.at)
    /\ Store(Publisher, [MySlot EXCEPT !.persistency = "persistent", !.confirmedFlush = decoder.at])
    /\ applied' = CommittedBefore(decoder.at)
    /\ origin' = IF OriginFromCreation THEN decoder.at ELSE 0
    /\ twoPhaseState' = IF TwoPhaseIsDisabled THEN "disabled" ELSE "pending"
    /\ Disconnected
    /\ UNCHANGED <<snapshots, prepared>>

-----------------------------------------------------------------------------
(* THE PUBLISHER STARTS AGAIN, with its slot as it is on disk.  C: StartupReplicationSlots(). *)
\* @type: $slot => Bool;
StartsAgainWith(s) ==
    /\ Store(Publisher, s)
    /\ Disconnected
    /\ checkpointer' = [checkpointer EXCEPT ![Publisher] = IdleSince(WalEnd)]
    /\ UNCHANGED <<snapshots, oldestWal, vacuumedBelow, subscriberVars>>

(* Recovery ends in a checkpoint, which invalidates a slot that has fallen too far back.  C: StartupXLOG(). *)
Crash ==
    LET s == onDisk[Publisher] IN
    /\ PublisherIsUp
    /\ StartsAgainWith(IF IsValid(s) /\ s.restartLsn < KeepLimit(Publisher) THEN WithoutWal(s) ELSE s)

\* A walsender holds up the shutdown until its client has confirmed everything.  C: WalSndDone().
WalsenderIsDone ==
    NothingToSave /\ (NoWalsender \/ (IsStreaming /\ AllApplied /\ MySlot.confirmedFlush = WalEnd))

(* A clean shutdown, and a start.  C: CheckPointReplicationSlots(), with is_shutdown. *)
Restart ==
    /\ WalsenderIsDone
    /\ StartsAgainWith(IF SaveAtShutdown /\ IsValid(MySlot) THEN Saved(MySlot) ELSE onDisk[Publisher])
=============================================================================
