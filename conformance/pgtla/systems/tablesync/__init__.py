"""Table synchronisation on unmodified servers.

`hunt` draws, plays and judges episodes. `schedules` and `ddl` have the findings, and `mended`
past bugs.
"""
