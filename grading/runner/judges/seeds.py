"""The seeds of the draws. A hidden draw decides the score, and all that a student sees comes from others."""

import hmac

PUBLIC_SEED = 0  # of the pre-check's cases
DEFAULT_SEED = 1  # of the hidden draw, where there is no course
CODE_SEED = 0  # of the submission's own random numbers. The code can read it, so it is unrelated to any draw


def seed_for(label: str, key: bytes) -> int:
    """Return the seed of whatever `label` names. It is unpredictable without the key, and does not reveal the key."""
    return int.from_bytes(hmac.digest(key, label.encode(errors="replace"), "sha256")[:8]) >> 1


def shown_seed(hidden_seed: int, number: int) -> int:
    """Return the seed of one of the draws that reports show in place of the hidden one."""
    return seed_for(f"shown {number}", str(hidden_seed).encode())
