"""Pauses run in the lecture hall: the projector, and the phones that follow it."""
