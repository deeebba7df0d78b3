"""Textual TAEMS: the UMass format, which is read and written, and C_TAEMS and LARICS, read."""
