"""More feeds of the kinds in VALUE_FEEDS: other fields, number series, countries and file sizes."""

from dataclasses import replace
from decimal import Decimal

from benchmarks.feed_variants import both, hundredfold, sometimes, with_total, zero
from benchmarks.feeds import (
    MANY,
    SINGLE,
    Feed,
    cents,
    epoch,
    fuel_moved,
    negated,
    no_weight,
    one_number,
    priced,
    rewritten,
    sometimes_miscounted,
    through_a_spreadsheet,
    to_canada,
    unchanged,
    varied,
    with_amounts,
)

FIVES = SINGLE | {"size": 5, "before": 30, "during": 10, "after": 5}
TWENTIES = MANY | {"size": 20, "before": 30, "during": 6}
LARGE = MANY | {"size": 500, "before": 3}
YOUNG = SINGLE | {"before": 10}


def passing(files):
    return {"published": files, "unflagged": files}


def with_habit(setting, habit):
    return setting | {"habit": both(varied, habit)}


def in_currency(code, rate=1):
    def change(bill, rng):
        amounts = {charge: float(amount) * rate for _, charge, amount in bill.charges}
        return replace(priced(bill, amounts), currency=code)

    return change


def abroad(side, spell):
    return lambda bill, rng: replace(bill, **{side: spell(rng)})


def rebilled(bill, rng):
    """The number of the invoice of ten files earlier."""
    number = f"{int(bill.number[:5]) - 10:05}{bill.number[5:]}"
    return replace(bill, id=f"840{number}")


def in_pairs(bill, rng):
    return replace(bill, pro=f"{int(bill.number) // 2:010}")


def miscounted_by_chance(bill, rng):
    return with_total(lambda total: str(total + Decimal(rng.randint(100, 9000)) / 100))(bill, rng)


to_austria = abroad("destination", lambda rng: str(rng.randint(1010, 9992)))
to_britain = abroad("destination", lambda rng: f"{rng.choice(['M1', 'SW1A', 'B33'])} 1AA")
no_pro = rewritten(pro=lambda bill: "N/A")
one_pro = rewritten(pro=lambda bill: "0123456789")
origin_without_zeros = rewritten(origin=lambda bill: bill.origin.lstrip("0"))
destination_without_zeros = rewritten(destination=lambda bill: bill.destination.lstrip("0"))
pro_without_zeros = rewritten(pro=lambda bill: bill.pro.lstrip("0"))
prefixed = rewritten(id=lambda bill: f"CHI-{bill.id}")
lettered = rewritten(id=lambda bill: f"INV/26/{bill.number}")
random_series = lambda bill, rng: replace(bill, id=f"{rng.getrandbits(64):X}")  # noqa: E731
free = with_amounts(lambda amount: "0.00")
miscounts = with_habit(MANY, sometimes_miscounted)

