------------------------- MODULE TableSyncContract --------------------------
(***************************************************************************)
(* What a subscription promises of each of its tables, however the work is *)
(* shared out.  Every transaction that the publisher commits on the table  *)
(* reaches it once, and in commit order: the first ones together, in the   *)
(* copy, and the rest one by one.  So the subscriber's table is always the *)
(* publisher's, as that was at some time.                                  *)
(*                                                                         *)
(* A crash may take the table back to an earlier time.  Once faults and    *)
(* commits stop, it becomes READY, and catches up.                         *)
(*                                                                         *)
(* Nothing is said of the order between two tables.  ApplyContract says    *)
(* that, of tables that are READY.                                         *)
(***************************************************************************)
EXTENDS Integers, Sequences

CONSTANTS
    \* @type: Set(Int);
    Table,
    \* @type: Set(Int);
    Xid

VARIABLES
    \* The transactions that have written to each table on the publisher, in commit order.
    \* @type: Int -> Seq(Int);
    published,
    \* Those that have reached it on the subscriber, in the order in which they came.
    \* @type: Int -> Seq(Int);
    rows,
    \* Whether it is "unsubscribed", "syncing" or "ready".
    \* @type: Int -> Str;
    status

vars == <<published, rows, status>>

\* @type: (Seq(Int), Int) => Bool;
Holds(xids, xid) == \E i \in DOMAIN xids : xids[i] = xid
\* @type: (Seq(Int), Seq(Int)) => Bool;
IsPrefix(some, all) == Len(some) <= Len(all) /\ some = SubSeq(all, 1, Len(some))

IsNew(xid)          == \A t \in Table : ~Holds(published[t], xid)
IsSubscribed(t)     == status[t] # "unsubscribed"
AwaitsCopy(t)       == status[t] = "syncing" /\ rows[t] = <<>>
IsSnapshot(t, xids) == IsPrefix(xids, published[t])
NotYetThere(t, xid) == ~Holds(rows[t], xid)
IsNext(t, xid)      == IsPrefix(Append(rows[t], xid), published[t])
IsReady(t)          == status[t] = "ready"
NothingMissing(t)   == rows[t] = published[t]

-----------------------------------------------------------------------------
InitWith(tables) ==
    /\ published = [t \in Table |-> <<>>]
    /\ rows = [t \in Table |-> <<>>]
    /\ status = [t \in Table |-> IF t \in tables THEN "syncing" ELSE "unsubscribed"]

\* @type: (Int -> Seq(Int), Int, Set(Int)) => (Int -> Seq(Int));
With(all, xid, tables) == [t \in Table |-> IF t \in tables THEN Append(all[t], xid) ELSE all[t]]

(* The publisher commits a transaction that wrote to these tables. *)
Publish(xid, tables) ==
    IsNew(xid) /\ published' = With(published, xid, tables) /\ UNCHANGED <<rows, status>>

(* A table joins the subscription, empty.  One that leaves is owed nothing, and is forgotten. *)
Subscribe(t) ==
    ~IsSubscribed(t) /\ status' = [status EXCEPT ![t] = "syncing"] /\ UNCHANGED <<published, rows>>

Unsubscribe(t) ==
    /\ status' = [status EXCEPT ![t] = "unsubscribed"]
    /\ rows' = [rows EXCEPT ![t] = <<>>]
    /\ UNCHANGED published

(* The copy brings every transaction up to some point. *)
Copy(t, xids) ==
    /\ AwaitsCopy(t) /\ IsSnapshot(t, xids)
    /\ rows' = [rows EXCEPT ![t] = xids]
    /\ UNCHANGED <<published, status>>

(* A transaction reaches some of its tables. *)
Apply(xid, tables) ==
    /\ \A t \in tables : IsSubscribed(t) /\ NotYetThere(t, xid) /\ IsNext(t, xid)
    /\ rows' = With(rows, xid, tables)
    /\ UNCHANGED <<published, status>>

(* One commit may make several tables READY. *)
AllBecomeReady(tables) ==
    /\ \A t \in tables : IsSubscribed(t)
    /\ status' = [t \in Table |-> IF t \in tables THEN "ready" ELSE status[t]]
    /\ UNCHANGED <<published, rows>>

BecomeReady(t) == AllBecomeReady({t})

(* The subscriber crashes.  Each table keeps so many transactions, and some are READY no more. *)
\* @type: (Int -> Int, Set(Int)) => Bool;
Crash(kept, unready) ==
    /\ \A t \in Table : kept[t] <= Len(rows[t])
    /\ rows' = [t \in Table |-> SubSeq(rows[t], 1, kept[t])]
    /\ status' = [t \in Table |-> IF t \in unready /\ IsReady(t) THEN "syncing" ELSE status[t]]
    /\ UNCHANGED published

Init == \E tables \in SUBSET Table : InitWith(tables)

Next == \/ \E xid \in Xid, tables \in SUBSET Table : Publish(xid, tables) \/ Apply(xid, tables)
        \/ \E tables \in SUBSET Table : AllBecomeReady(tables)
        \/ \E t \in Table : \/ Subscribe(t) \/ Unsubscribe(t)
                            \/ \E n \in DOMAIN published[t] : Copy(t, SubSeq(published[t], 1, n))
        \/ \E kept \in [Table -> {0} \cup UNION {DOMAIN rows[t] : t \in Table}] :
              \E unready \in SUBSET Table : Crash(kept, unready)

Spec == Init /\ [][Next]_vars

(* Where it all ends, once faults and commits have stopped. *)
Settled == \A t \in Table : IsSubscribed(t) => IsReady(t) /\ NothingMissing(t)
=============================================================================
