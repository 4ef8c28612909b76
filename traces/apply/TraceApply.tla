----------------------------- MODULE TraceApply -----------------------------
(***************************************************************************)
(* A trace of a parallel applier, judged against the protocol.  There is   *)
(* one event for each action of Apply.  Its wrapper takes that action and  *)
(* compares every other field of the event with the spec's own value.      *)
(*                                                                         *)
(* A trace covers one spell of one applier: from its first `start` until   *)
(* the subscription is handed back.  apply.toml defines the events, and    *)
(* puts 64-bit positions in the place of Apply's Zero and Before.          *)
(***************************************************************************)
EXTENDS Apply, Int64, TraceSupport

VARIABLE takenOver   \* Whether the first `start` has told us where the origin stood.

TraceInit == InitAt(Zero) /\ takenOver = FALSE

HasStarted          == takenOver
InPool(p)           == p \in Processes
IsBeingRead(x)      == x = reading
IsInTransaction(p, x) == txn[p] = x

Step        == HasStarted /\ UNCHANGED takenOver
ReadStep(e) == Step /\ LeaderIsFree /\ IsBeingRead(e.xid)
WorkStep(e) == Step /\ InPool(e.process) /\ IsInTransaction(e.process, e.xid)

WaitsAsLogged(e, xids)  == e.after = WaitsOf(Applier, xids)
TableSizeAsLogged(e)    == e.entries = Cardinality(DOMAIN table')
OriginAsLogged(e)       == e.origin = origin'
ResumesAsLogged(e)      == e.from = received'
BeginsAsLogged(e)       == e.xid = txn'[e.process]
TableAsLogged(e)        == {e.table} = NextMessage(e.process).tables
PositionAsLogged(e)     == e.lsn = NextMessage(e.process).lsn

(* A change's keys are inputs, which come from rows that a trace does not show.  But it has the *)
(* keys of an old row only if it has an old row, and likewise for a new one.                    *)
KeysFitOperation(e) ==
    /\ e.op \in {"insert", "truncate"} => e.old \cup e.frees = {}
    /\ e.op \in {"delete", "truncate"} => e.new \cup e.takes \cup e.may_take = {}
    /\ e.op = "update" => (e.old = {}) = (e.new = {})

\* TRUNCATE is a hazard whether or not the applier says so.
HazardsOf(e) == e.hazards \cup ({e.op} \cap {"truncate"})

-----------------------------------------------------------------------------
OnReadBegin(e) == Step /\ ReadBegin(e.xid, e.process)

OnReadRelation(e) ==
    \E c \in {Description(e.table)} : ReadStep(e) /\ ReadRelation(c) /\ WaitsAsLogged(e, ChangeWaits(c))

OnForwardRelation(e) == ReadStep(e) /\ ForwardRelation(e.table)

OnReadChange(e) ==
    \E c \in {WithLocalIndexes(
                 [op |-> e.op, tables |-> e.tables, old |-> e.old, new |-> e.new, takes |-> e.takes,
                  frees |-> e.frees, mayTake |-> e.may_take, hazards |-> HazardsOf(e),
                  checks |-> {}, records |-> {}, after |-> {}])} :
        /\ ReadStep(e)
        /\ KeysFitOperation(e)
        /\ ReadChange(c)
        /\ WaitsAsLogged(e, ChangeWaits(c))
        /\ TableSizeAsLogged(e)

OnReadCommit(e) == ReadStep(e) /\ ReadCommit(e.lsn) /\ WaitsAsLogged(e, Predecessor)

OnBegin(e) == Step /\ InPool(e.process) /\ Begin(e.process) /\ BeginsAsLogged(e)

OnAwait(e) == WorkStep(e) /\ Await(e.process, e.awaited)

OnLearnRelation(e) == WorkStep(e) /\ LearnRelation(e.process) /\ TableAsLogged(e)

OnApplyChange(e) == WorkStep(e) /\ ApplyChange(e.process, e.wrote)

OnCommit(e) == WorkStep(e) /\ Commit(e.process) /\ PositionAsLogged(e) /\ OriginAsLogged(e)

OnFinish(e) == WorkStep(e) /\ Finish(e.process)

IsUnflushed(lsn) == \E n \in DOMAIN unflushed : unflushed[n].lsn = lsn

OnFlush(e) ==
    /\ Step
    /\ IsUnflushed(e.lsn)
    /\ \E n \in DOMAIN unflushed : unflushed[n].lsn = e.lsn /\ Flush(n)

OnFeedback(e) == Step /\ Feedback(e.lsn) /\ TableSizeAsLogged(e)

OnSweep(e) == Step /\ Sweep /\ TableSizeAsLogged(e)

OnExit(e) ==
    /\ Step
    /\ InPool(e.process)
    /\ Exit(e.process, e.origin # origin)
    /\ OriginAsLogged(e)

RecoveryCouldGive(lsn) == \E n \in 0..Len(unflushed) : OriginAfter(n) = lsn

OnCrash(e) ==
    /\ Step
    /\ RecoveryCouldGive(e.origin)
    /\ Crash(CHOOSE n \in 0..Len(unflushed) : OriginAfter(n) = e.origin)

OnStart(e) == Step /\ Start /\ OriginAsLogged(e) /\ ResumesAsLogged(e)

-----------------------------------------------------------------------------
(***************************************************************************)
(* What a trace cannot show.  Before its first `start`, somebody else      *)
(* applied the subscription up to the origin.  And a process may be killed *)
(* between a step and its event; a crash wipes out the effect of any such  *)
(* step but one that wrote a WAL record.                                   *)
(***************************************************************************)
TakeOver(lsn) ==
    /\ takenOver' = TRUE
    /\ origin' = lsn /\ flushedOrigin' = lsn
    /\ state' = [p \in Processes |-> "down"]
    /\ UNCHANGED <<inputVars, trackingVars, described, inFlight, queue, txn, unflushed, confirmed>>

Unlogged(e) ==
    \/ e.event = "start" /\ ~takenOver /\ TakeOver(e.origin)
    \/ e.event = "crash" /\ Step /\ \E p \in Processes : state[p] = "wrote" /\ (Commit(p) \/ Exit(p, TRUE))

(* `end`: the group has finished all that it had read, and has gone.  Were a running group at *)
(* rest too, the `exit` of a leader with no workers could be left out.                        *)
AtRest == HasStarted /\ Unfinished = {} /\ AllHaveExited

-----------------------------------------------------------------------------
(* What to tell the user beside the name of the guard that is false. *)
Who(p) == IF p = Leader THEN "the leader" ELSE "worker " \o Shown(p)

Position(p) ==
    IF ~Running(p) THEN Who(p) \o " has exited"
    ELSE IF HasCommitted(p) THEN Who(p) \o " has committed " \o Shown(txn[p]) \o ", and must finish it next"
    ELSE IF queue[p] = <<>> THEN Who(p) \o " has no message in its queue"
    ELSE "the next message for " \o Who(p) \o " is the " \o NextMessage(p).kind \o " of " \o Shown(NextMessage(p).xid)

Expected(e, guard) ==
    CASE guard \in {"PredecessorCommitted", "DependenciesCommitted"} ->
           Who(e.process) \o " must first wait for " \o Shown(Awaited(e.process))
      [] guard = "WaitIsOver" -> Shown(e.awaited) \o " is still unfinished, on " \o Who(inFlight[e.awaited])
      [] guard \in {"NextIs", "IsAwaited", "HasCommitted", "IsInTransaction"} -> Position(e.process)
      [] guard = "LeaderIsFree"       -> Position(Leader)
      [] guard = "AllHaveExited"      -> "still running: " \o Shown({p \in Processes : Running(p)})
      [] guard = "CoveredAreFinished" -> "still unfinished: " \o Shown({t.xid : t \in Covered(e.lsn)} \cap Unfinished)
      [] guard = "CoveredAreFlushed"  -> "WAL is known to be flushed up to " \o Shown(flushedOrigin) \o " only"
      [] guard = "RecoveryCouldGive"  -> "expected an origin from " \o Shown(flushedOrigin) \o " to " \o Shown(origin)
      [] guard = "AtRest"             -> "still unfinished: " \o Shown(Unfinished)
      [] OTHER                        -> ""
=============================================================================
