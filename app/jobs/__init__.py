"""Durable background work: the queue and its workers."""
