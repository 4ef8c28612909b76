--------------------------- MODULE FailoverDesign ---------------------------
(***************************************************************************)
(* Every switch of the protocol.  A design is a set of values for them,    *)
(* and models/failover/catalogue.toml names the designs.                   *)
(***************************************************************************)
EXTENDS Integers

(* What PostgreSQL 18 DOES.  Each is TRUE there.  A hash names the commit that made it so. *)
CONSTANTS
    \* -- Slots ---------------------------------------------------------------
    \* A confirmation below confirmed_flush leaves it where it is (ad5eaf390c).
    \* @type: Bool;
    ConfirmedOnlyRises,
    \* A position is a candidate for restart_lsn only if it is past restart_lsn (e5ed873b1b).
    \* @type: Bool;
    CandidateIsNewer,
    \* A clean shutdown saves a slot of which only confirmed_flush has moved (e0b2eed047).
    \* @type: Bool;
    SaveAtShutdown,
    \* WAL is kept from the restart_lsn that is on disk, not the one in memory (ca307d5cec).
    \* @type: Bool;
    KeepSavedRestartLsn,
    \* A new slot picks and stores its restart_lsn under a lock that checkpoints take (006dd4b2e5).
    \* @type: Bool;
    ReserveUnderLock,
    \* The checkpointer looks at a slot again once it has ended its owner (96540f80f8, d432094689).
    \* @type: Bool;
    RecheckBeforeInvalidating,
    \* An invalidation is written to disk at once (4ae08cd5fd).
    \* @type: Bool;
    SaveInvalidation,
    \* A walsender tests that its slot is valid after it has acquired it, not before (8709dccc79).
    \* @type: Bool;
    TestAfterAcquiring,
    \* -- Decoding ------------------------------------------------------------
    \* A slot that is being created does not restore another slot's snapshot (bb19b70081).
    \* @type: Bool;
    CreationBuildsSnapshot,
    \* Fast-forwarding gives a transaction a base snapshot, which holds catalog_xmin (aaf9e95e87).
    \* @type: Bool;
    FastForwardBaseSnapshot,
    \* two_phase_at tells whether COMMIT PREPARED must bring its PREPARE, and not whether this
    \* walsender has sent it (8bdb1332eb).
    \* @type: Bool;
    UseTwoPhaseAt,
    \* A PREPARE is sent even if replay finds that the transaction has rolled back (4778826532).
    \* @type: Bool;
    PrepareAfterAbort,
    \* That PREPARE is left out if the end of a stream has already sent one (f25a4584c6).
    \* @type: Bool;
    PrepareUnlessSent,
    \* A prepared transaction with no base snapshot has no outcome sent (acaa100f9a).
    \* @type: Bool;
    SkipEmptyOutcome,
    \* -- The standby ---------------------------------------------------------
    \* A failover slot's walsender reads only what the standby has: synchronized_standby_slots.
    \* @type: Bool;
    StreamWaitsForStandby,
    \* With no snapshot at the remote restart_lsn, the syncer decodes its way there (2ec005b4e2).
    \* @type: Bool;
    SyncByDecoding,
    \* A synced slot is persisted only by a round that itself finds a consistent snapshot. In 19 a
    \* round that has nothing to advance persists it too.
    \* @type: Bool;
    PersistNeedsSnapshot,
    \* The syncer copies two_phase_at (4868c96bc8). It does not in 17.
    \* @type: Bool;
    SyncTwoPhaseAt,
    \* A round that leaves the positions alone leaves two_phase alone too (3ff2a1f0c9).
    \* @type: Bool;
    SkipFlagsWithPositions,
    \* A new synced slot reserves no WAL from before the redo pointer (851f6649cc).
    \* @type: Bool;
    SyncReservesFromRedo,
    \* The syncer has its signal handler before it publishes its pid (db08e8c6fa).
    \* @type: Bool;
    HandlerBeforePid,
    \* The signal to stop interrupts the syncer's wait for the primary (db93032a7c).
    \* @type: Bool;
    StopInterruptsWait

Practices ==
    {ConfirmedOnlyRises, CandidateIsNewer, SaveAtShutdown, KeepSavedRestartLsn, ReserveUnderLock,
     RecheckBeforeInvalidating, SaveInvalidation, TestAfterAcquiring, CreationBuildsSnapshot,
     FastForwardBaseSnapshot, UseTwoPhaseAt, PrepareAfterAbort, PrepareUnlessSent, SkipEmptyOutcome,
     StreamWaitsForStandby, SyncByDecoding, PersistNeedsSnapshot, SyncTwoPhaseAt,
     SkipFlagsWithPositions, SyncReservesFromRedo, HandlerBeforePid, StopInterruptsWait}

ASSUME Practices \subseteq BOOLEAN

-----------------------------------------------------------------------------
(* REPAIRS.  Each is FALSE in every release, and TRUE in the design `safe`. *)
CONSTANTS
    \* CREATE_REPLICATION_SLOT for a failover slot waits until the standby has its consistent point.
    \* @type: Bool;
    CreationWaitsForStandby,
    \* CREATE SUBSCRIPTION sets its origin to the new slot's consistent point.
    \* @type: Bool;
    OriginFromCreation,
    \* The test of readiness also asks that the synced slot has the primary's two_phase and two_phase_at.
    \* @type: Bool;
    ReadyNeedsTwoPhase,
    \* Apply passes over a PREPARE of a transaction that it has already prepared.
    \* @type: Bool;
    SkipKnownPrepare,
    \* The syncer passes over a slot whose confirmed_flush has gone back, and raises no error.
    \* @type: Bool;
    SkipRetreatedSlot,
    \* A new synced slot reserves no WAL from before the last change of the WAL's level.
    \* @type: Bool;
    SyncReservesLogicalWal

Repairs ==
    {CreationWaitsForStandby, OriginFromCreation, ReadyNeedsTwoPhase, SkipKnownPrepare, SkipRetreatedSlot,
     SyncReservesLogicalWal}

ASSUME Repairs \subseteq BOOLEAN

SafeDesign == Practices \cup Repairs = {TRUE}

-----------------------------------------------------------------------------
(* SETTINGS, which any design may have. *)
CONSTANTS
    \* The publisher has a standby, with sync_replication_slots.
    \* @type: Bool;
    HasStandby,
    \* max_slot_wal_keep_size on the first primary, in records; 0 for no limit.
    \* @type: Int;
    MaxSlotWalKeep,
    \* The client stores its position, as a subscription does in its origin. pg_recvlogical does not.
    \* @type: Bool;
    ClientHasOrigin,
    \* The subscription is created with two_phase.
    \* @type: Bool;
    TwoPhaseFromStart,
    \* The table has yet to be copied, by the workers of the system `tablesync`.
    \* @type: Bool;
    FirstCopy

ASSUME {HasStandby, ClientHasOrigin, TwoPhaseFromStart, FirstCopy} \subseteq BOOLEAN
ASSUME MaxSlotWalKeep \in Nat
=============================================================================
