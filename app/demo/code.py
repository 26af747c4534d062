"""Put together the code that simulated students hand in, from the parts in a built-in lesson's `demo.toml`."""

import random
import tomllib
from pathlib import Path


class CodeParts:
    def __init__(self, lesson_folder: Path) -> None:
        self.recipes = tomllib.loads((lesson_folder / "demo.toml").read_text(encoding="utf-8"))

    def drafts(self, exercise_id: str, chance: random.Random) -> tuple[str, list[str]]:
        """A right submission, and every version of it that has one slip."""
        parts = [chance.choice(self.recipes["parts"][name]) for name in self.recipes["exercises"][exercise_id]]
        right = "\n\n\n".join(part["code"].strip() for part in parts) + "\n"
        return right, [right.replace(*slip) for part in parts for slip in part.get("slips", ())]
