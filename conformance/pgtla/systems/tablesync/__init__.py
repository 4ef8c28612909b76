"""Table synchronisation on unmodified servers.

`hunt` draws, plays and judges episodes. `schedules`, `ddl` and `orphan` have the findings, and
`mended` past bugs.
"""
