----------------------------- MODULE ReplayApply ----------------------------
(***************************************************************************)
(* A behaviour of MCApply, as directions for a real publisher and the C    *)
(* applier.  Nothing here is model-checked: `pgtla replay` evaluates it    *)
(* over the states of a behaviour.  `step` is StoryApply's Step.           *)
(***************************************************************************)
EXTENDS StoryApply

WalkInit       == Init
WalkNext(calm) == Next /\ allVars' # allVars /\ (calm => budget' = budget)

Listed(rows) == LET Row(i) == <<i, rows[i].u, rows[i].by>> IN Each(Sorted(Present(rows)), Row)

Written == UNION {{Statements(x)[n] : n \in DOMAIN Statements(x)} : x \in Positions}

(* The rows to start with, the transactions for the publisher to commit, who hangs in the end, *)
(* and where serial apply would fail too.                                                      *)
Stage ==
    LET ordinary == {x \in Positions : \A y \in 1..x : log[y].end = "commit" /\ ~log[y].large}
        Plain(s) == [op |-> s.op, old |-> s.old, new |-> s.new, u |-> s.u, hazards |-> s.hazards]
        Whole(x) == [schema |-> log[x].schema, statements |-> Each(Statements(x), Plain)]
    IN  [rows |-> Listed(InitialRows), transactions |-> Each(Sorted(ordinary), Whole),
         hanging |-> UNION UndetectedDeadlocks, stops |-> {x \in ordinary : SerialApplyFails(x)}]

-----------------------------------------------------------------------------
(***************************************************************************)
(* What the servers must show in a state.  Nobody can read a table that    *)
(* TRUNCATE has locked.  The number of entries is left out where the       *)
(* applier does with fewer keys than the model: under REPLICA IDENTITY     *)
(* FULL, and after the description that comes with a real TRUNCATE.        *)
(***************************************************************************)
Provided(condition, facts) == IF condition THEN facts ELSE <<>>

ByProcess(Of(_)) == Each(Sorted(Processes), Of)

TransactionOf(p) == txn[p]

View ==
    << <<"origin", origin>>, <<"confirmed", confirmed>> >>
    \o Provided(\A p \in Processes : ~(TableLock \subseteq SoFar(p).locks), << <<"rows", Listed(CommittedRows)>> >>)
    \o Provided(~AllHaveExited, << <<"running", ByProcess(Running)>>, <<"loads", ByProcess(Load)>>,
                                   <<"transactions", ByProcess(TransactionOf)>> >>)
    \o Provided(Running(Leader) /\ Identity # "full" /\ Truncate \notin Written,
                << <<"entries", Cardinality(DOMAIN table)>> >>)

-----------------------------------------------------------------------------
(***************************************************************************)
(* Cues.  Mostly `do` names the pause point from which `process` goes on.  *)
(* For an exit, `busy` says that it must get to its next message first,    *)
(* `others` who else is in its deadlock, and `last` that the whole group   *)
(* has then gone.                                                          *)
(***************************************************************************)
NoCue == [do |-> "", process |-> Leader, applier |-> Leader, awaited |-> NoXid, row |-> NoId,
          busy |-> FALSE, others |-> {}, last |-> FALSE]

Actor(step) ==
    LET named == {p \in Workers \cup {Local} : Who(p) = step.who}
    IN  IF named = {} THEN Leader ELSE CHOOSE p \in named : TRUE

Directions ==
    [ReadBegin |-> "read_begin", ReadRelation |-> "read_relation", ForwardRelation |-> "forward_relation",
     ReadChange |-> "read_change", ReadTruncate |-> "read_change", ReadRespeltKey |-> "read_change",
     ReadTrigger |-> "read_change", ReadCommit |-> "read_commit",
     Begin |-> "begin", Await |-> "await", LearnRelation |-> "learn_relation", ApplyChange |-> "apply_change",
     Commit |-> "commit", Finish |-> "finish",
     Sweep |-> "sweep", Feedback |-> "feedback", Flush |-> "flush", Crash |-> "crash", Start |-> "start",
     SessionLocks |-> "lock", SessionEnds |-> "unlock"]

Exitings == {"Error", "Deadlock", "WorkerFails", "Restart", "Exit"}

WorkerHasGone == \E w \in Workers : ~Running(w)

(* A signal stands for a fault.  The leader needs none to follow a worker, which interrupts it. *)
HowToExit(action, p) ==
    CASE action = "Error"       -> "error"
      [] action = "Deadlock"    -> "deadlock"
      [] action = "WorkerFails" -> "cancel"
      [] OTHER                  -> IF p = Leader /\ WorkerHasGone THEN "follow" ELSE "terminate"

