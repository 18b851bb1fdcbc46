"""Faust and aiokafka, made to deliver whole batches. No other code uses their private parts.

Both are pinned exactly. tests/streams/test_adapter.py lists the parts, and fails if one moves.
"""
