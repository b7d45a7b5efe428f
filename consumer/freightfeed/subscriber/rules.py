"""Deciding which of a group of related records are payable. docs/subscribing.md states the rules.

The records are first sorted into the order in which their files arrived, so the result does not
depend on the order in which they are given. Every original and every correction starts out as
payable, and `_Group.decide` then lists the steps that change this. If the records do not say what
is owed, the documents concerned are marked for review. Nothing is guessed.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from enum import StrEnum
from itertools import dropwhile
from math import inf
from typing import NamedTuple

from freightfeed.subscriber.bills import Bill, Bills, may_share_key
from freightfeed.subscriber.facts import CORRECTIONS, UNKNOWN, WITHDRAWN, Facts

_PURPOSE_IS_UNKNOWN = "its purpose is unknown"


class Status(StrEnum):
    """What has become of a record."""

    PAYABLE = "payable"
    NEEDS_REVIEW = "needs_review"
    REPLACED = "replaced"
    CANCELLED = "cancelled"
    SUPERSEDED = "superseded"
    """The record has flags, and the same document has also arrived without flags."""
    REPEAT = "repeat"
    WITHDRAWN = "withdrawn"
    NOT_PAYABLE = "not_payable"
    """The record asks for no payment. Examples are a copy, a reminder and a cancellation."""


class Ruling(NamedTuple):
    record: Facts
    status: Status
    reason: str | None = None
    """Why the record needs review."""


def apply_rules(records: list[Facts], is_withdrawn: Callable[[str], bool]) -> list[Ruling]:
    """One ruling for each record, in their order of arrival.

    `is_withdrawn` takes the id of any record, including those outside this group.
    """
    if len(records) == 1 and (only := records[0]).purpose == "original":  # The usual case.
        return [_ruling(only, Status.PAYABLE, None)]
    return _Group(_with_repeated_cancellations(_in_order_of_arrival(records))).decide(is_withdrawn)


def _ruling(record: Facts, status: Status, reason: str | None) -> Ruling:
    if status is Status.PAYABLE:
        reason = reason or record.doubt
    return Ruling(record, Status.NEEDS_REVIEW if reason else status, reason)


def _in_order_of_arrival(records: list[Facts]) -> list[Facts]:
    """Sort by sequence. Records of earlier releases have none, and are fitted in by their times."""
    times, latest = {}, 0
    for record in sorted(records, key=lambda each: (each.sequence is None, each.sequence or 0)):
        time = record.first_read_at or record.arrived_at or 0
        # A sender's clock can go backwards, and must not override the order of the sequences.
        latest = max(latest, time)
        times[record.record_id] = time if record.sequence is None else latest
    return sorted(
        records, key=lambda r: (times[r.record_id], r.sequence or 0, r.record_index, r.record_id)
    )


def _with_repeated_cancellations(records: list[Facts]) -> list[Facts]:
    """Mark repeats of cancellations without a total, which the service cannot fingerprint.

    Applied a second time, such a cancellation would void a replacement that arrived in between.
    """
    first_ids: dict[object, str] = {}
    marked = []
    for record in records:
        first_id = record.record_id
        if record.purpose == "cancellation" and record.total is None:
            key = record.name, record.seller, record.own_key, record.bill_date
            first_id = first_ids.setdefault((*key, repr(record.references)), first_id)
        marked.append(
            record if first_id == record.record_id else record._replace(repeat_of=first_id)
        )
    return marked


class _Group:
    """Related records in their order of arrival, and what has been decided about them so far."""

    def __init__(self, records: list[Facts]) -> None:
        self._records = records
        self._bills = Bills()
        self._status = {record.record_id: _initial_status(record) for record in records}
        self._review_reasons: dict[str, str] = {}

    def decide(self, is_withdrawn: Callable[[str], bool]) -> list[Ruling]:
        self._supersede_flagged_copies()
        standing = self._standing(self._records)
        self._start_bills(record for record in standing if record.purpose == "original")
        corrections = [record for record in standing if record.purpose in CORRECTIONS]
        self._attach_all(corrections)
        for correction in corrections:
            self._apply(correction)
        self._review_resent_corrections(corrections)
        self._review_repeats_of_void_records(is_withdrawn)
        return [
            _ruling(r, self._status[r.record_id], self._review_reasons.get(r.record_id))
            for r in self._records
        ]

    def _standing(self, records: Iterable[Facts]) -> list[Facts]:
        """The records that nothing has voided so far. Some of them may need review."""
        return [record for record in records if self._status[record.record_id] is Status.PAYABLE]

    def _review(self, records: Iterable[Facts], reason: str) -> None:
        """A record keeps the first reason that it is given."""
        for record in records:
            self._review_reasons.setdefault(record.record_id, reason)

    def _supersede_flagged_copies(self) -> None:
        """If a document arrived both with flags and without, only the one without flags counts."""
        alike = defaultdict(list)
        for r in self._standing(self._records):
            alike[r.name, r.purpose, r.is_credit, r.bill_date, r.total].append(r)
        for copies in alike.values():
            unflagged = [record for record in copies if not record.is_flagged]
            for record in copies:
                if record.is_flagged and any(may_share_key(record, each) for each in unflagged):
                    self._status[record.record_id] = Status.SUPERSEDED

    def _start_bills(self, originals: Iterable[Facts]) -> None:
        for original in originals:
            if others := [bill.first for bill in self._bills.clashing_with(original)]:
                reason = "another original has the same key and year, or the same key and total"
                self._review([*others, original], reason)
            self._bills.add_original(original)

    def _attach_all(self, corrections: list[Facts]) -> None:
        """A correction can refer to another correction, so repeat until a round attaches none."""
        waiting = corrections
        while len(left := [each for each in waiting if not self._attach(each)]) < len(waiting):
            waiting = left
        for correction in waiting:
            if correction.purpose == UNKNOWN:
                self._review([correction], _PURPOSE_IS_UNKNOWN)
            else:
                self._review([correction], "its bill has not been seen")

    def _attach(self, correction: Facts) -> bool:
        """Note which bills the correction is for. Returns False if one of them is not known yet."""
        candidates = self._bills.candidates_for(correction)
        if not all(candidates):
            return False
        bills = list(dict.fromkeys(bill for choice in candidates for bill in choice))
        if any(len(choice) > 1 for choice in candidates):
            concerned = [correction, *(document for bill in bills for document in bill.named_by)]
            self._review(concerned, "a correction may be for any of several bills")
            for bill in bills:
                bill.corrections.append(correction)
        elif correction.purpose == "supplement" and self._has_own_number(correction, bills):
            # With a number of its own it is a separate bill, which later corrections can refer to.
            self._bills.add_names(Bill(correction), correction)
        elif correction.purpose == "replacement":
            for bill in bills:
                self._bills.add_names(bill, correction)
        else:
            self._bills.by_record_id[correction.record_id] = bills
        return True

    def _has_own_number(self, supplement: Facts, corrected: list[Bill]) -> bool:
        return set(corrected).isdisjoint(self._bills.with_key_of(supplement))

    def _apply(self, correction: Facts) -> None:
        attached = self._bills.by_record_id.get(correction.record_id, ())
        bills = [bill for bill in attached if bill.first != correction]
        for bill in bills:
            standing = self._standing(bill.documents)
            is_supplement = correction.purpose == "supplement"
            if doubt := self._doubt_about(bill, standing, correction):
                # A supplement voids nothing, so a doubt about it leaves the other documents alone.
                self._review([correction] if is_supplement else [correction, *standing], doubt)
            elif correction.purpose == UNKNOWN:
                self._review([correction], _PURPOSE_IS_UNKNOWN)
                self._review(standing, "a record of unknown purpose may correct it")
            elif not is_supplement:
                self._void(standing, correction, bills)
            elif not standing:
                self._review([correction], "it adds to a bill that was cancelled")
            bill.corrections.append(correction)
        if correction.purpose == "cancellation":
            self._status[correction.record_id] = Status.NOT_PAYABLE

    def _doubt_about(self, bill: Bill, standing: list[Facts], correction: Facts) -> str | None:
        """Why the correction cannot be applied to the bill, if there is a reason."""
        for document in standing:
            if reason := self._review_reasons.get(document.record_id):
                return reason
        if any(_order_is_unclear(correction, each) for each in bill.corrections):
            return "the order of the bill's corrections is unknown"
        return None

    def _void(self, documents: list[Facts], correction: Facts, corrected: list[Bill]) -> None:
        status = Status.REPLACED if correction.purpose == "replacement" else Status.CANCELLED
        for document in documents:
            # One replacement can stand for several bills. It is void only if all are corrected.
            if set(self._bills.by_record_id[document.record_id]) <= set(corrected):
                self._status[document.record_id] = status
            else:
                reason = "a replacement covers several bills, and only one of them is corrected"
                self._review([document, correction], reason)

    def _review_resent_corrections(self, corrections: list[Facts]) -> None:
        """A supplement or a replacement is not marked as a repeat if any detail of it has changed.

        Void documents are compared too, since a replacement may already include the supplement.
        """
        for record in self._standing(corrections):
            bills = self._bills.by_record_id.get(record.record_id, [])
            if record.purpose == "supplement":
                bills = bills + self._bills.clashing_with(record)
                if any(_may_be_resent(record, each, b) for b in bills for each in b.documents):
                    self._review([record], "it may be one supplement that was sent twice")
            elif record.purpose == "replacement" and any(_undoes(record, b) for b in bills):
                self._review([record], "it may repeat a replacement that was since corrected")

    def _review_repeats_of_void_records(self, is_withdrawn: Callable[[str], bool]) -> None:
        """Review a bill whose latest record repeats a void one: the carrier may want that paid."""
        place = {record.record_id: number for number, record in enumerate(self._records)}
        for bill, repeat in self._latest_repeats():
            documents = bill.documents if bill else []
            if any(place[each.record_id] > place[repeat.record_id] for each in documents):
                continue
            repeated, standing = repeat.repeat_of or "", self._standing(documents)
            status = Status.WITHDRAWN if is_withdrawn(repeated) else self._status.get(repeated)
            if status is Status.NOT_PAYABLE and standing and repeated in self._bills.by_record_id:
                status = Status.REPLACED  # It is a cancellation, and its bill was issued again.
            if status in (Status.REPLACED, Status.CANCELLED, Status.WITHDRAWN):
                reason = f"the carrier has resent a document that was since {status}"
                self._review(standing or [repeat], reason)

    def _latest_repeats(self) -> list[tuple[Bill | None, Facts]]:
        """The latest repeat for each bill, and for each repeated record that has no bill."""
        latest: dict[Bill | str, Facts] = {}
        for record in self._records:
            if repeated := record.repeat_of:
                bills = self._bills.by_record_id.get(repeated) or self._bills.with_key_of(record)
                for key in bills or (repeated,):
                    latest[key] = record
        return [(key if isinstance(key, Bill) else None, repeat) for key, repeat in latest.items()]


def _initial_status(record: Facts) -> Status:
    if record.purpose == WITHDRAWN:
        return Status.WITHDRAWN
    if record.repeat_of:
        return Status.REPEAT
    return Status.PAYABLE if record.purpose in ("original", *CORRECTIONS) else Status.NOT_PAYABLE


def _may_be_resent(supplement: Facts, other: Facts, bill: Bill) -> bool:
    """Whether the supplement may be the same document as `other`, which belongs to `bill`."""
    if other is supplement or other.purpose not in ("original", "supplement"):
        return False
    # Many supplements can share an invoice's number, but a supplement's own number names only one.
    if bill.first.purpose == "supplement":
        return True
    own, others = set(supplement.charge_codes), other.charge_codes
    bills_other_services = own and others and own.isdisjoint(others)
    amounts = {supplement.total, supplement.amount} & {other.total, other.amount}
    return any(amounts) and not bills_other_services


def _undoes(replacement: Facts, bill: Bill) -> bool:
    """Whether the replacement repeats an earlier one's date and total after another correction."""
    own = replacement.purpose, replacement.bill_date, replacement.total
    earlier = bill.corrections[: bill.corrections.index(replacement)]
    differs = ((each.purpose, each.bill_date, each.total) != own for each in earlier)
    return any(dropwhile(bool, differs))


def _order_is_unclear(one: Facts, other: Facts) -> bool:
    """Whether the order of two corrections matters, and is not known."""
    if one.purpose == other.purpose != "replacement":  # Two supplements give one sum either way.
        return False
    return _cannot_be_placed(one, other) or _cannot_be_placed(other, one)


def _cannot_be_placed(record: Facts, other: Facts) -> bool:
    """A record without a sequence says only when its file was read, which may have been late.

    So if `other` arrived before that time, either of the two may have arrived first.
    """
    if record.sequence is not None:
        return False
    if record.first_read_at is None:
        return True
    return other.first_read_at is None and (other.arrived_at or inf) < record.first_read_at
