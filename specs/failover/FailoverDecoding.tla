-------------------------- MODULE FailoverDecoding --------------------------
(***************************************************************************)
(* What decoding makes of one WAL record: the snapshot builder, the        *)
(* reorder buffer, and the messages to send.  There are no actions here.   *)
(* The walsender uses it record by record, and the syncer in one go.       *)
(*                                                                         *)
(* A builder starts in "start".  At a running-xacts record it becomes      *)
(* "consistent" if nothing is running, or if a snapshot was saved there.   *)
(* Otherwise it outlasts two generations of transactions, in "building"    *)
(* and "full".  Until it is consistent, it passes over commits in silence. *)
(* Left out: it also sleeps until those transactions have ended.           *)
(***************************************************************************)
EXTENDS FailoverSlots

(* @typeAlias: txn = { xid: Int, restartLsn: Int, baseXmin: Int, changes: Set(Int), sentPrepare: Bool };
   @typeAlias: decoder = { at: Int, startAt: Int, purpose: Str, state: Str, awaited: Set(Int),
                           xmin: Int, lastSnapshot: Int, buffer: Set($txn) };
   @typeAlias: context = { decoder: $decoder, slot: $slot, snapshots: Set(Int) };
   @typeAlias: message = { kind: Str, xid: Int, end: Int, whole: Bool }; *)
DecodingAliases == TRUE

\* The `purpose` is "stream", "create" or "fast-forward".  C: StartupDecodingContext().
\* @type: (Str, Int, Int) => $decoder;
NewDecoder(purpose, restartLsn, startAt) ==
    [at           |-> restartLsn,  \* the record to read next
     startAt      |-> startAt,     \* what commits before this is not sent
     purpose      |-> purpose,
     state        |-> "start",
     awaited      |-> {},          \* what must end before the next state: next_phase_at
     xmin         |-> 0,
     lastSnapshot |-> 0,           \* where it last saved or restored one
     buffer       |-> {}]          \* the reorder buffer

\* @type: $decoder => Bool;
IsConsistent(d) == d.state = "consistent"

-----------------------------------------------------------------------------
(* A RUNNING-XACTS RECORD. *)

