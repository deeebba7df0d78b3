"""What the UMass parser, version 1.3.1, accepts."""

import itertools
import re
from collections.abc import Iterable

from taems.formats.ttaems.syntax import Form
from taems.model import MEASURES
from taems.qafs import QAFS

KNOWN_QAFS = frozenset(QAFS) - {"sum_and", "sync_sum"}
LATEST_TIME = 2**31 - 1
DEFAULT_OVERLOADED_AT = 100.0
NO_BOUND = 1e30  # what stands for a resource that cannot be overloaded
STORED_FORMS = frozenset(
    {
        "spec_agent",
        "spec_commitment",
        "spec_nonlocal_commitment",
        "spec_evaluation_criteria",
        "spec_schedule",
        "spec_mlc_schedule",
    }
)

_PER_MEASURE = """
    {0}_distribution {0}_power {0}_value {0}_certainty_threshold goodness_{0}_slider
    threshold_{0}_slider uncertainty_{0}_slider threshold_certainty_{0}_slider
"""
_OTHER_WORDS = """
    accrued_time agent arrival_time commitment_info consumes cost_limit deadline delay delim density
    depleted_at dont_interval_end dont_interval_start duration_independent duration_limit
    duration_monitoring_info earliest_start_time finish_time finish_time_distribution from
    from_agent from_outcome importance interrelationship label meta_goodness_slider
    meta_threshold_slider meta_uncertainty_slider meta_uncertainty_threshold_slider
    method_is_non_local minimum_quality model negotiability nonlocal outcomes overloaded_at
    per_time_unit percentage_of_cpu_used preconditions produces qaf quality_monitoring_info
    quality_threshold quantity rating resource schedule_element schedule_elements schedules
    spec_attributes spec_consumable_resource spec_consumes spec_disables
    spec_earlieststarttime_precondition spec_enables spec_facilitates spec_hinders spec_limits
    spec_method spec_non_consumable_resource spec_precedence_precondition spec_produces
    spec_schedule_setting_bundle spec_task spec_task_group spec_uses start_time
    start_time_distribution state subtasks supertasks task task_quality_infos time_distribution
    time_satisfied to to_agent type utility
"""
_RESERVED = STORED_FORMS.union(
    _OTHER_WORDS.split(), *(_PER_MEASURE.format(measure).split() for measure in MEASURES)
)
_LABEL_CHARACTERS = r"A-Za-z0-9/*\-_.#<>"
_LABEL = re.compile(rf"[A-Za-z0-9/*][{_LABEL_CHARACTERS}]*")
_NUMBER = re.compile(r"[-.0-9][-.0-9eE]*")
_PUNCTUATION = r"[!?/,.:\-_\[\]{}|\\+= ]"
_LONGEST_LABEL = 60


def is_label(word: str) -> bool:
    """Say whether a word can name a node."""
    return bool(_LABEL.fullmatch(word) and not _NUMBER.fullmatch(word)) and not _reserved(word)


def labels_for(names: Iterable[str]) -> dict[str, str]:
    """Give each name a label of its own: itself where that is allowed, or else one like it."""
    labels = {name: name for name in names}
    taken, numbers = set(labels), itertools.count(2)
    for name in labels:
        if not is_label(name):
            stem = re.sub(rf"[^{_LABEL_CHARACTERS}]+", "_", name)[:_LONGEST_LABEL].strip("_")
            label = stem = stem if is_label(stem) else f"n_{stem}".rstrip("_")
            while label in taken:
                label = f"{stem}_{next(numbers)}"
            taken.add(label)
            labels[name] = label
    return labels


def accepts_attribute(entry: Form) -> bool:
    """Say whether an entry is `(key value)`, or `(key Type text)` in the words that it allows."""
    if not (entry.is_flat and entry.items and _LABEL.fullmatch(entry.head)):
        return False
    first, *rest = entry.words
    text = re.sub(rf"\ADELIM(?! ){_PUNCTUATION}+(?=.)", "", " ".join(rest))
    if not (_is_value(first) and re.fullmatch(f"{_PUNCTUATION}*", _LABEL.sub("", text))):
        return False
    return not any(map(_reserved, _LABEL.findall(text)))


def accepts_words(form: Form) -> bool:
    """Say whether a form holds only labels and numbers. The order of its fields is not checked."""
    if form.key == "spec_attributes":
        return all(isinstance(entry, Form) and accepts_attribute(entry) for entry in form.items)
    takes_keywords = form.key in ("type", "model")
    return bool(_LABEL.fullmatch(form.head)) and all(
        accepts_words(item)
        if isinstance(item, Form)
        else _is_value(item) or (takes_keywords and _reserved(item))
        for item in form.items
    )


def _is_value(word: str) -> bool:
    return is_label(word) or bool(_NUMBER.fullmatch(word))


def _reserved(word: str) -> bool:
    return word.lower() in _RESERVED
