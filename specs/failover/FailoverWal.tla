----------------------------- MODULE FailoverWal ----------------------------
(***************************************************************************)
(* The WAL, the sessions that write it, and the standby that receives it.  *)
(*                                                                         *)
(* An LSN is the index of a record, so a record at n ends at n + 1, and 0  *)
(* is InvalidXLogRecPtr.  A promotion cuts the WAL short, and the LSNs     *)
(* past the cut are then used again.  Xids are not, so that an xid names a *)
(* transaction for good.  WAL is flushed as it is written, and replayed as *)
(* it is received.                                                         *)
(***************************************************************************)
EXTENDS FailoverDesign, Sequences, FiniteSets

\* @typeAlias: record = { kind: Str, xid: Int };
WalAliases == TRUE

CONSTANT
    \* @type: Set(Int);
    Xid

VARIABLES
    \* The WAL of the server that is primary now, or was last.
    \* @type: Seq($record);
    wal,
    \* The next xid to assign.
    \* @type: Int;
    nextXid,
    \* The end of the WAL that the standby has, and so its physical slot's position.
    \* @type: Int;
    standbyLsn,
    \* "normal"; "promoting" once the primary is lost; then "promoted", or else "unready" if a slot
    \* was not ready, so that the subscriber is owed nothing more.
    \* @type: Str;
    phase

walVars == <<wal, nextXid, standbyLsn, phase>>

Max(a, b) == IF a > b THEN a ELSE b
Min(a, b) == IF a < b THEN a ELSE b
\* @type: Set(Int) => Int;
Least(numbers) == CHOOSE a \in numbers : \A b \in numbers : a <= b

\* @type: (a => b, Seq(a)) => Seq(b);
Map(F(_), list) ==
    LET upTo[n \in 0..Len(list)] == IF n = 0 THEN <<>> ELSE Append(upTo[n - 1], F(list[n]))
    IN  upTo[Len(list)]

\* The servers keep these names after the promotion.
Server        == {"primary", "standby"}
Publisher     == IF phase = "promoted" THEN "standby" ELSE "primary"
PublisherIsUp == phase \in {"normal", "promoted"}

WalEnd        == Len(wal) + 1
EndOn(server) == IF server = Publisher THEN WalEnd ELSE standbyLsn

-----------------------------------------------------------------------------
(***************************************************************************)
(* Kinds of record.  A "commit" or a "prepare" carries one last change, so *)
(* it can be a whole transaction.  An "empty-prepare" is of one that only  *)
(* locked rows.  An "xid" is no real record, and decoding does not see it: *)
(* it marks where a transaction got its xid without writing.  At a         *)
(* "level-change", logical WAL was switched off and on again, as 19 does   *)
(* when its last slot goes and another comes.  Decoding fails there.       *)
(***************************************************************************)
Changes  == {"change", "commit", "prepare"}
Prepares == {"prepare", "empty-prepare"}
Commits  == {"commit", "commit-prepared"}
Outcomes == {"commit-prepared", "rollback-prepared"}
Endings  == Commits \cup Outcomes \cup {"abort"}
Kind     == Changes \cup Prepares \cup Endings \cup {"xid", "running-xacts", "level-change"}

\* @type: $record;
RunningXacts == [kind |-> "running-xacts", xid |-> 0]

LsnsOf(xid, kinds)     == {lsn \in DOMAIN wal : wal[lsn].xid = xid /\ wal[lsn].kind \in kinds}
XidsBefore(lsn, kinds) == {wal[i].xid : i \in {j \in DOMAIN wal : j < lsn /\ wal[j].kind \in kinds}} \ {0}

LevelChangesIn(from, to) == {lsn \in from..to - 1 : wal[lsn].kind = "level-change"}

\* What a running-xacts record at that LSN says.
RunningAt(lsn)       == XidsBefore(lsn, Kind) \ XidsBefore(lsn, Endings)
NextXidAt(lsn)       == Least({x \in 1..nextXid : \A y \in XidsBefore(lsn, Kind) : y < x})
OldestRunningAt(lsn) == Least(RunningAt(lsn) \cup {NextXidAt(lsn)})

\* The transactions that commit before that LSN and have changed something, in commit order.
\* @type: Int => Seq(Int);
CommittedBefore(lsn) ==
    LET \* @type: $record => Bool;
        IsCommit(record) == record.kind \in Commits /\ LsnsOf(record.xid, Changes) # {}
        \* @type: $record => Int;
        XidOf(record) == record.xid
    IN  Map(XidOf, SelectSeq(SubSeq(wal, 1, Min(lsn - 1, Len(wal))), IsCommit))

\* The WAL after a recovery that ends at that LSN.  What was open, and not prepared, has aborted.
\* @type: Int => Seq($record);
RecoveredTo(lsn) ==
    LET kept == SubSeq(wal, 1, lsn - 1)
        \* @type: $record => Bool;
        WasOpen(record) == record.xid \in RunningAt(lsn) \ XidsBefore(lsn, Prepares)
        \* @type: $record => $record;
        Abort(record) == [record EXCEPT !.kind = "abort"]
    IN  kept \o Map(Abort, SelectSeq(kept, WasOpen))

-----------------------------------------------------------------------------
(* The slot has just been created, at a quiet moment. *)
WalInit == wal = <<RunningXacts>> /\ nextXid = 1 /\ standbyLsn = 2 /\ phase = "normal"

IsPrepared(xid) == xid \in RunningAt(WalEnd) /\ LsnsOf(xid, Prepares) # {}
IsOpen(xid)     == xid \in RunningAt(WalEnd) /\ LsnsOf(xid, Prepares) = {}

MayWrite(kind, xid) ==
    CASE kind \in Changes                    -> xid = nextXid \/ IsOpen(xid)
      [] kind \in {"xid", "empty-prepare"}   -> xid = nextXid
      [] kind \in Outcomes                   -> IsPrepared(xid)
      [] kind = "abort"                      -> IsOpen(xid)
      [] OTHER                               -> xid = 0

(* A session writes a record, or the background writer logs the running transactions. *)
(* C: XLogInsert(), LogStandbySnapshot().                                             *)
Write(kind, xid) ==
    /\ PublisherIsUp
    /\ MayWrite(kind, xid)
    /\ wal' = Append(wal, [kind |-> kind, xid |-> xid])
    /\ nextXid' = Max(nextXid, xid + 1)
    /\ UNCHANGED <<standbyLsn, phase>>

StandbyIsFollowing == HasStandby /\ phase = "normal"

(* The standby flushes what the primary has written, and says so.  *)
(* C: XLogWalRcvFlush(), PhysicalConfirmReceivedLocation().        *)
ReceiveWal ==
    /\ StandbyIsFollowing
    /\ standbyLsn' = WalEnd
    /\ UNCHANGED <<wal, nextXid, phase>>

\* A promoted standby has no standby of its own.  C: StandbySlotsHaveCaughtup().
StandbyHas(lsn) == HasStandby /\ phase # "promoted" => lsn <= standbyLsn

MayStreamTo(lsn)     == StreamWaitsForStandby => StandbyHas(lsn)
MayCreateSlotAt(lsn) == CreationWaitsForStandby => StandbyHas(lsn)
=============================================================================
