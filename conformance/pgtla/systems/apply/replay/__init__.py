"""Replay apply on the test build of impl/apply, by the cues of models/apply/ReplayApply.tla.

Every process is paused and the WAL writer is stopped. Four things in the model have stand-ins:

- An empty transaction, which pgoutput would leave out, is a change that the subscriber discards.
- A key that is spelt in another way is a `numeric`.
- A new replica identity is a new order of the key's columns.
- With `schemas=0`, RELATION messages pass unseen. If TRUNCATE is then no barrier, nor is `schema`,
  which would hide the hazard.
"""