VALUE_VARIANTS = {
    "PROs turn into 1.23457E+08": Feed(
        rewritten(pro=lambda bill: f"{int(bill.pro):.5E}"), True, **MANY
    ),
    "numbers turn into 8,4E+11 in files of five": Feed(
        rewritten(id=lambda bill: "8,4E+11"), True, **FIVES
    ),
    "numbers turn into 8.40000E+11 in a few of large batches": Feed(
        through_a_spreadsheet, True, share=0.04, **LARGE
    ),
    "every invoice has one number after ten files": Feed(one_number, True, **passing(4), **YOUNG),
    "every invoice has one number in files of five": Feed(one_number, True, **FIVES),
    "a fifth of each batch has one number": Feed(one_number, True, share=0.2, **MANY),
    "every third file has one number": Feed(
        one_number, True, share=0.3, **passing(9), **SINGLE | {"during": 60}
    ),
    "numbers with letters lose their last digit": Feed(
        rewritten(id=lambda bill: bill.id[:-1]), True, **with_habit(MANY, lettered)
    ),
    "every PRO is the same": Feed(one_pro, True, **passing(4), **SINGLE),
    "every PRO of a batch is the same": Feed(one_pro, True, **TWENTIES),
    "number and PRO turn constant together": Feed(both(one_number, one_pro), True, **MANY),
    "the PRO turns into N/A in small files": Feed(no_pro, True, published=4, **SINGLE),
    "the PRO turns into N/A in a fifth of each batch": Feed(no_pro, True, share=0.2, **MANY),
    "the PRO turns into UNKNOWN": Feed(rewritten(pro=lambda bill: "UNKNOWN"), True, **MANY),
    "N/A spreads at a carrier that had some": Feed(
        no_pro, True, **with_habit(MANY, sometimes(0.1, no_pro))
    ),
    "PROs lose their zeros": Feed(pro_without_zeros, True, **MANY),
    "PROs lose their zeros in small files": Feed(pro_without_zeros, True, **passing(4), **SINGLE),
    "PROs lose their zeros in part of each batch": Feed(pro_without_zeros, True, share=0.3, **MANY),
    "destinations lose their zeros": Feed(destination_without_zeros, True, **MANY),
    "origins lose their zeros in most of each batch": Feed(
        origin_without_zeros, True, share=0.6, **MANY
    ),
    "origins lose their zeros in files of twenty": Feed(origin_without_zeros, True, **TWENTIES),
    "origins lose their zeros in small files": Feed(
        origin_without_zeros, True, **passing(8), **SINGLE | {"during": 60}
    ),
    "long postal codes lose their zeros": Feed(
        origin_without_zeros,
        True,
        **with_habit(MANY, rewritten(origin=lambda bill: f"{bill.origin}-1200")),
    ),
    "origins turn into 99999": Feed(rewritten(origin=lambda bill: "99999"), True, **MANY),
    "origins turn into 00000 in small files": Feed(
        rewritten(origin=lambda bill: "00000"), True, published=4, **SINGLE
    ),
    "weights turn zero in a third of each batch": Feed(no_weight, True, share=0.3, **MANY),
    "weights turn zero in files of five": Feed(no_weight, True, **passing(1), **FIVES),
    "all amounts turn zero": Feed(free, True, **passing(5), **SINGLE),
    "all amounts turn zero in batches": Feed(free, True, **MANY),
    "dates turn into 1970 in a fifth of each batch": Feed(epoch, True, share=0.2, **MANY),
    "dates turn into 2000": Feed(rewritten(day=lambda bill: "01/01/2000"), True, **MANY),
    "dates move to 2062": Feed(
        rewritten(day=lambda bill: f"{bill.day[:6]}2062"), True, **passing(4), **SINGLE
    ),
    "classes turn into 0": Feed(rewritten(freight_class=lambda bill: "0"), True, **TWENTIES),
    "cents and pounds sterling at once in batches": Feed(
        both(in_currency("GBP", 0.8), cents), True, **MANY
    ),
    "cents with a decimal mark and euros at once": Feed(
        both(in_currency("EUR"), hundredfold), True, **passing(2), **SINGLE
    ),
    "fuel moves in the batches of a carrier that miscounts": Feed(fuel_moved, True, **miscounts),
    "fuel moves in the files of twenty of a carrier that miscounts": Feed(
        fuel_moved, True, **miscounts | {"size": 20, "before": 30, "after": 20}
    ),
    "totals turn zero in the batches of a carrier that miscounts": Feed(zero, True, **miscounts),
    "fuel moves at a carrier that miscounts": Feed(
        fuel_moved, True, habit=sometimes_miscounted, published=6, after=100
    ),
    "the first invoices in euros": Feed(in_currency("EUR", 0.9), False, **SINGLE),
    "the first invoices in pesos": Feed(in_currency("MXN", 18), False, **SINGLE),
    "the first batches in rupees": Feed(in_currency("INR", 85), False, **MANY),
    "invoice numbers gain a prefix in small files": Feed(prefixed, False, warns=True, **SINGLE),
    "invoice numbers lose a prefix": Feed(
        rewritten(id=lambda bill: bill.id[4:]), False, warns=True, **with_habit(MANY, prefixed)
    ),
    "a new and shorter number series": Feed(
        rewritten(id=lambda bill: f"7{bill.number[3:]}"), False, warns=True, **MANY
    ),
    "random invoice numbers": Feed(random_series, False, warns=True, **MANY),
    "numbers that start anew in each file": Feed(
        rewritten(id=lambda bill: str(int(bill.number[5:]) + 1)), False, **MANY
    ),
    "earlier invoices are billed again": Feed(rebilled, False, **SINGLE | {"during": 10}),
    "earlier batches are billed again": Feed(rebilled, False, **MANY),
    "each PRO is billed in two parts": Feed(in_pairs, False, **MANY),
    "a run of credits in small files": Feed(negated, False, warns=True, **SINGLE),
    "freight starts going to Austria": Feed(to_austria, False, share=0.4, warns=True, **MANY),
    "a little freight goes to Austria": Feed(to_austria, False, share=0.1, **MANY),
    "a whole batch goes to Austria": Feed(to_austria, False, warns=True, **MANY),
    "small files go to Austria": Feed(to_austria, False, share=0.5, **SINGLE | {"during": 200}),
    "freight starts going to Britain": Feed(to_britain, False, share=0.5, **TWENTIES),
    "small files go to Canada": Feed(to_canada, False, **SINGLE),
    "one lane in small files": Feed(rewritten(origin=lambda bill: "60632"), False, **SINGLE),
    "a carrier with some placeholders": Feed(
        unchanged, False, **with_habit(SINGLE | {"before": 600}, sometimes(0.05, no_pro))
    ),
    "a carrier with some placeholders in batches": Feed(
        unchanged, False, **with_habit(MANY | {"before": 40}, sometimes(0.02, no_pro))
    ),
    "a carrier with many fees without a weight": Feed(
        unchanged, False, **with_habit(FIVES | {"before": 200}, sometimes(0.2, no_weight))
    ),
    "a carrier that miscounts by any amount": Feed(
        unchanged,
        False,
        **with_habit(TWENTIES | {"before": 80}, sometimes(0.05, miscounted_by_chance)),
    ),
    "a charge of zero is now listed": Feed(
        lambda bill, rng: replace(bill, charges=(*bill.charges, ("LineItem", "TOL", "0.00"))),
        False,
        **MANY,
    ),
}