\* @type: ($decoder, Set(Int)) => Bool;
MayRestore(d, saved) == d.at \in saved /\ (CreationBuildsSnapshot => d.purpose # "create")

\* The first two ways to consistency, after which nothing more is done with the record.
\* @type: ($decoder, Set(Int)) => Bool;
Jumps(d, saved) == ~IsConsistent(d) /\ (RunningAt(d.at) = {} \/ MayRestore(d, saved))

\* C: SnapBuildFindSnapshot().
\* @type: ($decoder, Set(Int)) => $decoder;
FindSnapshot(d, saved) ==
    LET running    == RunningAt(d.at)
        consistent == [d EXCEPT !.state = "consistent", !.awaited = {}]
    IN  IF running = {} THEN consistent
        ELSE IF MayRestore(d, saved) THEN [consistent EXCEPT !.lastSnapshot = d.at]
        ELSE IF d.state = "start" THEN [d EXCEPT !.state = "building", !.awaited = running]
        ELSE IF d.awaited \cap running # {} THEN d
        ELSE IF d.state = "building" THEN [d EXCEPT !.state = "full", !.awaited = running]
        ELSE consistent

\* Decoding can start again at the last snapshot from before the oldest buffered transaction.
\* @type: ($decoder, $slot) => $slot;
WithCandidates(d, s) ==
    LET baseXmins  == {txn.baseXmin : txn \in d.buffer} \ {0}
        withXmin   == WithXmin(s, d.at, IF baseXmins = {} THEN d.xmin ELSE Least(baseXmins))
        restartLsn == Least({txn.restartLsn : txn \in d.buffer} \cup {d.lastSnapshot})
    IN  IF restartLsn = 0 THEN withXmin ELSE WithRestartLsn(withXmin, d.at, restartLsn)

\* C: SnapBuildProcessRunningXacts().
\* @type: $context => $context;
AfterRunningXacts(ctx) ==
    LET d     == ctx.decoder
        built == IF IsConsistent(d) THEN [d EXCEPT !.lastSnapshot = d.at] ELSE FindSnapshot(d, ctx.snapshots)
        after == [built EXCEPT !.xmin = OldestRunningAt(d.at)]
    IN  [decoder   |-> after,
         slot      |-> IF Jumps(d, ctx.snapshots) THEN ctx.slot ELSE WithCandidates(after, ctx.slot),
         snapshots |-> IF IsConsistent(d) THEN ctx.snapshots \cup {d.at} ELSE ctx.snapshots]

-----------------------------------------------------------------------------
(* A TRANSACTION'S RECORD. *)

\* C: SnapBuildProcessChange().
\* @type: ($decoder, Int) => Bool;
Collects(d, xid) ==
    /\ IsConsistent(d) \/ (d.state = "full" /\ xid \notin d.awaited)
    /\ d.purpose = "fast-forward" => FastForwardBaseSnapshot

\* The record's transaction in the reorder buffer, with the record's change.  C: ReorderBufferQueueChange().
\* @type: $decoder => $txn;
CurrentTxn(d) ==
    LET xid == wal[d.at].xid
        txn == IF \E t \in d.buffer : t.xid = xid THEN CHOOSE t \in d.buffer : t.xid = xid
               ELSE [xid |-> xid, restartLsn |-> d.lastSnapshot, baseXmin |-> 0, changes |-> {},
                     sentPrepare |-> FALSE]
    IN  IF wal[d.at].kind \in Changes /\ Collects(d, xid)
        THEN [txn EXCEPT !.baseXmin = IF @ = 0 THEN d.xmin ELSE @, !.changes = @ \cup {d.at}]
        ELSE txn

\* C: SnapBuildXactNeedsSkip().
\* @type: $decoder => Bool;
IsWanted(d) == d.purpose = "stream" /\ IsConsistent(d) /\ d.at >= d.startAt

\* C: LogicalDecodingProcessRecord().
\* @type: $context => $context;
AfterRecord(ctx) ==
    LET d      == ctx.decoder
        kind   == wal[d.at].kind
        others == {txn \in d.buffer : txn.xid # wal[d.at].xid}
        txn    == [CurrentTxn(d) EXCEPT !.sentPrepare = kind = "prepare" /\ ctx.slot.twoPhase /\ IsWanted(d)]
        after  == CASE kind = "running-xacts" -> AfterRunningXacts(ctx)
                    [] kind = "xid"           -> ctx
                    [] kind \in Endings       -> [ctx EXCEPT !.decoder.buffer = others]
                    [] OTHER                  -> [ctx EXCEPT !.decoder.buffer = others \cup {txn}]
    IN  [after EXCEPT !.decoder.at = @ + 1]

\* Decode up to an LSN with no output, and confirm it.  C: LogicalSlotAdvanceAndCheckSnapState().
\* @type: (Str, Int) => $context;
FastForwarded(server, lsn) ==
    LET s     == slot[server]
        start == [decoder   |-> NewDecoder("fast-forward", s.restartLsn, s.confirmedFlush),
                  slot      |-> s,
                  snapshots |-> snapshots[server]]
        \* @type: Int -> $context;
        upTo[n \in Nat] == IF n <= s.restartLsn THEN start ELSE AfterRecord(upTo[n - 1])
    IN  [upTo[lsn] EXCEPT !.slot = Confirmed(@, lsn)]

-----------------------------------------------------------------------------
(* WHAT IS SENT.  One message stands for a transaction's changes and its COMMIT or PREPARE. *)

\* @type: (Str, $txn, Int) => $message;
Message(kind, txn, lsn) ==
    [kind |-> kind, xid |-> txn.xid, end |-> lsn + 1, whole |-> txn.changes = LsnsOf(txn.xid, Changes)]

\* @type: (Bool, a) => Seq(a);
OnlyIf(condition, item) == IF condition THEN <<item>> ELSE <<>>

\* Replay gives up if, reading the catalog, it finds that the transaction has since rolled back.
\* It is then "aborted", or "aborted-in-stream" if the changes were being streamed.
\* @type: $decoder => Set(Str);
ReplayEndings(d) ==
    IF wal[d.at].kind = "prepare" /\ LsnsOf(wal[d.at].xid, {"rollback-prepared"}) # {}
    THEN {"complete", "aborted", "aborted-in-stream"}
    ELSE {"complete"}

\* C: ReorderBufferPrepare(), after ReorderBufferReplay() or ReorderBufferStreamCommit().
\* @type: ($decoder, Str) => Seq($message);
AtPrepare(d, replay) ==
    LET prepare == Message("prepare", CurrentTxn(d), d.at)
        sent    == replay # "aborted"
    IN  OnlyIf(sent, prepare)
        \o OnlyIf(replay # "complete" /\ PrepareAfterAbort /\ (PrepareUnlessSent => ~sent), prepare)

\* C: ReorderBufferFinishPrepared().
\* @type: ($decoder, $slot) => Seq($message);
AtOutcome(d, s) ==
    LET txn        == CurrentTxn(d)
        kind       == wal[d.at].kind
        prepareLsn == Least(LsnsOf(txn.xid, Prepares))
        unsent     == IF UseTwoPhaseAt THEN prepareLsn < s.twoPhaseAt ELSE ~txn.sentPrepare
    IN  OnlyIf(kind = "commit-prepared" /\ unsent /\ txn.changes # {}, Message("prepare", txn, prepareLsn))
        \o OnlyIf(SkipEmptyOutcome => txn.changes # {}, Message(kind, txn, d.at))

\* Without two_phase, COMMIT PREPARED is a plain commit.  C: xact_decode().
\* @type: ($decoder, $slot, Str) => Seq($message);
Output(d, s, replay) ==
    LET kind == wal[d.at].kind IN
    IF ~IsWanted(d) THEN <<>>
    ELSE IF s.twoPhase /\ kind = "prepare" THEN AtPrepare(d, replay)
    ELSE IF s.twoPhase /\ kind \in Outcomes THEN AtOutcome(d, s)
    ELSE IF kind \in Commits THEN OnlyIf(CurrentTxn(d).changes # {}, Message("commit", CurrentTxn(d), d.at))
    ELSE <<>>
=============================================================================
