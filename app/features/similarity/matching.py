"""Find programs that share code, by the runs of tokens that they have in common. It knows no database."""

import zlib
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

from app.features.similarity.tokens import CodeLine, code_lines

GRAM = 16  # tokens in a fingerprint
MIN_SHARED = 70  # fingerprints, about six lines: anything shorter is written alike by chance
MIN_SHARE = 0.5
# What a quarter of the different programs have, and more than ten of them, is the usual way to write it.
USUAL_SHARE = 0.25
USUAL_COUNT = 10
# These two bound the work for each program, whatever the size of the class.
NEIGHBOURS = 4
CANDIDATES = 5

Prints = frozenset[int]


@dataclass(frozen=True)
class CodeMatch:
    own: int
    other: int | None  # None for the reference
    share: float
    own_lines: list[int]
    other_lines: list[int]


class FingerprintedCode:
    """The hash of every run of GRAM tokens in a program. No run includes a declaration, or a line of the starter."""

    def __init__(self, source: str, starter_lines: Collection[str] = ()) -> None:
        self._grams: list[tuple[int, int, int]] = []  # each hash, with its first and last line
        for is_given, lines in groupby(
            code_lines(source), lambda line: line.is_declaration or line.text in starter_lines
        ):
            if not is_given:
                self._grams += _grams_of(list(lines))

    def prints(self) -> Prints:
        return frozenset(fingerprint for fingerprint, _first, _last in self._grams)

    def lines_with(self, prints: Collection[int]) -> list[int]:
        """Return the numbers of the lines that these fingerprints cover."""
        spans = {(first, last) for fingerprint, first, last in self._grams if fingerprint in prints}
        return sorted({number for first, last in spans for number in range(first, last + 1)})


def _grams_of(lines: Sequence[CodeLine]) -> Iterator[tuple[int, int, int]]:
    tokens = [token for line in lines for token in line.tokens]
    numbers = [line.number for line in lines for _ in line.tokens]
    for start in range(len(tokens) - GRAM + 1):
        text = " ".join(tokens[start : start + GRAM])
        yield zlib.crc32(text.encode(errors="replace")), numbers[start], numbers[start + GRAM - 1]


def find_matches(sources: Mapping[int, str], reference: str, starters: Collection[str]) -> Iterator[CodeMatch]:
    """Yield the matches with the reference, and each program's closest match among the others, by `sources` key."""
    starter_lines = {line.text for starter in starters for line in code_lines(starter)}
    # These find the starter's code where its names have been changed.
    given = {fingerprint for starter in starters for fingerprint in FingerprintedCode(starter).prints()}
    programs = {name: FingerprintedCode(source, starter_lines) for name, source in sources.items()}
    solution = FingerprintedCode(reference, starter_lines)
    in_solution = solution.prints() - given

    def match(own: int, other: int | None, shared: Prints, out_of: int) -> Iterator[CodeMatch]:
        if len(shared) >= MIN_SHARED and (share := len(shared) / out_of) >= MIN_SHARE:
            theirs = solution if other is None else programs[other]
            yield CodeMatch(own, other, share, programs[own].lines_with(shared), theirs.lines_with(shared))

    twins: dict[Prints, list[int]] = defaultdict(list)
    for name, program in programs.items():
        twins[program.prints() - given].append(name)
    # Copies count as one program, so that a file that went round the class never passes for the usual way.
    for prints, names in twins.items():
        for name in names:
            yield from match(name, None, prints & in_solution, min(len(prints), len(in_solution)))
        for name in names[1:]:
            yield from match(name, names[0], prints, len(prints))
    firsts = [names[0] for names in twins.values()]
    unusual = _without_common_prints(list(twins))
    for earlier, later in sorted(_closest_pairs(unusual)):
        smaller = min(len(unusual[earlier]), len(unusual[later]))
        yield from match(firsts[later], firsts[earlier], unusual[earlier] & unusual[later], smaller)


def _without_common_prints(programs: Sequence[Prints]) -> list[Prints]:
    holders = Counter(fingerprint for prints in programs for fingerprint in prints)
    limit = max(USUAL_COUNT, USUAL_SHARE * len(programs))
    usual = {fingerprint for fingerprint, count in holders.items() if count > limit}
    return [prints - usual for prints in programs]


def _closest_pairs(programs: Sequence[Prints]) -> set[tuple[int, int]]:
    """Pair each program with its closest. Only the few that share most sampled fingerprints are compared in full."""
    holders: dict[int, list[int]] = defaultdict(list)
    places: list[list[tuple[int, int]]] = [[] for _ in programs]
    for index, prints in enumerate(programs):
        for fingerprint in sorted(prints) if len(prints) >= MIN_SHARED else ():
            places[index].append((fingerprint, len(holders[fingerprint])))
            holders[fingerprint].append(index)
    pairs = set()
    for index, prints in enumerate(programs):
        named: Counter[int] = Counter()
        for fingerprint, place in places[index]:
            named.update(holders[fingerprint][max(0, place - NEIGHBOURS) : place + NEIGHBOURS + 1])
        del named[index]
        shared = {other: len(prints & programs[other]) for other, _count in named.most_common(CANDIDATES)}
        if shared:
            closest = max(shared, key=shared.__getitem__)
            pairs.add((min(index, closest), max(index, closest)))
    return pairs
