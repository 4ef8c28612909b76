"""For a system with one subscription, whose tables are copied and whose transactions are rows.

The `stage` takes the steps. After each it waits for the `workers`, and the `witness` reads the
tables. `moves` are the steps that every such system draws.
"""
