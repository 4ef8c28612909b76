"""Scenarios for what hunts have met. Their episodes are in models/apply/episodes."""

from pgtla.hunting.single import act
from pgtla.scenarios import Run, scenario


@scenario("apply-unstreamed-abort")
def unstreamed_abort(run: Run) -> None:
    """An abort is sent for a transaction that was never streamed, and crashes the apply worker."""
    act(run, "apply", "apply-unstreamed-abort")


@scenario("apply-prepared-trigger-row")
def prepared_trigger_row(run: Run) -> None:
    """A trigger waits for a row that it wrote in a prepared transaction."""
    act(run, "apply", "apply-prepared-trigger-row")


@scenario("apply-truncate-pending-trigger")
def truncate_pending_trigger(run: Run) -> None:
    """Apply truncates a table before a deferred trigger has read its row."""
    act(run, "apply", "apply-truncate-pending-trigger")


@scenario("apply-trigger-assertion")
def trigger_assertion(run: Run) -> None:
    """A deferred trigger catches an error, and an assertion fails in a build that has them."""
    act(run, "apply", "apply-trigger-assertion")


@scenario("apply-prepared-parent")
def prepared_parent(run: Run) -> None:
    """A new child waits for a prepared transaction that has updated its parent."""
    act(run, "apply", "apply-prepared-parent")


@scenario("apply-unread-error")
def unread_error(run: Run) -> None:
    """The leader reads a worker's notices, and never the error behind them."""
    act(run, "apply", "apply-unread-error")


@scenario("apply-failed-commit")
def failed_commit(run: Run) -> None:
    """A deferred trigger fails, and the abort moves the origin past its transaction."""
    act(run, "apply", "apply-failed-commit")


@scenario("apply-failed-streamed-commit")
def failed_streamed_commit(run: Run) -> None:
    """A deferred trigger fails in a parallel worker, and the abort moves the origin."""
    act(run, "apply", "apply-failed-streamed-commit")


@scenario("apply-caught-error")
def caught_error(run: Run) -> None:
    """A trigger catches an error, after which commits no longer move the origin."""
    act(run, "apply", "apply-caught-error")


@scenario("apply-streamed-local-unique")
def streamed_local_unique(run: Run) -> None:
    """A transaction waits for an open stream, in an index that only the subscriber has."""
    act(run, "apply", "apply-streamed-local-unique")
