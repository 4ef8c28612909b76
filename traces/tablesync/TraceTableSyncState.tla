------------------------ MODULE TraceTableSyncState -------------------------
(***************************************************************************)
(* What TraceTableSync keeps beside the spec's own state, so as to turn a  *)
(* server's OIDs, LSNs and flushes into the spec's.                        *)
(***************************************************************************)
EXTENDS TableSyncSystem, Int64, TraceSupport

VARIABLES
    begun,      \* Whether the subscription has been created.
    base,       \* The LSN from which positions count, in a sequence that is empty until one is seen.
    names,      \* The tables that have ever had a row.  The spec knows each by its place here.
    older,      \* Rows that have been overwritten, and that apply may still see.
    written,    \* The subscriber's unflushed commits, oldest first.
    leaving     \* Tables whose sync worker has taken its last step in the spec, and has yet to exit.

TraceInit ==
    Init /\ begun = FALSE /\ base = <<>> /\ names = <<>> /\ older = {} /\ written = <<>> /\ leaving = {}

-----------------------------------------------------------------------------
(* TABLES.  One that has never had a row is the Stranger, which never gets one. *)

Stranger    == 101
TraceTables == 1..Stranger
NoTables    == {}

PlaceIn(all, table) ==
    IF \E i \in DOMAIN all : all[i] = table THEN CHOOSE i \in DOMAIN all : all[i] = table ELSE Stranger

Number(table)   == PlaceIn(names, table)
Numbers(tables) == {Number(table) : table \in tables}
With(table)     == IF Number(table) = Stranger THEN Append(names, table) ELSE names
HasRoom(table)  == Len(With(table)) < Stranger

-----------------------------------------------------------------------------
(***************************************************************************)
(* POSITIONS.  The spec only compares them, so here they count bytes.      *)
(* TLC's integers reach 1 GB to either side of the trace's first LSN.      *)
(***************************************************************************)
Gigabyte == 1073741824

BaseWith(e) ==
    IF base # <<>> \/ ~Has(e, "lsn") THEN base
    ELSE IF e.lsn = ZeroLsn THEN base
    ELSE IF Lt64(e.lsn, Plus64(ZeroLsn, Gigabyte)) THEN <<ZeroLsn>>
    ELSE <<Plus64(e.lsn, -Gigabyte)>>

Fits(e, lsn) ==
    \/ lsn = ZeroLsn
    \/ \E from \in {BaseWith(e)} :
          from # <<>> /\ Lt64(from[1], lsn) /\ Lt64(lsn, Plus64(Plus64(from[1], Gigabyte), Gigabyte - 1))

InRange(e) ==
    /\ Has(e, "lsn") => Fits(e, e.lsn)
    /\ Has(e, "start") => Fits(e, e.start)
    /\ Has(e, "done_at") => \A i \in DOMAIN e.done_at : Fits(e, e.done_at[i])

Position(e, lsn) == IF lsn = ZeroLsn THEN 0 ELSE Minus64(lsn, BaseWith(e)[1])
At(e)            == Position(e, e.lsn)
AsLsn(position)  == Shown(IF position <= 0 THEN ZeroLsn ELSE Plus64(base[1], position))

-----------------------------------------------------------------------------
(***************************************************************************)
(* THE CATALOG, AS APPLY SEES IT.  A commit is logged before it can be     *)
(* seen, and a reading after it is made.  So an overwritten row may be     *)
(* seen until the new one is `visible`, and apply has then looked afresh.  *)
(***************************************************************************)
Overwrites(t)   == older' = older \cup {[table |-> t, row |-> db.rel[t], isHidden |-> FALSE]}
BecomesSeen(t)  == older' = {[old EXCEPT !.isHidden = @ \/ old.table = t] : old \in older}
LooksAfresh     == older' = {old \in older : ~old.isHidden}

\* The catalog, but with an older row wherever only that would explain what apply did.
SeenCatalog(Explains(_, _)) ==
    LET fitting == {old \in older : ~Explains(old.table, db.rel[old.table]) /\ Explains(old.table, old.row)}
    IN  IF fitting = {} THEN db.rel
        ELSE [t \in Table |-> IF \E old \in fitting : old.table = t
                              THEN (CHOOSE old \in fitting : old.table = t).row ELSE db.rel[t]]

\* This replaces Invalidated.  Apply logs each invalidation as it takes it in.
NotYetHeard(worker) == worker

-----------------------------------------------------------------------------
(***************************************************************************)
(* THE SUBSCRIBER'S WAL.  A commit is `of` a table's sync worker, or of    *)
(* Apply.  If it is of the publisher's transaction that ends at `lsn`, it  *)
(* is `pending` for as long as that worker lives.                          *)
(***************************************************************************)
Apply == 0

Notes(e, worker, pending, lsn) ==
    written' = Append(written, [wal |-> e.wal, db |-> db', of |-> worker, pending |-> pending, lsn |-> lsn])

NotesOwn(e, worker)   == Notes(e, worker, FALSE, 0)
NotesApplied(e, worker) == IF Has(e, "wal") THEN Notes(e, worker, TRUE, At(e)) ELSE UNCHANGED written

Bequeaths(worker) == written' = [i \in DOMAIN written |-> [written[i] EXCEPT !.pending = @ /\ written[i].of # worker]]

HasFlushed(worker)             == \A i \in DOMAIN written : written[i].of # worker
CoveredAreFlushed(worker, lsn) == \A i \in DOMAIN written : written[i].of = worker /\ written[i].pending => lsn < written[i].lsn

\* A flush that leaves some commits out is a Flush that came just after the last that it covers.
FlushedEarlier(last, rest) ==
    LET IsPending(worker) == \E i \in DOMAIN rest : rest[i].of = worker /\ rest[i].pending IN
    /\ disk' = last.db
    /\ apply' = [apply EXCEPT !.pending = @ /\ IsPending(Apply)]
    /\ sync' = [t \in Table |-> IF sync[t].pending THEN [sync[t] EXCEPT !.pending = IsPending(t)] ELSE sync[t]]
    /\ UNCHANGED <<publisherVars, db, pc, refresh>>
=============================================================================
