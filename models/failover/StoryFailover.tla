---------------------------- MODULE StoryFailover ---------------------------
(***************************************************************************)
(* A behaviour of MCFailover, in words and as a picture.  Nothing here is  *)
(* model-checked: pgtla evaluates it over the states of a counterexample.  *)
(* The steps of a first copy are told in TableSync's own words.            *)
(***************************************************************************)
EXTENDS MCFailover, TLC

Words == INSTANCE TableSyncWords WITH wal <- WalSinceCreation

When(condition, text)  == IF condition THEN text ELSE ""
Did(who, action, says) == [who |-> who, action |-> action, says |-> says]

T(xid)    == Words!TxnName(xid)
Txns(set) == Words!All(set, T)
N(lsn)    == ToString(IF FirstCopy THEN lsn - LsnOf(0) ELSE lsn)
At(lsn)   == "LSN " \o N(lsn)

RecordText(record) ==
    CASE record.xid = 0                -> record.kind
      [] record.kind = "empty-prepare" -> T(record.xid) \o "'s prepare"
      [] OTHER                         -> T(record.xid) \o "'s " \o record.kind

MessageText(m) ==
    (CASE m.kind = "commit"          -> ""
       [] m.kind = "prepare"         -> "PREPARE of "
       [] m.kind = "commit-prepared" -> "COMMIT PREPARED of "
       [] OTHER                      -> "ROLLBACK PREPARED of ")
    \o T(m.xid) \o When(~m.whole, " without its first change")

SlotText(s) ==
    IF ~Exists(s) THEN "none"
    ELSE IF s.invalidated THEN "invalidated"
    ELSE When(s.persistency # "persistent", s.persistency \o ", ")
         \o "restart " \o N(s.restartLsn) \o ", confirmed " \o N(s.confirmedFlush)
         \o When(s.catalogXmin > 1, ", xmin " \o T(s.catalogXmin))
         \o When(s.twoPhase, ", two_phase at " \o N(s.twoPhaseAt))

-----------------------------------------------------------------------------
Setting ==
    <<IF FirstCopy THEN "A new subscription with failover has one table to copy. LSNs count the commits."
      ELSE "One slot, which has confirmed LSN 2. An LSN is the number of a WAL record."
           \o When(~ClientHasOrigin, " The client stores no position.")
           \o When(MaxSlotWalKeep > 0, " A slot may keep " \o ToString(MaxSlotWalKeep) \o " records.")>>
    \o OnlyIf(HasStandby, "The standby syncs slots, and is " \o When(~StreamWaitsForStandby, "not ")
                          \o "in synchronized_standby_slots.")

Facts ==
    IF FirstCopy THEN Words!SyncFacts
    ELSE << <<"subscriber has", Words!Txns(applied) \o When(prepared # {}, "; prepared " \o Txns(prepared))>> >>
         \o OnlyIf(HasStandby, <<"standby's slot", SlotText(Copy)>>)

-----------------------------------------------------------------------------
Wrote(record) ==
    LET Says(says) == Did(Publisher, "Write", says \o " at " \o At(WalEnd))
        name       == T(record.xid)
    IN  CASE FirstCopy -> Did(Publisher, "Write", "commits " \o name \o ", which ends at " \o At(WalEnd + 1))
          [] record.kind = "running-xacts"     -> Says("logs that " \o Txns(RunningAt(WalEnd)) \o " is running,")
          [] record.kind = "level-change" ->
               Did(Publisher, "ChangeWalLevel", "switches logical WAL off, and on again for a new slot, at " \o At(WalEnd))
          [] record.kind = "abort"             -> Says("rolls back " \o name)
          [] record.kind = "xid"               -> Says("gives " \o name \o " its xid")
          [] record.kind = "change"            -> Says("writes a change of " \o name)
          [] record.kind = "commit"            -> Says("commits " \o name)
          [] record.kind = "prepare"           -> Says("prepares " \o name)
          [] record.kind = "empty-prepare"     -> Says("prepares " \o name \o ", which has only locked rows,")
          [] record.kind = "commit-prepared"   -> Says("commits the prepared " \o name)
          [] record.kind = "rollback-prepared" -> Says("rolls back the prepared " \o name)

Moves ==
    LET old == MySlot
        new == slot'[Publisher]
    IN  When(new.restartLsn # old.restartLsn, "; restart_lsn becomes " \o N(new.restartLsn))
        \o When(new.catalogXmin # old.catalogXmin, "; catalog_xmin becomes " \o T(new.catalogXmin))
        \o When(new.nextRestartLsn \notin {old.nextRestartLsn, NoCandidate},
                "; " \o N(new.nextRestartLsn.value) \o " is now the candidate for restart_lsn")

Read ==
    LET record == wal[decoder.at]
        sent   == SubSeq(stream', Len(stream) + 1, Len(stream'))
        text   == RecordText(record) \o " at " \o At(decoder.at)
    IN  CASE sent # <<>> -> "reads " \o text \o ", and sends " \o Words!Joined(Words!Each(sent, MessageText), " and ")
          [] record.kind \in Commits /\ ~IsConsistent(decoder) -> "passes over " \o text \o ", having no consistent snapshot"
          [] record.kind \in Prepares -> "reads " \o text \o ", and sends nothing"
          [] record.kind # "running-xacts" -> ""
          [] IsConsistent(decoder) -> When(Moves # "", "reads " \o text \o Moves)
          [] ~IsConsistent(decoder') -> "reads " \o text \o ", and must outlast " \o Txns(decoder'.awaited)
          [] OTHER -> When(decoder'.lastSnapshot # 0, "restores the snapshot at " \o At(decoder.at))

SubscriptionDid ==
    CASE OfSender(Apply)      -> Did("apply", "Apply", "applies " \o MessageText(Head(stream)))
      [] OfSender(ReadRecord) -> Did("walsender", "ReadRecord", Read)
      [] OfSlots(SaveSlot)    -> Did("walsender", "SaveSlot", When("save" \in Interleaved, "saves the slot"))
      [] OfSender(Confirm)    -> Did("apply", "Confirm", "confirms " \o At(Max(origin, decoder.at)) \o Moves)
      [] OfSender(TestSlot)   -> Did("walsender", "TestSlot", "finds the slot valid, and has yet to acquire it")
      [] OfSender(StartReplication) ->
           Did("walsender", "StartReplication",
               "starts" \o When(phase = "promoted", " on the promoted standby") \o ", to read from "
               \o At(decoder'.at) \o " and send from " \o At(decoder'.startAt)
               \o When(slot' # slot, "; that becomes the slot's two_phase_at"))
      [] OfSender(ExitWalsender) -> Did("walsender", "ExitWalsender", "exits")
      [] OfSender(BeginSlot) -> Did("walsender", "BeginSlot", "creates a slot of the same name, and picks " \o At(WalEnd))
      [] OfSender(CreateSubscription) ->
           Did("apply", "CreateSubscription", "is created again, with a copy of the table as of " \o At(decoder.at))
      [] OTHER -> Did("walsender", "ReserveWal", "stores " \o At(decoder.at) \o " as restart_lsn, and logs running-xacts")

CheckpointerOf(server) == IF server = "primary" THEN "checkpointer" ELSE "standby's checkpointer"

CheckpointerDid(server) ==
    LET Says(action, says) == Did(CheckpointerOf(server), action, says)
        next == checkpointer'[server]
    IN  CASE CheckpointAt(server, "idle")    -> Says("BeginCheckpoint", "begins, with its redo pointer at " \o At(next.redo))
          [] CheckpointAt(server, "save")    -> Says("CheckpointSlots", When(onDisk' # onDisk, "saves the slot"))
          [] CheckpointAt(server, "horizon") -> Says("ChooseHorizon", "chooses to keep the WAL from " \o At(next.horizon))
          [] next.step = "idle"              -> Says("RemoveWal", "removes the WAL before " \o At(oldestWal'[server]))
          [] slot' # slot                    -> Says("Invalidate", "invalidates the slot")
          [] OTHER                           -> Says("TerminateOwner", "finds the slot too old, and signals its walsender")

Updates ==
    LET new == slot'["standby"] IN
    (IF ~RemoteIsAhead THEN "has nothing to advance"
     ELSE IF MayCopyPositions THEN "copies the primary's positions"
     ELSE "decodes up to " \o At(remote.confirmedFlush))
    \o (IF new.persistency = "temporary" THEN ", and finds no consistent snapshot"
        ELSE When(Copy.persistency = "temporary", ", and persists its slot"))

SyncerDid ==
    LET Says(action, says) == Did("slot sync worker", action, says) IN
    CASE StartSyncer      -> Says("StartSyncer", When(~HandlerBeforePid, "starts, and publishes its pid"))
      [] InstallHandler   -> Says("InstallHandler", "installs its signal handler")
      [] AskPrimary       -> Says("AskPrimary", "asks the primary for its slots, and waits")
      [] FetchSlot        -> Says("FetchSlot", "fetches the primary's slot: " \o SlotText(remote'))
      [] StopSyncer       -> Says("StopSyncer", "exits")
      [] Task = "drop"    -> Says("DropCopy", "drops its slot")
      [] Task = "skip"    -> Says("SkipSlot", "skips the slot")
      [] Task = "fail"    -> Says("FailRound", IF RemoteHasRetreated THEN "fails: its own slot has confirmed more than that"
                                               ELSE "fails: it cannot decode across the change of level")
      [] Task = "create"  -> Says("CreateCopy", "creates a temporary slot")
      [] Task = "update"  -> Says("UpdateCopy", Updates)
      [] Task = "keep"    -> Says("KeepPositions", "keeps its own positions, which are later"
                                                   \o When(slot' # slot, ", and copies two_phase_at"))
      [] OTHER            -> Says("CopyInvalidation", "invalidates its slot too")

FaultDid ==
    CASE "resubscribe" \in Events /\ OfSender(DropSubscription) -> Did("apply", "DropSubscription", "is dropped, with its slot")
      [] twoPhaseState' # twoPhaseState -> Did("apply", "DisableTwoPhase", "has two_phase switched off, and so has its slot")
      [] "crash" \in Events /\ ~("restart" \in Events /\ OfRestart(Restart)) /\ OfRestart(Crash) ->
           Did(Publisher, "Crash", "crashes, and comes back with the slot that is on disk: " \o SlotText(slot'[Publisher]))
      [] "restart" \in Events /\ OfRestart(Restart) ->
           Did(Publisher, "Restart", "restarts cleanly, with the slot that is on disk: " \o SlotText(slot'[Publisher]))
      [] stream # <<>> -> Did("apply", "Cut", "loses its connection before " \o MessageText(Head(stream)))
      [] OTHER         -> Did("apply", "Disconnect", "disconnects")

WorkersDid ==
    LET told == Words!SyncStory IN
    [told EXCEPT !.action = IF @ = "FinishCopy" THEN "CopyTable" ELSE "WorkersStep"]

Step ==
    CASE faults' > faults -> FaultDid
      [] phase' = "promoting" /\ phase = "normal" ->
           Did("primary", "LosePrimary", "is lost, and the standby is told to take over")
      [] phase' # phase ->
           IF phase' = "unready" THEN Did("standby", "GiveUp", "is promoted, with a slot that is not ready")
           ELSE Did("standby", "Promote", "passes the test of readiness, and is promoted; its WAL ends at " \o At(standbyLsn))
      [] standbyLsn' # standbyLsn ->
           Did("standby", "ReceiveWal", "receives the WAL up to " \o At(WalEnd) \o When(slot' # slot, ", which invalidates its slot"))
      [] wal' # wal /\ walsender' = walsender -> Wrote(wal'[WalEnd])
      [] vacuumedBelow' # vacuumedBelow ->
           Did(Publisher, "Vacuum", "vacuums the catalog rows that transactions before " \o T(vacuumedBelow') \o " deleted")
      [] \E server \in Server : OfSlots(BeginCheckpoint(server)) \/ CheckpointStep(server) ->
           CheckpointerDid(CHOOSE server \in Server : OfSlots(BeginCheckpoint(server)) \/ CheckpointStep(server))
      [] FirstCopy -> WorkersDid
      [] SyncerStep -> SyncerDid
      [] OfSender(EnableTwoPhase) -> Did("apply", "EnableTwoPhase", "is told to use two_phase")
      [] SubscriptionStep -> SubscriptionDid
      [] HoldsSlot -> Did(Publisher, "OtherSlotSavesSnapshot", "has another slot save a snapshot at " \o At(decoder.at))
      [] OTHER -> Did(Publisher, "AdvanceSlot", "advances the slot to " \o At(slot'[Publisher].confirmedFlush) \o Moves)

-----------------------------------------------------------------------------
Outcome(property) ==
    CASE property = "NoPhantomRows" ->
           "The subscriber has " \o Txns(Phantoms) \o ", which the new primary never had. Nothing reports it."
      [] property = "NoLostTransaction" ->
           IF Torn # {} THEN Txns(Torn) \o " has been sent without its first change. Nothing reports it."
           ELSE "The subscriber never gets " \o Txns(PassedOver) \o ". Nothing reports it."
      [] property = "NoDuplicateApply" ->
           IF PreparesAgain THEN "The subscriber has already prepared " \o T(Head(stream).xid) \o ", and is sent its PREPARE again."
           ELSE IF prepared # {} THEN "The subscriber has applied " \o Txns(prepared) \o " beside its own PREPARE, which nothing will end."
           ELSE "The subscriber has been given " \o Words!Txns(Rows) \o "."
      [] property = "PrepareBeforeOutcome" ->
           "The subscriber is sent " \o MessageText(Head(stream)) \o ", and never had its PREPARE."
      [] property = "ReadySlotWorks" ->
           LET server == CHOOSE server \in Unusable : TRUE IN
           IF slot[server].invalidated THEN "The walsender is using a slot that has been invalidated."
           ELSE IF slot[server].restartLsn < oldestWal[server]
           THEN "The slot looks valid, and the WAL at its restart_lsn is gone."
           ELSE IF LevelChangesIn(slot[server].restartLsn, EndOn(server)) # {}
           THEN "The slot looks ready, and decoding from it must fail where logical WAL was switched off."
           ELSE "A change that has yet to be sent needs catalog rows that are gone."
      [] property = "NoNeedlessInvalidation" -> "The slot is lost, although it was within what it may keep."
      [] property = "SyncNeverFails" ->
           "Each round fails here, and syncs no later slot"
           \o When(LevelChangesIn(1, WalEnd) = {}, ", until this slot's client confirms again") \o "."
      [] property = "Progress" ->
           IF phase = "promoting" THEN "The promotion waits for ever for the slot sync worker."
           ELSE IF stream # <<>> THEN "Apply fails at " \o MessageText(Head(stream)) \o ", every time."
           ELSE "The subscriber never catches up."
      [] OTHER -> property \o " is false here."

-----------------------------------------------------------------------------
(***************************************************************************)
(* THE PICTURE: its lanes, its arrows, and the state that is shown beside  *)
(* it.                                                                     *)
(***************************************************************************)
Lane(name, up, busy) == <<name, IF ~up THEN "down" ELSE IF busy THEN "busy" ELSE "idle">>

CheckpointerLane(server) == Lane(CheckpointerOf(server), IsRunning(server), ~CheckpointAt(server, "idle"))

Lanes ==
    OnlyIf("restartpoint" \in Events \/ {"checkpoint", "promotion"} \subseteq Events, CheckpointerLane("standby"))
    \o OnlyIf(HasStandby /\ ~FirstCopy, Lane("slot sync worker", ~SyncerHasStopped, ~SyncerIs("napping")))
    \o OnlyIf(HasStandby, Lane("standby", TRUE, PromotionHasBegun))
    \o OnlyIf("checkpoint" \in Events, CheckpointerLane("primary"))
    \o <<Lane("primary", phase = "normal", FALSE)>>
    \o (IF FirstCopy THEN Words!SyncLanes
        ELSE <<Lane("walsender", walsender # "off", ~IsStreaming), Lane("apply", TRUE, FALSE)>>)

IsFault(step) == step.action \in {"Crash", "Restart", "Cut", "Disconnect", "LosePrimary"}

DefinitionOf(action) ==
    CASE action = "Cut"    -> "Disconnect"
      [] action = "GiveUp" -> "Promote"
      [] OTHER             -> action

InTransit       == Words!Each(stream, LAMBDA m : [from |-> "walsender", to |-> "apply", says |-> MessageText(m)])
IsLost(message) == stream' = <<>> /\ walsender' = "off"

Blocked ==
    (IF PromotionHasBegun /\ ~SyncerHasStopped THEN {<<"standby", "slot sync worker", "its exit">>} ELSE {})
    \cup (IF IsStreaming /\ RecordIsThere /\ ~StandbyHasRecord THEN {<<"walsender", "standby", "its confirmation">>} ELSE {})
    \cup (IF FirstCopy THEN Words!SyncBlocked ELSE {})

Panels ==
    LET WalOf(server) ==
            LET from == IF FirstCopy THEN 2 ELSE oldestWal[server] IN
            [i \in 1..EndOn(server) - from |-> When(~FirstCopy, N(from + i - 1) \o " ") \o RecordText(wal[from + i - 1])]
        Of(title, server) ==
            <<title, << <<"WAL", IF server = "primary" /\ phase = "promoted" THEN <<>> ELSE WalOf(server)>> >>
                     \o (IF FirstCopy THEN <<>>
                         ELSE << <<"slot", <<SlotText(slot[server])>>>>, <<"slot on disk", <<SlotText(onDisk[server])>>>> >>)>>
    IN  <<Of("Primary", "primary")>> \o OnlyIf(HasStandby, Of("Standby", "standby"))
        \o (IF FirstCopy THEN Words!SyncPanels
            ELSE << <<"Subscriber", << <<"origin", OnlyIf(origin > 0, At(origin))>>,
                                       <<"applied", Words!Each(applied, T)>>,
                                       <<"prepared", Words!Each(Words!Sorted(prepared), T)>> >> >> >>)
=============================================================================
