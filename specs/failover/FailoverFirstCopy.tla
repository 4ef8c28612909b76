-------------------------- MODULE FailoverFirstCopy -------------------------
(***************************************************************************)
(* A table's first copy, beside a standby.  The sync worker and the apply  *)
(* worker are those of TableSync, reading this system's WAL.  They have    *)
(* all of that system's repairs, and flush each commit, so that whatever   *)
(* goes wrong here is the failover's doing.                                *)
(*                                                                         *)
(* They take the place of FailoverSubscription and FailoverSyncer.  Of the *)
(* syncer only its result is kept: a synced slot is no further on than the *)
(* primary's, nor than the standby's WAL (the lemma CopyIsBehind).         *)
(***************************************************************************)
EXTENDS FailoverWal

\* TableSyncState describes these.
VARIABLES
    \* @type: Int;
    confirmed,
    \* @type: Int -> Int;
    syncSlot,
    \* @type: $database;
    db,
    \* @type: $database;
    disk,
    \* @type: $applyWorker;
    apply,
    \* @type: Int -> Str;
    pc,
    \* @type: Int -> $syncWorker;
    sync,
    \* @type: Set(Int);
    refresh

firstCopyVars == <<confirmed, syncSlot, db, disk, apply, pc, sync, refresh>>

TheTable == 1

\* TableSync counts the records since the slot was created.
LsnOf(position) == position + 2

\* @type: $record => $walRecord;
AsTheirs(record) ==
    [xid |-> record.xid, writes |-> IF record.kind \in Commits THEN {TheTable} ELSE {}, alters |-> {}]

WalSinceCreation == Map(AsTheirs, Tail(wal))

\* TableSync's constants.
Table                 == {TheTable}
InitialTables         == Table
MaxSyncWorkers        == 1
SynchronousCommit     == TRUE
DropSlotWhen          == "after-flush"
WaitAtStart           == TRUE
SkipMovesOrigin       == TRUE
FlushAtStart          == TRUE
SweepSlot             == TRUE
RereadBeforeReady     == TRUE
ForgetReady           == TRUE
ApplyExempt           == TRUE
OriginAfterCommit     == TRUE
UnlockBeforeWait      == TRUE
RecheckList           == TRUE
LockSubscriptionFirst == TRUE
OriginBeforeCopy      == TRUE
ConfirmOnlyForward    == TRUE

Workers == INSTANCE TableSync WITH wal <- WalSinceCreation

ASSUME Workers!SafeTableSync

-----------------------------------------------------------------------------
(* Both slots have `failover`, so each stream waits for the standby.  C: WalSndWaitForWal(). *)
ApplyMayRead == MayStreamTo(LsnOf(apply.sent + 1))
SyncMayRead  == MayStreamTo(LsnOf(sync[TheTable].sent + 1))

ApplyReads == ApplyMayRead /\ Workers!Receive
SyncReads  == SyncMayRead /\ Workers!SyncReceive(TheTable)

(* The copy has all that commits before its slot's consistent point, and the creation of that *)
(* slot waits for nobody.  C: CreateReplicationSlot(), copy_table().                          *)
SlotWasReturned == MayCreateSlotAt(LsnOf(syncSlot[TheTable]))

CopyTable == SlotWasReturned /\ Workers!FinishCopy(TheTable)

ApplyStreams == Workers!StartApply \/ ApplyReads \/ Workers!Keepalive \/ Workers!Confirm
ApplyLists   == Workers!ReadList \/ Workers!FinishList
ApplyTends   == Workers!TendTable(TheTable)

SyncWorks ==
    \/ CopyTable
    \/ SyncReads
    \/ Workers!SyncStep(TheTable) /\ ~Workers!FinishCopy(TheTable) /\ ~Workers!SyncReceive(TheTable)

-----------------------------------------------------------------------------
(* THE PROMOTION. *)

WorkersLosePrimary == Workers!Disconnect /\ UNCHANGED <<confirmed, syncSlot>>

\* @type: Set(Int) => Set(Int);
OnStandby(positions) == {position \in positions : LsnOf(position) <= standbyLsn}

(* Each slot is where its copy was.  The sync slot may have none, or that of an earlier attempt. *)
SlotsFallBack ==
    /\ confirmed' \in OnStandby(0..confirmed)
    /\ syncSlot' \in [Table -> OnStandby(0..syncSlot[TheTable] \cup {Workers!NoLsn})]
    /\ UNCHANGED <<db, disk, apply, pc, sync, refresh>>

\* The manual asks about a sync slot only if its table is in FINISHEDCOPY.
SyncSlotIsReady == Workers!WasCopied(TheTable) => Workers!HasSlot(TheTable)
=============================================================================
