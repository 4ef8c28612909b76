--------------------------- MODULE TableSyncOrphan --------------------------
(***************************************************************************)
(* A walsender that outlives its sync worker.  Every attempt to copy a     *)
(* table gives its slot the same name, and begins by dropping that of the  *)
(* attempt before.  The drop waits while the slot is in use, and then      *)
(* looks the name up again.  By default its walsender does not notice if   *)
(* the worker exits meanwhile, so it may find a later attempt's slot.      *)
(*                                                                         *)
(* That takes two attempts that ended before their copy.  They leave       *)
(* nothing in the spec's state that the third does not clear away, so any  *)
(* attempt may be a third, and the late drop is one fault.                 *)
(***************************************************************************)
EXTENDS TableSync

CONSTANT
    \* Once it holds the slot, a walsender gives up its drop if its client has gone.
    \* @type: Bool;
    DropNeedsClient

ASSUME DropNeedsClient \in BOOLEAN

OrphanGoesOn == ~DropNeedsClient

(* No walsender holds the slot.  There are two more such times, which add nothing.  The copy has *)
(* its snapshot, so a drop during it is the same as one just after.  And a drop just before the  *)
(* worker's own makes that fail, which is a SyncExit and then this.                              *)
SlotIsIdle(t) == HasSlot(t) /\ pc[t] \in {"none", "launched", "waiting"}

(* That walsender wakes, and drops the slot.  C: ReplicationSlotDrop(), ReplicationSlotAcquire(). *)
OrphanDrop(t) ==
    /\ OrphanGoesOn
    /\ SlotIsIdle(t)
    /\ syncSlot' = [syncSlot EXCEPT ![t] = NoLsn]
    /\ UNCHANGED <<wal, confirmed, subscriberVars>>
=============================================================================
