-------------------------- MODULE TableSyncRefresh --------------------------
(***************************************************************************)
(* ALTER SUBSCRIPTION ... REFRESH PUBLICATION, for one table at a time.    *)
(* It restarts no apply worker, and its commit is flushed, as by default.  *)
(* A DROP SUBSCRIPTION that commits cleans up as RemoveTable does.         *)
(* C: AlterSubscription_refresh().                                         *)
(***************************************************************************)
EXTENDS TableSyncState

(* It asks for the subscription's lock.  C: AlterSubscription(). *)
BeginRefresh(t) ==
    /\ NoRefreshAhead
    /\ refresh' = {t}
    /\ UNCHANGED <<publisherVars, db, disk, apply, pc, sync>>

IsRefreshing(t)     == t \in refresh
NoWorkerHoldsLock   == ~ApplyHoldsLock /\ \A t \in Table : ~SyncHoldsLock(t)
OriginIsUnlocked(t) == t \notin apply.readying

(* The table has been emptied, and gets a row.  That takes TRUNCATE, which waits for an open *)
(* transaction of apply; DELETE would miss its rows.  C: AddSubscriptionRelState().          *)
AddTable(t) ==
    /\ IsRefreshing(t)
    /\ NoWorkerHoldsLock
    /\ ~IsSubscribed(t)
    /\ Logs(TRUE, [db EXCEPT !.rel[t] = Rel("INIT", 0), !.rows[t] = <<>>], Invalidated(apply), sync)
    /\ refresh' = {}
    /\ UNCHANGED <<publisherVars, pc>>

MayHaveSlot(t) == StateOf(t) # "READY" /\ (StateOf(t) = "SYNCDONE" => SweepSlot)

(* An origin is found by its name, so one whose row has not committed is passed over. *)
\* @type: $syncOrigin => $syncOrigin;
AfterDropByName(origin) == IF origin.named THEN NoOrigin ELSE origin

(* The table has left the publication.  Its row, sync worker, origin and slot all go. *)
(* C: RemoveSubscriptionRel(), logicalrep_worker_stop().                              *)
RemoveTable(t) ==
    /\ IsRefreshing(t)
    /\ NoWorkerHoldsLock
    /\ IsSubscribed(t)
    /\ OriginIsUnlocked(t)
    /\ wal' = Append(wal, [xid |-> NoXid, writes |-> {}, alters |-> {t}])
    /\ Logs(TRUE, [db EXCEPT !.rel[t] = NoRow, !.syncOrigin[t] = AfterDropByName(@)],
            Invalidated(apply), [sync EXCEPT ![t] = NoSync])
    /\ pc' = [pc EXCEPT ![t] = "none"]
    /\ syncSlot' = [syncSlot EXCEPT ![t] = IF MayHaveSlot(t) THEN NoLsn ELSE @]
    /\ refresh' = {}
    /\ UNCHANGED confirmed

FinishRefresh == \E t \in Table : AddTable(t) \/ RemoveTable(t)

RefreshStep == FinishRefresh \/ \E t \in Table : BeginRefresh(t)
=============================================================================