Cue(step) ==
    LET action == step.action
        p      == Actor(step)
    IN  CASE action \in Exitings ->
               [NoCue EXCEPT !.do = HowToExit(action, p), !.process = p, !.last = AllHaveExited',
                             !.busy = p # Local /\ queue[p] # <<>>,
                             !.others = IF action = "Deadlock" THEN (CHOOSE S \in Deadlocks : p \in S) \ {p} ELSE {}]
          [] action = "SessionLocks" ->
               IF session'.wants # NoId THEN [NoCue EXCEPT !.do = "want", !.row = session'.wants]
               ELSE [NoCue EXCEPT !.do = "lock", !.row = CHOOSE i \in session'.holds : i \notin session.holds]
          [] OTHER ->
               [NoCue EXCEPT !.do = Directions[action], !.process = p,
                             !.applier = IF action = "ReadBegin" THEN inFlight'[reading'] ELSE @,
                             !.awaited = IF action = "Await" THEN CHOOSE x \in Awaited(p) : Await(p, x) ELSE @]

-----------------------------------------------------------------------------
(***************************************************************************)
(* Why a step cannot be forced, or "".  The spec allows more than any one  *)
(* implementation does.  `before` is the cue of the step before.           *)
(***************************************************************************)
Known == DOMAIN Directions \cup Exitings

Mixed(hazard, Related(_, _)) == \E s, t \in Written : Related(s, t) /\ hazard \in s.hazards \ t.hazards
SameOperation(s, t) == s.op = t.op
Whichever(s, t)     == TRUE

WorkloadObstacle ==
    CASE Constraint = "foreign-key" -> "the applier has no keys for foreign keys"
      [] Constraint = "subscriber-unique" /\ KnowLocalIndexes /\ (Identity = "full" \/ ~TrackUniqueKeys) ->
           "the applier heeds a local index only if it has keys for it, and the old row hides its value"
      [] "deferred-trigger" \in Complications -> "deferred triggers are not driven"
      [] Mixed("trigger", SameOperation)' -> "a real trigger fires for every statement of its kind"
      [] "key" \in Barriers /\ Mixed("key", Whichever)' -> "a real key's type is a hazard for every statement"
      [] Schemas > 0 /\ Truncate \in Written' -> "a real publisher describes a table more often around a TRUNCATE"
      [] OTHER -> ""

CouldConfirmMore == \E lsn \in (confirmed' + 1)..StreamPosition : CoveredAreFinished(lsn) /\ CoveredAreFlushed(lsn)

Obstacle(step, before) ==
    LET action == step.action
        p      == Actor(step)
    IN  CASE action = "ReadForeignKey" -> WorkloadObstacle
          [] action = "ReadWritingTrigger" -> "triggers that write are not driven"
          [] action \notin Known \/ (action = "ReadBegin" /\ log'[reading'].end # "commit") ->
               "the applier has no streamed or prepared transactions"
          [] action = "ReadBegin" /\ log'[reading'].schema > 2 -> "only one change of the replica identity is driven"
          [] action = "ReadBegin" /\ inFlight'[reading'] = Leader /\ Workers # {} /\ QueueDepth > 1 ->
               "where workers have queues, a real leader waits for room in one"
          [] before.do = "deadlock" -> "the other parties to a deadlock go on at once"
          [] before.do = "flush" /\ unflushed # <<>> /\ action # "Flush" -> "a real flush takes all the WAL that there is"
          [] action = "Crash" /\ flushedOrigin' # flushedOrigin -> "WAL is flushed only by a step of its own"
          [] step.who = Who(Leader) /\ Running(Leader) /\ WorkerHasGone /\ action \notin {"Exit", "Restart"} ->
               "a worker's exit interrupts the leader at once"
          [] action \in Exitings /\ p # Local /\ AbortMayMoveOrigin(p) /\ unflushed' = unflushed ->
               "a real abort record always carries the position"
          [] action = "Feedback" /\ confirmed' = confirmed -> "a real leader sweeps only when it has something new to confirm"
          [] action = "Feedback" /\ CouldConfirmMore -> "a real leader confirms all that it can"
          [] action \in {"Feedback", "Sweep"} /\ InTransaction /\ Schemas > 0 ->
               "a real leader forwards a description and its change in one go"
          [] action \notin Exitings /\ Directions[action] = "read_change" -> WorkloadObstacle
          [] OTHER -> ""
=============================================================================
