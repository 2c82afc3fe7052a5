"""Conversations, the gate and the loop, with no IO of their own."""
