"""Table synchronisation on unmodified servers.

`hunt` draws, plays and judges episodes. `schedules` has the findings, and `mended` past bugs.
"""
