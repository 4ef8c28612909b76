"""Scenarios for failover slots, on servers with no instrumentation.

`hunt` draws, plays and judges episodes, and `promotions` has the findings that are episodes. Other
schedules drive a `Rig`, whose `Ledger` writes the contract's trace.
"""
