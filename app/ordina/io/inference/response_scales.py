"""Recognition of standard response scales, such as "Strongly disagree" to "Strongly agree"."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cache, lru_cache
from itertools import product

from ordina.io.inference.cell_syntax import fold_text

type Scale = tuple[str, ...]  # Normalized responses, from low to high.

# With this many answers, a level that nobody chose was probably not offered: among the columns that fit one scale,
# and in a single column.
MIN_POOLED_ANSWER_COUNT, MIN_COLUMN_ANSWER_COUNT = 30, 100
MAX_RESPONSE_LENGTH = 60

_NUMBERING = re.compile(r"^\(?[-+]?\d+\)? ?[-–=.:)]? ?(?=[^\W\d])| ?[(\[][-+]?\d+[)\]]$")
_NEUTRAL = re.compile(r"neither( .+ n?or .+)?|undecided|might or might not")
_TRAILING_MODIFIER = re.compile(r"^(\w+) (strongly|somewhat|slightly|moderately|completely|totally)$")
_NON_ANSWER = re.compile(
    r"(i )?(do not|don'?t) know.*|dk(/.*)?|not sure.*|unsure|(can ?not|can't) (say|choose|judge)|no opinion|no answer"
    r"|(i )?(would )?(prefer|rather) not( to)? (say|answer)|refused?|declined?( to answer)?|not applicable.*"
    r"|(does not|doesn't) apply|n/?a\W.*|.*\(n/?a\)|not (asked|answered)|skipped|unknown"
)
# The negative and the positive pole, and the modifiers of the end points. The first modifier is the usual one.
_VERB_MODIFIERS = ("strongly", "completely", "totally")
_ADJECTIVE_MODIFIERS = ("very", "extremely", "completely", "highly", "strongly")
_POLES = [
    ("disagree", "agree", _VERB_MODIFIERS),
    ("disapprove", "approve", _VERB_MODIFIERS),
    ("oppose", "support", _VERB_MODIFIERS),
    ("oppose", "favor", _VERB_MODIFIERS),
    ("dissatisfied", "satisfied", _ADJECTIVE_MODIFIERS),
    ("unsatisfied", "satisfied", _ADJECTIVE_MODIFIERS),
    ("unlikely", "likely", _ADJECTIVE_MODIFIERS),
    ("unfavorable", "favorable", _ADJECTIVE_MODIFIERS),
    ("unimportant", "important", _ADJECTIVE_MODIFIERS),
]
_INNER_MODIFIERS = [
    *((modifier,) for modifier in ("", "somewhat", "slightly", "moderately", "fairly", "mostly", "quite", "tend to")),
    *product(("somewhat", "slightly"), ("", "moderately", "mostly", "very")),
    ("", "very"),
]
# Commas separate levels, and bars separate alternative wordings. Earlier scales are preferred.
_LISTED_SCALES = [
    "never, rarely|seldom, sometimes|occasionally, often|frequently|usually|very often|most of the time, always",
    "never, rarely|seldom|almost never, sometimes|occasionally, often|fairly often, very often|almost always",
    "never, sometimes, about half the time, most of the time, always",
    "never, rarely|seldom, sometimes|occasionally, often|frequently, very often|usually, always",
    "never, rarely, occasionally, sometimes, often|frequently, usually, always",
    "never, rarely|seldom, sometimes|occasionally, often|frequently",
    "never, sometimes|occasionally, often|usually, always",
    "never, sometimes, often|always",
    "never, yearly|rarely|less than monthly, monthly, weekly, daily",
    "never, monthly, weekly, daily",
    "poor, fair|average, good, very good, excellent",
    "very poor|terrible, poor, fair|average|acceptable|neutral, good, very good|excellent",
    "very bad|terrible, bad, fair|average|neutral, good, very good|excellent",
    "very poor, poor, fair|average, good, very good, excellent",
    "poor, below average, average, above average|good, excellent",
    "poor, fair|average, good, excellent|very good",
    "very poor, poor, good, very good",
    "poor|bad, fair|average, good",
    "low, medium|moderate, high",
    "very low, low, medium|moderate|average|neutral, high, very high",
    "none, low, medium|moderate, high",
    "low, medium|moderate, high, very high",
    "definitely not, probably not, neutral|possibly, probably|probably yes, definitely|definitely yes",
    *(
        scale.replace("_", adjective)
        for adjective in ("satisfied", "likely", "important")
        for scale in (
            "not at all _|not _ at all|not _, slightly _, moderately _|somewhat _, very _, extremely _",
            "not at all _|not _ at all, not very _|not so _, somewhat _, very _, extremely _",
            "not at all _|not _ at all, not very _|not too _, somewhat _|fairly _, very _",
            "not _|not at all _, slightly _, moderately _|somewhat _|fairly _, _, very _",
        )
    ),
]


@lru_cache(4096)
def normalize_response(text: str) -> str:
    """The key under which wordings of one response are equal, as "5 - Agree strongly" and "Strongly agree" are."""
    key = _NUMBERING.sub("", fold_text(text[:MAX_RESPONSE_LENGTH])).replace("favour", "favor")
    key = key.replace("favorably", "favorable")
    return "neutral" if _NEUTRAL.fullmatch(key) else _TRAILING_MODIFIER.sub(r"\2 \1", key.replace("’", "'"))


def is_non_answer(text: str) -> bool:
    """Whether `text` is a response that has no position on a scale, such as "Don't know"."""
    return bool(_NON_ANSWER.fullmatch(normalize_response(text)))


@lru_cache(4096)
def is_response(text: str) -> bool:
    return normalize_response(text) in _index_scales()


def find_scales(counts: Mapping[str, int]) -> set[int]:
    """The indices of the scales that contain every response in `counts`, apart from non-answers."""
    indices = None
    for text in counts:
        if (scale_indices := _index_scales().get(normalize_response(text))) is not None:
            indices = scale_indices if indices is None else indices & scale_indices
        elif not is_non_answer(text):
            return set()
    return indices or set()


def choose_scales(counts_by_column: Mapping[int, Mapping[str, int]]) -> dict[int, Scale]:
    """Choose the scale of each column whose texts fit one. `counts_by_column` has each text's number of cells.

    A column rarely has all the levels of its scale, so the columns that fit a scale are evidence for each other.
    """
    candidates = {column: indices for column, counts in counts_by_column.items() if (indices := find_scales(counts))}
    responses = {
        column: frozenset(map(normalize_response, filter(is_response, counts_by_column[column])))
        for column in candidates
    }
    answer_counts = {column: sum(counts_by_column[column].values()) for column in candidates}
    columns_by_scale = defaultdict(list)
    for column, indices in candidates.items():
        for index in indices:
            columns_by_scale[index].append(column)
    scales, evidence = _list_scales(), {}
    for index, columns in columns_by_scale.items():
        level_count = len(frozenset().union(*map(responses.__getitem__, columns)))
        is_large = sum(map(answer_counts.__getitem__, columns)) >= MIN_POOLED_ANSWER_COUNT
        if level_count > 1:
            evidence[index] = (is_large and level_count == len(scales[index]), len(columns), -index)
    chosen = {}
    for column, indices in candidates.items():
        proven_length = len(responses[column]) if answer_counts[column] >= MIN_COLUMN_ANSWER_COUNT else 0
        ranking = [(len(scales[index]) == proven_length, *evidence[index]) for index in indices & evidence.keys()]
        if ranking:
            chosen[column] = scales[-max(ranking)[-1]]
    return chosen


def _generate_bipolar_scales() -> Iterator[Scale]:
    """Symmetric scales: those with a midpoint first, and among them those of five points."""
    for midpoint, (negative, positive, outer_modifiers) in product((["neutral"], []), _POLES):
        modifier_lists = [(*inner, outer) for inner in _INNER_MODIFIERS for outer in outer_modifiers]
        for modifiers in [*modifier_lists, ("",)]:
            if len(set(modifiers)) == len(modifiers):
                lower = [f"{modifier} {negative}".strip() for modifier in reversed(modifiers)]
                yield (*lower, *midpoint, *(f"{modifier} {positive}".strip() for modifier in modifiers))


@cache
def _list_scales() -> list[Scale]:
    listed = (product(*(level.split("|") for level in scale.split(", "))) for scale in _LISTED_SCALES)
    return [*_generate_bipolar_scales(), *(scale for wordings in listed for scale in wordings)]


@cache
def _index_scales() -> dict[str, set[int]]:
    """The indices of the scales that contain each response."""
    indices = defaultdict(set)
    for index, scale in enumerate(_list_scales()):
        for response in scale:
            indices[response].add(index)
    return dict(indices)
