"""Time steps for ParaView. Writing them needs no VTK library."""
